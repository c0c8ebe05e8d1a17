package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	// The kernels that move rows loop over planes of rows, each with its own strides.
	rowMover := func(name, tester string, move func(r run, dst, x simd.Ptr)) emit.Kernel {
		return emit.Kernel{
			Name: name, Types: emit.Over(everySize...),
			Signature: "[T Element](dst, x []T, width, rows, dstStride, xStride, planes, dstPlane, xPlane int)",
			Tester:    tester, Body: moveRows(move),
		}
	}
	register("pad",
		rowMover("CopyRows", "moveRows(false)", run.copy),
		rowMover("ReverseRows", "moveRows(false)", run.reverse),
		rowMover("SplatRows", "moveRows(true)", run.splat),
		emit.Kernel{
			Name:      "PadPlanes",
			Signature: "(dst, x []byte, from []int32, sides []byte, width, before, after, leftAt, rightAt, planes, dstPlane, xPlane int, stream bool)",
			Tester:    "padPlanes", Body: padPlanes,
		},
		emit.Kernel{
			Name: "Copy", Signature: "(dst, x []byte)", Split: emit.Elementwise, Stream: true,
			Tester: "unary", Body: unary(func(x simd.Vec) simd.Vec { return x }),
		},
		emit.Kernel{
			Name: "Fill", Signature: "[T Element](dst []T, value T)", Types: emit.Over(everySize...),
			Split: emit.Elementwise, Stream: true, Tester: "fill", Body: fill,
		},
		emit.Kernel{
			Name: "RepeatFew", Signature: "[T Element](dst, x []T, times int)", Types: emit.Over(everySize...),
			Split:  emit.Split{Items: "len(x)", Cost: "times", Args: "dst[at*times:end*times], x[at:end], times"},
			Tester: "repeatFew", Body: repeatFew,
		},
	)
}

// run is a stretch of elements, to be covered by moves of one size that may overlap.
type run struct {
	f      *simd.Func
	length simd.Int
	step   int  // elements in a move
	moves  int  // how many it takes, or 0 if they are counted at run time
	ahead  bool // counted moves prefetch
}

// byRunLength emits body for each way to cover a run, and runs the one that
// suits length, which is at least shortest, a power of two. So a loop over rows
// inside body makes that choice once, and needs no masks.
func byRunLength(f *simd.Func, t simd.Type, shortest int, length simd.Int, body func(run)) {
	lanes := f.Lanes(t)
	f.Block(func(done simd.Exit) {
		upTo := func(limit, step, moves int) {
			f.If(length.Le(f.Const(limit)), func() {
				body(run{f: f, length: length, step: step, moves: moves})
				done.Now()
			})
		}
		for step := shortest; step <= lanes; step *= 2 {
			if step <= 4 {
				upTo(step, step, 1)
			}
			if step > 1 {
				upTo(2*step-1, step, 2)
			}
		}
		upTo(3*lanes, lanes, 3)
		upTo(4*lanes, lanes, 4)
		// Prefetching past the slices' end can cost microseconds, which only a large call repays.
		const largeBytes = 256 << 10
		long := func(ahead bool) func() {
			return func() { body(run{f: f, length: length, step: lanes, ahead: ahead}) }
		}
		f.IfElse(f.Len("dst").Add(f.Len("x")).Ge(f.Const(largeBytes/t.Size())), long(true), long(false))
	})
}

// runAheadBytes is how far ahead of a move a long run prefetches.
const runAheadBytes = 2048

// each gives the start of every move as start + offset. A long run may ask for what lies
// ahead in slices, even past their end: [simd.Ptr.Lead] for each row would cost more than it saves.
func (r run) each(slices []simd.Ptr, move func(start simd.Int, offset int)) {
	f := r.f
	if r.moves > 0 {
		for i := range r.moves - 1 {
			move(f.Const(0), i*r.step)
		}
		if r.moves == 1 {
			move(f.Const(0), 0)
		} else {
			move(r.length, -r.step)
		}
		return
	}
	if !r.ahead {
		slices = nil
	}
	f.For(f.Const(0), r.length.Plus(-2*r.step), 2*r.step, func(i simd.Int) {
		for n := range 2 {
			for _, p := range slices {
				prefetchLines(f.Whole(p.Elem, i).Plus(n*r.step+runAheadBytes/p.Elem.Size()), n, []simd.Ptr{p})
			}
			move(i, n*r.step)
		}
	})
	move(r.length, -2*r.step)
	move(r.length, -r.step)
}

