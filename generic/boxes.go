package generic

import "math"

// A box is four numbers in a row: (x0, y0, x1, y1) in corner form and (cx, cy, w, h)
// in centre form. In either, elements axis and axis+2 belong to one axis.

// BoxCoding is the coding parameter of the kernels here: four means, four
// deviations, and the cap on the logarithm of a decoded size.
type BoxCoding [9]float32

func centerAndSize(low, high float32) (center, size float32) {
	size = high - low
	return low + float32(size/2), size
}

func lowAndHigh(center, size float32) (low, high float32) {
	return center - float32(size/2), center + float32(size/2)
}

// BoxCenters converts boxes from corner form to centre form.
func BoxCenters(dst, boxes []float32) {
	for at := 0; at < len(boxes); at += 4 {
		for i := at; i < at+2; i++ {
			dst[i], dst[i+2] = centerAndSize(boxes[i], boxes[i+2])
		}
	}
}

// BoxCorners converts boxes from centre form to corner form.
func BoxCorners(dst, boxes []float32) {
	for at := 0; at < len(boxes); at += 4 {
		for i := at; i < at+2; i++ {
			dst[i], dst[i+2] = lowAndHigh(boxes[i], boxes[i+2])
		}
	}
}

// cornerBox is a struct because the compiler keeps one in registers, and an array in memory.
type cornerBox struct{ x0, y0, x1, y1 float32 }

func cornersAt(boxes []float32, i int) cornerBox {
	b := boxes[4*i:][:4]
	return cornerBox{b[0], b[1], b[2], b[3]}
}

func (b cornerBox) area(offset float32) float32 {
	return float32((b.x1 - b.x0 + offset) * (b.y1 - b.y0 + offset))
}

// BoxAreas sets dst[i] to the area of box i, with offset added to each side.
func BoxAreas(dst, boxes []float32, offset float32) {
	for i := range dst {
		dst[i] = cornersAt(boxes, i).area(offset)
	}
}

// EncodeBoxes gives the deltas that take each anchor, in centre form, to its box, in corner form.
func EncodeBoxes(dst, boxes, anchors, coding []float32) {
	mean, std := coding[:4], coding[4:8]
	for at := 0; at < len(boxes); at += 4 {
		for axis := range 2 {
			i := at + axis
			center, size := centerAndSize(boxes[i], boxes[i+2])
			dst[i] = ((center-anchors[i])/anchors[i+2] - mean[axis]) / std[axis]
			dst[i+2] = (float32(math.Log(float64(size/anchors[i+2]))) - mean[axis+2]) / std[axis+2]
		}
	}
}

// applyDeltas moves and scales one axis of a box in centre form.
func applyDeltas(center, size float32, deltas []float32, axis int, coding []float32) (newCenter, newSize float32) {
	mean, std, limit := coding[:4], coding[4:8], coding[8]
	shift := float32(deltas[axis]*std[axis]) + mean[axis]
	scale := min(float32(deltas[axis+2]*std[axis+2])+mean[axis+2], limit)
	return float32(shift*size) + center, float32(float32(math.Exp(float64(scale))) * size)
}

// DecodeBoxes undoes EncodeBoxes: boxes holds the deltas.
func DecodeBoxes(dst, boxes, anchors, coding []float32) {
	for at := 0; at < len(boxes); at += 4 {
		for axis := range 2 {
			i := at + axis
			dst[i], dst[i+2] = lowAndHigh(applyDeltas(anchors[i], anchors[i+2], boxes[at:], axis, coding))
		}
	}
}

// RefineBoxes applies deltas (N,groups,4) to boxes (N,4) of inclusive pixels,
// giving (N,4,groups), clipped to the box bounds.
func RefineBoxes(dst, boxes, deltas, coding, bounds []float32, groups int) {
	for n := range len(boxes) / 4 {
		for g := range groups {
			for axis := range 2 {
				low, high := boxes[4*n+axis], boxes[4*n+axis+2]
				center, size := applyDeltas(float32((low+high)/2), high-low+1, deltas[4*(n*groups+g):], axis, coding)
				low, high = lowAndHigh(center, size-1)
				dst[(4*n+axis)*groups+g] = max(min(low, bounds[axis+2]), bounds[axis])
				dst[(4*n+axis+2)*groups+g] = max(min(high, bounds[axis+2]), bounds[axis])
			}
		}
	}
}
