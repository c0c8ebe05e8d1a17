package sequence_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/sequence"
	"github.com/lanes/lanes/kernels/tensor"
)

// fixed is a source that always gives the same number.
type fixed uint64

func (f fixed) Uint64() uint64 { return uint64(f) }

func sample(t *testing.T, logits []float32, number uint64, opt sequence.SampleOptions) int {
	t.Helper()
	token := make([]int, 1)
	testkit.Must(t, sequence.Sample(token, tensor.Of(logits, len(logits)), fixed(number), opt))
	return token[0]
}

func probabilities(t *testing.T, logits []float32, opt sequence.SampleOptions) []float32 {
	t.Helper()
	dst := garbage(len(logits))
	testkit.Must(t, sequence.Probabilities(dst, tensor.Of(logits, len(logits)), opt))
	return dst.Data()
}

// bySorting is Probabilities by its definition.
func bySorting(logits []float32, opt sequence.SampleOptions) []float64 {
	order, p := make([]int, len(logits)), make([]float64, len(logits))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(logits[b], logits[a]), a-b) })
	var total, kept float64
	for _, i := range order {
		if opt.TopK == 0 || logits[i] >= logits[order[min(opt.TopK, len(order))-1]] {
			p[i] = math.Exp((float64(logits[i]) - float64(logits[order[0]])) / opt.Temperature)
			total += p[i]
		}
	}
	for _, i := range order {
		if opt.TopP > 0 && opt.TopP < 1 && kept >= opt.TopP*total {
			p[i] = 0
		}
		kept += p[i]
	}
	for i := range p {
		p[i] /= kept
	}
	return p
}

func drawSampling(seed int) ([]float32, sequence.SampleOptions) {
	r := testkit.Rand(seed)
	logits := testkit.Normal[float32](r, 1+r.IntN([]int{4, 70, testkit.Trials(5000)}[seed%3]))
	grain := []float64{1, 16, 1 << 20}[r.IntN(3)]
	for i, x := range logits {
		if logits[i] = float32(math.Round(3*float64(x)*grain) / grain); i > 0 && r.IntN(8) == 0 {
			logits[i] = []float32{-inf, -1e9, -math.MaxFloat32}[r.IntN(3)]
		}
	}
	return logits, sequence.SampleOptions{
		Temperature: 0.2 + 2*r.Float64(), TopK: r.IntN(2) * r.IntN(len(logits)+2), TopP: []float64{0, 1, r.Float64(), r.Float64()}[r.IntN(4)],
	}
}

func TestSamplingAgainstSorting(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for seed := range testkit.Trials(150) {
			logits, opt := drawSampling(seed)
			want := bySorting(logits, opt)
			testkit.Near(t, "probabilities", probabilities(t, logits, opt), want, 1e-12, 1e-5)
			for _, number := range []uint64{0, math.MaxUint64, testkit.Rand(seed).Uint64()} {
				token, at, before := sample(t, logits, number, opt), float64(number)/(1<<64), 0.0
				for _, p := range want[:token] {
					before += p
				}
				if want[token] == 0 || at < before-1e-6 || at > before+want[token]+1e-6 {
					t.Fatalf("seed %d: %v draws token %d, which has %v from %v on", seed, at, token, want[token], before)
				}
			}
		}
	})
}

func TestEveryLevelHasTheSameChances(t *testing.T) {
	for seed := range testkit.Trials(100) {
		logits, opt := drawSampling(seed)
		testkit.Use(t, dispatch.Generic)
		want := probabilities(t, logits, opt)
		for _, level := range testkit.Levels(t) {
			testkit.Use(t, level)
			testkit.Equal(t, "probabilities", probabilities(t, logits, opt), want)
		}
	}
}

func TestSamplingAtTheLimits(t *testing.T) {
	logits, next := []float32{-inf, 2, -7, 2}, math.Nextafter32(1, 2)
	testkit.EachLevel(t, func(t *testing.T) {
		check := func(logits []float32, opt sequence.SampleOptions, want ...float32) {
			t.Helper()
			testkit.Equal(t, "probabilities", probabilities(t, logits, opt), want)
		}
		check(logits, sequence.SampleOptions{TopK: 3, TopP: 0.1}, 0, 1, 0, 0)
		check(logits, sequence.SampleOptions{Temperature: 1e-300}, 0, 0.5, 0, 0.5)
		check(logits, sequence.SampleOptions{Temperature: 1e300}, 0, 1.0/3, 1.0/3, 1.0/3)
		check(logits, sequence.SampleOptions{Temperature: 1, TopK: 1}, 0, 0.5, 0, 0.5)
		check(logits, sequence.SampleOptions{Temperature: 1, TopP: 1e-300}, 0, 1, 0, 0)
		check([]float32{0, 0, 0, 0}, sequence.SampleOptions{Temperature: 1, TopP: 0.5}, 0.5, 0.5, 0, 0)
		check([]float32{math.MaxFloat32, -math.MaxFloat32}, sequence.SampleOptions{Temperature: 1, TopP: 0.9}, 1, 0)
		check([]float32{math.Nextafter32(next, 2), next, 1}, sequence.SampleOptions{Temperature: 1, TopP: 0.3}, 1, 0, 0)
	})
}
