package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	byBox := func(cost, args string) emit.Split { return emit.Split{Items: "len(boxes) / 4", Cost: cost, Args: args} }
	converting := func(name string, convert func(boxLanes) boxLanes) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "(dst, boxes []float32)", Split: byBox("2", "dst[4*at:4*end], boxes[4*at:4*end]"),
			Tester: "convertBoxes", Body: convertBoxes(convert),
		}
	}
	coding := func(name, tester string, code func(box, anchor boxLanes, coding simd.Ptr) boxLanes) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "(dst, boxes, anchors, coding []float32)",
			Split:  byBox("8", "dst[4*at:4*end], boxes[4*at:4*end], anchors[4*at:4*end], coding"),
			Tester: tester, Body: codeBoxes(code),
		}
	}
	register("boxes",
		converting("BoxCenters", boxLanes.toCenter),
		converting("BoxCorners", boxLanes.toCorners),
		emit.Kernel{
			Name: "BoxAreas", Signature: "(dst, boxes []float32, offset float32)",
			Split: byBox("2", "dst[at:end], boxes[4*at:4*end], offset"), Tester: "boxAreas", Body: boxAreas,
		},
		coding("EncodeBoxes", "encodeBoxes", encodeBox),
		coding("DecodeBoxes", "decodeBoxes", decodeBox),
		emit.Kernel{
			Name: "RefineBoxes", Signature: "(dst, boxes, deltas, coding, bounds []float32, groups int)",
			Split:  byBox("8 * groups", "dst[4*groups*at:4*groups*end], boxes[4*at:4*end], deltas[4*groups*at:4*groups*end], coding, bounds, groups"),
			Tester: "refineBoxes", Body: refineBoxes,
		},
	)
}

// boxLanes holds a box in each lane, as a vector for each of its four numbers.
// In either form, elements axis and axis+2 belong to one axis.
type boxLanes []simd.Vec

func loadBoxes(s simd.Span, p simd.Ptr) boxLanes { return s.LoadColumns(p, 4) }

func splatBox(p simd.Ptr) boxLanes {
	return several(4, func(i int) simd.Vec { return p.Plus(i).Splat() })
}

// byAxis makes boxes from the two numbers that each axis gives.
func byAxis(pair func(axis int) (first, second simd.Vec)) boxLanes {
	b := make(boxLanes, 4)
	for axis := range 2 {
		b[axis], b[axis+2] = pair(axis)
	}
	return b
}

func halved(v simd.Vec) simd.Vec { return v.Mul(v.Const(0.5)) }

func (b boxLanes) toCenter() boxLanes {
	return byAxis(func(axis int) (center, size simd.Vec) {
		size = b[axis+2].Sub(b[axis])
		return b[axis].Add(halved(size)), size
	})
}

func (b boxLanes) toCorners() boxLanes {
	return byAxis(func(axis int) (low, high simd.Vec) {
		half := halved(b[axis+2])
		return b[axis].Sub(half), b[axis].Add(half)
	})
}

// area takes each side through widen, which adds the offset of inclusive pixels.
func (b boxLanes) area(widen func(simd.Vec) simd.Vec) simd.Vec {
	return widen(b[2].Sub(b[0])).Mul(widen(b[3].Sub(b[1])))
}

func convertBoxes(convert func(boxLanes) boxLanes) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, boxes := f.Slice("dst"), f.Slice("boxes")
		f.Each(f.Len("boxes").Shr(2), simd.F32, 1, func(s simd.Span) { s.StoreColumns(dst, convert(loadBoxes(s, boxes))) })
	}
}

func boxAreas(f *simd.Func) {
	dst, boxes, offset := f.Slice("dst"), f.Slice("boxes"), f.SplatArg("offset")
	f.Each(f.Len("dst"), simd.F32, 1, func(s simd.Span) { s.Store(dst, loadBoxes(s, boxes).area(offset.Add)) })
}

