package layout

import "github.com/lanes/lanes/internal/elem"

// Window is how many elements one step of [ShuffleWindows] reads from, and writes.
const Window = 16

// ShuffleWindows rearranges one window of x after another into one of dst, which
// may cover the end of the one before. order has a position in the window for each of its elements.
func ShuffleWindows[T elem.Element](dst, x []T, order []uint8, steps, dstStep, xStep int) {
	for step := range steps {
		for i, from := range order[:Window] {
			dst[step*dstStep+i] = x[step*xStep+int(from)]
		}
	}
}
