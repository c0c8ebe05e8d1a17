package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	levels := emit.Over(simd.F32, simd.U8)
	register("resize",
		emit.Kernel{
			Name:      "ResampleRow",
			Signature: "(first, second, third []float32, row []uint8, offsets []int32, picks []uint8, weights []int16, paired bool, ahead int)",
			Split: emit.Split{
				Items: "len(first)", Cost: "2",
				Args: "first[at:end], second[at:end], third[at:end], row, offsets[at:], picks[8*at:], weights[2*at:], paired, ahead",
			},
			Tester: "resampleRow", Body: resampleRow,
		},
		emit.Kernel{
			Name: "HalveRows", Types: levels,
			Signature: "[T Number](first, second, third []T, upper, lower []uint8, offsets []int32, picks []uint8, mean, scale []float32, ahead int)",
			Split: emit.Split{
				Items: "len(first)", Cost: "2",
				Args: "first[at:end], second[at:end], third[at:end], upper, lower, offsets[at:], picks[8*at:], mean, scale, ahead",
			},
			Tester: "halveRows", Body: halveRows,
		},
		emit.Kernel{
			Name: "BlendRows", Signature: "[T Number](dst []T, upper, lower []float32, t, mean, scale float32)", Types: levels,
			Split: emit.Elementwise, Tester: "blendRows", Body: blendRows,
		},
		emit.Kernel{
			Name: "BlendPixels", Types: levels,
			Signature: "[T Number](dst []T, upper, lower []float32, plane int, t float32, mean, scale []float32)",
			Split: emit.Split{
				Items: "len(dst) / 3", Cost: "3",
				Args: "dst[3*at:3*end], upper[at:], lower[at:], plane, t, mean, scale",
			},
			Tester: "blendPixels", Body: blendPixels,
		},
	)
}

// resampleUnit is generic.ResampleUnit.
const resampleUnit = 1 << 14

// resampleRow loads the window of each column as a 64-bit lane, or of each pair
// as a block. A byte shuffle from the table then puts the two pixels side by
// side, channel by channel, whatever their format. The tables are padded, so
// only the stores have a tail.
func resampleRow(f *simd.Func) {
	row, offsets := f.Slice("row"), f.Slice("offsets")
	next := nextRow(f, "row", "ahead")
	window := func(offsets simd.Ptr, column, prefetchEvery int) simd.Ptr {
		offset := offsets.Plus(column).LoadInt()
		if column%prefetchEvery == 0 {
			next.At(offset).Prefetch()
		}
		return row.At(offset).As(simd.U64)
	}
	f.IfElse(f.Arg("paired").NonZero(), func() {
		resampleColumns(f, offsets, func(offsets simd.Ptr, picks simd.Vec) simd.Vec {
			return f.LoadBlocks(func(block int) simd.Ptr { return window(offsets, 2*block, 4) }).ShuffleBytes(picks)
		})
	}, func() {
		resampleColumns(f, offsets, func(offsets simd.Ptr, picks simd.Vec) simd.Vec {
			windows := f.LoadLanes(f.Lanes(simd.U64), func(lane int) simd.Ptr { return window(offsets, lane, 2) })
			return windows.ShuffleBytes(picks.Or(f.Vector(simd.U8, func(b int) int { return b & 8 })))
		})
	})
}

// resampleColumns has pick fetch the picked bytes of half a span of columns.
func resampleColumns(f *simd.Func, offsets simd.Ptr, pick func(offsets simd.Ptr, picks simd.Vec) simd.Vec) {
	picks, weights := f.Slice("picks").As(simd.U64), f.Slice("weights").As(simd.I32)
	planes := []simd.Ptr{f.Slice("first"), f.Slice("second"), f.Slice("third")}
	f.Each(f.Len("first"), simd.F32, 1, func(s simd.Span) {
		words := simd.Deinterleave(several(2, func(half int) simd.Vec {
			skip := half * s.Lanes() / 2
			return pick(s.In(offsets).Plus(skip), s.In(picks).Plus(skip).Load().As(simd.U8)).As(simd.U32)
		}))
		weight := s.In(weights).Load().As(simd.I16)
		for c, plane := range planes {
			pair := withinWords(words[c/2], c%2*2, zeroByte, c%2*2+1, zeroByte)
			sum := pair.As(simd.I16).DotPairs(weight).Convert(simd.F32)
			s.Store(plane, sum.Mul(sum.Const(1.0/resampleUnit)))
		}
	})
}

