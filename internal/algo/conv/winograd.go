package conv

import (
	kernel "github.com/lanes/lanes/dispatch/dense"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// tiling is a box cut into Winograd's tiles.
type tiling struct {
	side, points        int
	planes, down, along int
}

func (t *tiling) count() int { return t.planes * t.down * t.along }

// stride returns how far apart tiles lie with so many channels at each point. The odd line keeps them out of each other's cache sets.
func (t *tiling) stride(channels, line int) int { return (t.points*channels/line | 1) * line }

// byWinograd computes a box of 3×3 filters: it transforms the input, multiplies at each point, and transforms back.
func (j *job[T]) byWinograd(b *box) {
	side, line := j.side, dense.LineLen[T]()
	tiles := tiling{side, j.points(), b.sizes[0] * b.sizes[1], (b.sizes[heightAxis] + side - 1) / side, (b.sizes[widthAxis] + side - 1) / side}
	in, out := dense.WholeLines[T](j.in), dense.WholeLines[T](b.channels)
	inStride, outStride := tiles.stride(in, line), tiles.stride(out, line)
	room, loan := scratch.Get[T](tiles.count() * (inStride + outStride))
	defer loan.Release()
	values, sums := room[:tiles.count()*inStride], room[tiles.count()*inStride:]
	if out > b.channels {
		clear(sums) // the gaps might hold subnormals, which are slow
	}
	j.transformInput(values, b, &tiles, inStride)

	tables, loan := scratch.Get[int](tiles.count() + 1)
	defer loan.Release()
	rows := dense.Rows[T]{Data: values, Starts: tables[1:], Taps: tables[:1], Run: j.in}
	for i := range rows.Starts {
		rows.Starts[i] = i * inStride
	}
	all := j.bank.panels(0)
	panels := all.Columns(b.firstOut, b.channels)
	for point := range tiles.points {
		atPoint := dense.Into(sums[point*out:], outStride)
		atPoint.Crew, rows.Taps[0] = j.Dst.Crew, point*in
		panels.Multiply(j.Level, &atPoint, &rows, point*j.in)
	}
	j.transformOutput(sums, b, &tiles, outStride)
}

func (j *job[T]) transformInput(values []T, b *box, tiles *tiling, stride int) {
	covered, channels := extents{b.sizes[0], b.sizes[1], tiles.down * tiles.side, tiles.along * tiles.side}, dense.WholeLines[T](j.in)
	s := j.gather(&b.first, &covered, channelRange{n: j.in, copies: 1, pitch: channels})
	defer s.release()
	rowStride := s.perOutput[heightAxis]
	for row := range tiles.planes * tiles.down {
		plane := row / tiles.down
		start := plane/b.sizes[1]*s.perOutput[0] + plane%b.sizes[1]*s.perOutput[1] + row%tiles.down*tiles.side*rowStride
		kernel.WinogradInput(j.Level, values[row*tiles.along*stride:], elem.Slice[T](s.data)[start:], tiles.side, tiles.along, channels, stride, rowStride)
	}
}

func (j *job[T]) transformOutput(sums []T, b *box, tiles *tiling, stride int) {
	t, ok := j.writtenInPlace(b)
	if !ok || !t.follows(heightAxis, widthAxis, t.dst.strides[heightAxis]/t.dst.strides[widthAxis]) {
		j.stage(&t, b)
	}
	defer j.commit(&t, b)
	height, width, pitch := b.sizes[heightAxis], b.sizes[widthAxis], t.dst.strides[heightAxis]/t.dst.strides[widthAxis]
	for row := range tiles.planes * tiles.down {
		y := row % tiles.down * tiles.side
		out := j.outputFrom(&t, b, (row/tiles.down*height+y)*width, widthAxis)
		kernel.WinogradOutput(j.Level, out.Data, sums[row*tiles.along*stride:], tiles.side, min(tiles.side, height-y), width, pitch, stride, dense.WholeLines[T](b.channels),
			b.channels, out.Stride, out.Alpha, out.Bias, out.Beta, out.Residual, out.ResidualStride, out.Kind, out.P, out.Q)
	}
}
