// Package vision takes an image to a model's input tensor, and the model's boxes
// and points back to the image.
//
// [Letterbox] turns upright, resizes, converts colours, crops, pads and normalises
// in one pass. It returns a [Mapping] for the way back. [Warp] does so for a part of
// the image under a [Transform], and [ReadPhoto] reads a file with its orientation.
//
// The result is the same, bit for bit, on every back end, with any number of
// workers, and for every type of image that holds the same picture. Only reading a
// file allocates once warm. Bad input gives an error that wraps one of those of
// package kernels, and leaves the destination as it was.
package vision