// halveRows picks as resampleRow does, and adds the four bytes of a channel in 16 bits.
func halveRows(f *simd.Func) {
	offsets, picks := f.Slice("offsets"), f.Slice("picks").As(simd.U64)
	rows, next := []simd.Ptr{f.Slice("upper"), f.Slice("lower")}, []simd.Ptr{nextRow(f, "upper", "ahead"), nextRow(f, "lower", "ahead")}
	planes := []simd.Ptr{f.Slice("first"), f.Slice("second"), f.Slice("third")}
	mean, scale := byChannel(f, "mean"), byChannel(f, "scale")
	f.Each(f.Len("first"), simd.F32, 1, func(s simd.Span) {
		window := func(row simd.Ptr, column int) simd.Ptr {
			return row.At(s.In(offsets).Plus(column).LoadInt()).As(simd.U64)
		}
		for _, row := range next {
			window(row, 0).Prefetch()
		}
		sums := simd.Deinterleave(several(2, func(half int) simd.Vec {
			skip := half * s.Lanes() / 2
			pick := s.In(picks).Plus(skip).Load().As(simd.U8)
			across := func(row simd.Ptr) simd.Vec {
				pairs := f.LoadBlocks(func(block int) simd.Ptr { return window(row, skip+2*block) }).ShuffleBytes(pick).As(simd.U16)
				return pairs.And(pairs.Const(0xff)).Add(pairs.Shr(8))
			}
			return across(rows[0]).Add(across(rows[1])).As(simd.U32)
		}))
		for c, plane := range planes {
			sum := withinWords(sums[c/2], c%2*2, c%2*2+1, zeroByte, zeroByte).As(simd.I32).Convert(simd.F32)
			s.Store(plane, normalizeLevel(plane.Elem, sum.Mul(sum.Const(0.25)), mean[c], scale[c]))
		}
	})
}

// byChannel splats the first three elements of a slice.
func byChannel(f *simd.Func, slice string) []simd.Vec {
	return several(3, func(c int) simd.Vec { return f.Slice(slice).Plus(c).Splat() })
}

// blendLevel has no fused multiply-add, so that every back end gives the same bits.
func blendLevel(to simd.Type, upper, lower, t, mean, scale simd.Vec) simd.Vec {
	return normalizeLevel(to, upper.Add(lower.Sub(upper).Mul(t)), mean, scale)
}

func normalizeLevel(to simd.Type, level, mean, scale simd.Vec) simd.Vec {
	v := level.Sub(mean).Mul(scale)
	if to.IsFloat() {
		return v
	}
	return v.Max(v.Const(0)).FastMin(v.Const(255)).RoundToInt()
}

func blendRows(f *simd.Func) {
	dst, upper, lower := f.Slice("dst"), f.Slice("upper"), f.Slice("lower")
	t, mean, scale := f.SplatArg("t"), f.SplatArg("mean"), f.SplatArg("scale")
	f.Each(f.Len("dst"), simd.F32, 4, func(s simd.Span) {
		s.Store(dst, blendLevel(dst.Elem, s.Load(upper), s.Load(lower), t, mean, scale))
	})
}

func blendPixels(f *simd.Func) {
	dst, t := f.Slice("dst"), f.SplatArg("t")
	mean, scale := byChannel(f, "mean"), byChannel(f, "scale")
	// Exact for the length of any run, and there is no scalar division.
	pixels := f.Len("dst").Times((1<<32 + 2) / 3).Shr(32)
	f.Each(pixels, simd.F32, 1, func(s simd.Span) {
		s.StoreColumns(dst, several(3, func(c int) simd.Vec {
			load := func(name string) simd.Vec { return s.Load(f.Slice(name).At(f.Arg("plane").Times(c))) }
			return blendLevel(dst.Elem, load("upper"), load("lower"), t, mean[c], scale[c])
		}))
	})
}
