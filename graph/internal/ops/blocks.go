package ops

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"DepthToSpace": func(c *Call) *ir.Value {
			return c.emit(DepthToSpace{c.blockSide(), c.choice("mode", "DCR", "CRD") == 1}, c.input(0, anything))
		},
		"SpaceToDepth": func(c *Call) *ir.Value {
			return c.emit(SpaceToDepth{Side: c.blockSide()}, c.input(0, anything))
		},
	})
}

func (c *Call) blockSide() int {
	c.require("blocksize")
	return c.count("blocksize")
}

// blocks pairs each square of pixels in a wide image with the channels of one pixel in a deep image.
type blocks struct {
	Side     int
	Adjacent bool // the channels that a wide channel becomes follow each other
}

// align gives both images the axes batch, channel, row, row in the block, column and column in the block. Any strides can express that.
func (b blocks) align(wide, deep *strided.Array) {
	batch, channels, rows, cols := wide.Sizes[0], wide.Sizes[1], deep.Sizes[2], deep.Sizes[3]
	split := func(a *strided.Array, sizes [strided.MaxRank]int) { a.Reshape(&strided.Shape{Rank: 6, Sizes: sizes}) }
	split(wide, [strided.MaxRank]int{batch, channels, rows, b.Side, cols, b.Side})
	if b.Adjacent {
		split(deep, [strided.MaxRank]int{batch, channels, b.Side, b.Side, rows, cols})
		deep.Permute([]int{0, 1, 4, 2, 5, 3})
	} else {
		split(deep, [strided.MaxRank]int{batch, b.Side, b.Side, channels, rows, cols})
		deep.Permute([]int{0, 3, 4, 1, 5, 2})
	}
}

// DepthToSpace spreads the channels of each pixel over a square of pixels.
type DepthToSpace blocks

func (o DepthToSpace) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	if x.Rank != 4 || x.Sizes[1]%o.Side != 0 || x.Sizes[1]/o.Side%o.Side != 0 {
		return ir.Plan{}, shapeError("the input has the shape %v, want 4 axes, and channels that fill blocks of %d by %d", x.Dims(), o.Side, o.Side)
	}
	rows, errRows := check.Product("DepthToSpace", "the height", x.Sizes[2], o.Side)
	cols, errCols := check.Product("DepthToSpace", "the width", x.Sizes[3], o.Side)
	return ir.Plan{Shapes: ir.Shaped(x.Sizes[0], x.Sizes[1]/o.Side/o.Side, rows, cols), Order: ir.AsInput, Run: func(out, in []ir.Tensor) error {
		wide, deep := out[0].Array, in[0].Array
		blocks(o).align(&wide, &deep)
		strided.Copy(dispatch.Active(), &wide, &deep)
		return nil
	}}, check.First(errRows, errCols)
}

// SpaceToDepth undoes DepthToSpace.
type SpaceToDepth blocks

func (o SpaceToDepth) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	if x.Rank != 4 || x.Sizes[2]%o.Side != 0 || x.Sizes[3]%o.Side != 0 {
		return ir.Plan{}, shapeError("the input has the shape %v, want 4 axes, and pixels that fill blocks of %d by %d", x.Dims(), o.Side, o.Side)
	}
	channels, err := check.Product("SpaceToDepth", "the channels", x.Sizes[1], o.Side, o.Side)
	return ir.Plan{Shapes: ir.Shaped(x.Sizes[0], channels, x.Sizes[2]/o.Side, x.Sizes[3]/o.Side), Order: ir.AsInput, Run: func(out, in []ir.Tensor) error {
		wide, deep := in[0].Array, out[0].Array
		blocks(o).align(&wide, &deep)
		strided.Copy(dispatch.Active(), &deep, &wide)
		return nil
	}}, err
}