func codeBoxes(code func(box, anchor boxLanes, coding simd.Ptr) boxLanes) func(*simd.Func) {
	return func(f *simd.Func) {
		dst, boxes, anchors, coding := f.Slice("dst"), f.Slice("boxes"), f.Slice("anchors"), f.Slice("coding")
		f.Each(f.Len("boxes").Shr(2), simd.F32, 1, func(s simd.Span) {
			s.StoreColumns(dst, code(loadBoxes(s, boxes), loadBoxes(s, anchors), coding))
		})
	}
}

// Where the parts of a generic.BoxCoding start.
const codingMean, codingStd, codingCap = 0, 4, 8

func encodeBox(box, anchor boxLanes, coding simd.Ptr) boxLanes {
	normalised := func(v simd.Vec, i int) simd.Vec {
		return v.Sub(coding.Plus(codingMean + i).Splat()).Div(coding.Plus(codingStd + i).Splat())
	}
	box = box.toCenter()
	return byAxis(func(axis int) (shift, scale simd.Vec) {
		shift = normalised(box[axis].Sub(anchor[axis]).Div(anchor[axis+2]), axis)
		return shift, normalised(vmath.Log(box[axis+2].Div(anchor[axis+2])), axis+2)
	})
}

// applyDeltas moves and scales one axis of a box in centre form.
func applyDeltas(center, size simd.Vec, deltas boxLanes, axis int, coding simd.Ptr) (newCenter, newSize simd.Vec) {
	delta := func(i int) simd.Vec {
		return deltas[i].Mul(coding.Plus(codingStd + i).Splat()).Add(coding.Plus(codingMean + i).Splat())
	}
	newCenter = delta(axis).Mul(size).Add(center)
	return newCenter, vmath.Exp(coding.Plus(codingCap).Splat().FastMin(delta(axis + 2))).Mul(size)
}

func decodeBox(deltas, anchor boxLanes, coding simd.Ptr) boxLanes {
	return byAxis(func(axis int) (center, size simd.Vec) {
		return applyDeltas(anchor[axis], anchor[axis+2], deltas, axis, coding)
	}).toCorners()
}

func refineBox(box, deltas boxLanes, coding, bounds simd.Ptr) boxLanes {
	return byAxis(func(axis int) (low, high simd.Vec) {
		one := box[0].Const(1)
		center, size := applyDeltas(halved(box[axis].Add(box[axis+2])), box[axis+2].Sub(box[axis]).Add(one), deltas, axis, coding)
		half := halved(size.Sub(one))
		inside := func(v simd.Vec) simd.Vec { return bounds.Plus(axis).Splat().Max(bounds.Plus(axis + 2).Splat().Min(v)) }
		return inside(center.Sub(half)), inside(center.Add(half))
	})
}

// refineBoxes puts lanes along the groups of one box or, if it has only one, across boxes.
func refineBoxes(f *simd.Func) {
	coding, bounds := f.Slice("coding"), f.Slice("bounds")
	f.IfElse(f.Arg("groups").Eq(f.Const(1)), func() {
		dst, boxes, deltas := f.Slice("dst"), f.Slice("boxes"), f.Slice("deltas")
		f.Each(f.Len("boxes").Shr(2), simd.F32, 1, func(s simd.Span) {
			s.StoreColumns(dst, refineBox(loadBoxes(s, boxes), loadBoxes(s, deltas), coding, bounds))
		})
	}, func() {
		groups := f.Arg("groups")
		f.For(f.Const(0), f.Len("boxes"), 4, func(at simd.Int) {
			f.Each(groups, simd.F32, 1, func(s simd.Span) {
				deltas := loadBoxes(s, f.Slice("deltas").At(at.Mul(groups)).Var())
				for i, corner := range refineBox(splatBox(f.Slice("boxes").At(at)), deltas, coding, bounds) {
					s.Store(f.Slice("dst").At(at.Plus(i).Mul(groups)), corner)
				}
			})
		})
	})
}
