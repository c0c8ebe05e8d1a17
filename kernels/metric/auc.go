package metric

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

const (
	defaultBins = 1 << 20
	mostBins    = 1 << 24
)

// AUC accumulates the area under the ROC curve, as scikit-learn's roc_auc_score
// defines it. It counts the positives and negatives of each distinct score, and so
// is exact while there are no more of those than it has bins: 2^20 for the zero value,
// which is ready for use. Beyond that it drops the fewest low bits of all scores
// that make them fit; see [AUCCounts.ErrorBound]. The order of batches and merges
// changes nothing. It is safe for concurrent use, and must not be copied.
type AUC struct {
	mu      sync.Mutex
	maxBins int // 0 for defaultBins
	counts  AUCCounts
	// The instances that are not in counts yet, and room to sort them into.
	keys     []uint32
	positive []bool
	sorted   []bin
}

// NewAUC returns an AUC of at most maxBins bins, from 2 to 2^24. It takes memory as it fills them.
func NewAUC(maxBins int) (*AUC, error) {
	if err := check.Between("metric.NewAUC", "maxBins", maxBins, 2, mostBins); err != nil {
		return nil, err
	}
	return &AUC{maxBins: maxBins}, nil
}

// Update adds a batch. Scores may be probabilities or logits, but not NaN. Labels are 0 or 1.
func (a *AUC) Update(scores, labels []float32) error {
	const fn = "metric.AUC.Update"
	if err := check.Length(fn, "labels", len(labels), "the length of scores", len(scores)); err != nil {
		return err
	}
	for i, label := range labels {
		if label*(1-label) != 0 { // one branch, which a random label does not mislead
			return check.Errorf(check.ErrArgument, fn, "labels[%d] is %v, want 0 or 1", i, label)
		}
		if scores[i] != scores[i] {
			return check.Errorf(check.ErrArgument, fn, "scores[%d] is NaN, want a number", i)
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := checkRoom(fn, a.instances(), int64(len(scores))); err != nil {
		return err
	}
	for len(scores) > 0 {
		n := min(len(scores), a.mostPending()-len(a.keys))
		a.enqueue(scores[:n], labels[:n])
		if scores, labels = scores[n:], labels[n:]; len(a.keys) == a.mostPending() {
			a.flush()
		}
	}
	return nil
}

func (a *AUC) enqueue(scores, labels []float32) {
	at, n := len(a.keys), len(scores)
	a.keys, a.positive = slices.Grow(a.keys, n)[:at+n], slices.Grow(a.positive, n)[:at+n]
	for i, keys := 0, a.keys[at:]; i < n; i++ {
		keys[i] = keyOf(scores[i])
	}
	dispatch.CompareScalar(dispatch.Active(), a.positive[at:], labels, 1, generic.Equal)
}

// keyOf returns a number that is ordered as the scores are, in which −0 equals +0.
func keyOf(score float32) uint32 {
	const sign = 1 << 31
	bits := math.Float32bits(score)
	negative := uint32(int32(bits) >> 31)
	return sign + (bits&^sign ^ negative) - negative
}

func (a *AUC) limit() int { return cmp.Or(a.maxBins, defaultBins) }

// mostPending is how many instances are sorted at once, so that small batches do not each pass over the bins.
func (a *AUC) mostPending() int { return max(4<<10, a.limit()/4) }

func (a *AUC) instances() int64 { return a.counts.positives + a.counts.negatives + int64(len(a.keys)) }

// flush moves the pending instances into the bins.
func (a *AUC) flush() {
	if len(a.keys) == 0 {
		return
	}
	order, loan := scratch.Get[int32](len(a.keys))
	defer loan.Release()
	level := dispatch.Active()
	flat.ArgSort(level, order, a.keys, len(a.keys), false)
	a.sorted = slices.Grow(a.sorted[:0], len(order))[:len(order)]
	for i, at := range order {
		var positives int64
		if a.positive[at] {
			positives = 1
		}
		a.sorted[i] = bin{a.keys[at], positives, 1 - positives}
	}
	positives := dispatch.Count(level, a.positive)
	a.add(AUCCounts{bins: a.sorted, positives: int64(positives), negatives: int64(len(order) - positives)})
	a.keys, a.positive = a.keys[:0], a.positive[:0]
}

func (a *AUC) add(other AUCCounts) {
	if bins, n := a.counts.bins, len(a.counts.bins)+len(other.bins); n > cap(bins) { // in fewer steps than append takes
		a.counts.bins = append(make([]bin, 0, max(n, min(2*n, a.limit()+a.mostPending()))), bins...)
	}
	a.counts.merge(other)
	for len(a.counts.bins) > a.limit() {
		a.counts.drop(a.counts.dropped + 1)
	}
}

// Merge adds the counts of another worker. Bits that those have dropped are dropped here too.
func (a *AUC) Merge(other AUCCounts) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := checkRoom("metric.AUC.Merge", a.instances(), other.positives+other.negatives); err != nil {
		return err
	}
	a.add(other)
	return nil
}

// Counts returns a copy of the counts so far, which give the metric.
func (a *AUC) Counts() AUCCounts {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.flush()
	counts := a.counts
	counts.bins = slices.Clone(counts.bins)
	return counts
}

// Reset clears the counts and returns what they were, in one step.
func (a *AUC) Reset() AUCCounts {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.flush()
	counts := a.counts
	a.counts = AUCCounts{}
	return counts
}

// checkRoom checks that a count can grow by so many instances.
func checkRoom(fn string, count, more int64) error {
	if room := math.MaxInt64 - count; more > room {
		return check.Errorf(check.ErrArgument, fn, "there are %d more instances, want at most %d", more, room)
	}
	return nil
}
