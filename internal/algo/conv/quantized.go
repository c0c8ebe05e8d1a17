package conv

import (
	"github.com/lanes/lanes/dispatch"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/integer"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// QuantizedFilters is a convolution of bytes. Until it is packed, each use packs Weights anew.
type QuantizedFilters struct {
	Weights strided.Array // as in Filters
	Zeros   strided.Array // none, one, or one for each output
	Signed  bool
	Window  sliding.Window
	panels  *integer.Panels
}

// QuantizedOperands is the images of a convolution of bytes, and what becomes of its sums.
type QuantizedOperands struct {
	Images
	Zero     byte // of X
	Signed   bool
	Epilogue integer.Epilogue
}

func (f *QuantizedFilters) form(level dispatch.Level) form {
	form := formOf(&f.Weights.Shape, f.Window)
	if form.in == 0 { // however large their window is
		form.window = pointwise
	}
	form.bytes, form.line = 3, generic.PanelCols
	_, form.panel = dense.TileSize[float32](level)
	return form
}

// joinsTaps reports whether the taps of a row of the window make one run, in any copy that gather makes.
func (f *form) joinsTaps() bool {
	a := f.window[len(f.window)-1]
	return f.groups == 1 && a.Dilation == 1 && a.Stride <= a.Size
}

func (f *form) integerShape() integer.Shape {
	taps, across := f.window.Taps(), f.window[len(f.window)-1].Size
	switch {
	case f.isDepthwise():
		return integer.Shape{Groups: 1, Cols: f.groups * f.out, Taps: 1, Run: taps, Depthwise: true}
	case f.joinsTaps():
		return integer.Shape{Groups: 1, Cols: f.out, Taps: taps / across, Run: across * f.in}
	}
	return integer.Shape{Groups: f.groups, Cols: f.out, Taps: taps, Run: f.in}
}

// withWeights hands use the weights, a column after another.
func (f *QuantizedFilters) withWeights(level dispatch.Level, use func(integer.Weights)) {
	form, byOutput := f.form(level), f.Weights
	byOutput.MoveAxis(outAxis, groupAxis+1)
	values, zeros := strided.Read[byte](level, &byOutput), strided.Read[byte](level, &f.Zeros)
	defer values.Release()
	defer zeros.Release()
	use(integer.Weights{Shape: form.integerShape(), Values: values.Data, Zeros: zeros.Data, Signed: f.Signed})
}

// Pack copies the weights, once and for all. It reports whether their sums fit int32.
func (f *QuantizedFilters) Pack(level dispatch.Level) (ok bool) {
	if f.panels != nil {
		return true
	}
	f.withWeights(level, func(w integer.Weights) {
		var panels integer.Panels
		if panels, ok = integer.Survey(level, &w, make([]int32, w.TotalsLen())); ok {
			panels.Pack(elem.Slice[byte](dense.Aligned[float32](panels.Len()/4)), &w)
			f.panels = &panels
		}
	})
	f.Weights.Data, f.Zeros = nil, strided.Array{}
	return ok
}

// Apply computes a destination that is not empty, if the sums fit int32, and reports whether they do.
func (f *QuantizedFilters) Apply(o *QuantizedOperands) (ok bool) {
	if f.panels != nil {
		convolveBytes(f.form(o.Level), f.panels, o)
		return true
	}
	f.withWeights(o.Level, func(w integer.Weights) {
		// A look at each weight takes longer than the faster kernel could save.
		panels := integer.WidePanels(o.Level, w.Shape)
		if ok = !w.Depthwise && w.Taps*w.Run <= integer.SafeDepth; !ok {
			totals, loan := scratch.Get[int32](w.TotalsLen())
			defer loan.Release()
			if panels, ok = integer.Survey(o.Level, &w, totals); !ok {
				return
			}
		}
		room, loan := scratch.Get[byte](panels.Len())
		defer loan.Release()
		panels.Pack(room, &w)
		convolveBytes(f.form(o.Level), &panels, o)
	})
	return ok
}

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
		b := j.box(item)
		j.compute(&b)
	}
}

func (j *quantizedJob) compute(b *box) {
	s, zero := j.operandOf(b)
	defer s.release()
	n, window := b.sizes.product(), extents{1, j.window[0].Size, j.window[1].Size, j.window[2].Size}
	if j.joinsTaps() {
		window[widthAxis] = 1
	}
	tables, loan := scratch.Get[int](n + window.product() + 1)
	defer loan.Release()
	starts, rows := offsets(tables, s.origin, &b.sizes, &s.perOutput), integer.Rows{Taps: offsets(tables[n:], 0, &window, &s.perTap), Zero: zero}
	if j.panels.Depthwise && len(rows.Taps)%2 == 1 {
		rows.Taps = append(rows.Taps, 0) // whose weights are zeros
	}
	t, stretch, along := j.inStretches(b)
	defer j.commit(&t, b)
	for first := 0; first < n; first += stretch {
		data, residual := t.from(b, first)
		rows.Data, rows.Starts = s.data, starts[first:first+stretch]
		j.multiply(b, &rows, &integer.Output{
			Epilogue: j.epilogue, Crew: j.Dst.Crew, Data: data, Residual: elem.Slice[float32](residual),
			Stride: t.dst.strides[along], ResidualStride: t.residual.strides[along],
		})
	}
}

func (j *quantizedJob) multiply(b *box, rows *integer.Rows, out *integer.Output) {
	if j.panels.Groups == 1 {
		j.panels.Multiply(j.Level, out, rows, 0, b.firstOut, b.channels)
		return
	}
	inBytes := j.in
	if j.panels.Wide {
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
	widens := j.panels.Wide && !j.panels.Depthwise
	if !widens && !j.signed && j.readsInPlace() {
		return j.sourceOf(b, j.beyond()), j.fill
	}
	s = j.gather(&b.first, &b.sizes, j.channelsOf(b))
	switch {
	case widens:
		wide, loan := scratch.Get[int16](len(s.data))
		integer.Widen(j.Level, wide, s.data, j.fill, j.signed)
		s.release()
		s.data, s.loan = elem.Slice[byte](wide), loan
	case j.signed:
		dispatch.AddScalar(j.Level, s.data, s.data, 128)
		return s, j.fill + 128
	}
	return s, j.fill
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
