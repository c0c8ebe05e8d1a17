package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	register("pixels",
		emit.Kernel{
			Name: "YCbCrToRGBX", Signature: "(dst, y, cb, cr []uint8, shift int, matrix []int32, yAhead, chromaAhead int)",
			Split: emit.Split{
				Items: "len(cb)", Cost: "1 << shift",
				Args: "dst[4*at<<shift:4*end<<shift], y[at<<shift:end<<shift], cb[at:end], cr[at:end], shift, matrix, yAhead, chromaAhead",
			},
			Tester: "yCbCrToRGBX", Body: yCbCrToRGBX,
		},
		emit.Kernel{
			Name: "NV12ToRGBX", Signature: "(dst, y, cbcr []uint8, matrix []int32, yAhead, chromaAhead int)",
			Split: emit.Split{
				Items: "len(y) / 2", Cost: "2",
				Args: "dst[8*at:8*end], y[2*at:2*end], cbcr[2*at:2*end], matrix, yAhead, chromaAhead",
			},
			Tester: "nv12ToRGBX", Body: nv12ToRGBX,
		},
		emit.Kernel{
			Name: "NRGBAToRGBX", Signature: "(dst, src []uint8, ahead int)",
			Split:  emit.Split{Items: "len(src) / 4", Args: "dst[4*at:4*end], src[4*at:4*end], ahead"},
			Tester: "packedToRGBX(4)", Body: nrgbaToRGBX,
		},
	)
}

// zeroByte, as the index of a byte shuffle, gives 0.
const zeroByte = 0x80

// withinWords rearranges the four bytes of each 32-bit lane.
func withinWords(v simd.Vec, from ...int) simd.Vec {
	return v.ShuffleBytes(v.Func().Vector(simd.U8, func(i int) int { return i%simd.BlockBytes&^3 + from[i%4] }))
}

// nextRow returns the row to prefetch. A resize skips rows, and each is too short
// for the hardware's prefetcher to get going.
func nextRow(f *simd.Func, slice, ahead string) simd.Ptr {
	return f.Slice(slice).At(f.Arg(ahead)).Var()
}

func prefetchSpan(s simd.Span, p simd.Ptr) {
	if !s.IsPartial() {
		s.In(p).Prefetch()
	}
}

// A pixelPacker makes a span's pixels of their red, green and blue, which have 16 fractional bits.
type pixelPacker func(pixels simd.Span, rgb []simd.Vec) simd.Vec

func yCbCrToRGBX(f *simd.Func) { convertPlanarYCbCr(f, packOpaque) }

func convertPlanarYCbCr(f *simd.Func, pack pixelPacker) {
	cb, cr := f.Slice("cb"), f.Slice("cr")
	nextCb, nextCr := nextRow(f, "cb", "chromaAhead"), nextRow(f, "cr", "chromaAhead")
	f.Switch(f.Arg("shift"), 0, 2, func(shift int) {
		convertYCbCr(f, f.Len("cb"), 1<<shift, pack, func(s simd.Span) (simd.Vec, simd.Vec) {
			prefetchSpan(s, nextCb)
			prefetchSpan(s, nextCr)
			return s.LoadAs(cb, simd.I32), s.LoadAs(cr, simd.I32)
		})
	})
}

func nv12ToRGBX(f *simd.Func) {
	pairs, next := f.Slice("cbcr").As(simd.U16), nextRow(f, "cbcr", "chromaAhead").As(simd.U16)
	convertYCbCr(f, f.Len("y").Shr(1), 2, packOpaque, func(s simd.Span) (simd.Vec, simd.Vec) {
		prefetchSpan(s, next)
		pair := s.LoadAs(pairs, simd.I32)
		return pair.And(pair.Const(0xff)), pair.Shr(8)
	})
}

