package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

// panelWidth is generic.PanelWidth.
const panelWidth = 32

func init() {
	outputs := emit.Over(simd.I32, simd.F32)
	const rest = "scales, bias []float32, maxRange float32, rows, cols, depth, stride int)"
	register("matmul",
		emit.Kernel{
			Name: "WidenBytes", Signature: "[A Integer](dst []int16, x []A, zero A)", Types: emit.Over(byteTypes...),
			Split: emit.Elementwise, Tester: "widenBytes", Body: widenBytes,
		},
		emit.Kernel{
			Name: "PackPanel", Signature: "[A Integer](dst []int16, x []A, zero A, depth, cols, stride int)", Types: emit.Over(byteTypes...),
			Split: emit.Split{
				Items: "(depth + 1) / 2", Cost: "16",
				Args: "dst[2*at*generic.PanelWidth:], x[2*at*stride:], zero, min(2*end, depth)-2*at, cols, stride",
			},
			Tester: "packPanel", Body: packPanel,
		},
		emit.Kernel{
			Name: "MatMulRows", Signature: "[D Number](dst []D, a []int16, panel []int8, " + rest, Types: outputs,
			Split: emit.Split{
				Items: "rows", Cost: "depth/2 + 8",
				Args: "dst[at*stride:], a[at*depth:], panel, scales, bias, maxRange, end-at, cols, depth, stride",
			},
			Tester: "matMulRows", Body: func(f *simd.Func) { panelProduct{f: f}.emit() },
		},
		emit.Kernel{
			Name: "MatMulPlanes", Signature: "[D Number](dst []D, a, panel []int16, " + rest, Types: outputs,
			Split: emit.Split{
				Items: "rows", Cost: "depth/2 + 8",
				Args: "dst[at*stride:], a[2*at:], panel, scales[at:], bias[at:], maxRange, end-at, cols, depth, stride",
			},
			Tester: "matMulPlanes", Body: func(f *simd.Func) { panelProduct{f: f, planes: true}.emit() },
		},
	)
}

func widenBytes(f *simd.Func) {
	dst, x, zero := f.Slice("dst"), f.Slice("x"), f.Arg("zero").Splat(simd.I16)
	f.Each(f.Len("dst"), simd.I16, 4, func(s simd.Span) { s.Store(dst, s.LoadAs(x, simd.I16).Sub(zero)) })
}

func packPanel(f *simd.Func) {
	dst, x, zero := f.Slice("dst").As(simd.I32).Var(), f.Slice("x").Var(), f.Arg("zero").Splat(simd.I32)
	packPair := func(second func(simd.Span) simd.Vec) {
		f.Each(f.Arg("cols"), simd.I32, 1, func(s simd.Span) {
			s.Store(dst, s.LoadAs(x, simd.I32).Sub(zero).And(zero.Const(0xffff)).Or(second(s)))
		})
	}
	f.Range(f.Arg("depth").Shr(1), func(simd.Int) {
		next := x.At(f.Arg("stride")).Var()
		packPair(func(s simd.Span) simd.Vec { return s.LoadAs(next, simd.I32).Sub(zero).Shl(16) })
		x.Set(next.At(f.Arg("stride")))
		dst.Set(dst.Plus(panelWidth))
	})
	f.If(f.Arg("depth").Has(1), func() { packPair(func(simd.Span) simd.Vec { return zero.Const(0) }) })
}

// panelProduct emits MatMulRows or MatMulPlanes. Both keep a tile of sums in
// registers, and add to it a pair of a's elements, broadcast, times a pair of
// the panel's rows. In 16 bits no product of bytes saturates.
type panelProduct struct {
	f      *simd.Func
	planes bool
}

// tileHeights cover any number of rows. Six rows of two vectors, with their
// operands, take all of AVX2's registers.
var tileHeights = []int{6, 2, 1}

// tileVectors is the width of a tile.
func (p panelProduct) tileVectors() int {
	if p.f.ISA() == simd.NEON {
		return 4
	}
	return 2
}

