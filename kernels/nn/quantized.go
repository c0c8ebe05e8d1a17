package nn

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/conv"
	"github.com/lanes/lanes/internal/algo/integer"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// MaxQuantizedDepth is the most terms of a sum that cannot overflow int32. Deeper weights are refused only if some x would make it overflow.
const MaxQuantizedDepth = integer.SafeDepth

// maxQuantizedOutputs bounds the scratch for their totals, offsets, scales and biases, however few terms they have.
const maxQuantizedOutputs = maxWeights / 16

// QuantizedWeights is the weights of a product or a convolution, at 8 bits, for [ApplyQuantized]. Like a view it copies nothing and
// keeps its error for later, until it is packed. It is safe for concurrent use. It may have 2²⁶ outputs, or 2²² where an int has 32 bits.
type QuantizedWeights struct {
	matrix   strided.Array // as it was given, unless they are filters
	geometry convGeometry
	filters  conv.QuantizedFilters
	err      error
}

// QuantizedMatrix returns b, less its zero points, as the right operand of [MatMul]. zeros is absent, or has one element, or one for each column.
func QuantizedMatrix[W int8 | uint8](b, zeros tensor.View[W]) QuantizedWeights {
	const fn = "nn.QuantizedMatrix"
	w := QuantizedWeights{matrix: *operand.Array(&b)}
	if w.err = check.First(w.matrix.Readable(fn, "b"), operand.Want(fn, "b", b, b.Rank() > 0, "at least one axis")); w.err != nil {
		return w
	}
	columns := w.matrix // of a batch, each product takes its own
	if columns.Rank == 1 {
		columns.Insert(1)
	}
	w.geometry.out = columns.Sizes[columns.Rank-1]
	w.describe(fn, matrixFilters(columns), operand.Array(&zeros), elem.IsSigned[W]())
	w.filters.Window = sliding.Window{sliding.Still, sliding.Still, sliding.Still}
	return w
}

// QuantizedFilters returns weights, less their zero points, as those of [Conv] with options that are
// not Transposed. zeros is absent, or has one element, or one for each channel of the result.
func QuantizedFilters[W int8 | uint8](weights, zeros tensor.View[W], o ConvOptions) (w QuantizedWeights) {
	const fn = "nn.QuantizedFilters"
	if o.Transposed {
		return QuantizedWeights{err: check.Errorf(check.ErrArgument, fn, "Transposed is set, want a plain convolution")}
	}
	all := operand.Array(&weights)
	if w.err = all.Readable(fn, "weights"); w.err == nil {
		w.geometry, w.err = newConvGeometry(fn, &all.Shape, &o)
	}
	if w.err == nil {
		w.describe(fn, w.geometry.arrange(*all), operand.Array(&zeros), elem.IsSigned[W]())
	}
	return w
}

func (w *QuantizedWeights) describe(fn string, arranged strided.Array, zeros *strided.Array, signed bool) {
	w.filters = conv.QuantizedFilters{Weights: arranged, Zeros: *zeros, Signed: signed, Window: w.geometry.window}
	w.err = checkPackable(fn, "the weights", &arranged, arranged.Sizes[arranged.Rank-1])
	if w.err == nil && w.geometry.out > maxQuantizedOutputs {
		w.err = check.Errorf(check.ErrShape, fn, "the weights have %d outputs, want at most %d", w.geometry.out, maxQuantizedOutputs)
	}
	if w.err == nil && !zeros.Absent() {
		w.err = checkPerOutput(fn, "zeros", zeros, w.geometry.out)
	}
}

// checkPerOutput checks an input that has one element, or one for each output.
func checkPerOutput(fn, name string, a *strided.Array, outputs int) error {
	if err := a.Readable(fn, name); err != nil || a.Len == 1 || a.Len == outputs && a.Rank == 1 {
		return err
	}
	return check.Errorf(check.ErrShape, fn, "%s has the shape %s, want one element or [%d]", name, strided.Format(a.List()), outputs)
}

func (w *QuantizedWeights) check(fn string) error {
	if w == nil || w.err == nil && w.filters.Weights.Absent() {
		return check.Errorf(check.ErrArgument, fn, "the weights are empty, want those that QuantizedMatrix or QuantizedFilters returned")
	}
	return w.err
}

func overflowError(fn string) error {
	return check.Errorf(check.ErrArgument, fn, "the sums of the weights could overflow int32, want at most %d terms or smaller weights", MaxQuantizedDepth)
}

