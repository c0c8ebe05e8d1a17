package detect

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/overlap"
	"github.com/lanes/lanes/kernels/tensor"
)

// GIoU is [IoU] of [Continuous] boxes, less the share of the smallest box around a
// pair that neither covers. So it goes on falling, towards −1, as boxes move apart.
func GIoU(dst, a, b tensor.View[float32]) error {
	return compareBoxes("detect.GIoU", dst, a, b, Continuous, generalizedIoU)
}

// DIoU is [IoU] of [Continuous] boxes, less d² / (c² + 1e-7), where d is the
// distance of their centres and c the diagonal of the smallest box around both.
func DIoU(dst, a, b tensor.View[float32]) error {
	return compareBoxes("detect.DIoU", dst, a, b, Continuous, distanceIoU)
}

// CIoU is [DIoU] less v² / (1 − IoU + v + 1e-7), where v is 4/π² times the squared
// difference of the boxes' angles, atan(width/height). The angle of a point is 0.
func CIoU(dst, a, b tensor.View[float32]) error {
	return compareBoxes("detect.CIoU", dst, a, b, Continuous, completeIoU)
}

// measure is what a comparison of boxes gives. Each is symmetric.
type measure int

const (
	plainIoU   measure = iota
	largestIoU         // of a row
	generalizedIoU
	distanceIoU
	completeIoU
)

// compare is iou for any measure of pairs.
func (c boxColumns) compare(level dispatch.Level, m measure, dst, boxes []float32) {
	if m == plainIoU || m == largestIoU {
		c.iou(level, dst, boxes)
		return
	}
	var a arena
	defer a.release()
	var angles, columnAngles []float32
	stride := len(c.data) / 5
	if m == completeIoU {
		angles, columnAngles = borrow[float32](&a, len(boxes)/4), borrow[float32](&a, min(stride, columnsBlock))
		setAngles(angles, boxes, 4, 1)
	}
	for at, part := range c.blocks {
		n := len(part) / 5
		switch rows := dst[at : len(dst)-stride+at+n]; m {
		case generalizedIoU:
			overlap.PairwiseGIoU(level, rows, boxes, part, stride)
		case distanceIoU:
			overlap.PairwiseDIoU(level, rows, boxes, part, stride)
		default:
			setAngles(columnAngles[:n], part, 1, n)
			overlap.PairwiseCIoU(level, rows, boxes, part, angles, columnAngles[:n], stride)
		}
	}
}

// setAngles sets dst to atan(width/height) of each box.
func setAngles(dst, boxes []float32, boxStride, coordinateStride int) {
	for i := range dst {
		box := boxes[i*boxStride:]
		width, height := box[2*coordinateStride]-box[0], box[3*coordinateStride]-box[coordinateStride]
		if dst[i] = 0; width != 0 {
			dst[i] = float32(math.Atan(float64(width) / float64(height)))
		}
	}
}
