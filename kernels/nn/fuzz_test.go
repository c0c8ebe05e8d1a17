package nn_test

import (
	"math/rand/v2"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/nn"
)

// FuzzLayers lets the fuzzer choose the seeds of the tests that draw shapes, layouts and options.
func FuzzLayers(f *testing.F) {
	tests := []func(*testing.T, *rand.Rand){multiplyAtRandom[float32], multiplyAtRandom[float64], convolveAtRandom[float32], convolveAtRandom[float64]}
	for which := range tests {
		f.Add(uint8(which), 1000)
	}
	f.Fuzz(func(t *testing.T, which uint8, seed int) { tests[int(which)%len(tests)](t, testkit.Rand(seed)) })
}

// FuzzConvOptions wants, of any options at all, the right result or an error with dst untouched.
func FuzzConvOptions(f *testing.F) {
	f.Add(uint8(5), uint8(3), 2, 1, 1, 0, 2, 0, false)
	f.Add(uint8(2), uint8(4), 1<<20, 1<<20, 1<<21, 1<<21, 1, 3, true)
	f.Fuzz(func(t *testing.T, length, size uint8, stride, dilation, before, after, groups, extra int, transposed bool) {
		o := nn.ConvOptions{
			Window: nn.Window{Stride: []int{stride}, Dilation: []int{dilation}, Before: []int{before}, After: []int{after}},
			Groups: groups, Transposed: transposed,
		}
		if extra != 0 {
			o.OutputPadding = []int{extra}
		}
		r, perGroup := testkit.Rand(0), 4/max(groups, 1)
		x, weights := quarters[float32](r, 2, 4, int(length)), quarters[float32](r, 4, perGroup, int(size%16))
		shape, err := nn.ConvShape(nil, x.Shape(), weights.Shape(), o)
		if err != nil || shape[2] > 1000 {
			dst := blank[float32](2, 4, 3)
			if nn.Conv(dst, x, weights, o, nn.Epilogue[float32]{}) == nil {
				t.Fatalf("a dst of the wrong shape was accepted, where ConvShape gives %v and %v", shape, err)
			}
			untouched(t, dst)
			return
		}
		dst := blank[float32](shape...)
		testkit.Must(t, nn.Conv(dst, x, weights, o, nn.Epilogue[float32]{}))
		o.Groups = max(groups, 1)
		testkit.Near(t, "dst", dst.Data(), plainConv(x, weights, shape, o), 0, 0)
	})
}
