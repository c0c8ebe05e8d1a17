package kernels

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
)

// PadMode says what padding holds. The examples pad 1 2 3 4 by (2, 1).
//
// A negative width crops. Beside a crop, a reflection mirrors the uncropped data
// and must be shorter than the axis, and a wrap repeats what is left and must be
// no longer. With no crop on the axis, both go on periodically, as in NumPy.
type PadMode int

// The padding modes.
const (
	PadConstant PadMode = iota // 0 0 1 2 3 4 0, for a fill of 0
	PadEdge                    // 1 1 1 2 3 4 4: replication
	PadReflect                 // 3 2 1 2 3 4 3
	PadWrap                    // 3 4 1 2 3 4 1: circular
)

// Padding1D is the widths to add to a row.
type Padding1D struct{ Left, Right int }

// Padding2D is the widths to add to a plane.
type Padding2D struct{ Left, Right, Top, Bottom int }

// Padding3D is the widths to add to a volume.
type Padding3D struct{ Left, Right, Top, Bottom, Front, Back int }

// Uniform1D returns the padding of n on both sides.
func Uniform1D(n int) Padding1D { return Padding1D{n, n} }

// Uniform2D returns the padding of n on every side.
func Uniform2D(n int) Padding2D { return Padding2D{n, n, n, n} }

// Uniform3D returns the padding of n on every side.
func Uniform3D(n int) Padding3D { return Padding3D{n, n, n, n, n, n} }

// Pad1D pads any number of rows. Only PadConstant uses fill.
func Pad1D[T Element](dst, x []T, width int, pad Padding1D, mode PadMode, fill T) error {
	return padAxes("kernels.Pad1D", dst, x, mode, fill, flat.PadAxis{Len: width, Before: pad.Left, After: pad.Right})
}

// Pad2D pads any number of planes. Only PadConstant uses fill.
func Pad2D[T Element](dst, x []T, height, width int, pad Padding2D, mode PadMode, fill T) error {
	return padAxes("kernels.Pad2D", dst, x, mode, fill,
		flat.PadAxis{Len: height, Before: pad.Top, After: pad.Bottom},
		flat.PadAxis{Len: width, Before: pad.Left, After: pad.Right})
}

// Pad3D pads any number of volumes. Only PadConstant uses fill.
func Pad3D[T Element](dst, x []T, depth, height, width int, pad Padding3D, mode PadMode, fill T) error {
	return padAxes("kernels.Pad3D", dst, x, mode, fill,
		flat.PadAxis{Len: depth, Before: pad.Front, After: pad.Back},
		flat.PadAxis{Len: height, Before: pad.Top, After: pad.Bottom},
		flat.PadAxis{Len: width, Before: pad.Left, After: pad.Right})
}

func padAxes[T Element](fn string, dst, x []T, mode PadMode, fill T, axes ...flat.PadAxis) error {
	var before, after [3]int
	for i, a := range axes {
		name := [...]string{"width", "height", "depth"}[len(axes)-1-i]
		if err := a.Check(fn, name, flat.PadMode(mode)); err != nil {
			return err
		}
		before[i], after[i] = a.Len, a.Padded()
	}
	xSize, xErr := check.Product(fn, "x", before[:len(axes)]...)
	dstSize, dstErr := check.Product(fn, "dst", after[:len(axes)]...)
	if err := check.First(xErr, dstErr); err != nil {
		return err
	}
	planes, err := check.Rows(fn, "x", len(x), xSize)
	if xSize == 0 && dstSize > 0 {
		planes = len(dst) / dstSize // an empty x does not tell how many
	}
	total, totalErr := check.Product(fn, "dst", planes, dstSize)
	if err = check.First(err, totalErr,
		check.Length(fn, "dst", len(dst), "x with its padding", total),
		check.Apart(fn, "dst", dst, "x", x),
	); err != nil {
		return err
	}
	flat.Pad(dispatch.Active(), dst, x, axes, flat.PadMode(mode), fill)
	return nil
}

// Fill sets every element of dst to value.
func Fill[T Element](dst []T, value T) { dispatch.Fill(dispatch.Active(), dst, value) }

// Repeat writes each element of x so many times: 1 2 twice is 1 1 2 2.
func Repeat[T Element](dst, x []T, times int) error {
	return repeat("kernels.Repeat", dst, x, 1, times)
}

// Tile writes all of x so many times: 1 2 twice is 1 2 1 2.
func Tile[T Element](dst, x []T, times int) error {
	return repeat("kernels.Tile", dst, x, len(x), times)
}

func repeat[T Element](fn string, dst, x []T, cols, times int) error {
	size, err := check.Product(fn, "dst", len(x), times)
	if err = check.First(check.Between(fn, "times", times, 0, math.MaxInt), err,
		check.Length(fn, "dst", len(dst), "times the length of x", size),
		check.Apart(fn, "dst", dst, "x", x),
	); err != nil {
		return err
	}
	flat.Repeat(dispatch.Active(), dst, x, cols, times)
	return nil
}
