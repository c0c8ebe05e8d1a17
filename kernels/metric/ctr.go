// Package metric holds streaming metrics: sums and counts that grow with every batch, merge
// across workers, and can be saved.
//
// The rules of package kernels hold, and its errors are used. Large batches of CTR are
// split over the workers of package dispatch, which changes no result.
package metric

import (
	"math"
	"sync"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/files/stored"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// CTRSums are the six running sums of click-through metrics, over predictions p
// and labels y. The zero value is that of no instances, whose metrics are NaN.
type CTRSums struct {
	SquaredError  float64 // Σ (p − y)²
	AbsoluteError float64 // Σ |p − y|
	Predicted     float64 // Σ p
	Q             float64 // Σ 1/(1 + e^−p)
	Positives     float64 // Σ y
	Instances     int64
}

// MAE returns the mean absolute error.
func (s CTRSums) MAE() float64 { return s.mean(s.AbsoluteError) }

// RMSE returns the root of the mean squared error.
func (s CTRSums) RMSE() float64 { return math.Sqrt(s.mean(s.SquaredError)) }

// PredictedCTR returns the mean prediction.
func (s CTRSums) PredictedCTR() float64 { return s.mean(s.Predicted) }

// QValue returns the mean sigmoid of the predictions. That takes the sigmoid of
// what is already a probability, as Paddle does.
func (s CTRSums) QValue() float64 { return s.mean(s.Q) }

func (s CTRSums) mean(sum float64) float64 { return sum / float64(s.Instances) }

func (s *CTRSums) floats() [floatSums]*float64 {
	return [...]*float64{&s.SquaredError, &s.AbsoluteError, &s.Predicted, &s.Q, &s.Positives}
}

// floatSums counts the sums other than Instances.
const floatSums = 5

// CTR accumulates click-through metrics, as Paddle's ctr_metric_bundle does. The
// zero value is ready for use. It is safe for concurrent use, and must not be copied.
type CTR struct {
	mu   sync.Mutex
	sums CTRSums
}

// Update adds a batch, in one pass. Predictions are meant to lie in 0..1 and
// labels to be 0 or 1, but neither is checked. NaN reaches every sum that it is a term of.
func (c *CTR) Update(predictions, labels []float32) error {
	const fn = "metric.CTR.Update"
	if err := check.Length(fn, "labels", len(labels), "the length of predictions", len(predictions)); err != nil {
		return err
	}
	blocks := (len(labels) + ctrBlock - 1) / ctrBlock
	partials, loan := scratch.Get[float64](blocks * floatSums)
	defer loan.Release()
	parallel.For(ctrJob{dispatch.Active(), partials, predictions, labels}, blocks, parallel.Exponential.Of(len(labels)))

	batch := CTRSums{Instances: int64(len(labels))}
	sums := batch.floats()
	for i, partial := range partials {
		*sums[i%floatSums] += partial
	}
	return c.add(fn, batch)
}

// ctrBlock instances are summed by themselves, so that workers cannot change the order.
const ctrBlock = 16 << 10

type ctrJob struct {
	level               dispatch.Level
	partials            []float64
	predictions, labels []float32
}

func (j ctrJob) Run(from, to int) {
	for block := from; block < to; block++ {
		at, s := block*ctrBlock, j.partials[block*floatSums:]
		end := min(at+ctrBlock, len(j.labels))
		s[0], s[1], s[2], s[3], s[4] = dispatch.CTRSums(j.level, j.predictions[at:end], j.labels[at:end])
	}
}

// Merge adds the sums of another worker.
func (c *CTR) Merge(other CTRSums) error { return c.add("metric.CTR.Merge", other) }

func (c *CTR) add(fn string, other CTRSums) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if room := math.MaxInt64 - c.sums.Instances; other.Instances < 0 || other.Instances > room {
		return check.Errorf(check.ErrArgument, fn, "Instances is %d, want 0 to %d", other.Instances, room)
	}
	terms := other.floats()
	for i, sum := range c.sums.floats() {
		*sum += *terms[i]
	}
	c.sums.Instances += other.Instances
	return nil
}

// Sums returns the sums so far, which give the metrics.
func (c *CTR) Sums() CTRSums {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sums
}

// Reset sets every sum to 0, and returns what they were. So an instance that
// another goroutine adds meanwhile counts in exactly one period.
func (c *CTR) Reset() CTRSums { return c.swap(CTRSums{}) }

func (c *CTR) swap(sums CTRSums) CTRSums {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sums, sums = sums, c.sums
	return sums
}

// MarshalBinary saves the sums, in the format of docs/formats.md. It never fails.
func (s CTRSums) MarshalBinary() ([]byte, error) {
	record := stored.Begin(stored.CTR, 8*(floatSums+1))
	for _, sum := range s.floats() {
		record = stored.Append(record, *sum)
	}
	return stored.Seal(stored.Append(record, s.Instances)), nil
}

// UnmarshalBinary replaces the sums by saved ones. If data is truncated, corrupt
// or newer than this library, they stay as they were.
func (s *CTRSums) UnmarshalBinary(data []byte) error {
	sums, err := decodeCTR("metric.CTRSums.UnmarshalBinary", data)
	if err == nil {
		*s = sums
	}
	return err
}

// MarshalBinary is [CTRSums.MarshalBinary] of the sums so far.
func (c *CTR) MarshalBinary() ([]byte, error) { return c.Sums().MarshalBinary() }

// UnmarshalBinary is [CTRSums.UnmarshalBinary] for the running sums.
func (c *CTR) UnmarshalBinary(data []byte) error {
	sums, err := decodeCTR("metric.CTR.UnmarshalBinary", data)
	if err == nil {
		c.swap(sums)
	}
	return err
}

func decodeCTR(fn string, data []byte) (sums CTRSums, err error) {
	r, err := stored.Open(fn, stored.CTR, data)
	if err != nil {
		return sums, err
	}
	for _, sum := range sums.floats() {
		*sum = stored.Get[float64](r)
	}
	if sums.Instances = stored.Get[int64](r); sums.Instances < 0 {
		r.Fail("Instances is %d, want at least 0", sums.Instances)
	}
	return sums, r.Close()
}
