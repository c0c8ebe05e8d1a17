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

// PeaksInCrops is [RefinedPeaks] followed by [Uncrop].
func PeaksInCrops(points, scores, heatmaps, centers, sizes tensor.View[float32]) error {
	const fn = "pose.PeaksInCrops"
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
		uncrop(level, points, points, centers, sizes, heatmaps.Size(2), heatmaps.Size(3))
	})
	return nil
}

// Uncrop takes points (B,J,2) in heatmaps of height by width cells to the image
// that unrotated crops were cut from. centers (B,2) holds each crop's (x, y) and
// sizes (B,2) its (width, height), in pixels. dst may be points.
//
//	f = crop width / width
//	X = center x + (x − width/2)·f
//	Y = center y + (y − height/2)·f
//
// As in GluonCV, a crop has the aspect ratio of the heatmap: its height is not read.
func Uncrop(dst, points, centers, sizes tensor.View[float32], height, width int) error {
	const fn = "pose.Uncrop"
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
	uncrop(level, out.Data, in.Data, centers, sizes, height, width)
	in.Release()
	out.Commit(level)
	return nil
}

func checkCrops(fn string, centers, sizes tensor.View[float32], people int) error {
	return check.First(operand.Input(fn, "centers", centers, people, 2), operand.Input(fn, "sizes", sizes, people, 2))
}

func uncrop(level dispatch.Level, dst, points []float32, centers, sizes tensor.View[float32], height, width int) {
	center, size := operand.Read(level, centers), operand.Read(level, sizes)
	defer center.Release()
	defer size.Release()
	people, middle := centers.Size(0), [2]float64{float64(width) / 2, float64(height) / 2}
	for person := range people {
		n, factor := len(points)/people, float64(size.Data[2*person])/float64(width)
		for i := person * n; i < (person+1)*n; i++ {
			shift := float64((float64(points[i]) - middle[i%2]) * factor) // converted, so that it is not fused
			dst[i] = float32(float64(center.Data[2*person+i%2]) + shift)
		}
	}
}
