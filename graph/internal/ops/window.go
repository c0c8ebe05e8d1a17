package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/kernels/nn"
)

// AutoPad says how the padding of a window follows from the size of the image.
type AutoPad int

// With the two that pad, an axis has size/stride outputs, rounded up. An odd position goes after the image, or before it.
const (
	Explicit AutoPad = iota
	SameUpper
	SameLower
	Valid
)

// Window is how a filter or a pool slides.
type Window struct {
	nn.Window
	AutoPad AutoPad
}

func (c *Call) window() Window {
	w := Window{AutoPad: AutoPad(c.choice("auto_pad", "NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"))}
	w.Stride, w.Dilation = c.ints("strides"), c.ints("dilations")
	pads := c.ints("pads")
	switch {
	case len(pads)%2 != 0:
		c.refuse("pads has %d entries, want two for each spatial axis", len(pads))
	case w.AutoPad == Explicit:
		w.Before, w.After = pads[:len(pads)/2], pads[len(pads)/2:]
	case AnyNonZero(pads):
		c.refuse("it has both pads and auto_pad, want one")
	}
	if slices.ContainsFunc(slices.Concat(w.Stride, w.Dilation), func(n int) bool { return n < 1 }) {
		c.refuse("a stride or a dilation is below 1")
	}
	return w
}

// IsPadded reports whether there may be padding.
func (w *Window) IsPadded() bool { return w.isSame() || AnyNonZero(w.Before) || AnyNonZero(w.After) }

// AnyNonZero reports whether some widths pad or crop at all.
func AnyNonZero(list []int) bool {
	return slices.ContainsFunc(list, func(n int) bool { return n != 0 })
}

// isSame reports whether the padding depends on the sizes.
func (w *Window) isSame() bool { return w.AutoPad == SameUpper || w.AutoPad == SameLower }

// over returns the window with its padding for an image, from the spatial sizes of both. The kernels check the result.
func (w *Window) over(image, taps []int) nn.Window {
	if !w.isSame() || len(image) != len(taps) {
		return w.Window
	}
	totals := make([]int, len(taps))
	for i, size := range image {
		stride := entryOr(w.Stride, i, 1)
		totals[i] = max(0, w.reach(taps, i)-1-(max(size, 1)-1)%stride)
	}
	return w.padded(totals)
}

// reach returns how many positions the taps along an axis span.
func (w *Window) reach(taps []int, axis int) int {
	return (taps[axis]-1)*entryOr(w.Dilation, axis, 1) + 1
}

// padded shares out the padding of each axis between its ends.
func (w *Window) padded(totals []int) nn.Window {
	window := w.Window
	window.Before, window.After = make([]int, len(totals)), make([]int, len(totals))
	for i, total := range totals {
		window.Before[i] = total - total/2
		if w.AutoPad == SameUpper {
			window.Before[i] = total / 2
		}
		window.After[i] = total - window.Before[i]
	}
	return window
}

func entryOr(list []int, i, otherwise int) int {
	if i >= len(list) {
		return otherwise
	}
	return list[i]
}

// slidingRows returns the Rows of a window of so many taps. They are nil unless it has two axes, and never sees padding alone.
func slidingRows(w nn.Window, taps []int, run func(before, after [2]int, out, in []ir.Tensor) error) *ir.Rows {
	if len(taps) != 2 {
		return nil
	}
	down := sliding.Axis{Size: taps[0], Stride: entryOr(w.Stride, 0, 1), Dilation: entryOr(w.Dilation, 0, 1), Before: entryOr(w.Before, 0, 0)}
	if max(down.Before, entryOr(w.After, 0, 0)) >= down.Reach() {
		return nil
	}
	left, right := entryOr(w.Before, 1, 0), entryOr(w.After, 1, 0)
	return &ir.Rows{Window: down, Run: func(above, below int, out, in []ir.Tensor) error {
		return run([2]int{above, left}, [2]int{below, right}, out, in)
	}}
}
