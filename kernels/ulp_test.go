package kernels_test

import (
	"bytes"
	"cmp"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/maths"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/files/npy"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

// transcendental is a function whose results are not exact.
type transcendental struct {
	name   string
	single func(dst, x []float32) error
	double func(dst, x []float64) error
	// atLevel is single, for goroutines that each go through several levels.
	atLevel   func(level dispatch.Level, dst, x []float32)
	reference func(float64) float64 // for float32 arguments
	symmetry  symmetry
	ulps      float64
	worst     float32 // the argument with the largest error
}

// symmetry is f(-x)/f(x), if that is constant.
type symmetry float32

const odd, asymmetric, even symmetry = -1, 0, 1

var transcendentals = []transcendental{
	{"exp", kernels.Exp[float32], kernels.Exp[float64], dispatch.Exp[float32], math.Exp, asymmetric, 2, 0x1.4cc98p+02},
	{"log", kernels.Log[float32], kernels.Log[float64], dispatch.Log[float32], math.Log, asymmetric, 2, 0x1.4852d8p+00},
	{"sigmoid", kernels.Sigmoid[float32], kernels.Sigmoid[float64], dispatch.Sigmoid[float32], sigmoid, asymmetric, 4, -0x1.0a111ap+02},
	{"expm1", kernels.Expm1[float32], kernels.Expm1[float64], maths.Expm1[float32], math.Expm1, asymmetric, 2, 0x1.da87bap+5},
	{"log1p", kernels.Log1p[float32], kernels.Log1p[float64], maths.Log1p[float32], math.Log1p, asymmetric, 2, 0x1.a83516p-2},
	{"tanh", kernels.Tanh[float32], kernels.Tanh[float64], maths.Tanh[float32], math.Tanh, odd, 3, 0x1.6cbf52p-3},
	{"erf", kernels.Erf[float32], kernels.Erf[float64], maths.Erf[float32], math.Erf, odd, 2, 0x1.ccfbf6p-3},
	{"sin", kernels.Sin[float32], kernels.Sin[float64], maths.Sin[float32], math.Sin, odd, 2, 0x1.43bd82p+18},
	{"cos", kernels.Cos[float32], kernels.Cos[float64], maths.Cos[float32], math.Cos, even, 2, 0x1.e5e83cp+97},
	{"rsqrt", kernels.Rsqrt[float32], kernels.Rsqrt[float64], maths.Rsqrt[float32], rsqrt, asymmetric, 1.5, 0x1.019566p-126},
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
func rsqrt(x float64) float64   { return 1 / math.Sqrt(x) }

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

// miss is an error in ULP, and its argument.
type miss struct {
	ulps float64
	at   float32
}

func (m *miss) keepWorse(other miss) {
	if other.ulps > m.ulps {
		*m = other
	}
}

// measure returns the worst miss of got. One that is rounded correctly is no candidate, which spares most of the work.
func measure(x, got []float32, exact []float64) (worst miss) {
	for i, y := range got {
		if y != float32(exact[i]) && (y == y || exact[i] == exact[i]) {
			worst.keepWorse(miss{ulpsOff(y, exact[i]), x[i]})
		}
	}
	return worst
}

// evaluate sets exact to the reference at x, which is in order. Most floats are tiny or huge,
// and there a stretch is constant, or straight to a thousandth of an ULP: three calls do for it.
func (fn transcendental) evaluate(exact []float64, x []float32) {
	x0, x1, x2 := float64(x[0]), float64(x[len(x)/2]), float64(x[len(x)-1])
	y0, y1, y2 := fn.reference(x0), fn.reference(x1), fn.reference(x2)
	switch slope := (y2 - y0) / (x2 - x0); {
	case cmp.Compare(y0, y1) == 0 && cmp.Compare(y1, y2) == 0:
		for i := range exact {
			exact[i] = y0
		}
	case math.Abs(y0+slope*(x1-x0)-y1) < 0x1p-34*math.Abs(y1):
		for i := range exact {
			exact[i] = y0 + slope*(float64(x[i])-x0)
		}
	default:
		for i := range exact {
			exact[i] = fn.reference(float64(x[i]))
		}
	}
}

// sweep returns each level's worst miss on count sizes whose bits are step apart, with both signs.
func (fn transcendental) sweep(levels []dispatch.Level, first, step uint32, count int) []miss {
	const batch = 512
	var floats [3][2 * batch]float32
	var doubles [2 * batch]float64
	worst := make([]miss, len(levels))
	for bits := first; count > 0; count -= batch {
		n := min(batch, count)
		x, got, before, exact := floats[0][:2*n], floats[1][:2*n], floats[2][:2*n], doubles[:2*n]
		for i := range n {
			x[i], x[n+i] = math.Float32frombits(bits), -math.Float32frombits(bits)
			bits += step
		}
		fn.evaluate(exact[:n], x[:n])
		if fn.symmetry == asymmetric {
			fn.evaluate(exact[n:], x[n:])
		}
		var latest miss
		for l, level := range levels {
			fn.atLevel(level, got, x)
			if l == 0 || !bytes.Equal(elem.Slice[byte](got), elem.Slice[byte](before)) {
				latest = fn.judge(x, got, exact)
			}
			worst[l].keepWorse(latest)
			got, before = before, got
		}
	}
	return worst
}

// judge is measure for arguments whose second half mirrors the first. A symmetry must hold exactly.
func (fn transcendental) judge(x, got []float32, exact []float64) miss {
	if fn.symmetry == asymmetric {
		return measure(x, got, exact)
	}
	n := len(x) / 2
	for i, y := range got[:n] {
		if mirrored := got[n+i]; mirrored != float32(fn.symmetry)*y && (y == y || mirrored == mirrored) {
			return miss{math.Inf(1), x[n+i]}
		}
	}
	return measure(x, got[:n], exact)
}

// check sweeps on every core, and logs the worst.
func (fn transcendental) check(t *testing.T, levels []dispatch.Level, first, step uint32, count int64) {
	const piece = 1 << 16
	var group sync.WaitGroup
	var lock sync.Mutex
	worst, cores := make([]miss, len(levels)), int64(runtime.GOMAXPROCS(0))
	for core := range cores {
		group.Go(func() {
			for at := core * piece; at < count; at += cores * piece {
				misses := fn.sweep(levels, first+uint32(at)*step, step, int(min(piece, count-at)))
				lock.Lock()
				for l := range worst {
					worst[l].keepWorse(misses[l])
				}
				lock.Unlock()
			}
		})
	}
	group.Wait()
	for l, m := range worst {
		t.Logf("%s on %v: %.4f ULP at %v (%x)", fn.name, levels[l], m.ulps, m.at, m.at)
		if m.ulps > fn.ulps {
			t.Errorf("that is more than %v", fn.ulps)
		}
	}
}

func TestTranscendentalsOnASample(t *testing.T) {
	count := int64(1 << 17)
	if testing.Short() {
		count = 1 << 9
	}
	for _, fn := range transcendentals {
		fn.check(t, testkit.Levels(t), 0, uint32(1<<31/count)+1, count)
		fn.check(t, testkit.Levels(t), math.Float32bits(fn.worst)-50, 1, 100)
	}
}

// These angles leave a remainder just above a power of two, where each of its roundings counts double.
func TestSinAndCosOfHardAngles(t *testing.T) {
	x, got := []float32{0x1.ed03ecp+18, 0x1.f9e214p+19}, make([]float32, 2)
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.Must(t, kernels.Sin(got[:1], x[:1]))
		testkit.Must(t, kernels.Cos(got[1:], x[1:]))
		if worst := measure(x, got, []float64{math.Sin(float64(x[0])), math.Cos(float64(x[1]))}); worst.ulps > 2 {
			t.Errorf("off by %.2f ULP at %v", worst.ulps, worst.at)
		}
	})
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
		t.Run(fn.name, func(t *testing.T) { fn.check(t, levels, 0, 1, 1<<31) })
	}
}

