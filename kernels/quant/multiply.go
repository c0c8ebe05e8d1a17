package quant

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// output turns the sums of a channel into floats: (sum · (scale · scales[channel]))
// / maxRange + bias[channel]. Either slice may be nil.
type output struct {
	scale, maxRange float32
	scales, bias    []float32
}

// spread writes the factor and the bias of every channel, and of the padding after them.
func (o output) spread(factors, bias []float32) {
	negativeZero := math.Float32frombits(1 << 31) // adding it changes nothing, not even a zero's sign
	for i := range factors {
		factors[i], bias[i] = o.scale, negativeZero
	}
	for i, scale := range o.scales {
		factors[i] *= scale
	}
	copy(bias, o.bias)
}

// product is a checked matrix product. An item of its work multiplies one block
// of activations by one panel of weights. Items that follow each other share the
// block, which is widened to 16 bits once and stays in the cache.
type product[D int32 | float32, A Byte] struct {
	level         dispatch.Level
	dst           []D
	x             []A
	zero          A
	w             *Matrix
	factors, bias []float32
	maxRange      float32
}

func multiply[D int32 | float32, A Byte](level dispatch.Level, dst []D, x []A, zero A, w *Matrix, inner int, o output) {
	if len(dst) == 0 {
		return
	}
	panels := panelsFor(w.out)
	channels := panels * generic.PanelWidth
	perChannel, loan := scratch.Get[float32](2 * channels)
	defer loan.Release()
	p := product[D, A]{level, dst, x, zero, w, perChannel[:channels], perChannel[channels:], o.maxRange}
	if elem.IsFloat[D]() {
		o.spread(p.factors, p.bias)
	}
	switch {
	case inner == 1:
		p.runRows()
	case inner <= narrowPlane && inner < w.out:
		p.runNarrowPlanes(inner)
	default:
		p.runPlanes(inner)
	}
}

func (p product[D, A]) work() parallel.Work { return parallel.Product.Times(p.w.in).Of(len(p.dst)) }

func (p product[D, A]) runRows() {
	blocks := (len(p.x)/p.w.in-1)/blockRows + 1
	parallel.For(rowsJob[D, A](p), blocks*panelsFor(p.w.out), p.work())
}

func (p product[D, A]) runPlanes(inner int) {
	weights, loan := scratch.Get[int16](len(p.w.panels))
	defer loan.Release()
	dispatch.WidenBytes(p.level, weights, p.w.panels, 0)
	blocks := len(p.x) / (p.w.in * inner) * panelsFor(inner)
	parallel.For(planesJob[D, A]{p, weights, inner}, blocks*panelsFor(p.w.out), p.work())
}

// narrowPlane is the most positions that leave so much of a panel empty that rows are faster.
const narrowPlane = generic.PanelWidth / 2

// runNarrowPlanes takes a group of images at a time. Transposed, its (images·channels, inner)
// is (inner·images, channels), which has the channels last.
func (p product[D, A]) runNarrowPlanes(inner int) {
	in, out := p.w.in, p.w.out
	images := len(p.x) / (in * inner)
	group := min(images, max(longestRun/max(in, out), blockRows)/inner)
	x, xLoan := scratch.Get[A](group * in * inner)
	defer xLoan.Release()
	dst, dstLoan := scratch.Get[D](group * out * inner)
	defer dstLoan.Release()
	for first := 0; first < images; first += group {
		n, rows := min(group, images-first), p
		rows.x, rows.dst = x[:n*in*inner], dst[:n*out*inner]
		flat.Transpose(p.level, rows.x, p.x[first*in*inner:], n*in, inner, n*in, inner)
		rows.runRows()
		flat.Transpose(p.level, p.dst[first*out*inner:], rows.dst, inner, n*out, inner, n*out)
	}
}

// blockRows is a whole number of the kernels' tiles.
const blockRows = 48

// rowsJob is the product with the channels last. A block is blockRows rows, and
// lanes run along the output channels.
type rowsJob[D int32 | float32, A Byte] product[D, A]

func (j rowsJob[D, A]) Run(from, to int) {
	in, out, panels := j.w.in, j.w.out, panelsFor(j.w.out)
	allRows := len(j.x) / in
	block, loan := scratch.Get[int16](min(blockRows, allRows)*in + 1)
	defer loan.Release()
	for item := from; item < to; item++ {
		row, panel := item/panels*blockRows, item%panels
		rows := min(blockRows, allRows-row)
		if item == from || panel == 0 {
			dispatch.WidenBytes(j.level, block[:rows*in], j.x[row*in:][:rows*in], j.zero)
		}
		channel := panel * generic.PanelWidth
		cols := min(generic.PanelWidth, out-channel)
		dispatch.MatMulRows(j.level, window(j.dst, row*out+channel, rows, cols, out), block, j.w.panel(panel),
			j.factors[channel:], j.bias[channel:], j.maxRange, rows, cols, in, out)
	}
}

// planesJob is the product with the channels first. A block is a panel of
// positions, and lanes run along those.
type planesJob[D int32 | float32, A Byte] struct {
	product[D, A]
	weights []int16
	inner   int
}

func (j planesJob[D, A]) Run(from, to int) {
	in, out, panels, blocksPerImage := j.w.in, j.w.out, panelsFor(j.w.out), panelsFor(j.inner)
	block, loan := scratch.Get[int16](generic.PanelLen(in))
	defer loan.Release()
	for item := from; item < to; item++ {
		image, position, panel := item/panels/blocksPerImage, item/panels%blocksPerImage*generic.PanelWidth, item%panels
		cols := min(generic.PanelWidth, j.inner-position)
		if item == from || panel == 0 {
			dispatch.PackPanel(j.level, block, window(j.x, image*in*j.inner+position, in, cols, j.inner), j.zero, in, cols, j.inner)
		}
		channel := panel * generic.PanelWidth
		rows := min(generic.PanelWidth, out-channel)
		dispatch.MatMulPlanes(j.level, window(j.dst, (image*out+channel)*j.inner+position, rows, cols, j.inner),
			j.weights[panel*len(block):][:len(block)], block, j.factors[channel:], j.bias[channel:], j.maxRange, rows, cols, in, j.inner)
	}
}

// window returns s from the first to the last element of a rectangle.
func window[T elem.Number](s []T, start, rows, cols, stride int) []T {
	return s[start : start+(rows-1)*stride+cols]
}
