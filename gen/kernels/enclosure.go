package kernels

import (
	"math"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	kernel := func(name, slices, cutSlices, tester string, measure func(boxPair) simd.Vec) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "(dst, boxes, " + slices + " []float32, stride int)",
			Split: emit.Split{
				Items: "len(boxes) / 4", Cost: "len(columns)/5 + 4", Args: "dst[at*stride:], boxes[4*at:4*end], " + cutSlices + ", stride",
			},
			Tester: tester, Body: eachBoxPair(measure),
		}
	}
	registerIn("overlap", "enclosure",
		kernel("PairwiseGIoU", "columns", "columns", "pairwiseMeasure", boxPair.giou),
		kernel("PairwiseDIoU", "columns", "columns", "pairwiseMeasure", boxPair.diou),
		kernel("PairwiseCIoU", "columns, angles, columnAngles", "columns, angles[at:end], columnAngles", "pairwiseCIoU", boxPair.ciou),
	)
}

// boxPair is one box and a span of others. Its measures have no fused multiply-add, so that every back end gives the same bits.
type boxPair struct {
	box        boxLanes
	row        simd.Int
	span       simd.Span
	column     func(i int) simd.Vec
	iou, union simd.Vec
}

func eachBoxPair(measure func(boxPair) simd.Vec) func(*simd.Func) {
	return func(f *simd.Func) {
		columns, n := fiveColumns(f, "columns")
		dst := f.Slice("dst").Var()
		f.For(f.Const(0), f.Len("boxes"), 4, func(at simd.Int) {
			box := sized(splatBox(f.Slice("boxes").At(at)), asIs)
			f.Each(n, simd.F32, 1, func(s simd.Span) {
				column := func(i int) simd.Vec { return s.Load(columns[i]) }
				shared, union := box.overlap(column, asIs)
				s.Store(dst, measure(boxPair{box.corners, at.Shr(2), s, column, shared.Div(union.Add(union.Const(1e-15))), union}))
			})
			dst.Advance(f.Arg("stride"))
		})
	}
}

// enclosing returns a side of the smallest box around both. A NaN that it loses is in the IoU too.
func (p boxPair) enclosing(axis int) simd.Vec {
	side := p.box[axis+2].FastMax(p.column(axis + 2)).Sub(p.box[axis].FastMin(p.column(axis)))
	return side.FastMax(side.Const(0))
}

// apart returns the distance of the centres along an axis.
func (p boxPair) apart(axis int) simd.Vec {
	return halved(p.box[axis].Sub(p.column(axis)).Add(p.box[axis+2].Sub(p.column(axis + 2))))
}

func (p boxPair) giou() simd.Vec {
	enclosure := p.enclosing(0).Mul(p.enclosing(1))
	return p.iou.Sub(enclosure.Sub(p.union).Div(enclosure.Add(enclosure.Const(1e-15))))
}

func (p boxPair) diou() simd.Vec {
	squaredLength := func(along func(axis int) simd.Vec) simd.Vec {
		x, y := along(0), along(1)
		return x.Mul(x).Add(y.Mul(y))
	}
	return p.iou.Sub(squaredLength(p.apart).Div(squaredLength(p.enclosing).Add(p.iou.Const(1e-7))))
}

func (p boxPair) ciou() simd.Vec {
	f, diou := p.iou.Func(), p.diou()
	turn := f.Slice("angles").At(p.row).Splat().Sub(p.span.Load(f.Slice("columnAngles")))
	v := turn.Mul(turn).Mul(turn.Const(4 / (math.Pi * math.Pi)))
	alpha := v.Div(v.Const(1).Sub(p.iou).Add(v).Add(v.Const(1e-7)))
	return diou.Sub(alpha.Mul(v))
}
