// Package conv is convolution. It cuts the output into boxes that fit the cache, finds each box's
// input with the channels last, and multiplies there: no matrix of all windows is ever built.
package conv

import (
	"github.com/lanes/lanes/dispatch"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// bank is the filters of one plain convolution of floats, as the kernels read them.
type bank[T elem.Float] struct {
	form
	level dispatch.Level // whose panels the data has
	data  []T
}

// newBank describes the bank for some weights, which pack then fills.
func newBank[T elem.Float](level dispatch.Level, weights *strided.Shape, window sliding.Window, side int) bank[T] {
	b := bank[T]{form: formOf(weights, window), level: level}
	b.bytes, b.line = elem.Size[T](), dense.LineLen[T]()
	_, b.panel = dense.TileSize[T](level)
	if b.bytes == 4 && b.suitsWinograd() {
		b.side = side
	}
	return b
}

// len returns how many elements the packed filters take.
func (b *bank[T]) len() int {
	if b.isDepthwise() {
		return dense.PanelsLen[T](b.points(), b.groups*b.out)
	}
	return b.groups * dense.PanelsLen[T](b.points()*b.in, b.out)
}

// panels returns a group's weights, with a row for each input channel at each point.
func (b *bank[T]) panels(group int) dense.Panels[T] {
	depth := b.points() * b.in
	return dense.NewPanels(b.level, b.data[group*dense.PanelsLen[T](depth, b.out):], depth, b.out)
}

// pack lays out the weights in room, which has len elements.
func (b *bank[T]) pack(room []T, weights *strided.Array) {
	b.data = room
	if b.isDepthwise() {
		b.packDepthwise(weights)
		return
	}
	for group := range b.groups {
		panels := b.panels(group)
		for col := 0; col < b.out; col += panels.Width {
			panel, cols, stride := panels.Panel(col)
			part := *weights
			part.Narrow(groupAxis, group, 1, 1)
			part.Narrow(outAxis, col, cols, 1)
			if b.side > 0 {
				b.packWinograd(panel, &part, stride)
				continue
			}
			if cols < stride {
				clear(panel)
			}
			copyRows(b.level, panel, &part, stride)
		}
	}
}

// packWinograd makes a panel of the filters' values at each point. That is itself a product, of a table and the nine taps.
func (b *bank[T]) packWinograd(panel []T, weights *strided.Array, stride int) {
	const taps = 9
	n, perPoint := b.side+2, b.in*stride
	room, loan := scratch.Get[T](taps*perPoint + n*n*taps)
	defer loan.Release()
	byTap, table := room[:taps*perPoint], room[taps*perPoint:]
	clear(byTap)
	copyRows(b.level, byTap, weights, stride)
	for point := range n * n {
		down, across := generic.WinogradFilter(b.side, point/n), generic.WinogradFilter(b.side, point%n)
		for tap := range taps {
			table[point*taps+tap] = T(down[tap/3] * across[tap%3])
		}
	}
	product := dense.Product[T]{
		Level: b.level, Rows: n * n, Depth: taps, Cols: perPoint,
		A: dense.RowMajor(table, taps), B: dense.RowMajor(byTap, perPoint), Out: dense.Into(panel, perPoint),
	}
	product.Run()
}

// copyRows copies weights to dst in row-major order, except that the rows of their outputs start stride apart.
func copyRows[T elem.Float](level dispatch.Level, dst []T, weights *strided.Array, stride int) {
	strides := [strided.MaxRank]int{outAxis: 1}
	for axis := outAxis - 1; axis >= 0; axis-- {
		strides[axis], stride = stride, stride*weights.Sizes[axis]
	}
	copyInto(level, dst, weights, strides)
}

// copyInto copies x to dst, where it has the given strides.
func copyInto[T elem.Float](level dispatch.Level, dst []T, x *strided.Array, strides [strided.MaxRank]int) {
	to := strided.Array{Data: elem.Slice[byte](dst), Shape: x.Shape, Strides: strides, Width: x.Width, Crew: x.Crew}
	to.Settle()
	strided.Copy(level, &to, x)
}
