package loss_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/tensor"
)

func normalView(seed int, shape ...int) tensor.View[float32] {
	return tensor.Of(testkit.Normal[float32](testkit.Rand(seed), product(shape)), shape...)
}

func randomBatch(images, anchors, classes int) loss.MultiBoxBatch {
	r := testkit.Rand(0)
	labels := fill(images*anchors, func(int) int32 { return int32(max(0, r.IntN(10*classes)-9*classes)) })
	return loss.MultiBoxBatch{
		Logits: normalView(1, images, anchors, classes), Labels: tensor.Of(labels, images, anchors),
		Boxes: normalView(2, images, anchors, 4), BoxTargets: normalView(3, images, anchors, 4),
	}
}

// call is a loss with its arguments, ready to be run again and again.
type call struct {
	name string
	grad tensor.View[float32]
	run  func(grad tensor.View[float32]) (value float64, err error)
}

// everyCall takes each way through the package, on inputs of several tiles.
func everyCall() []call {
	value := func(total loss.Total, err error) (float64, error) { return total.Value, err }
	type result = loss.Result[float32]
	var calls []call
	add := func(name string, x tensor.View[float32], run func(tensor.View[float32]) (float64, error)) {
		calls = append(calls, call{fmt.Sprint(name, x.Shape()), zeros(x.Shape()...), run})
	}
	n := testkit.Trials(2000)
	for _, shape := range [][]int{{2, 19, n}, {n, 21, 1}, {n / 4, 19, 2}, {2, 1025, n / 100}, {n / 1000, 33000, 1}} {
		logits, targets := normalView(1, shape...), tensor.Of(slices.Repeat([]float32{0.01}, product(shape)), shape...)
		labels := tensor.Of(fill(shape[0]*shape[2], func(i int) int64 { return int64(i%20 - 1) }), shape[0], shape[2])
		add("CrossEntropy", logits, func(grad tensor.View[float32]) (float64, error) {
			return value(loss.CrossEntropy(result{Grad: grad}, logits, labels, nil, loss.DefaultCrossEntropy()))
		})
		add("smoothed CrossEntropy", logits, func(grad tensor.View[float32]) (float64, error) {
			return value(loss.CrossEntropy(result{Grad: grad}, logits, labels, nil, loss.CrossEntropyOptions{Axis: 1, Ignore: -1, GradScale: 1, LabelSmoothing: 0.1}))
		})
		add("DenseCrossEntropy", logits, func(grad tensor.View[float32]) (float64, error) {
			return value(loss.DenseCrossEntropy(result{Grad: grad}, logits, targets, nil, loss.DefaultCrossEntropy()))
		})
		add("OHEMCrossEntropy", logits, func(grad tensor.View[float32]) (float64, error) {
			return value(loss.OHEMCrossEntropy(result{Grad: grad}, logits, labels, loss.OHEMOptions{Axis: 1, Ignore: -1, MinKeep: 50, GradScale: 1}))
		})
	}

	x, half, mask := normalView(2, n, 8), tensor.Scalar[float32](0.5), tensor.Of(fill(n, func(i int) bool { return i%3 > 0 }), n, 1)
	add("SmoothL1", x, func(grad tensor.View[float32]) (float64, error) {
		return value(loss.SmoothL1(result{Grad: grad}, x, half, mask, loss.DefaultSmoothL1()))
	})
	add("SigmoidCrossEntropy", x, func(grad tensor.View[float32]) (float64, error) {
		return value(loss.SigmoidCrossEntropy(result{Grad: grad}, x, half, mask, loss.DefaultSigmoid()))
	})
	add("SigmoidFocal", x, func(grad tensor.View[float32]) (float64, error) {
		return value(loss.SigmoidFocal(result{Grad: grad}, x, half, mask, loss.DefaultFocal()))
	})
	bins, angles := tensor.Of(fill(2*n, func(i int) int { return i % 3 % 2 }), n, 2), normalView(3, n, 2)
	add("Rotation", x, func(grad tensor.View[float32]) (float64, error) {
		total, err := loss.Rotation(grad, x, bins, angles, mask.Squeeze(1), loss.DefaultRotation())
		return total.Value, err
	})
	batch, dst := randomBatch(5, n, 21), newMultiBoxResult(5, n, 0)
	add("MultiBox", batch.Logits, func(grad tensor.View[float32]) (float64, error) {
		dst.GradLogits = grad
		err := loss.DefaultMultiBox().Compute(dst, batch)
		return float64(dst.Total[0]) + float64(dst.Total[4]), err
	})
	return calls
}

