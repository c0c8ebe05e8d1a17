package metric

import (
	"math"

	"github.com/lanes/lanes/internal/files/stored"
)

// AUCCounts is what an [AUC] has counted. The zero value is that of no instances.
type AUCCounts struct {
	bins                 []bin // by rising key
	dropped              uint8 // the low bits that are 0 in every key
	positives, negatives int64
}

type bin struct {
	key                  uint32
	positives, negatives int64
}

// Instances returns how many there were of each label.
func (c AUCCounts) Instances() (positives, negatives int64) { return c.positives, c.negatives }

// Value returns the chance that a positive has a higher score than a negative,
// where a tie counts as half. It is NaN unless both labels have occurred.
func (c AUCCounts) Value() float64 {
	var wins float64
	var lower int64
	for _, b := range c.bins {
		wins += float64(float64(b.positives) * (float64(lower) + float64(b.negatives)/2))
		lower += b.negatives
	}
	return wins / c.pairs()
}

// ErrorBound returns how far Value can be from that of the scores with all their bits:
// 0 if none were dropped, and otherwise half the share of the pairs that are in one bin.
func (c AUCCounts) ErrorBound() float64 {
	if c.dropped == 0 {
		return 0
	}
	var ties float64
	for _, b := range c.bins {
		ties += float64(float64(b.positives) * float64(b.negatives))
	}
	return ties / 2 / c.pairs()
}

func (c AUCCounts) pairs() float64 { return float64(c.positives) * float64(c.negatives) }

// merge adds sorted bins, which may repeat a key, and for which c has the capacity. It works from the back, and so in place.
func (c *AUCCounts) merge(other AUCCounts) {
	ours, theirs := len(c.bins), len(other.bins)
	bins := c.bins[:ours+theirs]
	for ours > 0 && theirs > 0 { // without a branch on the keys, which would be a coin toss
		last := [2]*bin{&other.bins[theirs-1], &bins[ours-1]}
		isOurs := (uint64(last[0].key) - uint64(last[1].key)) >> 63
		bins[ours+theirs-1] = *last[isOurs]
		ours, theirs = ours-int(isOurs), theirs-1+int(isOurs)
	}
	copy(bins, other.bins[:theirs])
	c.bins = bins
	c.positives, c.negatives = c.positives+other.positives, c.negatives+other.negatives
	c.drop(max(c.dropped, other.dropped))
}

// drop clears so many low bits of the keys, and joins the bins that then have the same.
func (c *AUCCounts) drop(bits uint8) {
	joined := c.bins[:0]
	for _, b := range c.bins {
		b.key = b.key >> bits << bits
		if last := len(joined) - 1; last >= 0 && joined[last].key == b.key {
			joined[last].positives += b.positives
			joined[last].negatives += b.negatives
		} else {
			joined = append(joined, b)
		}
	}
	c.bins, c.dropped = joined, bits
}

// MarshalBinary saves the counts, in the format of docs/formats.md. It never fails.
func (c AUCCounts) MarshalBinary() ([]byte, error) {
	record := stored.Append(stored.Begin(stored.AUC, 9+20*len(c.bins)), c.dropped)
	record = stored.Append(record, int64(len(c.bins)))
	for _, b := range c.bins {
		record = stored.Append(stored.Append(record, b.key), b.positives, b.negatives)
	}
	return stored.Seal(record), nil
}

// UnmarshalBinary replaces the counts by saved ones. If data is truncated, corrupt
// or newer than this library, they stay as they were.
func (c *AUCCounts) UnmarshalBinary(data []byte) error {
	r, err := stored.Open("metric.AUCCounts.UnmarshalBinary", stored.AUC, data)
	if err != nil {
		return err
	}
	read := AUCCounts{dropped: stored.Get[uint8](r)}
	n := stored.Get[int64](r)
	if read.dropped > 31 || n < 0 || n > mostBins {
		r.Fail("it has %d bins without %d bits, want at most %d and 31", n, read.dropped, mostBins)
	}
	for i := 0; int64(i) < n && !r.Failed(); i++ {
		b := bin{stored.Get[uint32](r), stored.Get[int64](r), stored.Get[int64](r)}
		if b.key>>read.dropped<<read.dropped != b.key || i > 0 && b.key <= read.bins[i-1].key {
			r.Fail("bin %d has the key %#x, want rising keys without their low %d bits", i, b.key, read.dropped)
		}
		room := math.MaxInt64 - read.positives - read.negatives
		if min(b.positives, b.negatives) < 0 || b.positives|b.negatives == 0 || b.positives > room-b.negatives {
			r.Fail("bin %d has %d positives and %d negatives, want 1 to %d in all", i, b.positives, b.negatives, room)
		}
		read.bins, read.positives, read.negatives = append(read.bins, b), read.positives+b.positives, read.negatives+b.negatives
	}
	if err := r.Close(); err != nil {
		return err
	}
	*c = read
	return nil
}
