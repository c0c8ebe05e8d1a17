package loss

import "math"

type iouKind int

const (
	generalizedIoU iouKind = iota
	distanceIoU
	completeIoU
)

// lengths is what the IoU losses depend on along one axis, or their derivatives by each.
type lengths struct {
	side      float64 // of the predicted box
	shared    float64 // of the intersection
	enclosing float64 // of the smallest box around both
	apart     float64 // from the target's centre to the predicted one
}

func lengthsAlong(axis int, box, target *[4]float64) lengths {
	low, high, targetLow, targetHigh := box[axis], box[axis+2], target[axis], target[axis+2]
	return lengths{
		side:      high - low,
		shared:    min(high, targetHigh) - max(low, targetLow),
		enclosing: max(high, targetHigh) - min(low, targetLow),
		apart:     ((low - targetLow) + (high - targetHigh)) / 2,
	}
}

// term returns the loss of a box, and its derivative by each coordinate.
func (k iouKind) term(box, target [4]float64, eps float64) (term float64, slopes [4]float64) {
	x, y := lengthsAlong(0, &box, &target), lengthsAlong(1, &box, &target)
	if !(x.shared > 0 && y.shared > 0) {
		x.shared, y.shared = 0, 0
	}
	targetWidth, targetHeight := target[2]-target[0], target[3]-target[1]
	shared := x.shared * y.shared
	union := x.side*y.side + targetWidth*targetHeight - shared
	iou := shared / (union + eps)

	var byX, byY lengths
	term, byUnion := 1-iou, iou/(union+eps)
	if k == generalizedIoU {
		enclosure := x.enclosing * y.enclosing
		inverse := 1 / (enclosure + eps)
		term += (enclosure - union) * inverse
		byUnion -= inverse
		byEnclosure := (union + eps) * inverse * inverse
		byX.enclosing, byY.enclosing = byEnclosure*y.enclosing, byEnclosure*x.enclosing
	} else {
		inverse := 1 / (x.enclosing*x.enclosing + y.enclosing*y.enclosing + eps)
		ratio := (x.apart*x.apart + y.apart*y.apart) * inverse
		term += ratio
		byX.apart, byY.apart = 2*inverse*x.apart, 2*inverse*y.apart
		byX.enclosing, byY.enclosing = -2*inverse*ratio*x.enclosing, -2*inverse*ratio*y.enclosing
	}
	byShared := -1/(union+eps) - byUnion
	byX.shared, byY.shared = byShared*y.shared, byShared*x.shared
	byX.side, byY.side = byUnion*y.side, byUnion*x.side
	if k == completeIoU {
		shape, byWidth, byHeight := shapeTerm(x.side, y.side, angle(targetWidth, targetHeight), 1-iou+eps)
		term, byX.side, byY.side = term+shape, byX.side+byWidth, byY.side+byHeight
	}
	slopes[0], slopes[2] = byX.byEdges(box[0]-target[0], target[2]-box[2])
	slopes[1], slopes[3] = byY.byEdges(box[1]-target[1], target[3]-box[3])
	return term, slopes
}

// shapeTerm returns α·v for α = v/(miss + v), and its derivatives with α held still.
func shapeTerm(width, height, targetAngle, miss float64) (term, byWidth, byHeight float64) {
	const factor = 4 / (math.Pi * math.Pi)
	turn := angle(width, height) - targetAngle
	v := factor * turn * turn
	if v == 0 {
		return 0, 0, 0
	}
	alpha, squaredDiagonal := v/(miss+v), width*width+height*height
	if squaredDiagonal == 0 {
		return alpha * v, 0, 0
	}
	slope := alpha * 2 * factor * turn / squaredDiagonal
	return alpha * v, slope * height, -slope * width
}

func angle(width, height float64) float64 {
	if width == 0 {
		return 0
	}
	return math.Atan(width / height)
}

// byEdges turns derivatives by the lengths into those by the box's two edges,
// given how far each lies inside the target's.
func (l lengths) byEdges(lowInside, highInside float64) (byLow, byHigh float64) {
	outwards := func(inside float64) float64 {
		switch {
		case inside > 0:
			return l.side + l.shared
		case inside < 0:
			return l.side + l.enclosing
		}
		return l.side + (l.shared+l.enclosing)/2
	}
	return l.apart/2 - outwards(lowInside), l.apart/2 + outwards(highInside)
}
