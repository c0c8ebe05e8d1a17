package quantize_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/quantize"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
	"github.com/lanes/lanes/kernels/tensor"
)

func configFor(rule quant.Rule, bits int) quant.ModelConfig {
	config := quant.DefaultModelConfig()
	config.Activations.Rule, config.Activations.Window = rule, 3
	config.Activations.Bits, config.Weights.Bits = bits, bits
	return config
}

func dotProduct(w ...float32) *graph.Graph {
	var s sketch
	s.Output("y", s.op("MatMul", s.Input("x", tensor.TypeFloat32, 1, len(w)), fixed(w, len(w), 1)))
	return &s.Graph
}

// The integers are 127, −64, 25 and 32, 64, −127. Their product, −3207, is worth 0.5 · 4 / 127² each.
func TestEveryStageGivesPaddlesResult(t *testing.T) {
	x := of([]float32{1, 2, -4}, 1, 3)
	for _, rule := range []quant.Rule{quant.AbsMax, quant.RangeAbsMax} {
		training := must(quantize.Insert(dotProduct(0.5, -0.25, 0.1), configFor(rule, 8)))
		stepped, fake := must(training.Step(t.Context(), x)), must(training.Graph())
		frozen := must(training.Freeze())
		converted := must(frozen.ConvertToInt8())
		for _, y := range [][]graph.Tensor{stepped, run(t, fake, x), run(t, must(frozen.Graph()), x), run(t, converted, x)} {
			testkit.Near(t, rule.String(), floats(y[0]), []float64{-0.397669}, 1e-6, 0)
		}
		testkit.Equal(t, "weights", graph.As[int8](nodesOf(converted, "DequantizeLinear")[1].Inputs[0].Constant).Data(), []int8{127, -64, 25})
	}
}

// Two layers read x, whose scale must move once. Its second element then shows the step, and the Sub's x is not quantised.
func TestStepsMoveEachScaleOnceByItsRule(t *testing.T) {
	var s sketch
	x := s.Input("x", tensor.TypeFloat32, 2, 1)
	s.Output("y", s.op("MatMul", x, fixed([]float32{1}, 1, 1)))
	s.Output("rounding", s.op("Sub", s.op("Gemm", x, fixed([]float32{1}, 1, 1)), x))
	for rule, c := range map[quant.Rule]struct{ largest, scales []float32 }{
		quant.AbsMax:              {[]float32{4, 1}, []float32{4, 1}},
		quant.RangeAbsMax:         {[]float32{4, 1, 2, 1, 0.5, 0.25}, []float32{4, 4, 4, 2, 2, 1}},
		quant.MovingAverageAbsMax: {[]float32{2, 4}, []float32{1.526316, 2.439114}},
	} {
		training := must(quantize.Insert(&s.Graph, configFor(rule, 8)))
		var scale float32
		for i, largest := range c.largest {
			scale = c.scales[i]
			y := must(training.Step(t.Context(), of([]float32{largest, 1.25 * scale / 127}, 2, 1)))
			testkit.Near(t, rule.String(), []float32{floats(y[0])[1], floats(y[1])[1]}, []float32{scale / 127, -0.25 * scale / 127}, 0, 1e-5)
		}
		if rule == quant.AbsMax {
			scale = 100
		}
		fake, converted := must(training.Graph()), must(must(training.Freeze()).ConvertToInt8())
		for _, g := range []*graph.Graph{fake, converted} {
			testkit.Near(t, "clipped", floats(run(t, g, of([]float32{100, -100}, 2, 1))[0]), []float32{scale, -scale}, 0, 1e-5)
		}
		testkit.Equal(t, "quantisers", []int64{int64(len(nodesOf(converted, "QuantizeLinear")))}, []int64{1})
	}
}

func TestStagesAgreeOnEveryNetwork(t *testing.T) {
	eachNetwork(t, func(t *testing.T, _ network, g *graph.Graph, samples [][]graph.Tensor) {
		exact, ratios := firstOutputs(t, g, samples), map[int]float64{}
		for _, c := range []struct {
			rule quant.Rule
			bits int
		}{{quant.AbsMax, 8}, {quant.RangeAbsMax, 6}, {quant.RangeAbsMax, 12}} {
			config := configFor(c.rule, c.bits)
			config.Activations.Window = len(samples)
			training := must(quantize.Insert(g, config))
			var last []graph.Tensor
			for _, sample := range samples {
				last = must(training.Step(t.Context(), sample...))
			}
			fakeGraph, frozen := must(training.Graph()), must(training.Freeze())
			fake := firstOutputs(t, fakeGraph, samples)
			ratio := decibels(fake, exact)
			ratios[c.bits] = ratio
			// Forms differ only where the rounding of floats tips a value into the next integer.
			forms := map[string][]float32{"frozen": firstOutputs(t, must(frozen.Graph()), samples)}
			if last[0].Type() == tensor.TypeFloat32 {
				forms["stepped"] = slices.Concat(fake[:len(fake)-last[0].Len()], floats(last[0]))
			}
			if c.bits <= 8 {
				forms["int8"] = firstOutputs(t, must(frozen.ConvertToInt8()), samples)
			}
			for name, y := range forms {
				if agreement := decibels(y, fake); agreement < ratio+10 {
					t.Errorf("at %d bits the %s form is %.1f dB from the fake one, which is %.1f dB from float", c.bits, name, agreement, ratio)
				}
			}
		}
		if ratios[8] < 25 || math.Abs(ratios[12]-ratios[6]-6*6) > 4 {
			t.Errorf("the decibels by bits are %v, want 6 more for each", ratios)
		}
	})
}

func TestStagesComeInOrder(t *testing.T) {
	refused := func(err error, words ...string) {
		t.Helper()
		testkit.Refused(t, err, kernels.ErrArgument, words...)
	}
	x := of([]float32{1}, 1, 1)
	refused(errorOf(quantize.Insert(dotProduct(1), quant.ModelConfig{})), "Bits")
	refused(errorOf(quantize.Insert(nil, quant.DefaultModelConfig())), "nil")
	refused(errorOf(new(quantize.Training).Freeze()), "Insert")
	refused(errorOf(new(quantize.Frozen).Graph()), "Freeze")

	training := must(quantize.Insert(dotProduct(1), configFor(quant.MovingAverageAbsMax, 9)))
	refused(errorOf(training.Step(t.Context())), "0 tensors")
	refused(errorOf(training.Step(t.Context(), of([]float32{float32(math.NaN())}, 1, 1))), "NaN")
	refused(errorOf(training.Freeze()), "no step", "moving_average_abs_max")
	must(training.Step(t.Context(), x))
	frozen := must(training.Freeze())
	refused(errorOf(training.Step(t.Context(), x)), "frozen")
	refused(errorOf(frozen.ConvertToInt8()), "9 bits")
}
