package metric_test

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/lanes/lanes/internal/test/storedtest"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/metric"
)

func TestConfusionOfNothing(t *testing.T) {
	c, nan := newConfusion(t, 2, 255), math.NaN()
	testkit.NoAllocations(t, "Update", func() error { return c.Update([]int32{-7, 1}, []int32{255, 255}) })
	counts, zero := c.Counts(), metric.ConfusionCounts{}
	testkit.Equal(t, "metrics", append(counts.IoU(), counts.MeanIoU(), counts.Accuracy()), []float64{nan, nan, nan, nan})
	testkit.Equal(t, "metrics of the zero value", append(zero.IoU(), zero.MeanIoU(), float64(len(zero.Matrix()))), []float64{nan, 0})
}

func TestConfusionFromManyGoroutines(t *testing.T) {
	c := newConfusion(t, 2, -1)
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			if c.Update([]int32{0, 1, 1}, []int32{0, 0, -1}) != nil || c.Merge(c.Reset()) != nil {
				t.Error("a good batch was refused")
			}
		})
	}
	workers.Wait()
	testkit.Equal(t, "Matrix", slices.Concat(c.Counts().Matrix()...), []int64{8, 8, 0, 0})
}

func TestConfusionBadInput(t *testing.T) {
	c := newConfusion(t, 2, 255)
	testkit.Refused(t, c.Update([]int32{0}, nil), kernels.ErrShape, "Confusion.Update", "labels")
	testkit.Refused(t, c.Update([]int32{0, 0, 0}, []int32{0, 255, 2}), kernels.ErrIndex, "labels[2] is 2, want 0 to 1, or 255")
	testkit.Refused(t, c.Update([]int32{0, 255}, []int32{0, 1}), kernels.ErrIndex, "predictions[1] is 255")
	testkit.Refused(t, c.Merge(newConfusion(t, 3, 255).Counts()), kernels.ErrShape, "3 classes, want 2")
	testkit.Equal(t, "Matrix", slices.Concat(c.Counts().Matrix()...), []int64{0, 0, 0, 0})
	testkit.Refused(t, new(metric.Confusion[int32]).Update(nil, nil), kernels.ErrArgument, "NewConfusion")
	for _, classes := range []int{0, 4097} {
		_, err := metric.NewConfusion[int32](classes, -1)
		testkit.Refused(t, err, kernels.ErrArgument, "classes")
	}
}

func TestConfusionVersion1(t *testing.T) {
	record := storedtest.File(t, "confusion_v1.bin")
	var c metric.ConfusionCounts
	testkit.Must(t, c.UnmarshalBinary(record))
	testkit.Equal(t, "Matrix", slices.Concat(c.Matrix()...), []int64{1 << 40, 1, 2, 3})
	storedtest.Holds(t, c, record)
	storedtest.RefusesDamage(t, &c, record)
	storedtest.AllocatesLittle(t, new(metric.ConfusionCounts), record)
	storedtest.Refuses(t, &c, storedtest.Patched(record, storedtest.PayloadAt, 3), "4 cells for 3 classes")
	storedtest.Refuses(t, &c, storedtest.Patched(record, len(record)-5, 0x80), "cell 3")

	total := newConfusion(t, 2, -1)
	testkit.Must(t, c.UnmarshalBinary(storedtest.Patched(record, len(record)-5, 0x7f)))
	testkit.Must(t, total.Merge(c))
	testkit.Refused(t, total.Merge(c), kernels.ErrArgument, "Confusion.Merge", "instances")
}
