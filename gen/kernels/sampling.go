package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	registerIn("pixels", "sampling",
		emit.Kernel{
			Name: "WeighRuns", Types: emit.Over(simd.F32, simd.U8),
			Signature: "[T Number](dst []T, src []uint8, firsts, weights []int32, origin, taps, width, dstStep, srcStep int)",
			Split: emit.Split{
				Items: "len(firsts)", Cost: "1 + min(taps, 1<<12)*min(1+width/32, 1<<12)",
				Args: "dst[at*dstStep:], src, firsts[at:end], weights[at*taps:], origin, taps, width, dstStep, srcStep",
			},
			Tester: "weighRuns", Body: weighRuns,
		},
		emit.Kernel{
			Name: "Luma", Signature: "(dst, src []uint8, size int, weights []int32)",
			Split:  emit.Split{Items: "len(dst)", Args: "dst[at:end], src[size*at:size*end], size, weights"},
			Tester: "luma", Body: luma,
		},
		emit.Kernel{
			Name:      "WarpRow",
			Signature: "(first, second, third []float32, patch, picks []uint8, path []float32, from, size, stride int, nearest bool)",
			Split: emit.Split{
				Items: "len(first)", Cost: "2",
				Args: "first[at:end], second[at:end], third[at:end], patch, picks, path, from+at, size, stride, nearest",
			},
			Tester: "warpRow", Body: warpRow,
		},
	)
}

// weightBits is pixels.WeightBits.
const weightBits = 22

func weighRuns(f *simd.Func) {
	dst, weights := f.Slice("dst").Var(), f.Slice("weights").Var()
	step := f.Arg("srcStep")
	f.Range(f.Len("firsts"), func(output simd.Int) {
		runs := f.Slice("src").At(f.Slice("firsts").At(output).LoadInt().Sub(f.Arg("origin")).Mul(step)).Var()
		f.EachGroup(f.Arg("width"), simd.I32, 4, func(spans []simd.Span) {
			sums := several(len(spans), func(int) simd.Vec { return f.Splat(simd.I32, 1<<(weightBits-1)).Var() })
			run, weight, end := runs.Var(), weights.Var(), weights.At(f.Arg("taps")).Var()
			f.Repeat(func() simd.Cond {
				w := weight.Splat()
				for i, s := range spans {
					sums[i].Set(sums[i].Add(s.LoadAs(run, simd.I32).Mul(w)))
				}
				run.Advance(step)
				weight.Advance(f.Const(1))
				return weight.Before(end)
			})
			levels := several(len(spans), func(i int) simd.Vec {
				return sums[i].Shr(weightBits).Max(sums[i].Const(0)).Min(sums[i].Const(255))
			})
			if len(spans) == 4 && dst.Elem == simd.U8 {
				spans[0].In(dst).Store(simd.Pack(levels, simd.U8))
				return
			}
			for i, s := range spans {
				s.Store(dst, levels[i])
			}
		})
		dst.Advance(f.Arg("dstStep"))
		weights.Advance(f.Arg("taps"))
	})
}

func luma(f *simd.Func) {
	dst, src := f.Slice("dst"), f.Slice("src")
	weights := byChannel(f, "weights")
	f.Switch(f.Arg("size"), 3, 4, func(size int) {
		f.Each(f.Len("dst"), simd.I32, 1, func(s simd.Span) {
			var colors []simd.Vec
			if size == 3 {
				colors = simd.Deinterleave(several(3, func(i int) simd.Vec { return sharing(f, s, 3, i).LoadAs(src, simd.I32) }))
			} else {
				pixels := s.Load(src.As(simd.I32))
				colors = several(3, func(c int) simd.Vec { return withinWords(pixels, c, zeroByte, zeroByte, zeroByte).As(simd.I32) })
			}
			sum := f.Splat(simd.I32, 1<<15)
			for c, color := range colors {
				sum = sum.Add(color.Mul(weights[c]))
			}
			s.Store(dst, sum.Shr(16))
		})
	})
}

// warpRow finds the places of a batch of pixels first, and then reads them: the
// addresses are then long since stored when they are needed.
func warpRow(f *simd.Func) {
	const batch = 64
	offsets, across, down := f.Local(simd.I32, batch), f.Local(simd.I32, batch), f.Local(simd.F32, batch)
	f.For(f.Const(0), f.Len("first"), batch, func(start simd.Int) {
		count := f.Len("first").Sub(start).Min(f.Const(batch))
		f.Switch(f.Arg("nearest"), 0, 1, func(nearest int) {
			placePixels(f, offsets, across, down, start, count, nearest == 1)
		})
		upper, lower := f.Slice("patch"), f.Slice("patch").At(f.Arg("stride")).Var()
		picks := f.Slice("picks").As(simd.U64).Splat().As(simd.U8).Or(f.Vector(simd.U8, func(b int) int { return b & 8 }))
		f.Each(count, simd.F32, 1, func(s simd.Span) {
			pairs := func(row simd.Ptr) []simd.Vec {
				return simd.Deinterleave(several(2, func(half int) simd.Vec {
					return f.LoadLanes(s.Lanes()/2, func(lane int) simd.Ptr {
						return row.At(s.In(offsets).Plus(half*s.Lanes()/2 + lane).LoadInt()).As(simd.U64)
					}).ShuffleBytes(picks).As(simd.U32)
				}))
			}
			above, below := pairs(upper), pairs(lower)
			weight, share := s.In(across).Load().As(simd.I16), s.In(down).Load()
			for c, plane := range []string{"first", "second", "third"} {
				mix := func(words []simd.Vec) simd.Vec {
					return withinWords(words[c/2], c%2*2, zeroByte, c%2*2+1, zeroByte).As(simd.I16).DotPairs(weight).Convert(simd.F32)
				}
				top := mix(above)
				level := top.Add(mix(below).Sub(top).Mul(share))
				s.Store(f.Slice(plane).At(start).Var(), level.Mul(level.Const(1.0/resampleUnit)))
			}
		})
	})
}

// placePixels fills the tables of warpRow, in whole vectors. A place is clamped, so the spare ones can be read too.
func placePixels(f *simd.Func, offsets, across, down simd.Ptr, start, count simd.Int, nearest bool) {
	term := func(i int) simd.Vec { return f.Slice("path").Plus(i).Splat() }
	size, stride := f.Arg("size").Splat(simd.I32), f.Arg("stride").Splat(simd.I32)
	column := start.Add(f.Arg("from")).Splat(simd.I32).Add(f.Iota(simd.I32)).Convert(simd.F32).Var()
	f.For(f.Const(0), count, f.Lanes(simd.F32), func(i simd.Int) {
		along := func(axis int) simd.Vec { return term(2 * axis).Add(term(2*axis + 1).Mul(column)) }
		scale := column.Const(1).Div(along(2))
		var whole, rest [2]simd.Vec
		for axis := range 2 {
			at := along(axis).Mul(scale).Max(column.Const(0)).Min(term(6 + axis))
			if nearest {
				at = at.Add(at.Const(0.5)).Floor()
			}
			floor := at.Floor()
			whole[axis], rest[axis] = floor.RoundToInt(), at.Sub(floor)
		}
		offsets.At(i).Store(whole[0].Mul(size).Add(whole[1].Mul(stride)))
		right := rest[0].Mul(column.Const(resampleUnit)).RoundToInt()
		across.At(i).Store(right.Shl(16).Or(right.Const(resampleUnit).Sub(right)))
		down.At(i).Store(rest[1])
		column.Set(column.Add(column.Const(float64(f.Lanes(simd.F32)))))
	})
}
