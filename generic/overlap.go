package generic

import "math"

// BoxColumns lays boxes out as five columns, one after another: each coordinate,
// and the area. The kernels that take columns do not split them: the caller keeps them short.
func BoxColumns(dst, boxes []float32, offset float32) {
	n := len(boxes) / 4
	for i := range n {
		for c, v := range boxes[4*i:][:4] {
			dst[c*n+i] = v
		}
		dst[4*n+i] = cornersAt(boxes, i).area(offset)
	}
}

func boxInColumns(columns []float32, i int) cornerBox {
	n := len(columns) / 5
	return cornerBox{columns[i], columns[n+i], columns[2*n+i], columns[3*n+i]}
}

func boxOverlap(a, b cornerBox, offset float32) (shared, union float32) {
	width := max(0, min(a.x1, b.x1)-max(a.x0, b.x0)+offset)
	height := max(0, min(a.y1, b.y1)-max(a.y0, b.y0)+offset)
	shared = float32(width * height)
	return shared, a.area(offset) + b.area(offset) - shared
}

func boxIoU(a, b cornerBox, offset float32) float32 {
	shared, union := boxOverlap(a, b, offset)
	return shared / (union + 1e-15)
}

// PairwiseIoU sets dst[i*stride+j] to the IoU of box i with box j of columns.
func PairwiseIoU(dst, boxes, columns []float32, stride int, offset float32) {
	for i := range len(boxes) / 4 {
		for j := range len(columns) / 5 {
			dst[i*stride+j] = boxIoU(cornersAt(boxes, i), boxInColumns(columns, j), offset)
		}
	}
}

// RaiseToIoU raises best[i], which is at least +0, to the IoU of box i with each
// box of columns. A NaN stays.
func RaiseToIoU(best, boxes, columns []float32, offset float32) {
	for i := range best {
		for j := range len(columns) / 5 {
			if iou := boxIoU(cornersAt(boxes, i), boxInColumns(columns, j), offset); iou > best[i] || iou != iou {
				best[i] = iou
			}
		}
	}
}

// OrderedBox returns the box with the lower corner first.
func OrderedBox(box [4]float32) [4]float32 {
	return [4]float32{min(box[0], box[2]), min(box[1], box[3]), max(box[0], box[2]), max(box[1], box[3])}
}

// SuppressTiles returns the length of tiles that Suppress needs to keep n boxes.
func SuppressTiles(n int) int { return (n + 15) / 16 * 16 * 6 }

// SuppressHints is the length of Suppress's sixth slice, where the assembly notes
// which kept boxes to try first. It may start with any contents.
const SuppressHints = 1 << 10

// Suppress visits the boxes that order names, and adds each to kept[:count] unless
// its IoU with a box there of the same class is above threshold, which is at least 0.
// It stops when kept, which has room at the start, is full, and returns the new count.
// Without classes there is one. Tiles is the kernel's own record of the kept boxes,
// from one call to the next. The caller bounds the work.
func Suppress(kept []int32, tiles, boxes []float32, classes, order, _ []int32, count int, threshold float32) (total int) {
candidates:
	for _, candidate := range order {
		box := OrderedBox([4]float32(boxes[4*int(candidate):]))
		for slot, better := range kept[:count] {
			if len(classes) > 0 && classes[better] != classes[candidate] {
				continue
			}
			if shared, union := boxOverlap(cornersAt(box[:], 0), cornersAt(tiles, slot), 0); shared/union > threshold {
				continue candidates
			}
		}
		kept[count] = candidate
		copy(tiles[4*count:], box[:])
		if count++; count == len(kept) {
			break
		}
	}
	return count
}

// DecayScores lowers the score of each box of columns that has the given class, by
// its IoU with box. The factor is exp(−IoU²/sigma) or, if sigma is 0, 1 − IoU where
// the IoU is above threshold. A negative score is divided by it, and stays finite if it was.
func DecayScores(scores, columns, box []float32, classes []int32, class int32, threshold, sigma float32) {
	for i := range scores {
		shared, union := boxOverlap(cornersAt(box, 0), boxInColumns(columns, i), 0)
		switch iou := shared / union; {
		case classes[i] != class:
		case sigma > 0 && iou > 0:
			scores[i] = lowered(scores[i], float32(math.Exp(float64(-iou*iou/sigma))))
		case sigma == 0 && iou > threshold:
			scores[i] = lowered(scores[i], 1-iou)
		}
	}
}

func lowered(score, factor float32) float32 {
	if score < 0 {
		return min(score, max(score/factor, -math.MaxFloat32))
	}
	return score * factor
}
