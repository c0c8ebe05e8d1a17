package generic

import "github.com/lanes/lanes/internal/elem"

// AnyOutside returns 0 if every index is in 0..hi, and more otherwise. hi must fit an int32.
func AnyOutside[I elem.Index](idx []I, hi I) (count int) { return CountOutside(idx, 0, hi) }

// CountOutside returns how many indices are not in lo..hi, where lo ≤ hi.
func CountOutside[I elem.Index](idx []I, lo, hi I) (count int) {
	for _, i := range idx {
		if i < lo || i > hi {
			count++
		}
	}
	return count
}

// IndicesFromEnd adds n to negative indices.
func IndicesFromEnd[I elem.Index](dst []int64, idx []I, n int) {
	for at, i := range idx {
		if dst[at] = int64(i); i < 0 {
			dst[at] += int64(n)
		}
	}
}

// ClampIndices limits indices to 0..n-1.
func ClampIndices[I elem.Index](dst []int64, idx []I, n int) {
	for at, i := range idx {
		dst[at] = min(max(int64(i), 0), int64(n-1))
	}
}

// WrapIndices takes indices modulo n. The assembly needs them, and n, below 2^51 in magnitude.
func WrapIndices[I elem.Index](dst []int64, idx []I, n int) {
	for at, i := range idx {
		if dst[at] = int64(i) % int64(n); dst[at] < 0 {
			dst[at] += int64(n)
		}
	}
}

// Gather sets dst[i] to x[idx[i]].
func Gather[T elem.Element, I elem.Index](dst, x []T, idx []I) {
	for at, i := range idx {
		dst[at] = x[i]
	}
}

// GatherIfInside is Gather if every index is inside x, and otherwise writes nothing.
// The length of x is from 1 to math.MaxInt32.
func GatherIfInside[T elem.Element, I elem.Index](dst, x []T, idx []I) (done bool) {
	if done = CountOutside(idx, 0, I(len(x)-1)) == 0; done {
		Gather(dst, x, idx)
	}
	return done
}

// Pick sets dst[row] to element idx[row] of that row of x.
func Pick[T elem.Element, I elem.Index](dst, x []T, cols int, idx []I) {
	for row, i := range idx {
		dst[row] = x[row*cols+int(i)]
	}
}

// GatherRows sets row i of dst to row idx[i] of x. Rows are size bytes, at least one.
func GatherRows[I elem.Index](dst, x []byte, size int, idx []I) {
	for row, i := range idx {
		copy(dst[row*size:][:size], x[int(i)*size:])
	}
}
