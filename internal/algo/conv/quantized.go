package conv

import (
	"github.com/lanes/lanes/dispatch"
	generic "github.com/lanes/lanes/generic/dense"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/integer"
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
	side    int // of Winograd's tiles, if the panels are for those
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
	form.side, form.bytes, form.line = f.side, 3, generic.PanelCols // between a byte and a sum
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
		if panels, ok = integer.Survey(level, &w, make([]int32, w.TotalsLen())); !ok {
			return
		}
		pack := panels.Pack
		if form := f.form(level); form.suitsWinograd() && panels.GainsByWinograd() {
			panels, pack, f.side = integer.WinogradPanels(level, w.Shape), panels.PackWinograd, integer.Side
		}
		pack(elem.Slice[byte](dense.Aligned[float32](panels.Len()/4)), &w)
		f.panels = &panels
	})
	f.Weights.Data, f.Zeros = nil, strided.Array{}
	return ok
}

// Fits reports whether Apply will take filters that are not packed.
func (f *QuantizedFilters) Fits(level dispatch.Level) (ok bool) {
	f.withWeights(level, func(w integer.Weights) {
		totals, loan := scratch.Get[int32](w.TotalsLen())
		defer loan.Release()
		_, ok = integer.Survey(level, &w, totals)
	})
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
