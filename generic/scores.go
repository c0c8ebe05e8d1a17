package generic

import "math"

// BestInRows finds the first largest element of each row x[i*stride:][:width], and
// gives +0 for either zero. A row with nothing above −Inf gives (−Inf, −1). NaN is
// passed over or, with keepNaN, gives (NaN, −1). The caller bounds the width.
func BestInRows(best []float32, index []int32, x []float32, width, stride int, keepNaN bool) {
	for i := range best {
		top, at := float32(math.Inf(-1)), -1
		for j, v := range x[i*stride:][:width] {
			if v > top {
				top, at = v, j
			} else if keepNaN && v != v {
				top, at = v, -1
			}
		}
		if top == 0 {
			top = 0
		}
		best[i], index[i] = top, int32(at)
	}
}

// RaiseColumns raises best[j] to x[i*stride+j] for each row i in turn, and sets
// index[j] to first+i when it does. NaN is passed over or, with keepNaN, replaces
// best[j] for good. The caller bounds len(best).
func RaiseColumns(best []float32, index []int32, x []float32, rows, stride, first int, keepNaN bool) {
	for i := range rows {
		for j, v := range x[i*stride:][:len(best)] {
			if v > best[j] {
				best[j], index[j] = v, int32(first+i)
			} else if keepNaN && v != v {
				best[j] = v
			}
		}
	}
}

// ForegroundAbove takes rows of a background score and classes others. For each of
// the others it gives its number and score if that is above threshold, else (−1, 0).
func ForegroundAbove(ids []int32, scores, x []float32, classes int, threshold float32) {
	for row := range len(ids) / classes {
		for c, score := range x[row*(classes+1)+1:][:classes] {
			i := row*classes + c
			if ids[i], scores[i] = -1, 0; score > threshold {
				ids[i], scores[i] = int32(c), score
			}
		}
	}
}

// SigmoidTargets turns samples of +1, −1 and 0 into targets of 1, 0 and −1, and masks of 1, 1 and 0.
func SigmoidTargets(targets, masks, samples []float32) {
	const tiny = 1e-5
	for i, s := range samples {
		targets[i], masks[i] = (s+1)/2, 0
		if size := max(s, -s); size < tiny {
			targets[i] = -1
		} else if size > tiny {
			masks[i] = 1
		}
	}
}
