package detect

import (
	"cmp"
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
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
	const fn = "detect.Coder.Decode"
	if err := check.First(
		checkBoxes(fn, "deltas", deltas, "(B,N,4)"),
		checkBoxesFor(fn, "anchors", anchors, operand.BatchOf(deltas, 2), deltas.Size(-2)),
		operand.OutputLike(fn, "dst", dst, deltas),
		operand.SameOrApart(fn, "dst", dst, "deltas", deltas),
		operand.Apart(fn, "dst", dst, "anchors", anchors),
		k.check(fn),
	); err != nil || dst.Len() == 0 {
		return err
	}
	level := dispatch.Active()
	in, priors, out := operand.Read(level, deltas), operand.Read(level, anchors), operand.Write(dst)
	defer in.Release()
	defer priors.Release()
	var a arena
	defer a.release()
	centers := priors.Data
	if k.CornerAnchors {
		centers = k.centered(level, borrow[float32](&a, len(centers)), centers)
	}
	if size := len(centers); size < block/2 && size < dst.Len() { // a few anchors are repeated, so that a run covers many images
		repeated := borrow[float32](&a, min(dst.Len(), block/size*size))
		repeat(repeated, copy(repeated, centers))
		centers = repeated
	}
	parallel.For(decodeJob{level, out.Data, in.Data, centers, k.coding()}, dst.Len()/4, (2 * parallel.Exponential).Of(dst.Len()))
	out.Commit(level)
	return nil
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
	const fn = "detect.Coder.Refine"
	rows, groups := operand.BatchOf(boxes, 1), deltas.Size(-1)/4
	if err := check.First(
		operand.Batched(fn, "boxes", boxes, "(N,4)", 4),
		operand.Input(fn, "deltas", deltas, rows.Of(deltas.Size(-1))...),
		operand.Want(fn, "deltas", deltas, deltas.Size(-1)%4 == 0, "(N,4K)"),
		operand.Output(fn, "dst", dst, rows.Of(4, groups)...),
		operand.Disjoint(fn, operand.Out("dst", dst), operand.In("boxes", boxes), operand.In("deltas", deltas)),
		k.check(fn),
		check.Between(fn, "width", width, 0, math.MaxInt),
		check.Between(fn, "height", height, 0, math.MaxInt),
	); err != nil || dst.Len() == 0 {
		return err
	}
	coding, bounds := k.coding(), [4]float32{-infinity, -infinity, infinity, infinity}
	for axis, size := range [2]int{width, height} {
		if size > 0 {
			bounds[axis], bounds[axis+2] = 0, float32(size-1)
		}
	}
	level := dispatch.Active()
	in, sets, out := operand.Read(level, boxes), operand.Read(level, deltas), operand.Write(dst)
	defer in.Release()
	defer sets.Release()
	if groups > 1 && 2*groups < narrow {
		refineFewSets(level, out.Data, in.Data, sets.Data, coding[:], bounds[:], groups)
	} else {
		dispatch.RefineBoxes(level, out.Data, in.Data, sets.Data, coding[:], bounds[:], groups)
	}
	out.Commit(level)
	return nil
}

// refineFewSets is RefineBoxes with vectors that run across the boxes: it refines
// them by one set at a time, and interleaves the results.
func refineFewSets(level dispatch.Level, dst, boxes, deltas, coding, bounds []float32, sets int) {
	const step = block / 4
	var a arena
	defer a.release()
	chosen, refined := borrow[float32](&a, step), borrow[float32](&a, sets*step)
	for at := 0; at < len(boxes); at += step {
		n, own := min(step, len(boxes)-at), deltas[at*sets:]
		for set := range sets {
			for i := range n / 4 {
				*boxAt(chosen, i) = *boxAt(own, i*sets+set)
			}
			dispatch.RefineBoxes(level, refined[set*n:][:n], boxes[at:][:n], chosen[:n], coding, bounds, 1)
		}
		flat.Transpose(level, dst[at*sets:], refined, sets, n, sets, n)
	}
}
