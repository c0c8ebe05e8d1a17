package main

import (
	"fmt"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/tensor"
)

func lossInput(shape ...int) tensor.View[float32] {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return tensor.Of(testkit.Normal[float32](testkit.Rand(n), n), shape...)
}

// timeLoss times a loss of x, without and with its gradient.
func timeLoss(b *testing.B, name string, x tensor.View[float32], call func(grad tensor.View[float32]) error) {
	for _, size := range x.Shape() {
		name += fmt.Sprint("_", size)
	}
	grad := tensor.Of(make([]float32, x.Len()), x.Shape()...)
	timeOnOneWorker(b, name+"/value", 4*x.Len(), func() error { return call(tensor.View[float32]{}) })
	timeOnOneWorker(b, name+"/gradient", 8*x.Len(), func() error { return call(grad) })
}

func lossFailure(_ loss.Total, err error) error { return err }

type lossResult = loss.Result[float32]

// BenchmarkMultiBox has 1% of the anchors positive.
func BenchmarkMultiBox(b *testing.B) {
	for _, shape := range [][3]int{{32, 8732, 21}, {8, 8732, 81}, {32, 4420, 2}} {
		images, anchors, classes := shape[0], shape[1], shape[2]
		r, labels := testkit.Rand(0), make([]int32, images*anchors)
		for i := range labels {
			if r.IntN(100) == 0 {
				labels[i] = 1 + r.Int32N(int32(classes-1))
			}
		}
		batch := loss.MultiBoxBatch{
			Logits: lossInput(shape[:]...), Labels: tensor.Of(labels, images, anchors),
			Boxes: lossInput(images, anchors, 4), BoxTargets: tensor.Of(make([]float32, 4*len(labels)), images, anchors, 4),
		}
		gradBoxes, perImage := lossInput(images, anchors, 4), make([]float32, 3*images)
		timeLoss(b, "ratio3", batch.Logits, func(grad tensor.View[float32]) error {
			dst := loss.MultiBoxResult{Total: perImage[:images], Class: perImage[images : 2*images], Box: perImage[2*images:]}
			if !grad.IsAbsent() {
				dst.GradLogits, dst.GradBoxes = grad, gradBoxes
			}
			return loss.DefaultMultiBox().Compute(dst, batch)
		})
	}
}

func BenchmarkCrossEntropy(b *testing.B) {
	for _, shape := range [][3]int{
		{2, 19, 256 * 256}, {2, 150, 128 * 128}, {8, 2, 256 * 256}, {8732, 21, 1}, {256, 1000, 1}, {32, 50257, 1},
		{2, 4, 65536}, {131072, 4, 1}, {65536, 4, 2}, {65536, 2, 3}, {4096, 19, 7}, {8192, 4, 17}, {2048, 5, 49}, {256, 1000, 2}, {32, 5000, 3},
	} {
		logits, targets := lossInput(shape[:]...), lossInput(shape[:]...)
		testkit.Must(b, tensor.Fill(targets, 1/float32(shape[1])))
		r, classes := testkit.Rand(0), make([]int64, shape[0]*shape[2])
		for i := range classes {
			classes[i] = r.Int64N(int64(shape[1]))
		}
		labels := tensor.Of(classes, shape[0], shape[2])
		timeLoss(b, "sparse", logits, func(grad tensor.View[float32]) error {
			return lossFailure(loss.CrossEntropy(lossResult{Grad: grad}, logits, labels, nil, loss.DefaultCrossEntropy()))
		})
		timeLoss(b, "dense", logits, func(grad tensor.View[float32]) error {
			return lossFailure(loss.DenseCrossEntropy(lossResult{Grad: grad}, logits, targets, nil, loss.DefaultCrossEntropy()))
		})
		holed := lossInput(shape[:]...)
		testkit.Must(b, tensor.Copy(holed, targets))
		for at := 0; at < holed.Len(); at += 10*shape[1] + 1 {
			holed.Data()[at] = -1
		}
		timeLoss(b, "denseIgnoring", logits, func(grad tensor.View[float32]) error {
			return lossFailure(loss.DenseCrossEntropy(lossResult{Grad: grad}, logits, holed, nil, loss.DefaultCrossEntropy()))
		})
		if shape[2] > 1 {
			timeLoss(b, "mined", logits, func(grad tensor.View[float32]) error {
				return lossFailure(loss.OHEMCrossEntropy(lossResult{Grad: grad}, logits, labels, loss.DefaultOHEM()))
			})
		}
	}
}

func BenchmarkElementwiseLoss(b *testing.B) {
	x, targets, all := lossInput(8732, 80), tensor.Of(make([]float32, 8732*80), 8732, 80), tensor.View[bool]{}
	timeLoss(b, "SmoothL1", x, func(grad tensor.View[float32]) error {
		return lossFailure(loss.SmoothL1(lossResult{Grad: grad}, x, targets, all, loss.DefaultSmoothL1()))
	})
	timeLoss(b, "SigmoidCrossEntropy", x, func(grad tensor.View[float32]) error {
		return lossFailure(loss.SigmoidCrossEntropy(lossResult{Grad: grad}, x, targets, all, loss.DefaultSigmoid()))
	})
	timeLoss(b, "SigmoidFocal", x, func(grad tensor.View[float32]) error {
		return lossFailure(loss.SigmoidFocal(lossResult{Grad: grad}, x, targets, all, loss.DefaultFocal()))
	})
}

func BenchmarkSampleMeans(b *testing.B) {
	for _, size := range []int{1, 2, 4, 7, 20, 70, 4096} {
		x := lossInput(1<<18/size, size)
		means, targets := make([]float32, x.Size(0)), tensor.Of(make([]float32, x.Len()), x.Shape()...)
		timeLoss(b, "SmoothL1", x, func(grad tensor.View[float32]) error {
			return lossFailure(loss.SmoothL1(lossResult{Grad: grad, Means: means}, x, targets, tensor.View[bool]{}, loss.DefaultSmoothL1()))
		})
	}
}

// BenchmarkRotation has one slot in eight in use.
func BenchmarkRotation(b *testing.B) {
	const rows = 32 * 100
	x, angles, bins, used := lossInput(rows, 8), lossInput(rows, 2), make([]int64, 2*rows), make([]bool, rows)
	for i := 0; i < rows; i += 8 {
		bins[2*i+i/8%2], used[i] = 1, true
	}
	timeLoss(b, "slots", x, func(grad tensor.View[float32]) error {
		_, err := loss.Rotation(grad, x, tensor.Of(bins, rows, 2), angles, tensor.Of(used, rows), loss.DefaultRotation())
		return err
	})
}
