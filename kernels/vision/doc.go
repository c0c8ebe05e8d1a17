// Package vision takes an image to a model's input tensor, and the model's boxes
// and points back to the image.
//
// [Letterbox] resizes, converts colours, pads and normalises in one pass over
// the rows. It returns a [Mapping] for the way back.
//
// The result is the same, bit for bit, on every back end, with any number of
// workers, and for every type of image that holds the same picture. Nothing is
// allocated once warm. Bad input gives an error that wraps one of those of
// package kernels, and leaves the destination as it was.
package vision
