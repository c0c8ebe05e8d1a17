package simd

import "slices"

// These help targets to choose instructions for a shuffle pattern.

// Fits reports whether a shuffle that reads lane want(i) gives the pattern.
func Fits(pattern []int, want func(lane int) int) bool {
	for i, from := range pattern {
		if from != AnyLane && from != want(i) {
			return false
		}
	}
	return true
}

// OneSource returns the pattern as a shuffle of a single vector, if it is one.
func OneSource(a, b Reg, pattern []int) (Reg, []int, bool) {
	n := len(pattern)
	readsA := slices.ContainsFunc(pattern, func(from int) bool { return from != AnyLane && from < n })
	if readsA && a != b && slices.Max(pattern) >= n {
		return 0, nil, false
	}
	single := make([]int, n)
	for i, from := range pattern {
		single[i] = from % n // leaves AnyLane
	}
	if readsA {
		return a, single, true
	}
	return b, single, true
}

// SplitShuffle returns a pattern as a shuffle of each source and a blend of the two.
func SplitShuffle(pattern []int) (first, second, blend []int) {
	n := len(pattern)
	for i, from := range pattern {
		if from < n {
			first, second, blend = append(first, from), append(second, AnyLane), append(blend, i)
		} else {
			first, second, blend = append(first, AnyLane), append(second, from-n), append(blend, i+n)
		}
	}
	return first, second, blend
}