// convertYCbCr walks the chroma samples, so that their products are made once
// for all the pixels that share them.
func convertYCbCr(f *simd.Func, samples simd.Int, share int, pack pixelPacker, chroma func(simd.Span) (cb, cr simd.Vec)) {
	dst, y, matrix := f.Slice("dst").As(simd.U32), f.Slice("y"), f.Slice("matrix")
	nextY := nextRow(f, "y", "yAhead")
	black, gain := matrix.Splat(), matrix.Plus(1).Splat()
	offset := matrix.Plus(2).Splat().Sub(black.Mul(gain))
	rarer := func(i int) simd.Vec { return matrix.Plus(i).Splat() } // loaded at each use, to spare registers
	f.Each(samples, simd.I32, 1, func(s simd.Span) {
		cb, cr := chroma(s)
		cb, cr = cb.Sub(cb.Const(128)), cr.Sub(cr.Const(128))
		terms := []simd.Vec{
			offset.Add(cr.Mul(rarer(3))),
			offset.Add(cb.Mul(rarer(4))).Add(cr.Mul(rarer(5))),
			offset.Add(cb.Mul(rarer(6))),
		}
		for i := range share {
			pixels := sharing(f, s, share, i)
			if i == 0 {
				prefetchSpan(pixels, nextY)
			}
			luma := pixels.LoadAs(y, simd.I32).Max(black).Mul(gain)
			rgb := several(3, func(c int) simd.Vec {
				return luma.Add(terms[c].Shuffle(func(lane int) int { return (i*s.Lanes() + lane) / share }))
			})
			pixels.Store(dst, pack(pixels, rgb))
		}
	})
}

// sharing returns the i-th vector of the pixels that a span of chroma samples serves.
func sharing(f *simd.Func, s simd.Span, share, i int) simd.Span {
	if !s.IsPartial() {
		return s.Rows(share)[i]
	}
	skip := i * s.Lanes()
	count := s.Count().Times(share).Plus(-skip).Max(f.Const(0)).Min(f.Const(s.Lanes()))
	return f.Partial(simd.I32, s.Start().Times(share).Plus(skip), count)
}

// packOpaque clamps red and blue together as 16-bit numbers, since the whole
// parts of levels are the upper halves of their lanes.
func packOpaque(_ simd.Span, rgb []simd.Vec) simd.Vec {
	r, g, b := rgb[0], rgb[1], rgb[2]
	clamp := func(v simd.Vec) simd.Vec {
		v = v.As(simd.I16)
		return v.Max(v.Const(0)).Min(v.Const(255)).As(simd.U32)
	}
	redBlue := r.As(simd.U32).Shr(16).Or(b.And(b.Const(-1 << 16)).As(simd.U32))
	return clamp(redBlue).Or(withinWords(clamp(g), zeroByte, 2, zeroByte, zeroByte))
}

func nrgbaToRGBX(f *simd.Func) { premultiplyRow(f, func(pixels simd.Vec) simd.Vec { return pixels }) }

// premultiplyRow converts pixels of four bytes, which toNRGBA makes into colours and alpha.
func premultiplyRow(f *simd.Func, toNRGBA func(simd.Vec) simd.Vec) {
	dst, src := f.Slice("dst").As(simd.U32), f.Slice("src").As(simd.U32)
	next := nextRow(f, "src", "ahead").As(simd.U32)
	f.Each(f.Len("src").Shr(2), simd.U32, 2, func(s simd.Span) {
		prefetchSpan(s, next)
		pixels := toNRGBA(s.Load(src))
		alpha := withinWords(pixels, 3, zeroByte, 3, zeroByte).As(simd.U16)
		// (p + (p + p>>8)>>7) >> 8 is p·257/255 >> 8 for every product p of two bytes.
		scaled := func(from ...int) simd.Vec {
			p := withinWords(pixels, from...).As(simd.U16).Mul(alpha)
			return p.Add(p.Add(p.Shr(8)).Shr(7))
		}
		redBlue, green := scaled(0, zeroByte, 2, zeroByte), scaled(1, zeroByte, zeroByte, zeroByte)
		s.Store(dst, redBlue.Shr(8).Or(green.And(green.Const(0xff00))).As(simd.U32))
	})
}
