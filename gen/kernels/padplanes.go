package kernels

import "github.com/lanes/lanes/gen/simd"

// shortestStreamed is the least width, in bytes, of a row whose middle bypasses the caches. Its ends go through them.
const shortestStreamed = 8 * simd.LineBytes

func padPlanes(f *simd.Func) {
	width := f.Arg("width")
	cached := func() { byRunLength(f, simd.U8, simd.BlockBytes, width, func(r run) { padRows(r, r.copy) }) }
	if f.ISA() == simd.NEON {
		cached()
		return
	}
	f.IfElse(width.Mul(f.Arg("stream")).Lt(f.Const(shortestStreamed)), cached, func() {
		r := run{f: f, length: width, step: f.Lanes(simd.U8)}
		padRows(r, r.stream)
	})
}

// padRows stores a whole block at each end of a row, and the row itself over their excess.
func padRows(r run, copyRow func(dst, x simd.Ptr)) {
	const block = simd.BlockBytes
	f, width := r.f, r.length
	sides := f.Slice("sides")
	orders := []simd.Vec{sides.LoadLow(block), sides.Plus(block).LoadLow(block)}
	constant := sides.Plus(2 * block).As(simd.U64).Splat().As(simd.U8)
	fills := several(2, func(i int) simd.Vec { return orders[i].As(simd.I8).Lt(f.Splat(simd.I8, 0)).Keep(constant) })

	dstPlane, xPlane, before := f.Slice("dst").Var(), f.Slice("x").Var(), f.Arg("before")
	padded := before.Add(width).Add(f.Arg("after"))
	countDown(f, f.Arg("planes").Var(), func() {
		dst, from := dstPlane.Var(), f.Slice("from").Var()
		countDown(f, f.Len("from").Var(), func() {
			row := from.LoadInt()
			ends := []simd.Ptr{dst, dst.At(padded).Plus(-block)}
			f.IfElse(row.Ge(f.Const(0)), func() {
				x := xPlane.At(row.Mul(width)).Var()
				middle, side := dst.At(before).Var(), func(i int, at string) {
					ends[i].StoreLow(x.At(f.Arg(at)).LoadLow(block).ShuffleBytes(orders[i]).Or(fills[i]), block)
				}
				side(0, "leftAt")
				if r.moves > 0 {
					side(1, "rightAt")
					copyRow(middle, x)
					return
				}
				// Jumping to the end of a long row would upset the CPU's prefetcher.
				copyRow(middle, x)
				side(1, "rightAt")
				middle.At(width).Plus(-block).StoreLow(x.At(width).Plus(-block).LoadLow(block), block)
			}, func() {
				for _, end := range ends {
					end.StoreLow(constant, block)
				}
				r.fill(dst.At(before).Var(), constant)
			})
			dst.Advance(padded)
			from.Set(from.Plus(1))
		})
		dstPlane.Advance(f.Arg("dstPlane"))
		xPlane.Advance(f.Arg("xPlane"))
	})
}

// stream is copy past the caches, but for one or two lines at each end, which the sides may share.
func (r run) stream(dst, x simd.Ptr) {
	f := r.f
	line := func(at simd.Int, offset int) {
		for i := offset; i < offset+simd.LineBytes; i += r.step {
			dst.At(at).Plus(i).Store(x.At(at).Plus(i).Load())
		}
	}
	dst.At(r.length).Plus(-simd.LineBytes).Prefetch()
	dst.At(r.length).Prefetch()
	at := f.Const(0).Sub(dst.Bits()).And(f.Const(simd.LineBytes - 1)).Plus(simd.LineBytes).Var()
	line(f.Const(0), 0)
	line(at, -simd.LineBytes)
	f.Stream("dst", func() {
		f.Repeat(func() simd.Cond {
			x.At(at).Plus(1024).Prefetch()
			line(at, 0)
			at.Set(at.Plus(simd.LineBytes))
			return at.Plus(2 * simd.LineBytes).Le(r.length)
		})
	})
	line(at, 0)
	line(r.length, -simd.LineBytes)
}