func TestSameBitsForAnyWorkersAndOutputs(t *testing.T) {
	calls := everyCall()
	testkit.EachLevel(t, func(t *testing.T) {
		for _, c := range calls {
			run := func(workers int, grad tensor.View[float32]) []float64 {
				testkit.UseWorkers(t, workers)
				clear(grad.Data())
				value, err := c.run(grad)
				testkit.Must(t, err)
				return append([]float64{value}, convert[float64](grad.Data())...)
			}
			want := run(1, c.grad)
			if !slices.Equal(run(4, c.grad), want) {
				t.Errorf("%s differs between 1 and 4 workers", c.name)
			}
			testkit.Equal(t, c.name+" without a gradient", run(1, tensor.View[float32]{}), want[:1])
		}
	})
}

func TestStreamingChangesNoBits(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, c := range everyCall()[:3] { // those with planes
			t.Run(c.name, func(t *testing.T) {
				_, err := c.run(c.grad)
				testkit.Must(t, err)
				testkit.StreamEverything(t)
				streamed := zeros(c.grad.Shape()...)
				_, err = c.run(streamed)
				testkit.Must(t, err)
				testkit.Equal(t, "the gradient", streamed.Data(), c.grad.Data())
			})
		}
	})
}

func TestNoAllocations(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for an emulator")
	}
	calls := everyCall()
	testkit.EachLevel(t, func(t *testing.T) {
		for _, c := range calls {
			run := func() error {
				_, err := c.run(c.grad)
				return err
			}
			testkit.UseWorkers(t, 1)
			testkit.NoAllocations(t, c.name, run)
			testkit.UseWorkers(t, 4)
			testkit.NoAllocations(t, c.name+" on four workers", run)
		}
	})
}

func TestSplittingABatchChangesNothing(t *testing.T) {
	const images, anchors, classes = 4, 90, 9
	whole := randomBatch(images, anchors, classes)
	testkit.EachLevel(t, func(t *testing.T) {
		m, want, got := loss.DefaultMultiBox(), newMultiBoxResult(images, anchors, classes), newMultiBoxResult(images, anchors, classes)
		testkit.Must(t, m.Compute(want, whole))
		var err error
		m.Positives, err = whole.Positives()
		testkit.Must(t, err)
		for _, device := range [][2]int{{0, 1}, {1, images}} {
			from, to := device[0], device[1]
			testkit.Must(t, m.Compute(loss.MultiBoxResult{
				Total: got.Total[from:to], Class: got.Class[from:to], Box: got.Box[from:to],
				GradLogits: got.GradLogits.Slice(0, from, to), GradBoxes: got.GradBoxes.Slice(0, from, to),
			}, loss.MultiBoxBatch{
				Logits: whole.Logits.Slice(0, from, to), Labels: whole.Labels.Slice(0, from, to),
				Boxes: whole.Boxes.Slice(0, from, to), BoxTargets: whole.BoxTargets.Slice(0, from, to),
			}))
		}
		all := func(r loss.MultiBoxResult) []float32 {
			return slices.Concat(r.Total, r.Class, r.Box, r.GradLogits.Data(), r.GradBoxes.Data())
		}
		testkit.Equal(t, "the results", all(got), all(want))
	})
}

