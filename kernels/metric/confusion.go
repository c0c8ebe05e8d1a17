package metric

import (
	"math"
	"slices"
	"sync"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/files/stored"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels"
)

// mostClasses have a matrix of 128 MiB.
const mostClasses = 4096

// Confusion accumulates a confusion matrix over labels of the type I. It is
// safe for concurrent use, and must not be copied.
type Confusion[I kernels.Index] struct {
	ignore I
	mu     sync.Mutex
	counts ConfusionCounts // whose classes never change
}

// NewConfusion returns an empty matrix of 1 to 4096 classes. Instances whose label is ignore,
// such as 255 or −1, do not count. It may also be one of the classes.
func NewConfusion[I kernels.Index](classes int, ignore I) (*Confusion[I], error) {
	if err := check.Between("metric.NewConfusion", "classes", classes, 1, mostClasses); err != nil {
		return nil, err
	}
	return &Confusion[I]{ignore: ignore, counts: ConfusionCounts{classes: classes, cells: make([]int64, classes*classes)}}, nil
}

// Update adds a batch. Unless an instance is ignored, its label and prediction must be classes.
func (c *Confusion[I]) Update(predictions, labels []I) error {
	const fn = "metric.Confusion.Update"
	if err := check.First(c.checkMade(fn), check.Length(fn, "labels", len(labels), "the length of predictions", len(predictions))); err != nil {
		return err
	}
	counted, err := c.checkClasses(fn, predictions, labels)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := checkRoom(fn, c.counts.instances, int64(counted)); err != nil {
		return err
	}
	cells, classes, ignore := c.counts.cells, c.counts.classes, c.ignore
	for i, label := range labels {
		if label != ignore {
			cells[int(label)*classes+int(predictions[i])]++
		}
	}
	c.counts.instances += int64(counted)
	return nil
}

func (c *Confusion[I]) checkMade(fn string) error {
	if c.counts.classes == 0 {
		return check.Errorf(check.ErrArgument, fn, "the matrix has no classes, want one from NewConfusion")
	}
	return nil
}

// checkClasses returns how many instances are not ignored.
func (c *Confusion[I]) checkClasses(fn string, predictions, labels []I) (counted int, err error) {
	level, last := dispatch.Active(), I(c.counts.classes-1)
	isClass := func(class I) bool { return class >= 0 && class <= last }
	counted = dispatch.CountOutside(level, labels, c.ignore, c.ignore)
	strays := dispatch.CountOutside(level, labels, 0, last) + dispatch.CountOutside(level, predictions, 0, last)
	if !isClass(c.ignore) {
		strays -= len(labels) - counted
	}
	for i := 0; strays > 0 && i < len(labels); i++ {
		switch {
		case labels[i] == c.ignore:
		case !isClass(labels[i]):
			return 0, check.Errorf(check.ErrIndex, fn, "labels[%d] is %d, want 0 to %d, or %d (ignore)", i, labels[i], last, c.ignore)
		case !isClass(predictions[i]):
			return 0, check.Errorf(check.ErrIndex, fn, "predictions[%d] is %d, want 0 to %d", i, predictions[i], last)
		}
	}
	return counted, nil
}

// Merge adds the counts of another worker, which has as many classes.
func (c *Confusion[I]) Merge(other ConfusionCounts) error {
	const fn = "metric.Confusion.Merge"
	if other.classes != c.counts.classes {
		return check.First(c.checkMade(fn), check.Errorf(check.ErrShape, fn, "other has %d classes, want %d", other.classes, c.counts.classes))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := checkRoom(fn, c.counts.instances, other.instances); err != nil {
		return err
	}
	dispatch.Add(dispatch.Active(), c.counts.cells, c.counts.cells, other.cells)
	c.counts.instances += other.instances
	return nil
}

// Counts returns a copy of the counts so far, which give the metrics.
func (c *Confusion[I]) Counts() ConfusionCounts {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := c.counts
	counts.cells = slices.Clone(counts.cells)
	return counts
}

// Reset clears the counts and returns what they were, in one step.
func (c *Confusion[I]) Reset() ConfusionCounts {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := c.counts
	c.counts.cells, c.counts.instances = make([]int64, len(counts.cells)), 0
	return counts
}

// ConfusionCounts is what a [Confusion] has counted.
type ConfusionCounts struct {
	classes   int
	cells     []int64 // a row for each label
	instances int64
}

// Matrix returns a copy of the counts, indexed by label and then by prediction, as in scikit-learn.
func (c ConfusionCounts) Matrix() [][]int64 {
	return slices.Collect(slices.Chunk(slices.Clone(c.cells), max(1, c.classes)))
}

// Accuracy returns the share of the instances that were predicted rightly, or NaN without any.
func (c ConfusionCounts) Accuracy() float64 {
	var right int64
	for class := range c.classes {
		right += c.right(class)
	}
	return float64(right) / float64(c.instances)
}

func (c ConfusionCounts) right(class int) int64 { return c.cells[class*c.classes+class] }

// IoU returns each class's intersection over union, TP / (TP + FP + FN).
// That is NaN for a class that was neither a label nor a prediction.
func (c ConfusionCounts) IoU() []float64 {
	level, iou := dispatch.Active(), make([]float64, c.classes)
	labelled, predicted := make([]int64, c.classes), make([]int64, c.classes)
	flat.ReduceRows(level, flat.Sum, labelled, c.cells, c.classes)
	flat.ReduceColumns(level, flat.Sum, predicted, c.cells, c.classes, c.classes)
	for class := range iou {
		iou[class] = float64(c.right(class)) / float64(labelled[class]-c.right(class)+predicted[class])
	}
	return iou
}

// MeanIoU returns the mean of those of [ConfusionCounts.IoU] that are not NaN, or NaN without any.
func (c ConfusionCounts) MeanIoU() float64 {
	var sum, n float64
	for _, iou := range c.IoU() {
		if !math.IsNaN(iou) {
			sum, n = sum+iou, n+1
		}
	}
	return sum / n
}

// MarshalBinary saves the counts, in the format of docs/formats.md. It never fails.
func (c ConfusionCounts) MarshalBinary() ([]byte, error) {
	record := stored.Append(stored.Begin(stored.Confusion, 12+8*len(c.cells)), uint32(c.classes))
	return stored.Seal(stored.AppendSlice(record, c.cells)), nil
}

// UnmarshalBinary replaces the counts by saved ones. If data is truncated, corrupt
// or newer than this library, they stay as they were.
func (c *ConfusionCounts) UnmarshalBinary(data []byte) error {
	r, err := stored.Open("metric.ConfusionCounts.UnmarshalBinary", stored.Confusion, data)
	if err != nil {
		return err
	}
	classes := stored.Get[uint32](r)
	read := ConfusionCounts{classes: int(classes), cells: stored.GetSlice[int64](r)}
	if classes > mostClasses || len(read.cells) != read.classes*read.classes {
		r.Fail("it has %d cells for %d classes, want the square of at most %d", len(read.cells), classes, mostClasses)
	}
	for i, count := range read.cells {
		if room := math.MaxInt64 - read.instances; count < 0 || count > room {
			r.Fail("cell %d is %d, want 0 to %d", i, count, room)
			break
		}
		read.instances += count
	}
	if err := r.Close(); err != nil {
		return err
	}
	*c = read
	return nil
}
