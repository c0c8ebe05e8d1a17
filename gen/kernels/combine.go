package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	registerIn("layout", "combine", emit.Kernel{
		Name: "CombineRows", Types: emit.Over(everyNumber...),
		Signature: "[T Number](dst, a, b []T, op generic.Operation, constant generic.Constant, width, rows, dstStride, aStride, bStride int, stream bool)",
		Split: emit.Split{
			Items: "rows", Cost: "width",
			Args: "dst[at*dstStride:], a[at*aStride:], b[at*bStride:], op, constant, width, end-at, dstStride, aStride, bStride, stream",
		},
		Tester: "combineRows", Body: combineRows,
	})
}

// combinations is in the order of layout.Operation.
var combinations = []func(a, b simd.Vec) simd.Vec{simd.Vec.Add, simd.Vec.Sub, simd.Vec.Mul, vmath.Minimum, vmath.Maximum, simd.Vec.Div}

func combineRows(f *simd.Func) {
	if f.Slice("dst").Elem.IsFloat() {
		f.StreamIf(func() simd.Cond { return f.Arg("stream").NonZero() }, "dst", func() { combineAllRows(f) })
	} else {
		combineAllRows(f)
	}
}

// combineAllRows ends each row with two vectors that may overlap, so it needs no masks.
func combineAllRows(f *simd.Func) {
	const constantA, constantB = 1, 2 // as in layout.Constant
	dst, a, b := f.Slice("dst").Var(), f.Slice("a").Var(), f.Slice("b").Var()
	t, lanes, last := dst.Elem, f.Lanes(dst.Elem), len(combinations)-1
	if !t.IsFloat() {
		last-- // no division
	}
	rows, end := f.Arg("rows").Var(), f.Arg("width").Plus(-lanes)
	strides := []simd.Int{byteStride(f, "dstStride", dst), byteStride(f, "aStride", a), byteStride(f, "bStride", b)}
	eachRow := func(op, constant int) {
		countDown(f, rows, func() {
			left, right := rowOperand(a, constant == constantA), rowOperand(b, constant == constantB)
			combine := func(spans ...simd.Span) {
				for i, v := range several(len(spans), func(i int) simd.Vec { return combinations[op](left(spans[i]), right(spans[i])) }) {
					spans[i].Store(dst, v)
				}
			}
			i := f.Const(0).Var()
			for _, vectors := range []int{2, 1} {
				f.While(i.Lt(end.Plus(-vectors*lanes)), func() {
					combine([]simd.Span{f.Whole(t, i), f.Whole(t, i).Plus(lanes)}[:vectors]...)
					i.Set(i.Plus(vectors * lanes))
				})
			}
			combine(f.Whole(t, i), f.Whole(t, end))
			for k, p := range []simd.Ptr{dst, a, b} {
				p.As(simd.U8).Advance(strides[k])
			}
		})
	}
	f.Switch(f.Arg("op"), 0, last, func(op int) {
		f.Switch(f.Arg("constant"), 0, constantB, func(constant int) { eachRow(op, constant) })
	})
}

func rowOperand(p simd.Ptr, constant bool) operand {
	if !constant {
		return func(s simd.Span) simd.Vec { return s.Load(p) }
	}
	v := p.Splat()
	return func(simd.Span) simd.Vec { return v }
}
