// Package pose turns the heatmaps of a pose model into keypoints.
//
// [Peaks] and [RefinedPeaks] find them in the cells of the heatmaps.
// [PeaksInWarpedCrops] goes on to the pixels of the image that the model's input
// was cut from, and [Unwarp] is that last step alone. [PeaksInBoxes], [PeaksInCrops]
// and [Uncrop] do so by GluonCV's rules.
//
// In shapes, B counts people, J joints, and H and W the rows and columns of a
// heatmap. A point is (x, y).
//
// Destinations come first, views may have any strides, and nothing is allocated
// once warm. Results are the same, bit for bit, on every back end. Bad input
// gives an error that wraps one of those of package kernels, and leaves every
// output as it was.
package pose
