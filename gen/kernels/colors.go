package kernels

import (
	"fmt"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	packed := func(name string, size int, body func(*simd.Func)) emit.Kernel {
		return emit.Kernel{
			Name: name, Signature: "(dst, src []uint8, ahead int)",
			Split:  emit.Split{Items: "len(dst) / 4", Cost: "2", Args: fmt.Sprintf("dst[4*at:4*end], src[%d*at:%[1]d*end], ahead", size)},
			Tester: fmt.Sprintf("packedToRGBX(%d)", size), Body: body,
		}
	}
	registerIn("pixels", "colors",
		packed("CMYKToRGBX", 4, cmykToRGBX),
		packed("RGBA64ToRGBX", 8, rgba64ToRGBX),
		packed("NRGBA64ToRGBX", 8, nrgba64ToRGBX),
		emit.Kernel{
			Name:      "NYCbCrAToRGBX",
			Signature: "(dst, y, cb, cr, alpha []uint8, shift int, matrix []int32, yAhead, chromaAhead, alphaAhead int)",
			Split: emit.Split{
				Items: "len(cb)", Cost: "2 << shift",
				Args: "dst[4*at<<shift:4*end<<shift], y[at<<shift:end<<shift], cb[at:end], cr[at:end], alpha[at<<shift:end<<shift], " +
					"shift, matrix, yAhead, chromaAhead, alphaAhead",
			},
			Tester: "nYCbCrAToRGBX", Body: nYCbCrAToRGBX,
		},
	)
}

// cmykToRGBX inverts the inks, which leaves colours and their alpha.
func cmykToRGBX(f *simd.Func) {
	premultiplyRow(f, func(inks simd.Vec) simd.Vec { return inks.Xor(inks.Const(-1)) })
}

// convertWidePixels gives convert the halves of each pixel of eight bytes.
func convertWidePixels(f *simd.Func, convert func(redGreen, blueAlpha simd.Vec) simd.Vec) {
	dst, src := f.Slice("dst").As(simd.U32), f.Slice("src").As(simd.U32)
	next := nextRow(f, "src", "ahead").As(simd.U32)
	f.Each(f.Len("dst").Shr(2), simd.U32, 1, func(s simd.Span) {
		for _, half := range s.Rows(2) {
			prefetchSpan(half, next)
		}
		halves := s.LoadColumns(src, 2)
		s.Store(dst, convert(halves[0], halves[1]))
	})
}

func rgba64ToRGBX(f *simd.Func) {
	convertWidePixels(f, func(redGreen, blueAlpha simd.Vec) simd.Vec {
		return withinWords(redGreen, 0, 2, zeroByte, zeroByte).Or(withinWords(blueAlpha, zeroByte, zeroByte, 0, zeroByte)).As(simd.U32)
	})
}

func nrgba64ToRGBX(f *simd.Func) {
	level := func(half simd.Vec, at int) simd.Vec {
		return withinWords(half, at+1, at, zeroByte, zeroByte).As(simd.U32)
	}
	convertWidePixels(f, func(redGreen, blueAlpha simd.Vec) simd.Vec {
		return packDimmed([]simd.Vec{level(redGreen, 0), level(redGreen, 2), level(blueAlpha, 0)}, level(blueAlpha, 2))
	})
}

func nYCbCrAToRGBX(f *simd.Func) {
	alpha, next := f.Slice("alpha"), nextRow(f, "alpha", "alphaAhead")
	convertPlanarYCbCr(f, func(pixels simd.Span, rgb []simd.Vec) simd.Vec {
		prefetchSpan(pixels, next)
		levels := several(3, func(c int) simd.Vec {
			return rgb[c].Shr(8).Max(rgb[c].Const(0)).Min(rgb[c].Const(0xffff)).As(simd.U32)
		})
		a := pixels.LoadAs(alpha, simd.U32)
		return packDimmed(levels, a.Or(a.Shl(8)))
	})
}

// packDimmed multiplies three levels by alpha, all of 16 bits in lanes of 32, and packs the upper bytes.
func packDimmed(levels []simd.Vec, alpha simd.Vec) simd.Vec {
	return simd.Tree(several(3, func(c int) simd.Vec {
		// (p + p>>16 + 1) >> 16 is p/0xffff for every such product p.
		p := levels[c].Mul(alpha)
		return p.Add(p.Shr(16)).Add(p.Const(1)).Shr(24).Shl(8 * c)
	}), simd.Vec.Or)
}
