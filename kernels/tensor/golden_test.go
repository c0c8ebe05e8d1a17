package tensor_test

import (
	"cmp"
	"encoding/json"
	"os"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// golden is the arrays that testdata/golden.py computed.
type golden map[string]struct {
	Shape []int
	Data  []float64
}

func load[T tensor.Number](g golden, name string) tensor.View[T] {
	return tensor.Of(mapped(g[name].Data, func(x float64) T { return T(x) }), g[name].Shape...)
}

// agree gives op a destination of the shape that the script's result has, and compares them.
func agree[T tensor.Number](t *testing.T, g golden, name string, op func(dst tensor.View[T]) error) {
	t.Helper()
	got := make([]T, len(g[name].Data))
	testkit.Must(t, op(tensor.Of(got, g[name].Shape...)))
	testkit.Near(t, name, got, g[name].Data, 1e-10, 0)
}

func TestAgreesWithNumPyAndPyTorch(t *testing.T) {
	text, err := os.ReadFile("testdata/golden.json")
	var g golden
	testkit.Must(t, cmp.Or(err, json.Unmarshal(text, &g)))
	x, column, idx, labels := load[float64](g, "x"), load[float64](g, "column"), load[int](g, "idx"), load[int](g, "labels")
	positive, none := tensor.Of(make([]bool, 3), 3, 1), view64{}
	testkit.Must(t, tensor.Compare(positive, column, tensor.Scalar(0.0), kernels.Greater))
	type positions = tensor.View[int]

	testkit.EachLevel(t, func(t *testing.T) {
		agree(t, g, "subtract", func(dst view64) error { return tensor.Subtract(dst, x.Transpose().Reverse(0), column) })
		agree(t, g, "sum", func(dst view64) error { return tensor.Sum(dst, x, 0, 2) })
		agree(t, g, "mean", func(dst view64) error { return tensor.Mean(dst, x, 1) })
		agree(t, g, "max", func(dst view64) error { return tensor.Max(dst, x, 0) })
		agree(t, g, "logsumexp", func(dst view64) error { return tensor.LogSumExp(dst, x, 1, 2) })
		agree(t, g, "argmax", func(dst positions) error { return tensor.ArgMax(dst, x, 1) })
		agree(t, g, "argsort", func(dst positions) error { return tensor.ArgSort(dst, x, 1, kernels.Ascending) })
		agree(t, g, "top values", func(dst view64) error { return tensor.TopK(dst, positions{}, x, 2, 2, kernels.Descending) })
		agree(t, g, "top indices", func(dst positions) error { return tensor.TopK(none, dst, x, 2, 2, kernels.Descending) })
		agree(t, g, "take", func(dst view64) error { return tensor.Take(dst, x, idx, 2, kernels.Strict) })
		agree(t, g, "concat", func(dst view64) error { return tensor.Concat(dst, 1, x, x.Step(1, 2)) })
		agree(t, g, "stack", func(dst view64) error { return tensor.Stack(dst, -1, x, x.Reverse(0)) })
		agree(t, g, "repeat", func(dst view64) error { return tensor.Repeat(dst, x, 1, 2) })
		agree(t, g, "tile", func(dst view64) error { return tensor.Tile(dst, column, 2, 1, 3) })
		agree(t, g, "far reflect", func(dst view64) error {
			return tensor.Pad(dst, x.Select(0, 0), []int{5, 1}, []int{0, 7}, kernels.PadReflect, 0)
		})

		differentiable := func(name string, forward func(dst view64) error, backward func(dst, grad view64) error) {
			agree(t, g, name, forward)
			grad := load[float64](g, name)
			for i := range grad.Data() {
				grad.Data()[i] = float64(i%7 - 3)
			}
			agree(t, g, name+" grad", func(dst view64) error { return backward(dst, grad) })
		}
		lo, hi := tensor.Scalar(-1.0), tensor.Scalar(0.5)
		differentiable("where", func(dst view64) error { return tensor.Where(dst, positive, x, column) },
			func(dst, grad view64) error { return tensor.WhereGrad(dst, none, grad, positive) })
		differentiable("maximum", func(dst view64) error { return tensor.Maximum(dst, x, column) },
			func(dst, grad view64) error { return tensor.MaximumGrad(dst, none, grad, x, column) })
		differentiable("clip", func(dst view64) error { return tensor.Clip(dst, x, lo, hi) },
			func(dst, grad view64) error { return tensor.ClipGrad(dst, grad, x, lo, hi) })
		differentiable("softmax", func(dst view64) error { return tensor.Softmax(dst, x, 1) },
			func(dst, grad view64) error { return tensor.SoftmaxGrad(dst, grad, load[float64](g, "softmax"), 1) })
		differentiable("log-softmax", func(dst view64) error { return tensor.LogSoftmax(dst, x, -1) },
			func(dst, grad view64) error {
				return tensor.LogSoftmaxGrad(dst, grad, load[float64](g, "log-softmax"), -1)
			})
		differentiable("gather", func(dst view64) error { return tensor.TakeAlong(dst, x, idx, 1, kernels.Strict) },
			func(dst, grad view64) error { return tensor.TakeAlongGrad(dst, grad, idx, 1, kernels.Strict) })
		differentiable("pick", func(dst view64) error { return tensor.Pick(dst, x, labels, 1, kernels.Strict) },
			func(dst, grad view64) error { return tensor.PickGrad(dst, grad, labels, 1, kernels.Strict) })
		before, after := []int{0, 2, -1}, []int{0, 1, 2}
		for mode, name := range []string{"constant", "replicate", "reflect", "circular"} {
			differentiable(name, func(dst view64) error { return tensor.Pad(dst, x, before, after, tensor.PadMode(mode), 0) },
				func(dst, grad view64) error { return tensor.PadGrad(dst, grad, before, after, tensor.PadMode(mode)) })
		}
	})
}

func TestRoadSegmentation(t *testing.T) {
	logits, shape := testkit.Data[float32](t, "seg_road/logits")
	wantProbs, _ := testkit.Data[float32](t, "seg_road/probs")
	wantLabels, labelShape := testkit.Data[int32](t, "seg_road/labels")
	testkit.EachLevel(t, func(t *testing.T) {
		x, probs, labels := tensor.Of(logits, shape...), make([]float32, len(logits)), make([]int32, len(wantLabels))
		testkit.Must(t, tensor.Softmax(tensor.Of(probs, shape...), x, 1))
		testkit.Must(t, tensor.ArgMax(tensor.Of(labels, labelShape...), x, 1))
		testkit.Near(t, "probs", probs, wantProbs, 1e-6, 0)
		testkit.Equal(t, "labels", labels, wantLabels)
	})
}
