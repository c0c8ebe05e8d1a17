package kernels_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func TestMathsRefusesBadInput(t *testing.T) {
	type call = func(dst, x []float32) error
	second := func(op func(dst, a, b []float32) error) call {
		return func(dst, x []float32) error { return op(dst, dst, x) }
	}
	scalar := func(op func(dst, a []float32, b float32) error) call {
		return func(dst, x []float32) error { return op(dst, x, 2) }
	}
	out, mask := slices.Repeat([]float32{9}, 7), slices.Repeat([]bool{true}, 7)
	for name, op := range map[string]call{
		"Negate": kernels.Negate[float32], "Reciprocal": kernels.Reciprocal[float32], "Rsqrt": kernels.Rsqrt[float32],
		"Ceil": kernels.Ceil[float32], "Tanh": kernels.Tanh[float32], "Erf": kernels.Erf[float32],
		"Sin": kernels.Sin[float32], "Cos": kernels.Cos[float32], "Log1p": kernels.Log1p[float32], "Expm1": kernels.Expm1[float32],
		"Pow": second(kernels.Pow), "Mod": second(kernels.Mod), "FMod": second(kernels.FMod),
		"PowScalar": scalar(kernels.PowScalar), "ModScalar": scalar(kernels.ModScalar), "FModScalar": scalar(kernels.FModScalar),
	} {
		testkit.Refused(t, op(out[:6], make([]float32, 5)), kernels.ErrShape, "kernels."+name+":", "is 5, want 6")
		testkit.Refused(t, op(out[:6], out[1:]), kernels.ErrOverlap, "kernels."+name+":")
	}
	testkit.Refused(t, kernels.IsNaN(mask[:6], out), kernels.ErrShape, "kernels.IsNaN:", "len(x) is 7, want 6")
	testkit.Refused(t, kernels.IsInf(mask[:6], out), kernels.ErrShape, "kernels.IsInf:", "len(x) is 7, want 6")
	testkit.Refused(t, kernels.Xor(mask[:6], mask[:6], mask[1:]), kernels.ErrOverlap, "kernels.Xor:", "dst and b")
	testkit.Equal(t, "floats", out, slices.Repeat([]float32{9}, 7))
	testkit.Equal(t, "mask", mask, slices.Repeat([]bool{true}, 7))
}

func TestMathsNeitherAllocatesNorEscapes(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.NoAllocations(t, "a function", func() error {
			var floats [2][70]float64
			var bools [70]bool
			dst, x, mask := floats[0][:], floats[1][:], bools[:]
			x[0], x[1] = 1e100, 0.7
			return errors.Join(
				kernels.Negate(dst, x), kernels.Reciprocal(dst, x), kernels.Rsqrt(dst, x), kernels.Ceil(dst, x),
				kernels.Tanh(dst, x), kernels.Erf(dst, x), kernels.Sin(dst, x), kernels.Cos(dst, x),
				kernels.Log1p(dst, x), kernels.Expm1(dst, x), kernels.Pow(dst, x, x), kernels.PowScalar(dst, x, 2),
				kernels.Mod(dst, x, x), kernels.ModScalar(dst, x, 2), kernels.FMod(dst, x, x), kernels.FModScalar(dst, x, 2),
				kernels.IsNaN(mask, x), kernels.IsInf(mask, x), kernels.Xor(mask, mask, mask),
			)
		})
	})
}
