package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

// window is layout.Window.
const window = 16

func init() {
	registerIn("layout", "windows", emit.Kernel{
		Name: "ShuffleWindows", Signature: "[T Element](dst, x []T, order []uint8, steps, dstStep, xStep int)", Types: emit.Over(simd.U8, simd.U32),
		Split:  emit.Split{Items: "steps", Cost: "4", Args: "dst[at*dstStep:], x[at*xStep:], order, end-at, dstStep, xStep"},
		Tester: "shuffleWindows", Body: shuffleWindows,
	})
}

func shuffleWindows(f *simd.Func) {
	dst, x := f.Slice("dst").Var(), f.Slice("x").Var()
	shuffle := shuffleOfWords
	if x.Elem == simd.U8 {
		shuffle = shuffleOfBytes
	}
	step, dstStep, xStep := shuffle(f), f.Arg("dstStep"), f.Arg("xStep")
	inFours(f, f.Arg("steps"), func(simd.Int, int) {
		step(dst, x)
		dst.Advance(dstStep)
		x.Advance(xStep)
	})
}

func shuffleOfBytes(f *simd.Func) func(dst, x simd.Ptr) {
	order := f.Slice("order").LoadLow(window)
	return func(dst, x simd.Ptr) { dst.StoreLow(x.LoadLow(window).ShuffleBytes(order), window) }
}

// shuffleOfWords permutes each vector of the window, and chooses among the results by the higher bits of a position.
func shuffleOfWords(f *simd.Func) func(dst, x simd.Ptr) {
	lanes := f.Lanes(simd.U32)
	places, choices := make([]simd.Vec, window/lanes), make([][]simd.Mask, window/lanes)
	for i := range places {
		order := f.Whole(simd.U32, f.Const(i*lanes)).LoadAs(f.Slice("order"), simd.U32)
		places[i] = order.And(order.Const(float64(lanes - 1)))
		for bit := lanes; bit < window; bit *= 2 {
			choices[i] = append(choices[i], order.And(order.Const(float64(bit))).Eq(order.Const(0)))
		}
	}
	return func(dst, x simd.Ptr) {
		sources := several(len(places), func(i int) simd.Vec { return x.Plus(i * lanes).Load() })
		for i := range places {
			vs := several(len(sources), func(from int) simd.Vec { return sources[from].Permute(places[i]) })
			for _, lower := range choices[i] {
				vs = several(len(vs)/2, func(pair int) simd.Vec { return lower.Select(vs[2*pair], vs[2*pair+1]) })
			}
			dst.Plus(i * lanes).Store(vs[0])
		}
	}
}
