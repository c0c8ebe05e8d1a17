package flat

import (
	"math"
	"math/rand/v2"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// markFirstKeys marks the k least keys, at least one; of equal keys, the earlier. It returns the greatest of them.
func markFirstKeys[K key](level dispatch.Level, dst []bool, keys []K, k int) (cut K) {
	cut = nthKey(level, keys, k-1)
	dispatch.CompareScalar(level, dst, keys, cut, generic.LessEqual)
	excess := dispatch.Count(level, dst) - k

	// Unmark the last ties: whole blocks while that is not too many, then one by one.
	const block = 256
	end := len(keys)
	for ; excess > 0 && end > block; end -= block {
		keys, dst := keys[end-block:end], dst[end-block:end]
		ties := block - dispatch.CountOutside(level, keys, cut, cut)
		if ties > excess {
			break
		}
		dispatch.CompareScalar(level, dst, keys, cut, generic.Less)
		excess -= ties
	}
	for i := end - 1; excess > 0; i-- {
		if keys[i] == cut {
			dst[i] = false
			excess--
		}
	}
	return cut
}

const sampleSize = generic.SampleSize

// nthKey returns the key that would be at position n if keys were sorted, in
// expected linear time for any input. As in Floyd and Rivest's method, a sample
// gives two bounds that probably enclose it, and one pass keeps what lies between.
func nthKey[K key](level dispatch.Level, keys []K, n int) K {
	var sorted [sampleSize]K
	if len(keys) <= sampleSize {
		sortFew(level, &sorted, keys)
		return sorted[n]
	}
	room, loan := scratch.Get[K](2 * len(keys))
	defer loan.Release()
	kept, spare := room[:len(keys)], room[len(keys):]
	for stuck := false; len(keys) > sampleSize; {
		sortSample(level, &sorted, keys)
		lo, hi := likelyBounds(&sorted, float64(n)/float64(len(keys)), stuck)
		below, count := filterKeys(level, kept, keys, lo, hi)
		if n < below {
			lo, hi = -1-greatestKey[K](), lo-1
			below, count = filterKeys(level, kept, keys, lo, hi)
		} else if n >= below+count {
			lo, hi = hi+1, greatestKey[K]()
			below, count = filterKeys(level, kept, keys, lo, hi)
		}
		if lo == hi {
			return lo
		}
		stuck = count > len(keys)*3/4
		keys, n, kept, spare = kept[:count], n-below, spare, kept
	}
	sortFew(level, &sorted, keys)
	return sorted[n]
}

// likelyBounds returns keys on either side of the quantile. With many ties they
// may enclose everything, and then the caller asks for a single key.
func likelyBounds[K key](sorted *[sampleSize]K, quantile float64, single bool) (lo, hi K) {
	at := int(quantile * sampleSize)
	if single || sorted[max(at-1, 0)] == sorted[min(at+1, sampleSize-1)] {
		return sorted[at], sorted[at]
	}
	margin := 1 + int(2*math.Sqrt(sampleSize*quantile*(1-quantile))) // two standard deviations
	lo, hi = -1-greatestKey[K](), greatestKey[K]()
	if at-margin > 0 {
		lo = sorted[at-margin-1]
	}
	if at+margin < sampleSize {
		hi = sorted[at+margin]
	}
	return lo, hi
}

// sortSample sorts evenly spaced keys from a random start. No result depends on the draw.
func sortSample[K key](level dispatch.Level, sorted *[sampleSize]K, keys []K) {
	const fraction = 16 // bits of a position
	step := uint64(len(keys)) << fraction / sampleSize
	at := rand.Uint64N(step)
	for i := range sorted {
		sorted[i] = keys[at>>fraction]
		at += step
	}
	sortFew(level, sorted, sorted[:])
}

func sortFew[K key](level dispatch.Level, sorted *[sampleSize]K, keys []K) {
	if elem.Size[K]() == 4 {
		for i := copy(sorted[:], keys); i < sampleSize; i++ {
			sorted[i] = greatestKey[K]()
		}
		dispatch.SortSample(level, elem.Slice[int32](sorted[:]))
		return
	}
	// Twice as many vectors would not fit the registers.
	var unsorted [sampleSize]K
	var ranks [sampleSize]int32
	n := copy(unsorted[:], keys)
	dispatch.RankKeys(level, ranks[:n], unsorted[:n], n)
	for i, key := range unsorted[:n] {
		sorted[ranks[i]] = key
	}
}

func filterKeys[K key](level dispatch.Level, dst, keys []K, lo, hi K) (below, count int) {
	for at := 0; at < len(keys); at += tuning.RunCost {
		end := min(at+tuning.RunCost, len(keys))
		b, c := dispatch.FilterKeys(level, dst[count:end], keys[at:end], lo, hi)
		below, count = below+b, count+c
	}
	return below, count
}