func TestASampleHasTheSameBitsAloneAsInABatch(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, inner := range []int{1, 2, 7} {
			const samples, classes = 19, 4
			logits, targets := normalView(1, samples, classes, inner).Data(), normalView(2, samples, classes, inner).Data()
			gradient := func(from, to int) []float32 {
				part := func(x []float32) tensor.View[float32] {
					return tensor.Of(x[from*classes*inner:to*classes*inner], to-from, classes, inner)
				}
				dst, opt := loss.Result[float32]{Grad: zeros(to-from, classes, inner)}, loss.DefaultCrossEntropy()
				opt.Reduction = loss.Sum
				totalParts(t)(loss.DenseCrossEntropy(dst, part(logits), part(targets), nil, opt))
				return dst.Grad.Data()
			}
			testkit.Equal(t, "Grad", append(gradient(0, 1), gradient(1, samples)...), gradient(0, samples))
		}
	})
}

func TestMultiBoxScratchDoesNotGrowWithClasses(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for an emulator")
	}
	const anchors, classes = 4000, 300
	batch, dst := randomBatch(1, anchors, classes), newMultiBoxResult(1, anchors, classes)
	testkit.ScratchWithin(t, "MultiBox", 64*anchors+256<<10, func() error { return loss.DefaultMultiBox().Compute(dst, batch) })
}

func TestMultiBoxCopiesOneImageAtATime(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for an emulator")
	}
	testkit.UseWorkers(t, 1)
	const images, anchors, classes = 16, 500, 64
	batch, want, got := randomBatch(images, anchors, classes), newMultiBoxResult(images, anchors, classes), newMultiBoxResult(images, anchors, classes)
	testkit.Must(t, loss.DefaultMultiBox().Compute(want, batch))
	for _, v := range []*tensor.View[float32]{&batch.Logits, &batch.Boxes, &batch.BoxTargets} {
		turned := zeros(images, v.Size(2), anchors).Transpose(0, 2, 1)
		testkit.Must(t, tensor.Copy(turned, *v))
		*v = turned
	}
	testkit.ScratchWithin(t, "MultiBox", 512<<10, func() error { return loss.DefaultMultiBox().Compute(got, batch) })
	testkit.Equal(t, "Total", got.Total, want.Total)
	testkit.Equal(t, "GradLogits", got.GradLogits.Data(), want.GradLogits.Data())
}

func TestSlicedAndBroadcastInputsAreNotCopiedWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for an emulator")
	}
	testkit.UseWorkers(t, 1)
	const rows, cols = 1001, 500
	x, targets := normalView(1, rows, cols+1).Slice(1, 0, cols), normalView(2, cols)
	mask := tensor.Of(fill(rows, func(i int) bool { return i%3 > 0 }), rows, 1)
	packedX, packedTargets, packedMask := zeros(rows, cols), zeros(rows, cols), tensor.Of(make([]bool, rows*cols), rows, cols)
	testkit.Must(t, errors.Join(tensor.Copy(packedX, x), tensor.Copy(packedTargets, targets), tensor.Copy(packedMask, mask)))
	want, err := loss.SmoothL1(loss.Result[float32]{}, packedX, packedTargets, packedMask, loss.DefaultSmoothL1())
	testkit.Must(t, err)
	var got loss.Total
	testkit.ScratchWithin(t, "SmoothL1", 512<<10, func() (err error) {
		got, err = loss.SmoothL1(loss.Result[float32]{}, x, targets, mask, loss.DefaultSmoothL1())
		return err
	})
	testkit.Equal(t, "the sum and its divisor", []float64{got.Sum, got.Weight}, []float64{want.Sum, want.Weight})
}

func TestEmptyInputMayHaveHugeSizes(t *testing.T) {
	const huge = math.MaxInt / 16
	batch := loss.MultiBoxBatch{Logits: zeros(0, huge, 2), Boxes: zeros(0, huge, 4), BoxTargets: zeros(0, huge, 4), Labels: tensor.Of([]int32{}, 0, huge)}
	testkit.Must(t, loss.DefaultMultiBox().Compute(newMultiBoxResult(0, huge, 2), batch))

	dst, parts := loss.Result[float32]{}, totalParts(t)
	for _, shape := range [][]int{{0, huge, 2}, {huge, 2, 0}, {0, 0, huge}} {
		x, labels := zeros(shape...), tensor.Of([]int32{}, shape[0], shape[2])
		testkit.Equal(t, "the values and counts", slices.Concat(
			parts(loss.CrossEntropy(dst, x, labels, nil, loss.DefaultCrossEntropy())),
			parts(loss.DenseCrossEntropy(dst, x, x, nil, loss.DefaultCrossEntropy())),
			parts(loss.OHEMCrossEntropy(dst, x, labels, loss.DefaultOHEM())),
			parts(loss.SmoothL1(dst, x, x, tensor.View[bool]{}, loss.DefaultSmoothL1())),
		), make([]float64, 8))
	}
}

