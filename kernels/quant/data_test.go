package quant_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/quant"
)

// realLayer is a 1×1 convolution of a trained model, with ONNX Runtime's results.
type realLayer struct {
	Scale  float32 `json:"activation_scale"`
	Zero   uint8   `json:"activation_zero_point"`
	Checks struct {
		Error float64 `json:"relative_l2_error_of_quantised_output"`
	}

	in, pixels, out              int
	a, w, scales, bias, y        []float32
	aBytes, wBytes, accumulators []int32
}

func eachRealLayer(t *testing.T, test func(*testing.T, realLayer)) {
	for _, name := range []string{"quant_relu", "quant_silu"} {
		t.Run(name, func(t *testing.T) {
			var l realLayer
			testkit.Must(t, json.Unmarshal(must(os.ReadFile(testkit.DataPath(t, name+"/case.json"))), &l))
			for array, into := range map[string]*[]float32{"activations": &l.a, "weights": &l.w, "weight_scales": &l.scales, "bias": &l.bias, "output": &l.y} {
				*into, _ = testkit.Data[float32](t, name+"/"+array)
			}
			for array, into := range map[string]*[]int32{"activations_q": &l.aBytes, "weights_q": &l.wBytes, "accumulators": &l.accumulators} {
				*into, _ = testkit.Data[int32](t, name+"/"+array)
			}
			l.out = len(l.bias)
			l.in, l.pixels = len(l.w)/l.out, len(l.y)/l.out
			if testing.Short() {
				l.pixels = 7
				l.a, l.aBytes, l.y, l.accumulators = l.a[:l.pixels*l.in], l.aBytes[:l.pixels*l.in], l.y[:l.pixels*l.out], l.accumulators[:l.pixels*l.out]
			}
			testkit.EachLevel(t, func(t *testing.T) { test(t, l) })
		})
	}
}

func relativeError(got, want []float32) float64 {
	var miss, length float64
	for i, y := range converted[float64](want) {
		miss, length = math.Hypot(miss, float64(got[i])-y), math.Hypot(length, y)
	}
	return miss / length
}

func TestRealLayersAsONNX(t *testing.T) {
	eachRealLayer(t, func(t *testing.T, l realLayer) {
		a := affine(t, l.a, l.Scale, l.Zero)
		w := output(t, len(l.w), func(dst []int8) error { return quant.QuantizeChannels(dst, l.w, l.scales, nil, l.in) })
		testkit.Equal(t, "activations", converted[int32](a), l.aBytes)
		testkit.Equal(t, "weights", converted[int32](w), l.wBytes)

		matrix := must(quant.NewMatrix(w, l.in, quant.OutIn))
		sums := func(a []uint8, inner int) []int32 {
			return output(t, len(l.y), func(dst []int32) error { return quant.MatMul(dst, a, l.Zero, matrix, inner) })
		}
		testkit.Equal(t, "channels last", sums(a, 1), l.accumulators)
		testkit.Equal(t, "channels first", sums(transposed(a, l.in), l.pixels), transposed(l.accumulators, l.out))
		y := output(t, len(l.y), func(dst []float32) error {
			return quant.MatMulDequantize(dst, a, l.Scale, l.Zero, matrix, l.scales, l.bias, 1)
		})
		testkit.Equal(t, "output", y, mapped(l.accumulators, func(i int, sum int32) float32 {
			return float32(float32(sum)*(l.Scale*l.scales[i%l.out])) + l.bias[i%l.out]
		}))
		if !testing.Short() { // the recorded error, of three digits, is that of all pixels
			testkit.Near(t, "error against the float layer", []float64{relativeError(y, l.y)}, []float64{l.Checks.Error}, 0, 0.005)
		}
	})
}

func TestRealLayersFrozenEqualTraining(t *testing.T) {
	eachRealLayer(t, func(t *testing.T, l realLayer) {
		for _, rule := range rules[:testkit.Trials(len(rules))] {
			m := newModel(config(quant.AbsMax, 8), config(rule, 8))
			fakeA, fakeW := trainStep(t, m, l.a, l.w, 0)
			freeze(t, m, l.w, quant.Int8)
			layer := must(m.Layer("w", "a", l.in, quant.OutIn))
			forward := func(a []float32, inner int) []float32 {
				return output(t, len(l.y), func(dst []float32) error { return layer.Forward(dst, a, nil, inner) })
			}
			y := forward(l.a, 1)
			checkTrainingForm(t, y, fakeA, fakeW, dense(l.in))
			testkit.Equal(t, "channels first", forward(transposed(l.a, l.in), l.pixels), transposed(y, l.out))
		}
	})
}
