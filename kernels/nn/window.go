package nn

import (
	"math"

	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// Window says how a filter or a pool slides over an image. A list has one entry
// for each spatial axis, or none for the default.
type Window struct {
	Stride   []int // from one output to the next; by default 1
	Dilation []int // from one tap to the next; by default 1
	// Before and After are the padding at each end of an axis; by default 0.
	Before, After []int

	_ [0]func()
}

// maxExtent bounds strides, padding and the reach of a window, so that sums of them fit an int.
const maxExtent = math.MaxInt32 >> 3

// sliding checks w for a window of the given sizes, of which there are 1 to sliding.MaxAxes.
func (w *Window) sliding(fn string, sizes []int) (sliding.Window, error) {
	window := sliding.Window{sliding.Still, sliding.Still, sliding.Still}
	if err := check.First(
		checkPerAxis(fn, "Stride", w.Stride, len(sizes), 1), checkPerAxis(fn, "Dilation", w.Dilation, len(sizes), 1),
		checkPerAxis(fn, "Before", w.Before, len(sizes), 0), checkPerAxis(fn, "After", w.After, len(sizes), 0),
	); err != nil {
		return window, err
	}
	for i, size := range sizes {
		axis := sliding.Axis{
			Size: size, Stride: entryOr(w.Stride, i, 1), Dilation: entryOr(w.Dilation, i, 1),
			Before: entryOr(w.Before, i, 0), After: entryOr(w.After, i, 0),
		}
		if size < 1 || size-1 > maxExtent/axis.Dilation {
			return window, check.Errorf(check.ErrShape, fn, "the window has the sizes %s, want each at least 1 and, dilated, at most %d",
				strided.Format(sizes), maxExtent)
		}
		window[sliding.MaxAxes-len(sizes)+i] = axis
	}
	return window, nil
}

// checkPerAxis checks a list that has an entry for each spatial axis, or none.
func checkPerAxis(fn, name string, list []int, axes, least int) error {
	if len(list) == 0 {
		return nil
	}
	if err := check.Length(fn, name, len(list), "the spatial axes", axes); err != nil {
		return err
	}
	for _, value := range list {
		if value < least || value > maxExtent {
			return check.Errorf(check.ErrArgument, fn, "%s is %s, want each from %d to %d", name, strided.Format(list), least, maxExtent)
		}
	}
	return nil
}

func entryOr(list []int, i, otherwise int) int {
	if len(list) == 0 {
		return otherwise
	}
	return list[i]
}

// slidShape returns the shape x with each spatial size replaced by the number of windows that fit.
func slidShape(fn string, x strided.Shape, window *sliding.Window) (strided.Shape, error) {
	out := x
	for i, axis := range window[sliding.MaxAxes+2-x.Rank:] {
		n := x.Sizes[2+i]
		if n > math.MaxInt-2*maxExtent {
			return x, check.Errorf(check.ErrShape, fn, "x has the shape %s, which overflows int once padded", strided.Format(x.List()))
		}
		if padded := n + axis.Before + axis.After; padded < axis.Reach() {
			return x, check.Errorf(check.ErrShape, fn, "x has the shape %s, so with padding its axis %d has %d positions, want at least the window's %d",
				strided.Format(x.List()), 2+i, padded, axis.Reach())
		}
		out.Sizes[2+i] = axis.Outputs(n)
	}
	return out, out.Check(fn, "the result")
}
