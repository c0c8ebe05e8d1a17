package loss_test

import (
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/tensor"
)

// iouGolden is what testdata/make_iou.py writes. The gradients are those of the sum.
type iouGolden struct {
	Boxes, Targets []float64
	Terms, Grads   map[string][]float64
}

type iouLoss[T kernels.Float] func(loss.Result[T], tensor.View[T], tensor.View[T], tensor.View[bool], loss.IoUOptions) (loss.Total, error)

func iouLosses[T kernels.Float]() map[string]iouLoss[T] {
	return map[string]iouLoss[T]{"GIoU": loss.GIoU[T], "DIoU": loss.DIoU[T], "CIoU": loss.CIoU[T]}
}

var everyBox tensor.View[bool]

func checkIoULosses[T kernels.Float](t *testing.T, g iouGolden, tolerance float64) {
	n, opt := len(g.Boxes)/4, loss.DefaultIoU()
	opt.Reduction = loss.Sum
	boxes, targets := tensor.Of(convert[T](g.Boxes), n, 4), tensor.Of(convert[T](g.Targets), n, 4)
	for name, lossOf := range iouLosses[T]() {
		dst := loss.Result[T]{Terms: tensor.Of(make([]T, n), n), Grad: tensor.Of(make([]T, 4*n), n, 4)}
		testkit.NoAllocations(t, name, func() error {
			_, err := lossOf(dst, boxes, targets, everyBox, opt)
			return err
		})
		testkit.Near(t, name, dst.Terms.Data(), g.Terms[name], tolerance, tolerance)
		testkit.Near(t, name+"'s gradient", dst.Grad.Data(), g.Grads[name], tolerance, tolerance)
	}
}

func TestIoULossesAgainstTorchvision(t *testing.T) {
	g := readJSON[iouGolden](t, "testdata/iou.json")
	testkit.EachLevel(t, func(t *testing.T) {
		checkIoULosses[float32](t, g, 1e-7)
		checkIoULosses[float64](t, g, 1e-12)
	})
}

// Each image has the golden boxes, of which the mask leaves some. The others are NaN, and the gradient takes their place.
func TestIoULossesOfAMaskedBatch(t *testing.T) {
	const images, gradScale = 90, 3
	testkit.UseWorkers(t, 3)
	g, r := readJSON[iouGolden](t, "testdata/iou.json"), testkit.Rand(1)
	n, opt := len(g.Boxes)/4, loss.DefaultIoU()
	opt.GradScale = gradScale
	for name, lossOf := range iouLosses[float64]() {
		x, mask := slices.Repeat([]float64{math.NaN()}, images*n*4), make([]bool, images*n)
		grad, means, sum, count := make([]float64, len(x)), make([]float64, images), 0.0, 0
		for i := range mask {
			if mask[i] = r.IntN(3) == 0; mask[i] {
				copy(x[4*i:][:4], g.Boxes[i%n*4:])
				copy(grad[4*i:][:4], g.Grads[name][i%n*4:])
				means[i/n] += g.Terms[name][i%n] / float64(n)
				sum, count = sum+g.Terms[name][i%n], count+1
			}
		}
		for i := range grad {
			grad[i] *= gradScale / float64(count)
		}
		dst := loss.Result[float64]{Grad: tensor.Of(x, images, n, 4), Means: make([]float64, images)}
		total, err := lossOf(dst, dst.Grad, tensor.Of(g.Targets, n, 4), tensor.Of(mask, images, n), opt)
		testkit.Must(t, err)
		testkit.Near(t, name, []float64{total.Value, float64(total.Count)}, []float64{sum / float64(count), float64(count)}, 1e-12, 0)
		testkit.Near(t, "means", dst.Means, means, 1e-12, 0)
		testkit.Near(t, "gradient", x, grad, 1e-12, 0)
	}
}