func TestErrorsSayWhatIsWrong(t *testing.T) {
	logits, _, dst := fourPixels()
	opt, absent := loss.DefaultCrossEntropy(), tensor.View[bool]{}
	failed := func(_ loss.Total, err error) error { return err }
	sparse := func(dst loss.Result[float32], labels ...int64) error {
		return failed(loss.CrossEntropy(dst, logits, tensor.Of(labels, 1, len(labels)), nil, opt))
	}
	testkit.Refused(t, sparse(dst, 0, -1, 2, 5), kernels.ErrIndex, "loss.CrossEntropy", "labels[0 2]", "is 2", "0 to 1, or -1")
	testkit.Refused(t, sparse(dst, 0, 1<<32, 0, 0), kernels.ErrIndex, "labels[0 1]", "4294967296")
	testkit.Refused(t, sparse(dst, 0, 0, 0), kernels.ErrShape, "labels", "[1 3]", "[1 4]")
	testkit.Refused(t, sparse(loss.Result[float32]{Terms: logits.Select(1, 0)}, 0, 0, 0, 0), kernels.ErrOverlap, "dst.Terms", "logits")
	testkit.Refused(t, sparse(loss.Result[float32]{Grad: logits.Reverse(2)}, 0, 0, 0, 0), kernels.ErrOverlap, "dst.Grad", "logits")
	testkit.Refused(t, sparse(loss.Result[float32]{Grad: dst.Grad, Means: dst.Grad.Data()[:1]}, 0, 0, 0, 0), kernels.ErrOverlap, "dst.Means")
	testkit.Refused(t, failed(loss.CrossEntropy(loss.Result[float32]{}, zeros(2, 0), tensor.Of([]int{-1, -1}, 2), nil, opt)), kernels.ErrShape, "0 classes")
	testkit.Refused(t, failed(loss.DenseCrossEntropy(dst, logits, dst.Grad, nil, opt)), kernels.ErrOverlap, "dst.Grad", "targets")
	infinite := []float32{1, float32(math.Inf(1))}
	testkit.Refused(t, failed(loss.DenseCrossEntropy(dst, logits, logits, infinite, opt)), kernels.ErrArgument, "weights[1]", "finite")
	testkit.Refused(t, failed(loss.SmoothL1(loss.Result[float32]{}, logits, tensor.View[float32]{}, absent, loss.DefaultSmoothL1())), kernels.ErrArgument, "targets", "absent")
	testkit.Refused(t, failed(loss.SmoothL1(loss.Result[float32]{}, logits, zeros(3), absent, loss.DefaultSmoothL1())), kernels.ErrShape, "targets", "[3]")

	opt.Ignore = math.MaxInt // which on 64 bits an int32 would hold as −1
	testkit.Refused(t, failed(loss.CrossEntropy(dst, logits, tensor.Of([]int32{0, -1, 0, 0}, 1, 4), nil, opt)), kernels.ErrIndex, "labels[0 1]")

	batch, result := oneImage([]float32{1, 2}, 0, 2), newMultiBoxResult(1, 2, 2)
	testkit.Refused(t, loss.DefaultMultiBox().Compute(result, batch), kernels.ErrIndex, "loss.MultiBox.Compute", "Labels[0 1]", "at most 1")
	result.Box = result.Class
	testkit.Refused(t, loss.DefaultMultiBox().Compute(result, batch), kernels.ErrOverlap, "Box", "Class")
	result.Box, result.GradBoxes = make([]float32, 1), batch.Boxes
	testkit.Refused(t, loss.DefaultMultiBox().Compute(result, batch), kernels.ErrOverlap, "GradBoxes", "Boxes")
}
