package kernels_test

import (
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/testkit"
	"github.com/lanes/lanes/kernels"
)

// transcendental is a function whose results are not exact.
type transcendental struct {
	name      string
	single    func(dst, x []float32) error
	double    func(dst, x []float64) error
	reference func(float64) float64 // for float32 arguments
	ulps      float64
	worst     float32 // the argument with the largest error
}

var transcendentals = []transcendental{
	{"exp", kernels.Exp[float32], kernels.Exp[float64], math.Exp, 2, 0x1.4cc98p+02},
	{"log", kernels.Log[float32], kernels.Log[float64], math.Log, 2, 0x1.4852d8p+00},
	{"sigmoid", kernels.Sigmoid[float32], kernels.Sigmoid[float64], func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, 4, -0x1.0a111ap+02},
}

// ulpsOff returns the error in units of the last place of the exact value. NaN and overflow must agree.
func ulpsOff(got float32, exact float64) float64 {
	switch nearest := float32(exact); {
	case got != got && exact != exact, got == nearest && math.IsInf(float64(got), 0):
		return 0
	case got != got, exact != exact, math.IsInf(float64(nearest), 0):
		return math.Inf(1)
	}
	exponent := max(int(math.Float64bits(exact)>>52&0x7ff)-1023, -126)
	return math.Abs(float64(got)-exact) * math.Float64frombits(uint64(1023+23-exponent)<<52)
}

// sweep checks count inputs whose bits are step apart on each level, and logs the worst.
func (fn transcendental) sweep(t *testing.T, levels []dispatch.Level, first, step uint32, count int) {
	const batch = 4096
	x, got, exact := make([]float32, batch), make([]float32, batch), make([]float64, batch)
	worst, worstAt := make([]float64, len(levels)), make([]float32, len(levels))
	testkit.Use(t, dispatch.Active()) // to have it restored
	for bits := first; count > 0; count -= batch {
		n := min(batch, count)
		for i := range n {
			x[i] = math.Float32frombits(bits)
			exact[i] = fn.reference(float64(x[i]))
			bits += step
		}
		for l, level := range levels {
			testkit.Must(t, dispatch.Use(level))
			testkit.Must(t, fn.single(got[:n], x[:n]))
			for i := range n {
				if off := ulpsOff(got[i], exact[i]); off > worst[l] {
					worst[l], worstAt[l] = off, x[i]
				}
			}
		}
	}
	for l, level := range levels {
		t.Logf("%s on %v: %.4f ULP at %v (%x)", fn.name, level, worst[l], worstAt[l], worstAt[l])
		if worst[l] > fn.ulps {
			t.Errorf("that is more than %v", fn.ulps)
		}
	}
}

func TestTranscendentalsOnASample(t *testing.T) {
	count := 1 << 18
	if testing.Short() {
		count = 1 << 11
	}
	for _, fn := range transcendentals {
		fn.sweep(t, testkit.Levels(t), 0, uint32(1<<32/int64(count))+1, count)
		fn.sweep(t, testkit.Levels(t), math.Float32bits(fn.worst)-50, 1, 100)
	}
}

// TestTranscendentalsOnEveryFloat32 takes a few minutes. Its subtests can be run one by one.
func TestTranscendentalsOnEveryFloat32(t *testing.T) {
	if os.Getenv("LANES_EXHAUSTIVE") == "" {
		t.Skip("set LANES_EXHAUSTIVE=1 to run it")
	}
	levels := testkit.Levels(t)
	if len(levels) > 1 {
		levels = levels[1:] // generic is the reference, rounded
	}
	for _, fn := range transcendentals {
		for quarter := range uint32(4) {
			t.Run(fmt.Sprint(fn.name, "/", quarter), func(t *testing.T) { fn.sweep(t, levels, quarter<<30, 1, 1<<30) })
		}
	}
}

func TestTranscendentalsInFloat64(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, fn := range transcendentals {
			golden, shape := testkit.Array[float64](t, "testdata/arithmetic/"+fn.name+".npy")
			n := shape[1]
			x, nearest, shortfall, got := golden[:n], golden[n:2*n], golden[2*n:], make([]float64, n)
			testkit.Must(t, fn.double(got, x))
			for i, want := range nearest {
				ulp := math.Nextafter(math.Abs(want), math.Inf(1)) - math.Abs(want)
				if off := math.Abs((got[i]-want)/ulp - shortfall[i]); !(off <= fn.ulps) {
					t.Errorf("%s(%v) is %v, want %v: off by %.2f ULP", fn.name, x[i], got[i], want, off)
				}
			}
		}
	})
}

func TestTranscendentalsAtTheEdges(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testEdges[float32](t)
		testEdges[float64](t)
	})
}

func testEdges[T kernels.Float](t *testing.T) {
	nan, inf, got := T(nan32), T(inf32), make([]T, 7)
	x := []T{nan, inf, -inf, 0, T(minusZero), 1e4, -1e4}
	testkit.Must(t, kernels.Exp(got, x))
	testkit.Equal(t, "Exp", got, []T{nan, inf, 0, 1, 1, inf, 0})
	testkit.Must(t, kernels.Sigmoid(got, x))
	testkit.Equal(t, "Sigmoid", got, []T{nan, 1, 0, 0.5, 0.5, 1, 0})
	x[5] = 1
	testkit.Must(t, kernels.Log(got, x))
	testkit.Equal(t, "Log", got, []T{nan, inf, nan, -inf, -inf, 0, nan})
}

// Log has a shorter way for stretches without special values.
func TestLogIgnoresNeighbours(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(18)
		x := tabulate(300, func(int) float32 { return float32(r.ExpFloat64()) })
		want := make([]float32, len(x))
		testkit.Must(t, kernels.Log(want, x))
		for i := 0; i < len(x); i += 5 {
			x[i], want[i] = 0, -inf32
		}
		testkit.Must(t, kernels.Log(x, x))
		testkit.Equal(t, "Log", x, want)
	})
}
