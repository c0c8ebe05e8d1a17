package conv

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/integer"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// quantizedJob is the walk of a convolution of bytes.
type quantizedJob struct {
	walk
	panels   integer.Panels
	epilogue integer.Epilogue
	signed   bool
}

func convolveBytes(form form, panels *integer.Panels, o *QuantizedOperands) {
	j := quantizedJob{walk{Images: o.Images, form: form, fill: o.Zero}, *panels, o.Epilogue, o.Signed}
	work := (form.cost() / 2).Of(o.Dst.Len).On(o.Dst.Crew)
	j.cut(work.Workers(), work.Pieces(), false)
	parallel.For(j, j.boxes(), work)
}

func (j quantizedJob) Run(from, to int) {
	for item := from; item < to && !j.Dst.Crew.Stopped(); item++ {
		if b := j.box(item); j.side > 0 {
			j.byWinograd(&b)
		} else {
			j.directly(&b)
		}
	}
}

func (j *quantizedJob) directly(b *box) {
	s, zero := j.operandOf(b)
	defer s.release()
	n, window := b.sizes.product(), extents{1, j.window[0].Size, j.window[1].Size, j.window[2].Size}
	if j.joinsTaps() {
		window[widthAxis] = 1
	}
	tables, loan := scratch.Get[int](n + window.product() + 1)
	defer loan.Release()
	starts, rows := j.offsets(tables, s.origin, &b.sizes, &s.perOutput), integer.Rows{Taps: j.offsets(tables[n:], 0, &window, &s.perTap), Zero: zero}
	if j.panels.Depthwise && len(rows.Taps)%2 == 1 {
		rows.Taps = append(rows.Taps, 0) // whose weights are zeros
	}
	t, stretch, along := j.inStretches(b)
	defer j.commit(&t, b)
	for first := 0; first < n; first += stretch {
		out := j.outputFrom(&t, b, first, along)
		rows.Data, rows.Starts = s.data, starts[first:first+stretch]
		j.multiply(b, &rows, &out)
	}
}

// outputFrom returns the output whose rows are the pixels along an axis, from a pixel of a box.
func (j *quantizedJob) outputFrom(t *target, b *box, pixel, along int) integer.Output {
	data, residual := t.from(b, pixel)
	return integer.Output{
		Epilogue: j.epilogue, Crew: j.Dst.Crew, Data: data, Residual: elem.Slice[float32](residual),
		Stride: t.dst.strides[along], ResidualStride: t.residual.strides[along],
	}
}

func (j *quantizedJob) multiply(b *box, rows *integer.Rows, out *integer.Output) {
	if j.panels.Groups == 1 {
		j.panels.Multiply(j.Level, out, rows, 0, b.firstOut, b.channels)
		return
	}
	inBytes := j.in
	if j.panels.WidensInput() {
		inBytes *= 2
	}
	for group := range b.channels / j.out {
		if group > 0 {
			rows.Data, out.Data, out.Residual = rows.Data[inBytes:], out.Data[j.out*int(j.Dst.Width):], dense.Skip(out.Residual, j.out)
		}
		j.panels.Multiply(j.Level, out, rows, b.firstOut/j.out+group, 0, j.out)
	}
}

// operandOf returns the input of a box as [integer.Rows] has it, with its zero point.
func (j *quantizedJob) operandOf(b *box) (s source, zero uint8) {
	switch {
	case j.panels.WidensInput():
		return j.widened(j.compactSource(b)), 0
	case j.signed:
		s = j.gather(&b.first, &b.sizes, j.channelsOf(b))
		dispatch.AddScalar(j.Level, s.data, s.data, 128)
		return s, j.fill + 128
	case j.readsInPlace():
		return j.sourceOf(b, j.beyond()), j.fill
	}
	return j.gather(&b.first, &b.sizes, j.channelsOf(b)), j.fill
}

// compactSource returns the input of a box and nothing else: a part of x if that has no gaps, and otherwise a copy.
func (j *quantizedJob) compactSource(b *box) source {
	channels := j.channelsOf(b)
	s, ok := j.around(b, channels.first, channels.n)
	n := channels.n
	for axis := widthAxis; axis >= 0; axis-- {
		ok, n = ok && (b.sizes[axis] == 1 || s.perOutput[axis] == n), n*b.sizes[axis]
	}
	if !ok || n == 0 || j.window != pointwise {
		return j.gather(&b.first, &b.sizes, channels)
	}
	s.data, s.origin = s.data[s.origin:][:n], 0
	return s
}

// widened returns a copy of the input in 16 bits, less its zero point, and releases that in bytes. An odd run may read one more.
func (j *quantizedJob) widened(s source) source {
	wide, loan := scratch.Get[int16](len(s.data) + 1)
	integer.Widen(j.Level, wide[:len(s.data)], s.data, j.fill, j.signed)
	s.release()
	s.data, s.loan = elem.Slice[byte](wide), loan
	return s
}

// readsInPlace reports whether the kernel finds its runs in x as it lies.
func (j *quantizedJob) readsInPlace() bool {
	if j.panels.Depthwise {
		return j.out == 1
	}
	joined := j.joinsTaps() && j.window[len(j.window)-1].Size > 1
	return j.in > 0 && j.in%4 == 0 && (!joined || j.X.Strides[widthAxis] == j.in)
}

// beyond returns how far past the channels of a pixel the kernel reads there.
func (j *quantizedJob) beyond() int {
	if j.panels.Depthwise {
		return -j.Dst.Sizes[channelAxis] & (j.line - 1)
	}
	return 0
}
