package quant_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/storedtest"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
)

func newModel(weights, activations quant.Config) *quant.Model {
	return must(quant.NewModel(quant.ModelConfig{Weights: weights, Activations: activations}))
}

// trainStep shows m the activation "a" and the weight "w", and returns what an operator would read.
func trainStep(t *testing.T, m *quant.Model, a, w []float32, step int64) (fakeA, fakeW []float32) {
	t.Helper()
	return output(t, len(a), func(dst []float32) error { return m.TrainActivation(dst, a, "a", step) }),
		output(t, len(w), func(dst []float32) error { return m.TrainWeight(dst, w, "w", step) })
}

func freeze(t *testing.T, m *quant.Model, w []float32, stage quant.Stage) {
	t.Helper()
	testkit.Must(t, m.Freeze(map[string][]float32{"w": w}))
	if stage == quant.Int8 {
		testkit.Must(t, m.ConvertToInt8())
	}
	if m.Stage() != stage {
		t.Fatalf("the stage is %v, want %v", m.Stage(), stage)
	}
}

// checkTrainingForm compares a frozen operator with the float one, run exactly on
// the inputs that training gives it. Each of those has 2 roundings, and the frozen
// form has 5: so they differ by at most 9 roundings of Σ |a·w|.
func checkTrainingForm(t *testing.T, frozen, fakeA, fakeW []float32, operator func(a, w []float64) []float64) {
	t.Helper()
	a, w := converted[float64](fakeA), converted[float64](fakeW)
	want, magnitude := operator(a, w), operator(magnitudes(a), magnitudes(w))
	if len(frozen) != len(want) || slices.Max(magnitude) == 0 {
		t.Fatalf("there are %d outputs, want %d that are not all 0", len(frozen), len(want))
	}
	for i := range want {
		if miss := float64(frozen[i]) - want[i]; !(max(miss, -miss) <= 9*0x1p-24*magnitude[i]) {
			t.Fatalf("output %d is %v when frozen, but %v in training", i, frozen[i], want[i])
		}
	}
}

func dense(in int) func(a, w []float64) []float64 {
	return func(a, w []float64) []float64 { return wantProduct[float64](a, 0, w, in, 1) }
}

func TestTranspilerExample(t *testing.T) {
	w, a := []float32{.5, -.25, .1}, []float32{1, 2, -4}
	testkit.EachLevel(t, func(t *testing.T) {
		m := must(quant.NewModel(quant.DefaultModelConfig()))
		fakeA, fakeW := trainStep(t, m, a, w, 0)
		testkit.Near(t, "training form", wantProduct[float64](fakeA, 0, fakeW, 3, 1), []float64{-0.397669}, 1e-6, 0)

		freeze(t, m, w, quant.Int8)
		wq, aq := must(quant.AppendWeight[int8](nil, m, "w")), make([]int8, 3)
		scale := must(quant.QuantizeActivation(aq, a, m, "a"))
		testkit.Equal(t, "wq", wq, []int8{127, -64, 25})
		testkit.Equal(t, "aq", aq, []int8{32, 64, -127})
		sums := output(t, 1, func(dst []int32) error { return quant.MatMul(dst, aq, 0, must(quant.NewMatrix(wq, 3, quant.InOut)), 1) })
		testkit.Equal(t, "sums", sums, []int32{-3207})

		y := output(t, 1, func(dst []float32) error { return quant.DequantizeOutput(dst, sums, m, "w", scale) })
		testkit.Equal(t, "y", y, []float32{-3207.0 * 4 / 32258})
		testkit.Near(t, "y", y, []float64{-0.397669}, 1e-6, 0)
		layer := must(m.Layer("w", "a", 3, quant.InOut))
		testkit.Equal(t, "layer", output(t, 1, func(dst []float32) error { return layer.Forward(dst, a, nil, 1) }), y)
		testkit.Equal(t, "biased", output(t, 1, func(dst []float32) error { return layer.Forward(dst, a, []float32{2}, 1) }), []float32{y[0] + 2})
	})
}

func TestFreezingRoundsToEvenAndClips(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		m := newModel(config(quant.RangeAbsMax, 3), config(quant.AbsMax, 8))
		trainStep(t, m, nil, []float32{3}, 0)
		freeze(t, m, []float32{.5, 1.5, 2.5, -2.5, 9, -inf, nan}, quant.Frozen)
		testkit.Equal(t, "weights", must(quant.AppendWeight([]float32{42}, m, "w")), []float32{42, 0, 2, 2, -2, 3, -3, 0})
	})
}

func TestWeightsOfZero(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		m := must(quant.NewModel(quant.DefaultModelConfig()))
		freeze(t, m, []float32{0, 0}, quant.Int8)
		testkit.Equal(t, "weights", must(quant.AppendWeight[int8](nil, m, "w")), []int8{0, 0})
		layer := must(m.Layer("w", "a", 2, quant.OutIn))
		testkit.Equal(t, "y", output(t, 1, func(dst []float32) error { return layer.Forward(dst, []float32{1, 2}, nil, 1) }), []float32{0})
	})
}