func (p panelProduct) emit() {
	f := p.f
	f.For(f.Const(0), f.Arg("cols"), p.tileVectors()*f.Lanes(simd.I32), func(col simd.Int) {
		row := f.Const(0).Var()
		for _, height := range tileHeights {
			f.While(row.Le(f.Arg("rows").Plus(-height)), func() {
				p.store(p.multiply(row, col, height), row, col)
				row.Set(row.Plus(height))
			})
		}
	})
}

// multiply returns the sums of a tile, by row.
func (p panelProduct) multiply(row, col simd.Int, height int) [][]simd.Vec {
	f, lanes := p.f, p.f.Lanes(simd.I32)
	sums := zeroTile(f, simd.I32, height, p.tileVectors())
	pairAt := p.pairs(row, height)
	panel := f.Slice("panel").At(col.Times(2)).Var()
	f.For(f.Const(0), f.Arg("depth"), 2, func(k simd.Int) {
		columns := several(p.tileVectors(), func(v int) simd.Vec {
			return f.Whole(simd.I16, f.Const(2*v*lanes)).LoadAs(panel, simd.I16)
		})
		for r, at := range pairAt(k) {
			pair := at.As(simd.I32).Splat().As(simd.I16)
			for v, sum := range sums[r] {
				sum.Set(sum.Add(pair.DotPairs(columns[v])))
			}
		}
		panel.Set(panel.Plus(2 * panelWidth))
	})
	return sums
}

// pairs returns the function that finds elements k and k+1 of each of a tile's rows of a.
func (p panelProduct) pairs(row simd.Int, height int) func(k simd.Int) []simd.Ptr {
	f, starts := p.f, make([]simd.Ptr, height)
	if p.planes {
		starts[0] = f.Slice("a").At(row.Times(2)).Var()
	} else {
		starts[0] = f.Slice("a").At(row.Mul(f.Arg("depth"))).Var()
	}
	for r := 1; r < height; r++ {
		if p.planes {
			starts[r] = starts[0].Plus(2 * r)
		} else {
			starts[r] = starts[r-1].At(f.Arg("depth")).Var()
		}
	}
	return func(k simd.Int) []simd.Ptr {
		if p.planes {
			k = k.Times(panelWidth)
		}
		at := make([]simd.Ptr, height)
		for r := range at {
			at[r] = starts[r].At(k)
		}
		return at
	}
}

// store writes the columns of a tile that exist. A tile that lacks some goes
// through the frame, from where one loop copies all its rows.
func (p panelProduct) store(sums [][]simd.Vec, row, col simd.Int) {
	f, lanes := p.f, p.f.Lanes(simd.I32)
	width, left, stride := p.tileVectors()*lanes, f.Arg("cols").Sub(col), f.Arg("stride")
	dst := f.Slice("dst").At(row.Mul(stride).Add(col)).Var()
	if dst.Elem.IsFloat() {
		p.dequantize(sums, row, col)
	}
	storeRow := func(to simd.Ptr, r int) {
		for v, sum := range sums[r] {
			to.Plus(v * lanes).Store(sum)
		}
	}
	f.IfElse(left.Ge(f.Const(width)), func() {
		for r := range sums {
			storeRow(dst, r)
			dst.Advance(stride)
		}
	}, func() {
		tile := f.Local(dst.Elem, len(sums)*width).Var()
		for r := range sums {
			storeRow(tile.Plus(r*width), r)
		}
		f.Range(f.Const(len(sums)), func(simd.Int) {
			f.Each(left, dst.Elem, 1, func(s simd.Span) { s.Store(dst, s.Load(tile)) })
			dst.Advance(stride)
			tile.Set(tile.Plus(width))
		})
	})
}

// dequantize replaces the sums of a tile by floats.
func (p panelProduct) dequantize(sums [][]simd.Vec, row, col simd.Int) {
	f := p.f
	scales, bias, maxRange := f.Slice("scales"), f.Slice("bias"), f.SplatArg("maxRange")
	for r := range sums {
		for v, sum := range sums[r] {
			ofChannel := func(values simd.Ptr) simd.Vec {
				if p.planes {
					return values.At(row).Plus(r).Splat()
				}
				return values.At(col).Plus(v * sum.Lanes()).Load()
			}
			sums[r][v] = sum.Convert(simd.F32).Mul(ofChannel(scales)).Div(maxRange).Add(ofChannel(bias))
		}
	}
}
