package detect

import (
	"cmp"
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/parallel"
	"github.com/lanes/lanes/kernels/tensor"
)

// Coder converts between boxes and the deltas that a network predicts for anchors.
// With the box g and the anchor a in centre form, and likewise for y and h:
//
//	delta[0] = ((g.cx − a.cx)/a.w − Mean[0]) / Std[0]
//	delta[2] = (log(g.w/a.w) − Mean[2]) / Std[2]
type Coder struct {
	Mean [4]float32
	// Std scales the deltas. An element of 0 stands for 1.
	Std [4]float32
	// MaxLogSize caps log(g.w/a.w) and log(g.h/a.h) in decoding. 0: no cap.
	MaxLogSize float32
	// CornerAnchors says that anchors come in corner form, not in centre form.
	CornerAnchors bool

	_ [0]func()
}

// DefaultCoder returns the coder of SSD, whose Std is (0.1, 0.1, 0.2, 0.2).
func DefaultCoder() Coder { return Coder{Std: [4]float32{0.1, 0.1, 0.2, 0.2}} }

func (k Coder) check(fn string) error {
	for i := range 4 {
		if err := check.First(check.Finite(fn, "Coder.Mean", k.Mean[i]), check.Finite(fn, "Coder.Std", k.Std[i])); err != nil {
			return err
		}
	}
	return check.NotNegative(fn, "Coder.MaxLogSize", k.MaxLogSize)
}

func (k Coder) coding() (coding generic.BoxCoding) {
	for i := range 4 {
		coding[i], coding[4+i] = k.Mean[i], cmp.Or(k.Std[i], 1)
	}
	coding[8] = cmp.Or(k.MaxLogSize, infinity)
	return coding
}

// centered returns anchors in centre form. If they need converting, they are put in room.
func (k Coder) centered(level dispatch.Level, room, anchors []float32) []float32 {
	if !k.CornerAnchors {
		return anchors
	}
	dispatch.BoxCenters(level, room, anchors)
	return room
}

// Decode sets dst (B,N,4) to the boxes, in corner form, that deltas (B,N,4) stand
// for. Anchors are (B,N,4) or (N,4), and B may be absent throughout. dst may be deltas.
func (k Coder) Decode(dst, deltas, anchors tensor.View[float32]) error {
	c := begin("detect.Coder.Decode")
	defer c.release()
	out, in, priors := output(&c, "dst", dst), input(&c, "deltas", deltas), input(&c, "anchors", anchors)
	batch, n := in.boxList(&c, "(B,N,4)")
	priors.isPerImage(&c, batch, n, 4)
	out.is(&c, in.shape)
	out.sameOrApart(&c, &in)
	apart(&c, &out, &priors)
	if c.note(k.check(c.fn)); c.err != nil || out.size() == 0 {
		return c.err
	}
	centers := priors.read(&c)
	if k.CornerAnchors {
		centers = k.centered(c.level, borrow[float32](&c.arena, len(centers)), centers)
	}
	parallel.For(decodeJob{c.level, out.open(&c), in.read(&c), centers, k.coding()}, batch.size()*n, out.size()/2)
	out.commit(&c)
	return c.err
}

// decodeJob has an item for each box. Its anchors repeat as often as needed.
type decodeJob struct {
	level                dispatch.Level
	dst, deltas, anchors []float32
	coding               generic.BoxCoding
}

func (j decodeJob) Run(from, to int) {
	for at, end := 4*from, 4*to; at < end; {
		anchors := j.anchors[at%len(j.anchors):]
		n := min(end-at, len(anchors))
		dispatch.DecodeBoxes(j.level, j.dst[at:][:n], j.deltas[at:][:n], anchors[:n], j.coding[:])
		at += n
	}
}

// Refine applies K sets of deltas (N,4K) to each of boxes (N,4), as the second stage
// of Faster R-CNN does, and gives dst (N,4,K): coordinate before set. Unlike in
// [Coder.Decode], the boxes are always in corner form and their pixels are [Inclusive].
//
// Each y is then clipped to 0..height−1, and each x to 0..width−1. A size of 0 clips nothing.
func (k Coder) Refine(dst, boxes, deltas tensor.View[float32], height, width int) error {
	c := begin("detect.Coder.Refine")
	defer c.release()
	out, in, sets := output(&c, "dst", dst), input(&c, "boxes", boxes), input(&c, "deltas", deltas)
	rows, groups := in.endsIn(&c, "(N,4)", 4), sets.last(0)/4
	if sets.last(0)%4 != 0 {
		sets.refuse(&c, "(N,4K)")
	}
	sets.is(&c, rows.with(4*groups))
	out.is(&c, rows.with(4, groups))
	apart(&c, &out, &in, &sets)
	c.note(k.check(c.fn), check.Between(c.fn, "width", width, 0, math.MaxInt), check.Between(c.fn, "height", height, 0, math.MaxInt))
	if c.err != nil || out.size() == 0 {
		return c.err
	}
	coding, bounds := k.coding(), [4]float32{-infinity, -infinity, infinity, infinity}
	for axis, size := range [2]int{width, height} {
		if size > 0 {
			bounds[axis], bounds[axis+2] = 0, float32(size-1)
		}
	}
	dispatch.RefineBoxes(c.level, out.open(&c), in.read(&c), sets.read(&c), coding[:], bounds[:], groups)
	out.commit(&c)
	return c.err
}

// codeAt encodes or decodes the boxes in place. Box i goes with anchor positions[i].
func (k Coder) codeAt(level dispatch.Level, way direction, boxes, anchors []float32, positions []int32) {
	var a arena
	defer a.release()
	chosen, coding := borrow[float32](&a, len(boxes)), k.coding()
	gatherBoxes(chosen, anchors, positions)
	if chosen = k.centered(level, chosen, chosen); way == encoding {
		dispatch.EncodeBoxes(level, boxes, boxes, chosen, coding[:])
	} else {
		dispatch.DecodeBoxes(level, boxes, boxes, chosen, coding[:])
	}
}

type direction bool

const encoding, decoding direction = true, false