func TestEachRoleHasItsRuleAndIsObservedOnceAStep(t *testing.T) {
	weights, activations := config(quant.RangeAbsMax, 4), config(quant.MovingAverageAbsMax, 12)
	testkit.EachLevel(t, func(t *testing.T) {
		m, ofW, ofA := newModel(weights, activations), must(quant.NewQuantizer(weights)), must(quant.NewQuantizer(activations))
		for step := range 6 {
			a, w := normal(step, 20), normal(-step, 9)
			wantA := output(t, len(a), func(dst []float32) error { return errorOf(ofA.QuantizeDequantize(dst, a)) })
			wantW := output(t, len(w), func(dst []float32) error { return errorOf(ofW.QuantizeDequantize(dst, w)) })
			var operators sync.WaitGroup
			fakeA := [3][20]float32{}
			for i := range fakeA {
				operators.Go(func() {
					if err := m.TrainActivation(fakeA[i][:], a, "a", int64(step)); err != nil {
						t.Error(err)
					}
				})
			}
			operators.Wait()
			for i := range fakeA {
				testkit.Equal(t, "a", fakeA[i][:], wantA)
				_, fakeW := trainStep(t, m, a, w, int64(step))
				testkit.Equal(t, "w", fakeW, wantW)
			}
			before := storedtest.Save(t, m)
			clipped, _ := trainStep(t, m, []float32{100}, w, quant.Evaluate)
			testkit.Near(t, "evaluation", clipped, []float32{ofA.Scale()}, 0, 2e-7)
			storedtest.Holds(t, m, before)
		}
	})
}

// convolve is a framework's own 3×3 convolution of side×side planes, without
// padding. With as many groups as channels it is depthwise.
func convolve[S, T elem.Number](x, w []T, side, groups int) []S {
	perGroup, outSide := len(x)/(side*side)/groups, side-2
	out := len(w) / 9 / perGroup
	sums := make([]S, out*outSide*outSide)
	for at := range sums {
		channel, row, col := at/outSide/outSide, at/outSide%outSide, at%outSide
		for tap := range 9 * perGroup {
			plane := channel/(out/groups)*perGroup + tap/9
			sums[at] += S(x[(plane*side+row+tap/3%3)*side+col+tap%3]) * S(w[channel*9*perGroup+tap])
		}
	}
	return sums
}

func checkConvolution[Q quant.Quantized, A quant.Accumulator](t *testing.T, m *quant.Model, groups int, stage quant.Stage) {
	t.Helper()
	const side, channels = 5, 4
	x, w := normal(1, channels*side*side), normal(2, channels*channels/groups*9)
	for step := range 3 {
		trainStep(t, m, normal(10+step, len(x)), w, int64(step))
	}
	fakeX, fakeW := trainStep(t, m, x, w, quant.Evaluate)
	freeze(t, m, w, stage)

	xq := make([]Q, len(x))
	scale := must(quant.QuantizeActivation(xq, x, m, "a"))
	sums := convolve[A](xq, must(quant.AppendWeight[Q](nil, m, "w")), side, groups)
	y := output(t, len(sums), func(dst []float32) error { return quant.DequantizeOutput(dst, sums, m, "w", scale) })
	checkTrainingForm(t, y, fakeX, fakeW, func(x, w []float64) []float64 { return convolve[float64](x, w, side, groups) })
}

func TestFrameworkBringsItsAccumulators(t *testing.T) {
	for name, groups := range map[string]int{"plain": 1, "depthwise": 4} {
		t.Run(name, func(t *testing.T) {
			testkit.EachLevel(t, func(t *testing.T) {
				for i, rule := range rules[:testkit.Trials(len(rules))] {
					other := rules[(i+1)%len(rules)]
					checkConvolution[int8, int32](t, newModel(config(rule, 8), config(other, 8)), groups, quant.Int8)
					checkConvolution[float32, float32](t, newModel(config(rule, 4), config(rule, 6)), groups, quant.Frozen)
					checkConvolution[int16, int64](t, newModel(config(other, 10), config(rule, 16)), groups, quant.Frozen)
				}
			})
		})
	}
}

