package nn

import (
	"math"

	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// ConvShape appends to dst the shape that [Conv] gives for images and weights of those shapes.
func ConvShape(dst, x, weights []int, o ConvOptions) ([]int, error) {
	const fn = "nn.ConvShape"
	return strided.AppendShape(fn, dst, x, func(x strided.Shape) (strided.Shape, error) {
		filters, err := strided.ShapeOf(fn, "weights", weights)
		if err != nil {
			return x, err
		}
		g, err := newConvGeometry(fn, &filters, &o)
		if err != nil {
			return x, err
		}
		return g.outputShape(fn, x)
	})
}

// convGeometry is what the shape of the weights and the options say, once checked.
type convGeometry struct {
	rank, groups, in, out int
	window                sliding.Window // of a transpose, with the output padding taken off After
	transposed            bool
}

func newConvGeometry(fn string, weights *strided.Shape, o *ConvOptions) (g convGeometry, err error) {
	if err := check.First(checkImageRank(fn, "weights", weights.List()), check.Between(fn, "Groups", o.Groups, 0, maxExtent),
		check.Choice(fn, "Method", o.Method, Winograd4)); err != nil {
		return g, err
	}
	g = convGeometry{rank: weights.Rank, groups: max(o.Groups, 1), transposed: o.Transposed}
	if weights.Sizes[0]%g.groups != 0 {
		return g, check.Errorf(check.ErrShape, fn, "weights has the shape %s, want a first size that is a multiple of Groups, %d", strided.Format(weights.List()), g.groups)
	}
	if g.in, err = check.Product(fn, "the channels", g.groups, weights.Sizes[1]); err != nil {
		return g, err
	}
	g.out = weights.Sizes[0]
	if g.window, err = o.sliding(fn, weights.List()[2:]); err != nil {
		return g, err
	}
	if o.Transposed {
		g.in, g.out = g.out, g.in
	}
	err = g.pad(fn, o.Before, o.After, o.OutputPadding)
	return g, err
}

// pad checks the padding, and sets it.
func (g *convGeometry) pad(fn string, before, after, extra []int) error {
	axes := g.rank - 2
	if !g.transposed && len(extra) > 0 {
		return check.Errorf(check.ErrArgument, fn, "OutputPadding is %s, want none unless Transposed is set", strided.Format(extra))
	}
	if err := check.First(checkPerAxis(fn, "Before", before, axes, 0), checkPerAxis(fn, "After", after, axes, 0),
		checkPerAxis(fn, "OutputPadding", extra, axes, 0)); err != nil {
		return err
	}
	for i := range axes {
		axis := &g.window[sliding.MaxAxes-axes+i]
		axis.Before, axis.After = entryOr(before, i, 0), entryOr(after, i, 0)-entryOr(extra, i, 0)
	}
	return nil
}

func (g *convGeometry) outputShape(fn string, x strided.Shape) (strided.Shape, error) {
	if x.Rank != g.rank || x.Sizes[1] != g.in {
		return x, check.Errorf(check.ErrShape, fn, "x has the shape %s, want %d axes and %d channels, as the weights and Groups say",
			strided.Format(x.List()), g.rank, g.in)
	}
	var out strided.Shape
	var err error
	if g.transposed {
		out, err = spreadShape(fn, x, &g.window)
	} else {
		out, err = slidShape(fn, x, &g.window)
	}
	if err != nil {
		return x, err
	}
	out.Sizes[1] = g.out
	return out, out.Check(fn, "the result")
}

// spreadShape undoes slidShape.
func spreadShape(fn string, x strided.Shape, window *sliding.Window) (strided.Shape, error) {
	out := x
	for i, axis := range window[sliding.MaxAxes+2-x.Rank:] {
		n := x.Sizes[2+i]
		if n > (math.MaxInt-4*maxExtent)/axis.Stride {
			return x, check.Errorf(check.ErrShape, fn, "x has the shape %s, which overflows int at a stride of %d", strided.Format(x.List()), axis.Stride)
		}
		if out.Sizes[2+i] = (n-1)*axis.Stride + axis.Reach() - axis.Before - axis.After; out.Sizes[2+i] < 1 {
			return x, check.Errorf(check.ErrShape, fn, "x has the shape %s, so without the padding axis %d of the result has %d positions, want at least 1",
				strided.Format(x.List()), 2+i, out.Sizes[2+i])
		}
	}
	return out, nil
}

// arrange returns weights with the axes that package conv takes.
func (g *convGeometry) arrange(weights strided.Array) strided.Array {
	w := withAllSpatialAxes(weights)
	grouped := w.Shape
	copy(grouped.Sizes[2:], w.Sizes[1:])
	grouped.Rank, grouped.Sizes[0], grouped.Sizes[1] = w.Rank+1, g.groups, w.Sizes[0]/g.groups
	w.Reshape(&grouped) // any strides can split an axis
	if g.transposed {
		w.Permute([]int{0, 3, 4, 5, 1, 2})
	} else {
		w.Permute([]int{0, 3, 4, 5, 2, 1})
	}
	return w
}
