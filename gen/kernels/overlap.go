package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	register("overlap",
		emit.Kernel{Name: "BoxColumns", Signature: "(dst, boxes []float32, offset float32)", Tester: "boxColumns", Body: boxColumns},
		emit.Kernel{
			Name: "PairwiseIoU", Signature: "(dst, boxes, columns []float32, stride int, offset float32)",
			Split: emit.Split{
				Items: "len(boxes) / 4", Cost: "len(columns)/10 + 4", Args: "dst[at*stride:], boxes[4*at:4*end], columns, stride, offset",
			},
			Tester: "pairwiseIoU", Body: pairwiseIoU,
		},
		emit.Kernel{
			Name: "RaiseToIoU", Signature: "(best, boxes, columns []float32, offset float32)",
			Split:  emit.Split{Items: "len(best)", Cost: "len(columns)/10 + 2", Args: "best[at:end], boxes[4*at:4*end], columns, offset"},
			Tester: "raiseToIoU", Body: raiseToIoU,
		},
		emit.Kernel{
			Name:      "Suppress",
			Signature: "(kept []int32, tiles, boxes []float32, classes, order, hints []int32, count int, threshold float32) (total int)",
			Tester:    "suppress", Body: suppress,
		},
		emit.Kernel{
			Name:      "DecayScores",
			Signature: "(scores, columns, box []float32, classes []int32, class int32, threshold, sigma float32)",
			Tester:    "decayScores", Body: decayScores,
		},
	)
}

// sizedBoxes is boxes in corner form with their areas.
type sizedBoxes struct {
	corners boxLanes
	area    simd.Vec
}

func sized(b boxLanes, widen func(simd.Vec) simd.Vec) sizedBoxes { return sizedBoxes{b, b.area(widen)} }

// asIs is the widen of sides without an offset.
func asIs(side simd.Vec) simd.Vec { return side }

// overlap returns the intersection and the union of b and the boxes whose four
// coordinates and area column gives. The fast minimum and maximum are enough,
// since wherever they would meet a NaN an area is NaN too.
func (b sizedBoxes) overlap(column func(i int) simd.Vec, widen func(simd.Vec) simd.Vec) (shared, union simd.Vec) {
	side := func(axis int) simd.Vec {
		length := widen(b.corners[axis+2].FastMin(column(axis + 2)).Sub(b.corners[axis].FastMax(column(axis))))
		return length.FastMax(length.Const(0))
	}
	shared = side(0).Mul(side(1))
	return shared, b.area.Add(column(4)).Sub(shared)
}

func (b sizedBoxes) iou(column func(i int) simd.Vec, offset simd.Vec) simd.Vec {
	shared, union := b.overlap(column, offset.Add)
	return shared.Div(union.Add(union.Const(1e-15)))
}

// fiveColumns returns where each column of the parameter starts, and their length.
func fiveColumns(f *simd.Func, name string) ([]simd.Ptr, simd.Int) {
	n := f.Len(name).Times(1<<32/5 + 1).Shr(32) // a fifth, exactly, of any multiple of 5 below 2^32
	columns := []simd.Ptr{f.Slice(name)}
	for i := range 4 {
		columns = append(columns, columns[i].At(n).Var())
	}
	return columns, n
}

func boxColumns(f *simd.Func) {
	columns, n := fiveColumns(f, "dst")
	boxes, offset := f.Slice("boxes"), f.SplatArg("offset")
	f.Each(n, simd.F32, 1, func(s simd.Span) {
		b := loadBoxes(s, boxes)
		for i, v := range append(b, b.area(offset.Add)) {
			s.Store(columns[i], v)
		}
	})
}

func pairwiseIoU(f *simd.Func) {
	columns, n := fiveColumns(f, "columns")
	dst, offset := f.Slice("dst").Var(), f.SplatArg("offset")
	f.For(f.Const(0), f.Len("boxes"), 4, func(at simd.Int) {
		box := sized(splatBox(f.Slice("boxes").At(at)), offset.Add)
		f.Each(n, simd.F32, 1, func(s simd.Span) {
			s.Store(dst, box.iou(func(i int) simd.Vec { return s.Load(columns[i]) }, offset))
		})
		dst.Advance(f.Arg("stride"))
	})
}

// raiseToIoU compares bits as integers: an IoU is never below zero, and without
// its sign a NaN is then the largest.
func raiseToIoU(f *simd.Func) {
	columns, n := fiveColumns(f, "columns")
	offset := f.SplatArg("offset")
	f.Each(f.Len("best"), simd.F32, 1, func(s simd.Span) {
		boxes, best := sized(loadBoxes(s, f.Slice("boxes")), offset.Add), s.Load(f.Slice("best")).As(simd.I32).Var()
		f.Range(n, func(m simd.Int) {
			iou := boxes.iou(func(i int) simd.Vec { return columns[i].At(m).Splat() }, offset)
			best.Set(best.Max(iou.Abs().As(simd.I32)))
		})
		s.Store(f.Slice("best"), best.As(simd.F32))
	})
}

// loweredScore moves a score of either sign down, by a factor from 0 to 1.
func loweredScore(score, factor simd.Vec) simd.Vec {
	quotient := score.Div(factor).FastMax(score.Const(-math.MaxFloat32)).FastMin(score)
	return score.Lt(score.Const(0)).Select(quotient, score.Mul(factor))
}

func decayScores(f *simd.Func) {
	columns, n := fiveColumns(f, "columns")
	scores, classes, class := f.Slice("scores"), f.Slice("classes"), f.SplatArg("class")
	box := sized(splatBox(f.Slice("box")), asIs)
	decay := func(floor simd.Vec, factor func(iou simd.Vec) simd.Vec) {
		f.Each(n, simd.F32, 1, func(s simd.Span) {
			shared, union := box.overlap(func(i int) simd.Vec { return s.Load(columns[i]) }, asIs)
			iou := shared.Div(union)
			hit := iou.Gt(floor).And(s.Load(classes).Eq(class))
			f.If(hit.Any(), func() {
				score := s.Load(scores)
				s.Store(scores, hit.Select(loweredScore(score, factor(iou)), score))
			})
		})
	}
	f.IfElse(f.SplatArg("sigma").Gt(f.Splat(simd.F32, 0)).Any(), func() {
		sigma := f.SplatArg("sigma")
		decay(sigma.Const(0), func(iou simd.Vec) simd.Vec { return vmath.Exp(iou.Mul(iou).Div(sigma).Neg()) })
	}, func() {
		decay(f.SplatArg("threshold"), func(iou simd.Vec) simd.Vec { return iou.Const(1).Sub(iou) })
	})
}
