package overlap

import "math"

// PairwiseGIoU sets dst[i*stride+j] to the IoU of box i with box j of columns, less the
// share of their enclosing box that neither covers. Columns come from generic.BoxColumns.
func PairwiseGIoU(dst, boxes, columns []float32, stride int) {
	eachPair(dst, boxes, columns, stride, func(p pair, _, _ int) float32 {
		enclosure := float32(p.enclosing(0) * p.enclosing(1))
		return p.iou - (enclosure-p.union)/(enclosure+1e-15)
	})
}

// PairwiseDIoU is [PairwiseGIoU] with another penalty: the squared distance of
// the centres, over the squared diagonal of the enclosing box.
func PairwiseDIoU(dst, boxes, columns []float32, stride int) {
	eachPair(dst, boxes, columns, stride, func(p pair, _, _ int) float32 { return p.diou() })
}

// PairwiseCIoU is [PairwiseDIoU] with a further penalty for unlike shapes. The angle of a box is atan(width/height).
func PairwiseCIoU(dst, boxes, columns, angles, columnAngles []float32, stride int) {
	eachPair(dst, boxes, columns, stride, func(p pair, i, j int) float32 {
		v := float32(square(angles[i]-columnAngles[j]) * (4 / (math.Pi * math.Pi)))
		alpha := v / (1 - p.iou + v + 1e-7)
		return p.diou() - float32(alpha*v)
	})
}

type pair struct {
	a, b       [4]float32
	iou, union float32
}

func eachPair(dst, boxes, columns []float32, stride int, measure func(p pair, i, j int) float32) {
	n := len(columns) / 5
	for i := range len(boxes) / 4 {
		for j := range n {
			p := pair{a: [4]float32(boxes[4*i:]), b: [4]float32{columns[j], columns[n+j], columns[2*n+j], columns[3*n+j]}}
			shared := float32(p.shared(0) * p.shared(1))
			p.union = area(p.a) + area(p.b) - shared
			p.iou = shared / (p.union + 1e-15)
			dst[i*stride+j] = measure(p, i, j)
		}
	}
}

func area(box [4]float32) float32 { return float32((box[2] - box[0]) * (box[3] - box[1])) }

func square(x float32) float32 { return float32(x * x) }

// shared returns a side of the intersection.
func (p pair) shared(axis int) float32 {
	return max(0, min(p.a[axis+2], p.b[axis+2])-max(p.a[axis], p.b[axis]))
}

// enclosing returns a side of the smallest box around both.
func (p pair) enclosing(axis int) float32 {
	return max(0, max(p.a[axis+2], p.b[axis+2])-min(p.a[axis], p.b[axis]))
}

// apart returns the distance of the centres along an axis.
func (p pair) apart(axis int) float32 {
	return ((p.a[axis] - p.b[axis]) + (p.a[axis+2] - p.b[axis+2])) / 2
}

func (p pair) diou() float32 {
	return p.iou - (square(p.apart(0))+square(p.apart(1)))/(square(p.enclosing(0))+square(p.enclosing(1))+1e-7)
}
