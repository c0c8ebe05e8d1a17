package conv

import (
	kernel "github.com/lanes/lanes/dispatch/dense"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/integer"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// tiling is a box cut into Winograd's tiles.
type tiling struct {
	side, points        int
	planes, down, along int
	values, sums        tileLayout
}

// tileLayout is how a tile lies in scratch: with so many channels at each point, and stride elements before the next.
type tileLayout struct{ channels, stride int }

// tilingOf returns that of a box whose values and sums have elements of so many bytes.
func (w *walk) tilingOf(b *box, valueBytes, sumBytes int) tiling {
	layout := func(channels, line int) tileLayout {
		channels = (channels + line - 1) / line * line
		return tileLayout{channels, (w.points()*channels/line | 1) * line} // the odd line keeps tiles out of each other's cache sets
	}
	return tiling{
		w.side, w.points(), b.sizes[0] * b.sizes[1], (b.sizes[heightAxis] + w.side - 1) / w.side, (b.sizes[widthAxis] + w.side - 1) / w.side,
		layout(w.in, generic.LineBytes/valueBytes), layout(b.channels, generic.LineBytes/sumBytes),
	}
}

func (t *tiling) count() int { return t.planes * t.down * t.along }

// tables returns where each tile's values start, and room for the one tap that picks a point.
func (t *tiling) tables() (starts, tap []int, loan *scratch.Loan) {
	tables, loan := scratch.Get[int](t.count() + 1)
	for i := range t.count() {
		tables[1+i] = i * t.values.stride
	}
	return tables[1:], tables[:1], loan
}

// patches copies the input of all tiles of a box.
func (w *walk) patches(b *box, t *tiling) source {
	covered := extents{b.sizes[0], b.sizes[1], t.down * t.side, t.along * t.side}
	return w.gather(&b.first, &covered, channelRange{n: w.in, copies: 1, pitch: t.values.channels})
}

// transformInput turns the patches into values, and releases them.
func transformInput[T elem.Number](w *walk, values []T, patches source, b *box, t *tiling) {
	defer patches.release()
	rowStride := patches.perOutput[heightAxis]
	for row := range t.planes * t.down {
		plane := row / t.down
		start := plane/b.sizes[1]*patches.perOutput[0] + plane%b.sizes[1]*patches.perOutput[1] + row%t.down*t.side*rowStride
		kernel.WinogradInput(w.Level, values[row*t.along*t.values.stride:], elem.Slice[T](patches.data)[start:], t.side, t.along, t.values.channels, t.values.stride, rowStride)
	}
}

// eachRowOfTiles visits those of a box, with the place of their first pixel, their height, and where their sums start.
func (w *walk) eachRowOfTiles(b *box, tiles *tiling, visit func(t target, pixel, height, pitch, sums int)) {
	t, ok := w.writtenInPlace(b)
	strides := &t.dst.strides
	if !ok || !t.follows(heightAxis, widthAxis, strides[heightAxis]/strides[widthAxis]) {
		w.stage(&t, b)
	}
	defer w.commit(&t, b)
	height, width := b.sizes[heightAxis], b.sizes[widthAxis]
	for row := range tiles.planes * tiles.down {
		y := row % tiles.down * tiles.side
		visit(t, (row/tiles.down*height+y)*width, min(tiles.side, height-y), strides[heightAxis]/strides[widthAxis], row*tiles.along*tiles.sums.stride)
	}
}

// byWinograd computes a box of 3×3 filters: it transforms the input, multiplies at each point, and transforms back.
func (j *job[T]) byWinograd(b *box) {
	tiles := j.tilingOf(b, j.bytes, j.bytes)
	room, loan := scratch.Get[T](tiles.count() * (tiles.values.stride + tiles.sums.stride))
	defer loan.Release()
	values, sums := room[:tiles.count()*tiles.values.stride], room[tiles.count()*tiles.values.stride:]
	if tiles.sums.channels > b.channels {
		clear(sums) // the gaps might hold subnormals, which are slow
	}
	transformInput(&j.walk, values, j.patches(b, &tiles), b, &tiles)

	rows := dense.Rows[T]{Data: values, Run: j.in}
	rows.Starts, rows.Taps, loan = tiles.tables()
	defer loan.Release()
	all := j.bank.panels(0)
	panels := all.Columns(b.firstOut, b.channels)
	for point := range tiles.points {
		atPoint := dense.Into(sums[point*tiles.sums.channels:], tiles.sums.stride)
		atPoint.Crew, rows.Taps[0] = j.Dst.Crew, point*tiles.values.channels
		panels.Multiply(j.Level, &atPoint, &rows, point*j.in)
	}

	j.eachRowOfTiles(b, &tiles, func(t target, pixel, height, pitch, first int) {
		out := j.outputFrom(&t, b, pixel, widthAxis)
		kernel.WinogradOutput(j.Level, out.Data, sums[first:], j.side, height, b.sizes[widthAxis], pitch, tiles.sums.stride, tiles.sums.channels,
			b.channels, out.Stride, out.Alpha, out.Bias, out.Beta, out.Residual, out.ResidualStride, out.Kind, out.P, out.Q)
	})
}

// byWinograd is that of floats with values of 16 bits and sums of 32, in which it is exact.
func (j *quantizedJob) byWinograd(b *box) {
	tiles := j.tilingOf(b, 2, 4)
	values, loan := scratch.Get[int16](tiles.count() * tiles.values.stride)
	defer loan.Release()
	sums, loan := scratch.Get[int32](tiles.count() * tiles.sums.stride)
	defer loan.Release()
	transformInput(&j.walk, values, j.widened(j.patches(b, &tiles)), b, &tiles)

	rows := integer.Rows{Data: elem.Slice[byte](values)}
	rows.Starts, rows.Taps, loan = tiles.tables()
	defer loan.Release()
	for point := range tiles.points {
		atPoint := integer.Output{Crew: j.Dst.Crew, Data: elem.Slice[byte](sums[point*tiles.sums.channels:]), Stride: tiles.sums.stride}
		rows.Taps[0] = point * tiles.values.channels
		j.panels.Multiply(j.Level, &atPoint, &rows, point, b.firstOut, b.channels)
	}

	j.eachRowOfTiles(b, &tiles, func(t target, pixel, height, pitch, first int) {
		out := j.outputFrom(&t, b, pixel, widthAxis)
		out.FinishTiles(j.Level, &integer.Tiles{
			Sums: sums[first:], Height: height, Width: b.sizes[widthAxis], Pitch: pitch, Stride: tiles.sums.stride, PointStride: tiles.sums.channels,
		}, b.firstOut, b.channels)
	})
}