// Pack returns a copy of w that is laid out as the kernels read it. Other weights are packed at each use. A matrix may have no batch.
func (w QuantizedWeights) Pack() (QuantizedWeights, error) {
	const fn = "nn.QuantizedWeights.Pack"
	switch err := w.check(fn); {
	case err != nil:
		return QuantizedWeights{}, err
	case w.matrix.Rank > 2:
		return QuantizedWeights{}, check.Errorf(check.ErrShape, fn, "b has the shape %s, want at most 2 axes", strided.Format(w.matrix.List()))
	case w.filters.Weights.Len == 0: // whose other sizes may be vast
		w.filters.Zeros = strided.Array{}
	case !w.filters.Pack(dispatch.Active()):
		return QuantizedWeights{}, overflowError(fn)
	}
	w.matrix = strided.Array{Shape: w.matrix.Shape}
	return w, nil
}

// Padded returns filters with another Before and After. The two share their weights.
func (w QuantizedWeights) Padded(before, after []int) (QuantizedWeights, error) {
	const fn = "nn.QuantizedWeights.Padded"
	err := w.check(fn)
	if err == nil && w.matrix.Rank > 0 {
		err = check.Errorf(check.ErrArgument, fn, "the weights are a matrix, want filters")
	}
	if err == nil {
		err = w.geometry.pad(fn, before, after, nil)
	}
	if err != nil {
		return QuantizedWeights{}, err
	}
	w.filters.Window = w.geometry.window
	return w, nil
}

// ApplyQuantized sets dst to the product or the convolution of x and w, whose sums are exact. Images are padded with InputZero.
// What dst gets depends on its type:
//
//	int32         sum = Σ (x − InputZero)·(w − zeros) + Offsets
//	float32       y = Activation(sum·(InputScale·WeightScales) + Bias + Residual)
//	int8, uint8   round(y / OutputScale) + OutputZero, with ties to even, saturating; NaN gives the least result
//
// These are ONNX's MatMulInteger and ConvInteger, and its QLinearMatMul and QLinearConv. With
// no activation but [Clip], the result has the same bits on every CPU.
func ApplyQuantized[D int8 | uint8 | int32 | float32, X int8 | uint8](dst tensor.View[D], x tensor.View[X], w *QuantizedWeights, s *Scaling) error {
	return applyQuantized(operand.Array(&dst), operand.Array(&x), tensor.TypeOf[D](), tensor.TypeOf[X](), w, s)
}

func applyQuantized(dst, x *strided.Array, dstType, xType tensor.Type, w *QuantizedWeights, s *Scaling) error {
	const fn = "nn.ApplyQuantized"
	if err := check.First(w.check(fn), dst.Writable(fn, "dst"), x.Readable(fn, "x")); err != nil {
		return err
	}
	shape, err := w.outputShape(fn, x.Shape)
	if err != nil {
		return err
	}
	if err := check.First(dst.Shaped(fn, "dst", &shape), dst.Apart(fn, "dst", "x", x), w.checkApart(fn, dst),
		s.check(fn, dst, dstType, xType, w.geometry.out)); err != nil || dst.Len == 0 {
		return err
	}
	epilogue, loan := s.epilogue(dispatch.Active(), dstType, w.geometry.out)
	defer loan.Release()
	o, residual := conv.QuantizedOperands{Zero: byte(s.InputZero), Signed: xType == tensor.TypeInt8, Epilogue: epilogue}, s.Epilogue.residual(&shape)
	if w.matrix.Rank > 0 {
		return w.multiply(fn, &o, dst, x, &residual)
	}
	if o.Images = imagesOf(*dst, *x, residual); !w.filters.Apply(&o) {
		return overflowError(fn)
	}
	return nil
}

func (w *QuantizedWeights) outputShape(fn string, x strided.Shape) (strided.Shape, error) {
	if w.matrix.Rank > 0 {
		return productShape(fn, &x, &w.matrix.Shape)
	}
	return w.geometry.outputShape(fn, x)
}

// checkApart checks that dst shares no memory with weights that are not packed.
func (w *QuantizedWeights) checkApart(fn string, dst *strided.Array) error {
	weights := &w.filters.Weights
	if w.matrix.Rank > 0 {
		weights = &w.matrix
	}
	if len(weights.Data) == 0 {
		return nil
	}
	return check.First(dst.Apart(fn, "dst", "the weights", weights), dst.Apart(fn, "dst", "zeros", &w.filters.Zeros))
}
