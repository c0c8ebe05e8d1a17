package quant_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/quant"
)

// The references here follow the documented formulas, and use none of the library.

var (
	nan = float32(math.NaN())
	inf = float32(math.Inf(1))
)

func top(bits int) float32 { return float32(math.Exp2(float64(bits-1)) - 1) }

func mapped[From, To elem.Element](x []From, f func(i int, v From) To) []To {
	y := make([]To, len(x))
	for i, v := range x {
		y[i] = f(i, v)
	}
	return y
}

func converted[To, From elem.Number](x []From) []To {
	return mapped(x, func(_ int, v From) To { return To(v) })
}

func wantQuantized(x []float32, s float32, bits int) []float32 {
	inv := 1 / s
	if s <= 1e-30 {
		inv = 1 / (s + 1e-6)
	}
	return mapped(x, func(_ int, v float32) float32 {
		scaled := float64(float32(top(bits) * inv * min(max(v, -s), s)))
		return float32(math.Copysign(math.Floor(math.Abs(scaled)+0.5), scaled)) // exact in float64
	})
}

func wantDequantized[A elem.Number](q []A, s, maxRange float32) []float32 {
	return mapped(q, func(_ int, v A) float32 { return float32(v) * s / maxRange })
}

func wantIntegers[Q elem.Integer](q []float32) []Q {
	return mapped(q, func(_ int, v float32) Q {
		if v != v {
			return 0
		}
		return Q(v)
	})
}

func wantAffine[Q quant.Byte](x, scales []float32, zeros []Q, inner int) (q []Q, back []float32) {
	lo := 0.0
	if elem.IsSigned[Q]() {
		lo = -128
	}
	q = mapped(x, func(i int, v float32) Q {
		c := i / inner % len(scales)
		if v /= scales[c]; v != v {
			return zeros[c]
		}
		return Q(min(max(math.RoundToEven(float64(v))+float64(zeros[c]), lo), lo+255))
	})
	return q, mapped(q, func(i int, v Q) float32 {
		c := i / inner % len(scales)
		return (float32(v) - float32(zeros[c])) * scales[c]
	})
}

// wantProduct takes x as (any, in, inner) and w as (out, in).
func wantProduct[S, X, W elem.Number](x []X, zero X, w []W, in, inner int) []S {
	out := len(w) / in
	sums := make([]S, len(x)/in*out)
	for at := range sums {
		n, o, p := at/inner/out, at/inner%out, at%inner
		for i := range in {
			sums[at] += (S(x[(n*in+i)*inner+p]) - S(zero)) * S(w[o*in+i])
		}
	}
	return sums
}

func transposed[T elem.Element](x []T, cols int) []T {
	rows := len(x) / cols
	return mapped(x, func(i int, _ T) T { return x[i%rows*cols+i/rows] })
}

func randomBytes[Q quant.Byte](seed, n int) []Q {
	r := testkit.Rand(seed)
	return mapped(make([]Q, n), func(int, Q) Q { return Q(r.Uint32()) })
}

func normal(seed, n int) []float32 { return testkit.Normal[float32](testkit.Rand(seed), n) }

func positive(seed, n int) []float32 {
	return mapped(normal(seed, n), func(_ int, v float32) float32 { return v*v/50 + 0.001 })
}

func magnitudes[T elem.Float](x []T) []T { return mapped(x, func(_ int, v T) T { return max(v, -v) }) }

// output runs call on n elements, and returns them.
func output[T elem.Number](t *testing.T, n int, call func(dst []T) error) []T {
	t.Helper()
	dst := slices.Repeat([]T{77}, n)
	testkit.Must(t, call(dst))
	return dst
}

// refusal runs call on n elements, which it must leave alone, and returns its error.
func refusal[T elem.Number](t *testing.T, n int, call func(dst []T) error) error {
	t.Helper()
	dst := slices.Repeat([]T{77}, n)
	err := call(dst)
	if err == nil {
		t.Fatal("the call was not refused")
	}
	testkit.Equal(t, "dst after an error", dst, slices.Repeat([]T{77}, n))
	return err
}

// must is for constructors whose arguments are right.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func config(rule quant.Rule, bits int) quant.Config {
	c := quant.DefaultConfig()
	c.Rule, c.Bits, c.Window = rule, bits, 3
	return c
}

var rules = []quant.Rule{quant.AbsMax, quant.RangeAbsMax, quant.MovingAverageAbsMax}
