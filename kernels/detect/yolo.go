package detect

import (
	"cmp"
	"fmt"
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Layout is the arrangement of a YOLO head with C classes, E extra values and N anchors.
type Layout int

// The layouts. Boxes are in pixels of the network's input, and in centre form except in EndToEnd.
const (
	// YOLOv8, also v9 and v11, is (4+C+E, N): the box, class probabilities, the rest.
	YOLOv8 Layout = iota
	// YOLOv5, also v7 and a YOLOX that decodes its own boxes, is (N, 5+C+E): the
	// box, objectness, class probabilities, the rest.
	YOLOv5
	// YOLOX is YOLOv5 with boxes relative to their cells, as YOLOX is usually exported.
	YOLOX
	// EndToEnd, as in YOLOv10, YOLO26 and exports that include NMS, is (N, 6+E): x0,
	// y0, x1, y1, score, class, the rest. Its rows are detections already, so none
	// suppresses another: Filter.IoU and Filter.ClassAgnostic have no effect.
	EndToEnd
)

// String returns the name of the constant.
func (l Layout) String() string {
	if l < YOLOv8 || l > EndToEnd {
		return fmt.Sprintf("Layout(%d)", int(l))
	}
	return [...]string{"YOLOv8", "YOLOv5", "YOLOX", "EndToEnd"}[l]
}

// firstClass is the number of values before the class probabilities.
func (l Layout) firstClass() int {
	if l == YOLOv8 {
		return 4
	}
	return 5
}

// YOLO decodes the head of a YOLO model.
type YOLO struct {
	Layout Layout
	// Classes must be at least 1.
	Classes int
	Filter  Filter
	// Extra counts the values after the classes, such as mask coefficients or
	// keypoints. Decode skips them, and [YOLO.Extras] gives them.
	Extra int
	// Transposed says that the head's two axes are the other way round than in its Layout.
	Transposed bool
	// InputWidth and InputHeight are the size of the network's input. Only the layout YOLOX needs them.
	InputWidth, InputHeight int
	// Strides lists the cell sizes of a YOLOX head, in its order. Empty: 8, 16, 32.
	Strides []int

	_ [0]func()
}

// DefaultYOLO returns the decoder of a head without extra values, with [DefaultFilter].
func DefaultYOLO(layout Layout, classes int) YOLO {
	return YOLO{Layout: layout, Classes: classes, Filter: DefaultFilter()}
}

// Decode appends the detections in one image's head to dst, best first. The head may
// have a leading 1. Boxes are in pixels of the network's input, and are not clipped.
//
// Each anchor is a candidate for its first best class, NaN apart. Where there is an
// objectness, it multiplies the score and must be above Filter.Score itself. In the
// layout EndToEnd, a row above that score must have a whole class from 0 to Classes−1.
func (y YOLO) Decode(dst []Detection, head tensor.View[float32]) ([]Detection, error) {
	const fn = "detect.YOLO.Decode"
	n, err := y.checkHead(fn, head)
	if err != nil || n == 0 {
		return dst, err
	}

	level := dispatch.Active()
	list := newShortlist(level, y.Filter)
	defer list.release()
	if y.Layout == EndToEnd {
		list.most = capped(cmp.Or(list.most, n), y.Filter.Limit)
	}
	if err := y.offerScores(fn, &list, head); err != nil {
		return dst, err
	}
	var a arena
	defer a.release()
	found := list.candidates(&a)
	y.readBoxes(level, found.boxes, head, list.positions.data)
	chosen := list.order(&a)
	if y.Layout != EndToEnd {
		chosen = found.suppress(level, &a, chosen, y.Filter)
	}
	return found.appendTo(dst, chosen), nil
}

// Extras returns the extra values of one image's head as (N, Extra), without copying
// them. Those of a detection are in the row [Detection.Anchor].
func (y YOLO) Extras(head tensor.View[float32]) (tensor.View[float32], error) {
	if _, err := y.checkHead("detect.YOLO.Extras", head); err != nil {
		return tensor.View[float32]{}, err
	}
	return y.byAnchor(head).Slice(1, y.values()-y.Extra, y.values()), nil
}

// checkHead also returns the number of anchors.
func (y YOLO) checkHead(fn string, head tensor.View[float32]) (int, error) {
	if err := check.First(checkOneImage(fn, "head", head), y.check(fn)); err != nil {
		return 0, err
	}
	values, n := head.Size(-1), head.Size(-2)
	if y.anchorsLast() {
		values, n = n, values
	}
	if values != y.values() {
		return 0, operand.Want(fn, "head", head, false, y.wantedShape()+y.advice(head.Size(-2), head.Size(-1)))
	}
	return n, check.First(checkCount(fn, "head", n), y.checkGrid(fn, n))
}

// byAnchor returns a checked head as a matrix with a row for each anchor.
func (y YOLO) byAnchor(head tensor.View[float32]) tensor.View[float32] {
	if head = head.Reshape(head.Size(-2), head.Size(-1)); y.anchorsLast() {
		return head.Transpose()
	}
	return head
}

func (y YOLO) anchorsLast() bool { return (y.Layout == YOLOv8) != y.Transposed }

// endToEndValues is the box, the score and the class.
const endToEndValues = 6

func (y YOLO) values() int {
	if y.Layout == EndToEnd {
		return endToEndValues + y.Extra
	}
	return y.Layout.firstClass() + y.Classes + y.Extra
}

var usualStrides = []int{8, 16, 32}

func (y YOLO) strides() []int {
	if len(y.Strides) == 0 {
		return usualStrides
	}
	return y.Strides
}

func (y YOLO) check(fn string) error {
	return check.First(
		check.Choice(fn, "Layout", y.Layout, EndToEnd),
		check.Between(fn, "Classes", y.Classes, 1, maxCount),
		check.Between(fn, "Extra", y.Extra, 0, maxCount),
		y.Filter.check(fn),
	)
}

func (y YOLO) checkGrid(fn string, n int) error {
	if y.Layout != YOLOX {
		return nil
	}
	const largest = 1 << 15
	if err := check.First(
		check.Between(fn, "InputWidth", y.InputWidth, 1, largest),
		check.Between(fn, "InputHeight", y.InputHeight, 1, largest),
	); err != nil {
		return err
	}
	cells := int64(0)
	for _, stride := range y.strides() {
		if err := check.Between(fn, "an element of Strides", stride, 1, math.MaxInt); err != nil {
			return err
		}
		cells += int64((y.InputWidth / stride) * (y.InputHeight / stride))
	}
	if cells != int64(n) {
		return check.Errorf(check.ErrShape, fn, "head has %d anchors, want %d for an input of %d×%d with strides %v%s",
			n, cells, y.InputWidth, y.InputHeight, append([]int(nil), y.strides()...), y.gridAdvice(n, cells))
	}
	return nil
}

// yoloHead is a head in either orientation, from some anchor on.
type yoloHead struct {
	data                      []float32
	anchorStride, valueStride int
}

func (h yoloHead) at(anchor, value int) float32 {
	return h.data[anchor*h.anchorStride+value*h.valueStride]
}

// offerScores offers the score and class of each anchor.
func (y YOLO) offerScores(fn string, list *shortlist, head tensor.View[float32]) (err error) {
	var a arena
	defer a.release()
	scores, classes := borrow[float32](&a, block), borrow[int32](&a, block)
	axis, values := -2, y.values()
	if y.anchorsLast() {
		axis = -1
	}
	operand.ReadInParts(list.level, head, axis, max(16, operand.PartLen/values), func(first int, data []float32) {
		total := len(data) / values
		h := yoloHead{anchorStride: values, valueStride: 1}
		if y.anchorsLast() {
			h = yoloHead{anchorStride: 1, valueStride: total}
		}
		for at := 0; at < total && err == nil; at += block {
			n := min(block, total-at)
			if h.data = data[at*h.anchorStride:]; y.Layout == EndToEnd {
				err = y.readScores(fn, scores[:n], classes[:n], h, first+at)
			} else {
				y.score(list.level, scores[:n], classes[:n], h)
			}
			list.offer(first+at, scores[:n], classes[:n])
		}
	})
	return err
}

// readScores is score for the rows of an end-to-end head, which are numbered from first.
func (y YOLO) readScores(fn string, scores []float32, classes []int32, h yoloHead, first int) error {
	for row := range scores {
		if scores[row] = h.at(row, 4); !(scores[row] > y.Filter.Score) {
			continue // padding may have any class
		}
		class := float64(h.at(row, 5))
		if class != math.Trunc(class) || class < 0 || class >= float64(y.Classes) {
			return check.Errorf(check.ErrIndex, fn, "detection %d of head has the class %v, want a whole number from 0 to %d",
				first+row, h.at(row, 5), y.Classes-1)
		}
		classes[row] = int32(class)
	}
	return nil
}

// readBoxes sets dst to the boxes of the given anchors, in corner form.
func (y YOLO) readBoxes(level dispatch.Level, dst []float32, head tensor.View[float32], anchors []int32) {
	operand.ReadRows(dst, y.byAnchor(head), anchors, 4)
	if y.Layout == YOLOX {
		for i, anchor := range anchors {
			y.placeInCell(boxAt(dst, i), int(anchor))
		}
	}
	if y.Layout != EndToEnd {
		dispatch.BoxCorners(level, dst, dst)
	}
}

// score gives each anchor its best class and its score, or −Inf.
func (y YOLO) score(level dispatch.Level, scores []float32, classes []int32, h yoloHead) {
	const objectness = 4
	probabilities := h.data[y.Layout.firstClass()*h.valueStride:]
	switch {
	case y.anchorsLast():
		bestInColumns(level, scores, classes, probabilities, y.Classes, h.valueStride, skipNaN)
	case y.Layout == YOLOv8:
		bestInRows(level, scores, classes, probabilities, y.Classes, h.anchorStride, skipNaN)
	}
	if y.Layout == YOLOv8 {
		return
	}
	// Objectness rules out nearly every row, whose classes then stay out of the cache.
	threshold, searched := y.Filter.Score, y.anchorsLast()
	for anchor := range scores {
		p := h.at(anchor, objectness)
		if !(p > threshold) {
			scores[anchor] = -infinity
			continue
		}
		if !searched {
			scores[anchor], classes[anchor] = bestOf(level, probabilities[anchor*h.anchorStride:][:y.Classes], skipNaN)
		}
		if classes[anchor] >= 0 {
			scores[anchor] *= p
		}
	}
}

// placeInCell converts a raw YOLOX box to centre form in pixels.
func (y YOLO) placeInCell(box *[4]float32, anchor int) {
	for _, stride := range y.strides() {
		columns, rows := y.InputWidth/stride, y.InputHeight/stride
		if anchor >= columns*rows {
			anchor -= columns * rows
			continue
		}
		for axis, cell := range [2]int{anchor % columns, anchor / columns} {
			box[axis] = (box[axis] + float32(cell)) * float32(stride)
			box[axis+2] = float32(math.Exp(float64(box[axis+2]))) * float32(stride)
		}
		return
	}
}
