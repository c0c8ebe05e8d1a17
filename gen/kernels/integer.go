package kernels

import (
	"math/bits"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

// panelCols is generic's PanelCols.
const panelCols = 16

func init() {
	registerIn("dense", "quads", overWindows(emit.Kernel{
		Name: "QuadProduct", Signature: "a []uint8, starts, taps []int, b, next []int8, run int, totals []int32, zero uint8",
		Split:    emit.Split{Cost: "len(taps)*run/96", Args: "b, next, run, totals, zero"},
		ByteDots: []simd.ISA{simd.AVX512, simd.NEON}, Tester: "quadProduct", Body: integerProduct,
	}))
	registerIn("dense", "pairs", overWindows(emit.Kernel{
		Name: "PairProduct", Signature: "a []int16, starts, taps []int, b, next []int8, run int",
		Split:  emit.Split{Cost: "len(taps)*run/64", Args: "b, next, run"},
		Tester: "pairProduct", Body: integerProduct,
	}))
	registerIn("dense", "widepairs", overWindows(emit.Kernel{
		Name: "WidePairProduct", Signature: "a []int16, starts, taps []int, b, next []int16, run int",
		Split:    emit.Split{Cost: "len(taps)*run/64", Args: "b, next, run"},
		ByteDots: []simd.ISA{simd.AVX512}, Tester: "pairProduct", Body: integerProduct,
	}))
	registerIn("dense", "bytedepthwise", overWindows(emit.Kernel{
		Name: "ByteDepthwise", Signature: "a []uint8, starts, taps []int, b []int16, totals []int32, zero uint8",
		Split:  emit.Split{Cost: "len(taps)/32", Args: "b, totals, zero"},
		Tester: "byteDepthwise", Body: byteDepthwise,
	}))
}

// overWindows completes a kernel that has a row for each of starts. It comes with its
// operands from a on, the arguments after taps, and the cost of one sum.
func overWindows(k emit.Kernel) emit.Kernel {
	k.Signature, k.Types = "[D Number](dst []D, "+k.Signature+", "+quantizedParams, emit.Over(quantizedOutputs...)
	k.Split = byTiles(k.Split.Cost, func(row string) string { return k.Split.Args + ", " + quantizedArgs(row) })
	return k
}

// overIntegerTiles has sum add to the rows of each tile that exist. They start as the offsets, less what
// the zero point will add. If a has bytes, they are multiplied as the given type.
func overIntegerTiles(f *simd.Func, bytes simd.Type, sum tileSum) {
	savedRow := f.Local(simd.I64, 1)
	overTiles(f, simd.I32, func() simd.Int { return f.Len("starts") }, evenHeight, func(sums sumTile, at epilogue) {
		first := sums[0]
		at.withOffsets(sums, func(offsets []simd.Vec) { addEach(first, offsets) })
		if f.Slice("a").Elem == simd.U8 {
			zero := f.SplatArg("zero").As(simd.U32).Shr(24).As(simd.I32) // one of its four copies
			if bytes.IsSigned() {
				zero = zero.Sub(zero.Const(128))
			}
			for v, total := range sums.rowAt(f.Slice("totals").At(at.col())) {
				first[v].Set(first[v].Sub(total.Mul(zero)))
			}
		}
		for _, row := range sums[1:] {
			for v, sum := range row {
				sum.Set(first[v])
			}
		}
		row := at.row() // waits in the frame, since the sums need its register
		savedRow.StoreInt(row)
		at.row = savedRow.LoadInt
		switchDown(f, at.height(), len(sums), 1, func(height int) { sum(sums[:height], at) })
		row.Set(at.row())
	})
}

// panelWalk is the place of a tile in the panels of b, of which a wide tile spans several.
type panelWalk struct {
	f      *simd.Func
	row    simd.Ptr
	panel  func(p simd.Ptr, i int) simd.Ptr
	factor simd.Type // as which weights are multiplied
}

// walkPanels starts at the top of panels that have so many terms in each column.
func walkPanels(sums sumTile, at epilogue, depth simd.Int, factor simd.Type) panelWalk {
	b, panels := at.f.Slice("b"), (len(sums[0])*at.lanes()-1)/panelCols+1
	return panelWalk{at.f, b.At(at.col().Mul(depth)).Var(), spaced(depth.Times(panelCols*b.Elem.Size()), panels), factor}
}

// terms returns how many a row has of each column: those that fill a 32-bit lane.
func (w panelWalk) terms() int { return 4 / w.factor.Size() }

// load returns a vector of the tile's columns, so many rows further down.
func (w panelWalk) load(down, v int) simd.Vec {
	col := v * w.f.Lanes(simd.I32)
	return w.f.Whole(w.factor, w.f.Const((down*panelCols+col%panelCols)*w.terms())).LoadAs(w.panel(w.row, col/panelCols), w.factor)
}

func (w panelWalk) advance(rows int) { w.row.Set(w.row.Plus(rows * panelCols * w.terms())) }

// windows finds the rows of a tile in a. It keeps their distances from the first, which spares a register.
type windows struct {
	at    epilogue
	apart []simd.Int
}

func windowsOf(sums sumTile, at epilogue) windows {
	apart := loadOffsets(at.f.Slice("starts").At(at.row()), len(sums))
	for r := len(apart) - 1; r > 0; r-- {
		apart[r] = apart[r].Sub(apart[0])
	}
	apart[0] = at.f.Const(0)
	return windows{at, apart}
}

// first returns an element of the first window, as a variable.
func (w windows) first(offset simd.Int) simd.Ptr {
	offset = w.at.f.Slice("starts").At(w.at.row()).LoadInt().Add(offset)
	return w.at.f.Slice("a").At(offset).Var()
}

// like returns the element of window r that p is of the first.
func (w windows) like(p simd.Ptr, r int) simd.Ptr { return p.At(w.apart[r]) }

// integerProduct emits QuadProduct, PairProduct or WidePairProduct. They broadcast a 32-bit word of each row of a, and multiply it by a row of b.
func integerProduct(f *simd.Func) {
	const sharers = 8 // each of so many tiles in turn asks for its part of next, so that memory is never idle, and never flooded
	factor := f.Slice("a").Elem.Signed()
	nextTap, perWord, unrolls := f.Local(simd.I64, 1), 4/factor.Size(), []int{1}
	if f.ISA() == simd.AVX2 { // whose tile is small
		unrolls = []int{8 / perWord, 1}
	}
	overIntegerTiles(f, f.DotBytes(), func(sums sumTile, at epilogue) {
		depth := f.Len("taps").Mul(f.Arg("run"))
		turn := at.row().Times(256/tileRows + 1).Shr(8).And(f.Const(sharers - 1)) // about row / tileRows % sharers
		next := f.Slice("next").At(turn.Mul(f.Len("next")).Add(at.col().Mul(depth)).Shr(bits.TrailingZeros(sharers))).Var()
		b, rows, addOuter := walkPanels(sums, at, depth, factor), windowsOf(sums, at), outerDotAdder(f, sums, factor)
		eachTap(f, nextTap, 1, func(tap simd.Ptr) {
			a := rows.first(tap.LoadInt())
			end := a.At(f.Arg("run")).Plus((1 - unrolls[0]) * perWord).Var()
			for _, steps := range unrolls {
				f.While(a.Bits().Lt(end.Bits()), func() {
					next.Prefetch()
					next.Set(next.Plus(steps * perWord * max(panelCols, len(sums[0])*at.lanes()) / sharers))
					for step := range steps {
						addOuter(func(r int) simd.Ptr { return rows.like(a, r).Plus(step * perWord) }, func(v int) simd.Vec { return b.load(step, v) })
					}
					b.advance(steps)
					a.Set(a.Plus(steps * perWord))
				})
				end.Set(end.Plus((steps - 1) * perWord))
			}
		})
	})
}

// outerDotAdder returns the function that adds to a tile a word of each row of a, times a row of b.
func outerDotAdder(f *simd.Func, sums sumTile, factor simd.Type) func(a func(r int) simd.Ptr, b func(v int) simd.Vec) {
	addDots, signBits := f.DotAdder(factor), f.Splat(simd.U8, 128)
	wordAt := func(p simd.Ptr) simd.Vec {
		word := p.As(simd.I32).Splat().As(p.Elem)
		if word.Type == simd.U8 && f.DotBytes().IsSigned() {
			return word.Xor(signBits).As(simd.I8)
		}
		return word
	}
	return func(a func(r int) simd.Ptr, b func(v int) simd.Vec) {
		factors := several(len(sums[0]), b)
		for r, row := range sums {
			word := wordAt(a(r))
			if f.ISA() == simd.AVX2 && word.Type == simd.I16 { // in this order, fewer additions take the multipliers' ports
				addEach(row, several(len(row), func(v int) simd.Vec { return word.DotPairs(factors[v]) }))
				continue
			}
			for v, sum := range row {
				sum.Set(addDots(sum, word, factors[v]))
			}
		}
	}
}

// byteDepthwise multiplies the bytes of two taps at a time, as pairs of 16-bit lanes.
func byteDepthwise(f *simd.Func) {
	nextTap := f.Local(simd.I64, 1)
	overIntegerTiles(f, simd.U8, func(sums sumTile, at epilogue) {
		b, rows, addDots, pairs := walkPanels(sums, at, f.Len("taps"), simd.I16), windowsOf(sums, at), f.DotAdder(simd.I16), pairLoader(f)
		eachTap(f, nextTap, 2, func(tap simd.Ptr) {
			tap = tap.Var()
			origin := rows.first(at.col())
			even, odd := origin.At(tap.LoadInt()).Var(), origin.At(tap.Plus(1).LoadInt()).Var()
			for v := range sums[0] {
				weights := b.load(0, v)
				for r, row := range sums {
					row[v].Set(addDots(row[v], pairs(rows.like(even, r).Plus(v*at.lanes()), rows.like(odd, r).Plus(v*at.lanes())), weights))
				}
			}
			b.advance(1)
		})
	})
}

// pairLoader returns the function that gives the I16 lanes p[0], q[0], p[1], q[1] and so on.
func pairLoader(f *simd.Func) func(p, q simd.Ptr) simd.Vec {
	lanes := f.Lanes(simd.I32)
	if 2*lanes > simd.BlockBytes {
		whole := f.Whole(simd.I32, f.Const(0))
		return func(p, q simd.Ptr) simd.Vec {
			return whole.LoadAs(p, simd.I32).Or(whole.LoadAs(q, simd.I32).Shl(16)).As(simd.I16)
		}
	}
	// Each block gets the bytes of p and then those of q, and picks its own.
	chunk, order := map[int]simd.Type{4: simd.U32, 8: simd.U64}[lanes], f.Vector(simd.U8, func(i int) int { return i%2*128 + i/2%2*lanes + i/4 })
	return func(p, q simd.Ptr) simd.Vec {
		both := p.As(chunk).Splat().ShuffleWith(q.As(chunk).Splat(), func(lane int) int { return lane + lane%2*f.Lanes(chunk) })
		return both.ShuffleBytes(order).As(simd.I16)
	}
}