// goldenRows returns the rows of a file of testdata/arithmetic.
func goldenRows[T npy.Element](t *testing.T, name string) [][]T {
	values, shape := testkit.Array[T](t, "testdata/arithmetic/"+name+".npy")
	return slices.Collect(slices.Chunk(values, shape[1]))
}

// expectWithinULPs compares got with the last two rows of golden: the nearest results, and their shortfalls.
func expectWithinULPs(t *testing.T, name string, got []float64, golden [][]float64, ulps float64) {
	t.Helper()
	x, nearest, shortfall := golden[0], golden[len(golden)-2], golden[len(golden)-1]
	for i, want := range nearest {
		ulp := math.Nextafter(math.Abs(want), math.Inf(1)) - math.Abs(want)
		if off := math.Abs((got[i]-want)/ulp - shortfall[i]); !(off <= ulps) {
			t.Errorf("%s of %v is %v, want %v: off by %.2f ULP", name, x[i], got[i], want, off)
		}
	}
}

func TestTranscendentalsInFloat64(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, fn := range transcendentals {
			golden := goldenRows[float64](t, fn.name)
			got := make([]float64, len(golden[0]))
			testkit.Must(t, fn.double(got, golden[0]))
			expectWithinULPs(t, fn.name, got, golden, fn.ulps)
		}
	})
}