func TestModelBadInput(t *testing.T) {
	m, x := newModel(config(quant.RangeAbsMax, 8), config(quant.RangeAbsMax, 8)), []float32{1, 2}
	trainStep(t, m, x, x, 0)
	before := storedtest.Save(t, m)
	refused := func(err error, words ...string) {
		t.Helper()
		testkit.Refused(t, err, kernels.ErrArgument, words...)
		storedtest.Holds(t, m, before)
	}
	train := func(x []float32, name string, step int64) error {
		return refusal(t, 2, func(dst []float32) error { return m.TrainActivation(dst, x, name, step) })
	}
	refused(train([]float32{1, nan}, "new", 1), `activation "new"`, "NaN")
	refused(train(x, "w", 1), `"w"`, "known weight")
	refused(train(x, "a", -2), "step is -2")
	refused(train(x, "new", quant.Evaluate), "never trained")
	refused(m.ConvertToInt8(), "stage is training", "Freeze first")
	refused(errorOf(quant.AppendWeight[int8](nil, m, "w")), "Freeze first")
	refused(errorOf(quant.QuantizeActivation(x, x, m, "a")), "Freeze first")
	refused(quant.DequantizeOutput(x, x, m, "w", 1), "Freeze first")
	refused(m.Freeze(nil), `weight "w" was trained`)
	refused(m.Freeze(map[string][]float32{"w": x, "x": x}), `weight "x" was never trained`)
	refused(m.Freeze(map[string][]float32{"w": x, "a": x}), "known activation")

	freeze(t, m, x, quant.Frozen)
	before = storedtest.Save(t, m)
	refused(train(x, "a", 1), "stage is frozen")
	refused(m.Freeze(nil), "stage is frozen")
	refused(errorOf(quant.AppendWeight[int8](nil, m, "w")), "ConvertToInt8 first")
	refused(errorOf(m.Layer("w", "a", 2, quant.OutIn)), "ConvertToInt8 first")
	refused(errorOf(quant.AppendWeight[int16](nil, m, "typo")), `"typo" is unknown`)
	refused(errorOf(quant.QuantizeActivation(x, x, m, "typo")), `"typo" was never trained`)
	refused(quant.DequantizeOutput(x, x, m, "w", nan), "scale is NaN")
	refused(quant.DequantizeOutput(x, x, nil, "w", 1), "m is nil")
	refused(new(quant.Model).Freeze(nil), "NewModel")
	refused(new(quant.Layer).Forward(nil, nil, nil, 1), "Model.Layer")
}

func TestInt8BadInput(t *testing.T) {
	narrow, wide, x := config(quant.AbsMax, 8), config(quant.AbsMax, 9), []float32{1, 2}
	m := newModel(wide, narrow)
	testkit.Refused(t, m.Freeze(map[string][]float32{"w": {inf}}), kernels.ErrArgument, `"w"`, "+Inf")
	freeze(t, m, x, quant.Frozen)
	testkit.Refused(t, m.ConvertToInt8(), kernels.ErrArgument, "Weights.Bits", "is 9")

	m = newModel(narrow, wide)
	freeze(t, m, x, quant.Int8)
	testkit.Refused(t, errorOf(m.Layer("w", "a", 2, quant.OutIn)), kernels.ErrArgument, "Activations.Bits")
	testkit.Refused(t, errorOf(quant.QuantizeActivation(make([]int8, 2), x, m, "a")), kernels.ErrArgument, "is 9")

	m = newModel(narrow, narrow)
	freeze(t, m, x, quant.Int8)
	testkit.Must(t, m.ConvertToInt8())
	testkit.Refused(t, errorOf(m.Layer("w", "a", 133145, quant.OutIn)), kernels.ErrShape, "at most 133144", "overflow int32")
	testkit.Refused(t, errorOf(m.Layer("w", "a", 3, quant.OutIn)), kernels.ErrShape, "multiple of 3")
	layer := must(m.Layer("w", "a", 2, quant.OutIn))
	forward := func(dst []float32) error { return layer.Forward(dst, []float32{1, nan}, nil, 1) }
	testkit.Refused(t, refusal(t, 1, forward), kernels.ErrArgument, `"a"`, "NaN")
	testkit.Refused(t, refusal(t, 2, forward), kernels.ErrShape, "len(dst)")
}

func TestNoAllocations(t *testing.T) {
	x, y, q, sums := positive(1, 64), make([]float32, 64), make([]int8, 64), make([]int32, 64)
	training, frozen := newModel(config(quant.AbsMax, 8), config(quant.RangeAbsMax, 8)), must(quant.NewModel(quant.DefaultModelConfig()))
	freeze(t, frozen, x, quant.Int8)
	quantizer, layer, matrix := newQuantizer(quant.MovingAverageAbsMax), must(frozen.Layer("w", "a", 8, quant.OutIn)), must(quant.NewMatrix(q, 8, quant.OutIn))
	var step int64
	for name, call := range map[string]func() error{
		"Quantize":           func() error { return quant.Quantize(q, x, 1, 8) },
		"Dequantize":         func() error { return quant.Dequantize(y, q, 1, 127) },
		"StraightThrough":    func() error { return quant.StraightThrough(y, x) },
		"QuantizeAffine":     func() error { return quant.QuantizeAffine(q, x, 1, 3) },
		"DequantizeChannels": func() error { return quant.DequantizeChannels(y, q, x[:4], nil, 2) },
		"MatMul":             func() error { return quant.MatMul(sums, q, 0, matrix, 1) },
		"MatMulDequantize":   func() error { return quant.MatMulDequantize(y, q, 1, 0, matrix, x[:8], x[:8], 4) },
		"Quantizer":          func() error { return errorOf(quantizer.QuantizeDequantize(y, x)) },
		"TrainActivation":    func() error { step++; return training.TrainActivation(y, x, "a", step) },
		"QuantizeActivation": func() error { return errorOf(quant.QuantizeActivation(q, x, frozen, "a")) },
		"DequantizeOutput":   func() error { return quant.DequantizeOutput(y, sums, frozen, "w", 1) },
		"Forward":            func() error { return layer.Forward(y, x, nil, 1) },
	} {
		testkit.NoAllocations(t, name, call)
	}
}
