package detect

import (
	"fmt"
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/kernels/tensor"
)

// Layout is the arrangement of a YOLO head with C classes, E extra values and N anchors.
type Layout int

// The layouts. Boxes are in centre form, in pixels of the network's input.
const (
	// YOLOv8, also v9 and v11, is (4+C+E, N): the box, class probabilities, the rest.
	YOLOv8 Layout = iota
	// YOLOv5, also v7 and a YOLOX that decodes its own boxes, is (N, 5+C+E): the
	// box, objectness, class probabilities, the rest.
	YOLOv5
	// YOLOX is YOLOv5 with boxes relative to their cells, as YOLOX is usually exported.
	YOLOX
)

// String returns the name of the constant.
func (l Layout) String() string {
	if l < YOLOv8 || l > YOLOX {
		return fmt.Sprintf("Layout(%d)", int(l))
	}
	return [...]string{"YOLOv8", "YOLOv5", "YOLOX"}[l]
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
	// keypoints. They are skipped: [Detection.Anchor] says where to read them.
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
// objectness, it multiplies the score and must be above Filter.Score itself.
func (y YOLO) Decode(dst []Detection, head tensor.View[float32]) ([]Detection, error) {
	c := begin("detect.YOLO.Decode")
	defer c.release()
	in := input(&c, "head", head)
	in.isOneImage(&c)
	if c.note(y.check(c.fn)); c.err != nil {
		return dst, c.err
	}
	values, n := in.last(0), in.last(1)
	if y.anchorsLast() {
		values, n = n, values
	}
	if values != y.values() {
		return dst, check.Errorf(check.ErrShape, c.fn, "head has the shape %s, want %s for %v with %d classes and %d extra values%s",
			in.String(), y.wantedShape(), y.Layout, y.Classes, y.Extra, y.likelyCause(values, n))
	}
	if c.note(checkCount(c.fn, "head", n), y.checkGrid(c.fn, n)); c.err != nil || n == 0 {
		return dst, c.err
	}

	h := yoloHead{data: in.read(&c), n: n, anchorStride: values, valueStride: 1}
	if y.anchorsLast() {
		h.anchorStride, h.valueStride = 1, n
	}
	found := y.candidates(c.level, &c.arena, h)
	return found.appendKept(c.level, dst, y.Filter), nil
}

func (y YOLO) anchorsLast() bool { return (y.Layout == YOLOv8) != y.Transposed }

func (y YOLO) values() int { return y.Layout.firstClass() + y.Classes + y.Extra }

var usualStrides = []int{8, 16, 32}

func (y YOLO) strides() []int {
	if len(y.Strides) == 0 {
		return usualStrides
	}
	return y.Strides
}

func (y YOLO) check(fn string) error {
	return check.First(
		check.Choice(fn, "Layout", y.Layout, YOLOX),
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
		return check.Errorf(check.ErrShape, fn, "head has %d anchors, want %d for an input of %d×%d with strides %v",
			n, cells, y.InputWidth, y.InputHeight, append([]int(nil), y.strides()...))
	}
	return nil
}

func (y YOLO) wantedShape() string {
	if y.anchorsLast() {
		return fmt.Sprintf("(%d, N)", y.values())
	}
	return fmt.Sprintf("(N, %d)", y.values())
}

// likelyCause guesses why a head has these sizes where its values and anchors should be.
func (y YOLO) likelyCause(values, anchors int) string {
	other := y
	if other.Layout = YOLOv8; y.Layout == YOLOv8 {
		other.Layout = YOLOv5
	}
	// Real heads have more anchors than values.
	classes := min(values, anchors) - y.Layout.firstClass() - y.Extra
	switch {
	case anchors == y.values():
		return fmt.Sprintf(": it looks transposed (set Transposed to %t)", !y.Transposed)
	case anchors == other.values():
		return fmt.Sprintf(": it looks like a %v head; or it looks transposed and fits %d classes", other.Layout, anchors-y.values()+y.Classes)
	case values == other.values():
		return fmt.Sprintf(": it fits %d classes, or the layout %v", values-y.values()+y.Classes, other.Layout)
	case classes < 1:
		return ""
	case values > anchors:
		return fmt.Sprintf(": it looks transposed, and then fits %d classes", classes)
	case classes > y.Classes:
		return fmt.Sprintf(": it fits %d classes, or %d extra values", classes, y.Extra+classes-y.Classes)
	}
	return fmt.Sprintf(": it fits %d classes", classes)
}

// yoloHead is a head in either orientation.
type yoloHead struct {
	data                         []float32
	n, anchorStride, valueStride int
}

func (h yoloHead) at(anchor, value int) float32 {
	return h.data[anchor*h.anchorStride+value*h.valueStride]
}

// candidates thresholds first, and reads the boxes of the few anchors that pass.
func (y YOLO) candidates(level dispatch.Level, a *arena, h yoloHead) candidates {
	scores, classes := borrow[float32](a, h.n), borrow[int32](a, h.n)
	y.score(level, scores, classes, h)
	passed := positionsWhere(level, borrow[int32](a, h.n), scores, generic.Greater, y.Filter.Score)
	found := newCandidates(a, len(passed))
	gathered(found.scores, scores, passed)
	gathered(found.classes, classes, passed)
	for i, position := range passed {
		anchor := int(position)
		found.anchors[i] = anchor
		*boxAt(found.boxes, i) = [4]float32{h.at(anchor, 0), h.at(anchor, 1), h.at(anchor, 2), h.at(anchor, 3)}
		if y.Layout == YOLOX {
			y.placeInCell(boxAt(found.boxes, i), anchor)
		}
	}
	dispatch.BoxCorners(level, found.boxes, found.boxes)
	return found
}

// score gives each anchor its best class and its score, or −Inf.
func (y YOLO) score(level dispatch.Level, scores []float32, classes []int32, h yoloHead) {
	const objectness = 4
	probabilities := h.data[y.Layout.firstClass()*h.valueStride:]
	switch {
	case y.anchorsLast():
		bestInColumns(level, scores, classes, probabilities, y.Classes, h.n, skipNaN)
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
