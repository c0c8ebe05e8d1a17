package quant_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/internal/test/storedtest"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
)

// FuzzAPI wants a right result from good arguments, and from others an error with dst untouched.
func FuzzAPI(f *testing.F) {
	f.Add(1, uint16(60), 3, 4, 8, float32(1.5), float32(0.25))
	f.Add(2, uint16(33), 11, 1, 16, float32(1e-30), nan)
	f.Add(3, uint16(7), -1, math.MaxInt, 1, inf, float32(0))
	f.Fuzz(func(t *testing.T, seed int, length uint16, channels, inner, bits int, scale, value float32) {
		n := int(length%1024) + 1
		x := append(normal(seed, n-1), value)
		if bits >= 2 && bits <= 16 && scale >= 0 && scale < inf {
			checkSymmetric(t, x, max(scale, 0), bits)
		} else {
			err := refusal(t, n, func(dst []float32) error { return quant.QuantizeDequantize(dst, x, scale, bits) })
			testkit.Refused(t, err, kernels.ErrArgument)
		}

		channels = int(uint(channels)%40) + 1
		if inner > 0 && inner <= n && n%(channels*inner) == 0 {
			outer, out := n/channels/inner, int(uint(bits)%70)+1
			checkChannels[uint8](t, seed, outer, channels, inner)
			checkProduct[int8](t, seed, outer, channels, out, inner)
			return
		}
		matrix := must(quant.NewMatrix(make([]int8, channels*channels), channels, quant.OutIn))
		testkit.Refused(t, refusal(t, n, func(dst []int32) error { return quant.MatMul(dst, make([]int8, n), 0, matrix, inner) }), kernels.ErrShape)
		testkit.Refused(t, refusal(t, n, func(dst []int8) error {
			return quant.QuantizeChannels(dst, x, positive(seed, channels), nil, inner)
		}), kernels.ErrShape)
	})
}

// FuzzUnmarshal also uses what was accepted, which must stay fit to save and load.
func FuzzUnmarshal(f *testing.F) {
	for _, name := range append(quantizerFiles[:2:2], modelFiles...) {
		f.Add(storedtest.File(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		x := []float32{1, 2, -4}
		if q := newQuantizer(quant.AbsMax); storedtest.Decode(t, q, data) {
			_, _ = q.QuantizeDequantize(x, x)
			testkit.Must(t, q.UnmarshalBinary(storedtest.Save(t, q)))
		}
		if m := must(quant.NewModel(quant.DefaultModelConfig())); storedtest.Decode(t, m, data) {
			_ = m.TrainActivation(x, x, "a", 1)
			_ = m.Freeze(map[string][]float32{"w": x})
			_ = m.ConvertToInt8()
			if layer, err := m.Layer("w", "a", len(x), quant.OutIn); err == nil {
				_ = layer.Forward(make([]float32, 1), x, nil, 1)
			}
			testkit.Must(t, m.UnmarshalBinary(storedtest.Save(t, m)))
		}
	})
}
