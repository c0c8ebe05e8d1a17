package generic

import (
	"math"
	"slices"

	"github.com/lanes/lanes/internal/elem"
)

// OrderKeys32 maps values of up to 32 bits to integers that sort as they do.
func OrderKeys32[T elem.Number](dst []int32, x []T, descending bool) {
	for i, v := range x {
		dst[i] = orderKey[int32](v, int64(math.Float32bits(float32(v))&math.MaxInt32), math.MaxInt32, descending)
	}
}

// OrderKeys64 maps values of 64 bits to integers that sort as they do.
func OrderKeys64[T elem.Number](dst []int64, x []T, descending bool) {
	for i, v := range x {
		dst[i] = orderKey[int64](v, int64(math.Float64bits(float64(v))&math.MaxInt64), math.MaxInt64, descending)
	}
}

func orderKey[K int32 | int64, T elem.Number](v T, magnitudeBits int64, greatest K, descending bool) K {
	var key K
	switch {
	case !elem.IsSigned[T]():
		key = K(v) - greatest - 1
	case !elem.IsFloat[T]():
		key = K(v)
	case IsNaN(v):
		key = greatest
	case v < 0:
		key = -K(magnitudeBits)
	default:
		key = K(magnitudeBits)
	}
	if descending {
		return -1 - key
	}
	return key
}

// NegativeKeys sets dst to the descending key of the loss where the label is 0,
// and elsewhere to the greatest key, which no float has. It counts the labels above 0, and those of 0.
func NegativeKeys[I elem.Index](dst []int32, loss []float32, labels []I) (positives, negatives int) {
	OrderKeys32(dst, loss, true)
	for i, label := range labels {
		if label == 0 {
			negatives++
			continue
		}
		if dst[i] = math.MaxInt32; label > 0 {
			positives++
		}
	}
	return positives, negatives
}

// SampleSize is how many keys SortSample takes.
const SampleSize = 64

// SortSample sorts SampleSize keys.
func SortSample(keys []int32) { sortInt32s(keys) }

// sortInt32s stays a call: inlined into another package, slices.Sort makes its argument escape.
//
//go:noinline
func sortInt32s(x []int32) { slices.Sort(x) }

// RankKeys gives each key its place in the stable order of its row. It is for
// short rows: the time grows with the square of their length.
func RankKeys[K elem.Index](dst []int32, keys []K, cols int) {
	for i, key := range keys {
		start := i - i%cols
		dst[i] = 0
		for j, other := range keys[start : start+cols] {
			if other < key || other == key && start+j < i {
				dst[i]++
			}
		}
	}
}

// LeastKeys sets each row of dst to the first k positions, at least one, in the stable
// order of that row of keys. It is for a small k: the time grows with k·cols.
func LeastKeys(dst, keys []int32, cols, k int) {
	for r := range len(keys) / cols {
		row, least := keys[r*cols:][:cols], dst[r*k:][:k]
		for n := range least {
			best := -1
			for i, key := range row {
				if (best < 0 || key < row[best]) && !slices.Contains(least[:n], int32(i)) {
					best = i
				}
			}
			least[n] = int32(best)
		}
	}
}

// SurveyKeys returns the range of at least one key, and how many are less than the one before.
func SurveyKeys[K elem.Index](keys []K) (least, most K, descents int) {
	for i := 1; i < len(keys); i++ {
		if keys[i] < keys[i-1] {
			descents++
		}
	}
	return slices.Min(keys), slices.Max(keys), descents
}

// FilterKeys copies the keys from lo to hi to the start of dst, which is at least
// as long as keys, and counts those below lo. The rest of dst is undefined.
func FilterKeys[K elem.Index](dst, keys []K, lo, hi K) (below, count int) {
	for _, key := range keys {
		if key < lo {
			below++
		} else if key <= hi {
			dst[count] = key
			count++
		}
	}
	return below, count
}

// CollectKeys copies the keys up to most to the start of dst, and their positions,
// counted from first, to that of positions. Both are at least as long as keys, and their rest is undefined.
// keys may be a later part of dst, or dst itself.
func CollectKeys[K elem.Index](dst, positions, keys []K, most K, first int) (count int) {
	for i, key := range keys {
		if key <= most {
			dst[count], positions[count] = key, K(first+i)
			count++
		}
	}
	return count
}