func TestIoULossesOfPointsAndOfNothing(t *testing.T) {
	point, none := tensor.Of([]float64{1, 1, 1, 1}, 4), tensor.Of([]float64{}, 0, 4)
	for name, lossOf := range iouLosses[float64]() {
		grad := make([]float64, 4)
		total, err := lossOf(loss.Result[float64]{Grad: tensor.Of(grad, 4)}, point, point, everyBox, loss.DefaultIoU())
		testkit.Must(t, err)
		empty, err := lossOf(loss.Result[float64]{}, none, none, everyBox, loss.DefaultIoU())
		testkit.Must(t, err)
		testkit.Near(t, name, append(grad, total.Value, empty.Value), []float64{0, 0, 0, 0, 1, 0}, 0, 0)
	}
}

func TestIoULossesRefuse(t *testing.T) {
	zeros := func(rows, cols int) tensor.View[float64] { return tensor.Of(make([]float64, rows*cols), rows, cols) }
	errorOf := func(_ loss.Total, err error) error { return err }
	var none loss.Result[float64]
	boxes, targets, opt := zeros(3, 4), zeros(3, 4), loss.DefaultIoU()
	for name, bad := range map[string]loss.IoUOptions{"Eps": {Eps: -1}, "Reduction": {Reduction: 7}, "GradScale": {GradScale: math.NaN()}} {
		testkit.Refused(t, errorOf(loss.GIoU(none, boxes, targets, everyBox, bad)), kernels.ErrArgument, name)
	}
	testkit.Refused(t, errorOf(loss.DIoU(none, zeros(4, 3), targets, everyBox, opt)), kernels.ErrShape, "predictions")
	testkit.Refused(t, errorOf(loss.DIoU(none, boxes, zeros(2, 4), everyBox, opt)), kernels.ErrShape, "targets")
	testkit.Refused(t, errorOf(loss.CIoU(none, boxes, targets, tensor.Of(make([]bool, 4), 4), opt)), kernels.ErrShape, "mask")
	testkit.Refused(t, errorOf(loss.CIoU(loss.Result[float64]{Terms: zeros(3, 4)}, boxes, targets, everyBox, opt)), kernels.ErrShape, "dst.Terms")
	testkit.Refused(t, errorOf(loss.CIoU(loss.Result[float64]{Grad: targets}, boxes, targets, everyBox, opt)), kernels.ErrOverlap, "targets")
}

func ExampleGIoU() {
	box, target := tensor.Of([]float32{0, 0, 1, 1}, 1, 4), tensor.Of([]float32{3, 0, 4, 1}, 1, 4)
	dst := loss.Result[float32]{Grad: tensor.Of(make([]float32, 4), 1, 4)}
	total, err := loss.GIoU(dst, box, target, tensor.View[bool]{}, loss.DefaultIoU())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f %.2f\n", total.Value, dst.Grad.Data()[2]) // it pays to move x1 towards the target
	// Output: 1.50 -0.25
}

func ExampleDIoU() {
	box, target := tensor.Of([]float32{0, 0, 2, 3}, 1, 4), tensor.Of([]float32{2, 0, 4, 3}, 1, 4)
	total, err := loss.DIoU(loss.Result[float32]{}, box, target, tensor.View[bool]{}, loss.DefaultIoU())
	fmt.Printf("%.2f %v\n", total.Value, err)
	// Output: 1.16 <nil>
}

func ExampleCIoU() {
	boxes, target := tensor.Of([]float32{-4, -1, 4, 1, 0, 0, 0, 0}, 2, 4), tensor.Of([]float32{-4, -4, 4, 4}, 4)
	positives := tensor.Of([]bool{true, false}, 2)
	total, err := loss.CIoU(loss.Result[float32]{}, boxes, target, positives, loss.DefaultIoU())
	fmt.Printf("%.3f %d %v\n", total.Value, total.Count, err)
	// Output: 0.766 1 <nil>
}

func ExampleDefaultIoU() {
	fmt.Println(loss.DefaultIoU().Eps)
	// Output: 1e-07
}
