package spatial

import "github.com/lanes/lanes/internal/elem"

// AddAtMaxima is the gradient of a maximum over windows. Output o has the width elements of grad from o·width, and
// its taps are as many of x from o·stride plus each of taps. Each element of grad is added to dst where x has the first
// NaN of its taps, or else the first of their greatest. The others get 0 added. There is at least one tap.
func AddAtMaxima[T elem.Float](dst, x, grad []T, taps []int, outputs, width, stride int) {
	for o := range outputs {
		for i, term := range grad[o*width:][:width] {
			start, best := o*stride+i, 0
			for k, tap := range taps {
				if v, peak := x[start+tap], x[start+taps[best]]; peak == peak && (v > peak || v != v) {
					best = k
				}
			}
			for k, tap := range taps {
				var share T
				if k == best {
					share = term
				}
				dst[start+tap] += share
			}
		}
	}
}
