package pose

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// PeaksInBoxes is [Peaks] for heatmaps that span boxes (B,4), each (x0, y0, x1, y1):
//
//	X = x0 + (x1 − x0)·x/W
//	Y = y0 + (y1 − y0)·y/H
//
// So a joint whose score is not above 0 lands on (x0, y0).
func PeaksInBoxes(points, scores, heatmaps, boxes tensor.View[float32]) error {
	const fn = "pose.PeaksInBoxes"
	if err := check.First(
		checkPeaks(fn, points, scores, heatmaps),
		operand.Input(fn, "boxes", boxes, heatmaps.Size(0), 4),
		checkApart(fn, points, scores, "boxes", boxes),
	); err != nil {
		return err
	}
	level := dispatch.Active()
	corners := operand.Read(level, boxes)
	defer corners.Release()
	joints, size := heatmaps.Size(1), [2]float64{float64(heatmaps.Size(3)), float64(heatmaps.Size(2))}
	findPeaks(level, points, scores, heatmaps, wholeCells, func(points []float32) {
		for person := range len(corners.Data) / 4 {
			box, own := corners.Data[4*person:][:4], points[2*joints*person:][:2*joints]
			for i, v := range own {
				start, end := float64(box[i%2]), float64(box[2+i%2])
				own[i] = float32(start + (end-start)*float64(v)/size[i%2])
			}
		}
	})
	return nil
}

// PeaksInWarpedCrops is [RefinedPeaks] followed by [Unwarp]. It is the way back for
// crops that vision.Warp made with vision.Crop, whatever their proportions.
func PeaksInWarpedCrops(points, scores, heatmaps, centers, sizes tensor.View[float32]) error {
	return peaksInCrops("pose.PeaksInWarpedCrops", points, scores, heatmaps, centers, sizes, byHeight)
}

// PeaksInCrops is [RefinedPeaks] followed by [Uncrop], which does not read a crop's height.
// Prefer [PeaksInWarpedCrops], unless the results must be GluonCV's.
func PeaksInCrops(points, scores, heatmaps, centers, sizes tensor.View[float32]) error {
	return peaksInCrops("pose.PeaksInCrops", points, scores, heatmaps, centers, sizes, byWidth)
}

// verticalScale says which side of a crop scales y. It is that side's place in a size.
type verticalScale int

const (
	byWidth verticalScale = iota
	byHeight
)

func peaksInCrops(fn string, points, scores, heatmaps, centers, sizes tensor.View[float32], by verticalScale) error {
	if err := check.First(
		checkPeaks(fn, points, scores, heatmaps),
		checkCrops(fn, centers, sizes, heatmaps.Size(0)),
		checkApart(fn, points, scores, "centers", centers),
		checkApart(fn, points, scores, "sizes", sizes),
	); err != nil {
		return err
	}
	level := dispatch.Active()
	findPeaks(level, points, scores, heatmaps, quarterCells, func(points []float32) {
		uncrop(level, points, points, centers, sizes, heatmaps.Size(2), heatmaps.Size(3), by)
	})
	return nil
}

// Unwarp takes points (B,J,2) in heatmaps of height by width cells to the image
// that unrotated crops were cut from. centers (B,2) holds each crop's (x, y) and
// sizes (B,2) its (width, height), in pixels. dst may be points.
//
//	X = center x + (x − width/2)·crop width/width
//	Y = center y + (y − height/2)·crop height/height
//
// That inverts vision.Crop.
func Unwarp(dst, points, centers, sizes tensor.View[float32], height, width int) error {
	return pointsInCrops("pose.Unwarp", dst, points, centers, sizes, height, width, byHeight)
}

// Uncrop is [Unwarp] for crops that have the aspect ratio of the heatmap. As in GluonCV, their height is not read:
//
//	f = crop width / width
//	X = center x + (x − width/2)·f
//	Y = center y + (y − height/2)·f
func Uncrop(dst, points, centers, sizes tensor.View[float32], height, width int) error {
	return pointsInCrops("pose.Uncrop", dst, points, centers, sizes, height, width, byWidth)
}

func pointsInCrops(fn string, dst, points, centers, sizes tensor.View[float32], height, width int, by verticalScale) error {
	if err := check.First(
		operand.Input(fn, "points", points, operand.Any, operand.Any, 2),
		operand.OutputLike(fn, "dst", dst, points),
		checkCrops(fn, centers, sizes, points.Size(0)),
		check.Between(fn, "height", height, 1, math.MaxInt),
		check.Between(fn, "width", width, 1, math.MaxInt),
		operand.SameOrApart(fn, "dst", dst, "points", points),
		operand.Apart(fn, "dst", dst, "centers", centers),
		operand.Apart(fn, "dst", dst, "sizes", sizes),
	); err != nil {
		return err
	}
	level := dispatch.Active()
	in, out := operand.Read(level, points), operand.Write(dst)
	uncrop(level, out.Data, in.Data, centers, sizes, height, width, by)
	in.Release()
	out.Commit(level)
	return nil
}

func checkCrops(fn string, centers, sizes tensor.View[float32], people int) error {
	return check.First(operand.Input(fn, "centers", centers, people, 2), operand.Input(fn, "sizes", sizes, people, 2))
}

func uncrop(level dispatch.Level, dst, points []float32, centers, sizes tensor.View[float32], height, width int, by verticalScale) {
	center, size := operand.Read(level, centers), operand.Read(level, sizes)
	defer center.Release()
	defer size.Release()
	people, cells := centers.Size(0), [2]float64{float64(width), float64(height)}
	for person := range people {
		n, sides := len(points)/people, size.Data[2*person:]
		factors := [2]float64{float64(sides[0]) / cells[0], float64(sides[by]) / cells[by]}
		for i := person * n; i < (person+1)*n; i++ {
			shift := float64((float64(points[i]) - cells[i%2]/2) * factors[i%2]) // converted, so that it is not fused
			dst[i] = float32(float64(center.Data[2*person+i%2]) + shift)
		}
	}
}