func (r run) copy(dst, x simd.Ptr) { r.copyFetching(dst, x, []simd.Ptr{dst, x}) }

func (r run) copyFetching(dst, x simd.Ptr, wanted []simd.Ptr) {
	r.each(wanted, func(start simd.Int, offset int) {
		dst.At(start).Plus(offset).StoreLow(x.At(start).Plus(offset).LoadLow(r.step), r.step)
	})
}

func (r run) splat(dst, x simd.Ptr) { r.fill(dst, x.Splat()) }

func (r run) fill(dst simd.Ptr, v simd.Vec) {
	r.each([]simd.Ptr{dst}, func(start simd.Int, offset int) { dst.At(start).Plus(offset).StoreLow(v, r.step) })
}

func (r run) reverse(dst, x simd.Ptr) {
	r.each([]simd.Ptr{dst}, func(start simd.Int, offset int) {
		mirror := x.At(r.length.Sub(start)).Plus(-offset - r.step)
		dst.At(start).Plus(offset).StoreLow(reverseLow(mirror.LoadLow(r.step), r.step), r.step)
	})
}

// reverseLow reverses the first n lanes, a power of two.
func reverseLow(v simd.Vec, n int) simd.Vec {
	size := v.Type.Size()
	if size >= 4 || n == 1 {
		return v.As(max(v.Type, simd.U32)).Shuffle(func(i int) int { return i ^ (n - 1) }).As(v.Type)
	}
	flip := n*size - size // of a byte's position
	v = v.ShuffleBytes(v.Func().Vector(simd.U8, func(i int) int { return (i ^ flip) % simd.BlockBytes }))
	return v.As(simd.U64).Shuffle(func(i int) int { return i ^ flip/simd.BlockBytes*2 }).As(v.Type)
}

func moveRows(move func(r run, dst, x simd.Ptr)) func(*simd.Func) {
	return func(f *simd.Func) {
		dstPlane, xPlane := f.Slice("dst").Var(), f.Slice("x").Var()
		planes, dstStride, xStride := f.Arg("planes").Var(), byteStride(f, "dstStride", xPlane), byteStride(f, "xStride", xPlane)
		byRunLength(f, xPlane.Elem, 1, f.Arg("width"), func(r run) {
			countDown(f, planes, func() {
				dst, x := dstPlane.Var(), xPlane.Var()
				next := func() {
					move(r, dst, x)
					dst.As(simd.U8).Advance(dstStride)
					x.As(simd.U8).Advance(xStride)
				}
				if r.moves == 1 || r.moves == 2 && r.step <= 4 { // the loop would cost more than the row
					inFours(f, f.Arg("rows"), func(simd.Int, int) { next() })
				} else {
					countDown(f, f.Arg("rows").Var(), next)
				}
				dstPlane.Advance(f.Arg("dstPlane"))
				xPlane.Advance(f.Arg("xPlane"))
			})
		})
	}
}

// byteStride returns an argument that counts elements like those of p, in bytes. Scaling it at each step takes Zen a second cycle.
func byteStride(f *simd.Func, name string, p simd.Ptr) simd.Int {
	return f.Arg(name).Times(p.Elem.Size())
}

// countDown runs body n times, at least once, and uses up the variable.
func countDown(f *simd.Func, n simd.Int, body func()) {
	f.Repeat(func() simd.Cond {
		body()
		n.Set(n.Plus(-1))
		return n.NonZero()
	})
}

func fill(f *simd.Func) {
	dst, value := f.Slice("dst"), f.SplatArg("value")
	f.Each(f.Len("dst"), dst.Elem, 4, func(s simd.Span) { s.Store(dst, value) })
}

func repeatFew(f *simd.Func) {
	dst, x := f.Slice("dst"), f.Slice("x")
	f.Switch(f.Arg("times"), 2, 4, func(times int) {
		f.Each(f.Len("x"), shuffleLane(x.Elem), 1, func(s simd.Span) {
			v := s.LoadAs(x, shuffleLane(x.Elem))
			for i, part := range s.Rows(times) {
				part.Store(dst, v.Shuffle(func(lane int) int { return (i*v.Lanes() + lane) / times }))
			}
		})
	})
}
