package generic

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lanes/lanes/internal/elem"
)

// ordering compares positions in a row by their values, then by themselves.
type ordering[T elem.Number] struct {
	row        []T
	descending bool
}

func (o ordering[T]) compare(i, j int) int {
	a, b := o.row[i], o.row[j]
	if o.descending {
		a, b = b, a
	}
	switch {
	case Beats(a, b):
		return 1
	case Beats(b, a):
		return -1
	}
	return i - j
}

// selectFirst moves the first k positions to the front, in any order, by quickselect.
func (o ordering[T]) selectFirst(positions []int, k int) {
	for 0 < k && k < len(positions) {
		last, chosen := len(positions)-1, rand.IntN(len(positions))
		positions[chosen], positions[last] = positions[last], positions[chosen]
		pivot, front := positions[last], 0
		for i, p := range positions {
			if o.compare(p, pivot) <= 0 {
				positions[i], positions[front] = positions[front], p
				front++
			}
		}
		if k < front {
			positions = positions[:front-1]
		} else {
			positions, k = positions[front:], k-front
		}
	}
}

// first returns the first k of the admitted positions, in any order. Whenever room
// is full it keeps only those, and the last of them then bars most that follow.
func (o ordering[T]) first(room []int, k int, admitted func(position int) bool) []int {
	kept, last := room[:0], -1
	for i := 0; i < len(o.row) && k > 0; i++ {
		if !admitted(i) || last >= 0 && o.compare(i, last) > 0 {
			continue
		}
		if len(kept) == len(room) {
			o.selectFirst(kept, k)
			kept, last = kept[:k], slices.MaxFunc(kept[:k], o.compare)
		}
		kept = append(kept, i)
	}
	o.selectFirst(kept, k)
	return kept[:k]
}

// FirstPositions returns the first k positions of a row in stable sorted order.
// It keeps them in room, which is as long as the row or at least 2k.
func FirstPositions[T elem.Number](room []int, row []T, k int, descending bool) []int {
	o := ordering[T]{row, descending}
	first := o.first(room, k, func(int) bool { return true })
	slices.SortFunc(first, o.compare)
	return first
}

// NegativesWanted returns how many negatives a row with so many of each keeps.
func NegativesWanted(positives, negatives int, ratio float32, atLeast int) int {
	byRatio := math.Ceil(float64(float32(ratio * float32(positives))))
	if byRatio >= float64(negatives) {
		return negatives
	}
	return min(max(int(byRatio), atLeast), negatives)
}

// HardNegatives marks, in one row, the wanted number of positions with label 0
// that have the largest loss. room is as long as the row, or at least twice that number.
func HardNegatives[T elem.Float, I elem.Index](dst []bool, room []int, loss []T, labels []I, ratio float32, atLeast int) {
	positives, negatives := 0, 0
	for _, label := range labels {
		if label > 0 {
			positives++
		} else if label == 0 {
			negatives++
		}
	}
	k := NegativesWanted(positives, negatives, ratio, atLeast)
	hardest := ordering[T]{loss, true}.first(room, k, func(i int) bool { return labels[i] == 0 })
	clear(dst)
	for _, i := range hardest {
		dst[i] = true
	}
}
