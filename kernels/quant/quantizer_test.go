package quant_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/storedtest"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
)

// scalesFor shows q tensors with the given largest magnitudes, and returns their scales.
func scalesFor(q *quant.Quantizer, largest ...float32) []float32 {
	return mapped(largest, func(_ int, a float32) float32 { return must(q.Observe([]float32{a / 2, -a, 0})) })
}

func newQuantizer(rule quant.Rule) *quant.Quantizer { return must(quant.NewQuantizer(config(rule, 8))) }

func TestRuleExamples(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.Equal(t, "abs-max", scalesFor(newQuantizer(quant.AbsMax), 2, 0, 1), []float32{2, 0, 1})
		testkit.Equal(t, "range", scalesFor(newQuantizer(quant.RangeAbsMax), 4, 1, 2, 1, .5, .25), []float32{4, 4, 4, 2, 2, 1})
		testkit.Equal(t, "range of small values", scalesFor(newQuantizer(quant.RangeAbsMax), 1e-4, 0, 0, 0, 0), slices.Repeat([]float32{.001}, 5))
		testkit.Near(t, "moving", scalesFor(newQuantizer(quant.MovingAverageAbsMax), 2, 4), []float32{1.526316, 2.439114}, 1e-6, 0)
		testkit.Equal(t, "no elements", []float32{must(newQuantizer(quant.AbsMax).Observe(nil))}, []float32{0})
	})
}

func TestRangeIsTheLargestInItsWindow(t *testing.T) {
	largest := mapped(positive(1, testkit.Trials(300)), func(_ int, v float32) float32 { return v + 0.01 })
	testkit.EachLevel(t, func(t *testing.T) {
		for _, window := range []int{1, 2, 7, 40} {
			c := config(quant.RangeAbsMax, 8)
			c.Window = window
			want := mapped(largest, func(i int, _ float32) float32 { return slices.Max(largest[max(0, i+1-window) : i+1]) })
			testkit.Equal(t, "scales", scalesFor(must(quant.NewQuantizer(c)), largest...), want)
		}
	})
}

func TestTrainingQuantisesWithTheNewScale(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		q, x, y := newQuantizer(quant.MovingAverageAbsMax), []float32{2, -1}, make([]float32, 2)
		scale := must(q.QuantizeDequantize(y, x))
		testkit.Near(t, "scale, and the clipped 2", []float32{scale, q.Scale(), y[0]}, []float32{1.526316, 1.526316, 1.526316}, 1e-6, 0)
		testkit.Equal(t, "y", y, wantDequantized(wantQuantized(x, scale, 8), scale, 127))
	})
}

func TestAbsMaxOfALargeTensor(t *testing.T) {
	x := make([]float32, 1<<16*testkit.Trials(3)+5)
	testkit.EachLevel(t, func(t *testing.T) {
		testkit.UseWorkers(t, 3)
		for _, at := range []int{1<<16 - 1, len(x) - 1} {
			x[at] = -9
			testkit.Equal(t, "scale", []float32{must(newQuantizer(quant.AbsMax).Observe(x))}, []float32{9})
			x[at] = nan
			testkit.Refused(t, errorOf(newQuantizer(quant.AbsMax).Observe(x)), kernels.ErrArgument, "NaN")
			x[at] = 0
		}
	})
}

func TestFrozenChangesNothing(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, rule := range rules {
			c := config(rule, 8)
			c.Rate = 0 // so that every rule stores 2
			q, x := must(quant.NewQuantizer(c)), []float32{3, -3, .5}
			scalesFor(q, 2)
			q.SetFrozen(true)
			before, want := storedtest.Save(t, q), []int8{127, -127, 32}
			if rule == quant.AbsMax {
				want = []int8{127, -127, 21}
			} else {
				testkit.Must(t, errorOf(q.Observe([]float32{nan, inf})))
			}
			testkit.Equal(t, rule.String(), quantized[int8](t, x, must(q.Observe(x)), 8), want)
			storedtest.Holds(t, q, before)
			q.SetFrozen(false)
			testkit.Equal(t, "thawed", scalesFor(q, 5), []float32{5})
		}
	})
}

func TestRuleNames(t *testing.T) {
	for i, name := range []string{"abs_max", "range_abs_max", "moving_average_abs_max"} {
		if rule := must(quant.ParseRule(name)); rule != rules[i] || rule.String() != name {
			t.Errorf("%s parses as %v", name, rule)
		}
	}
	testkit.Refused(t, errorOf(quant.ParseRule("channel_wise_abs_max")), kernels.ErrArgument, `unknown rule "channel_wise_abs_max"`, "range_abs_max")
}

func TestBadConfig(t *testing.T) {
	for word, c := range map[string]quant.Config{
		"unknown rule 3":     {Rule: 3, Bits: 8},
		"unknown rule -1":    {Rule: -1, Bits: 8},
		"Bits is 1":          {Bits: 1},
		"Bits is 17":         {Bits: 17},
		"Window is 0":        {Rule: quant.RangeAbsMax, Bits: 8},
		"Window is 16777217": {Rule: quant.RangeAbsMax, Bits: 8, Window: 1<<24 + 1},
		"Rate is 1.5":        {Bits: 8, Rate: 1.5},
		"Rate is NaN":        {Bits: 8, Rate: nan},
	} {
		testkit.Refused(t, errorOf(quant.NewQuantizer(c)), kernels.ErrArgument, word)
		testkit.Refused(t, errorOf(quant.NewModel(quant.ModelConfig{Weights: quant.DefaultConfig(), Activations: c})), kernels.ErrArgument, word, "Activations")
	}
	testkit.Refused(t, errorOf(new(quant.Quantizer).Observe(nil)), kernels.ErrArgument, "NewQuantizer")
	testkit.Refused(t, errorOf(new(quant.Quantizer).MarshalBinary()), kernels.ErrArgument, "NewQuantizer")
}

func TestBadTensorLeavesTheState(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, rule := range rules {
			q := newQuantizer(rule)
			scalesFor(q, math.MaxFloat32)
			before := storedtest.Save(t, q)
			try := func(x ...float32) error {
				return refusal(t, 2, func(dst []float32) error { return errorOf(q.QuantizeDequantize(dst, x)) })
			}
			testkit.Refused(t, try(1, nan), kernels.ErrArgument, "NaN", "finite")
			testkit.Refused(t, try(-inf, 1), kernels.ErrArgument, "Inf", "finite")
			testkit.Refused(t, try(1), kernels.ErrShape)
			if rule == quant.MovingAverageAbsMax {
				testkit.Refused(t, try(1, math.MaxFloat32), kernels.ErrArgument, "overflows")
			}
			storedtest.Holds(t, q, before)
		}
	})
}
