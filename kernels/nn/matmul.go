package nn

import (
	"math/bits"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// MatMul sets dst to the matrix product of a and b, after the epilogue. As in NumPy, the last two
// axes are the matrices, and those before them broadcast; an a of one axis is a row, and such
// a b is a column, and dst then lacks that axis. To transpose an operand, pass its transposed view.
func MatMul[T Float](dst, a, b tensor.View[T], e Epilogue[T]) error {
	const fn = "nn.MatMul"
	if err := check.First(operand.Readable(fn, "b", b), operand.Apart(fn, "dst", dst, "b", b)); err != nil {
		return err
	}
	return multiply(fn, &dst, &a, operand.Array(&b), &dense.Panels[T]{}, &e)
}

// MatMulShape appends to dst the shape of the product of operands of the shapes a and b.
func MatMulShape(dst, a, b []int) ([]int, error) {
	const fn = "nn.MatMulShape"
	left, errA := strided.ShapeOf(fn, "a", a)
	right, errB := strided.ShapeOf(fn, "b", b)
	if err := check.First(errA, errB); err != nil {
		return dst, err
	}
	shape, err := productShape(fn, &left, &right)
	if err != nil {
		return dst, err
	}
	return append(dst, shape.List()...), nil
}

// Weights is the right operand of many products, laid out once as the kernels read it.
// It is safe for concurrent use.
type Weights[T Float] struct {
	matrix strided.Array // only its shape, if there are panels
	panels dense.Panels[T]
}

// maxWeights bounds what is packed, which padding can make 16 times as large as a view: 2³⁰, or 2²⁶ where an int has 32 bits.
const maxWeights = min(1<<30, 1<<(bits.UintSize-6))

// checkPackable checks the size of weights that are packed in rows of so many outputs.
func checkPackable(fn, name string, weights *strided.Array, outputs int) error {
	if weights.Len > maxWeights || weights.Len > 0 && weights.Len/outputs > maxWeights/dense.WholeLines[float32](outputs) {
		return check.Errorf(check.ErrShape, fn, "%s has the shape %s, want at most %d elements once its %d outputs are rounded up to a multiple of %d",
			name, strided.Format(weights.List()), maxWeights, outputs, dense.LineLen[float32]())
	}
	return nil
}

// Pack copies a matrix of the shape [inputs, outputs]. For PyTorch's [outputs, inputs], pass b.Transpose().
// With the outputs rounded up to a multiple of 16, it may have 2³⁰ elements, or 2²⁶ where an int has 32 bits.
func Pack[T Float](b tensor.View[T]) (*Weights[T], error) {
	const fn = "nn.Pack"
	if err := operand.Input(fn, "b", b, operand.Any, operand.Any); err != nil {
		return nil, err
	}
	depth, cols := b.Size(0), b.Size(1)
	if err := checkPackable(fn, "b", operand.Array(&b), cols); err != nil {
		return nil, err
	}
	if cols <= dense.Few || depth == 0 { // dot products read it by columns, and an empty one has no panels
		columns := tensor.Of(make([]T, b.Len()), cols, depth).Transpose()
		return &Weights[T]{matrix: *operand.Array(&columns)}, tensor.Copy(columns, b)
	}
	defer operand.Array(&b).Pin().Release()
	shape, room := operand.Array(&b).Shape, dense.Aligned[T](dense.PanelsLen[T](depth, cols))
	return &Weights[T]{strided.Array{Shape: shape}, dense.Pack(dispatch.Active(), room, matrixOf[T](operand.Array(&b)), depth, cols)}, nil
}

// MatMul is [MatMul] with w for b.
func (w *Weights[T]) MatMul(dst, a tensor.View[T], e Epilogue[T]) error {
	const fn = "nn.Weights.MatMul"
	if w == nil || w.matrix.Rank == 0 {
		return check.Errorf(check.ErrArgument, fn, "the weights are empty, want those that Pack returned")
	}
	b := w.matrix
	return multiply(fn, &dst, &a, &b, &w.panels, &e)
}

// productShape is the rule of MatMul.
func productShape(fn string, a, b *strided.Shape) (shape strided.Shape, err error) {
	mismatch := func(want string) error {
		return check.Errorf(check.ErrShape, fn, "a has the shape %s and b %s, want %s", strided.Format(a.List()), strided.Format(b.List()), want)
	}
	if a.Rank == 0 || b.Rank == 0 {
		return shape, mismatch("at least one axis in each")
	}
	batchA, batchB := max(a.Rank-2, 0), max(b.Rank-2, 0)
	if a.Sizes[a.Rank-1] != b.Sizes[batchB] {
		return shape, mismatch("as many columns in a as rows in b")
	}
	batch, err := tensor.BroadcastShape(shape.Sizes[:0], a.Sizes[:batchA], b.Sizes[:batchB])
	if err != nil {
		return shape, mismatch("sizes before the last two that are equal or 1")
	}
	shape.Rank = len(batch)
	shape.Rank += copy(shape.Sizes[shape.Rank:], a.Sizes[batchA:a.Rank-1])
	shape.Rank += copy(shape.Sizes[shape.Rank:], b.Sizes[batchB+1:b.Rank])
	return shape, shape.Check(fn, "the result")
}

// multiply takes a b that has been checked, and for which panels stand if they have columns. It changes its arguments.
func multiply[T Float](fn string, dstView, aView *tensor.View[T], b *strided.Array, panels *dense.Panels[T], e *Epilogue[T]) error {
	dst, a := operand.Array(dstView), operand.Array(aView)
	if err := check.First(dst.Writable(fn, "dst"), a.Readable(fn, "a")); err != nil {
		return err
	}
	shape, err := productShape(fn, &a.Shape, &b.Shape)
	if err != nil {
		return err
	}
	cols := 1
	if b.Rank > 1 {
		cols = b.Sizes[b.Rank-1]
	}
	if err := check.First(dst.Shaped(fn, "dst", &shape), dst.Apart(fn, "dst", "a", a), e.check(fn, dst, cols)); err != nil || dst.Len == 0 {
		return err
	}
	residual := e.residual(&shape)
	if b.Rank == 1 {
		insertAxis(0, b, dst, &residual)
	}
	if a.Rank == 1 {
		insertAxis(1, a, dst, &residual)
	}

	level := dispatch.Active()
	defer a.Pin().Release()
	defer b.Pin().Release()
	bias := operand.Read(level, e.Bias)
	defer bias.Release()
	if !residual.Absent() && !hasContiguousRows(&residual) {
		copied := strided.Read[T](level, &residual)
		defer copied.Release()
		residual = strided.Contiguous(copied.Data, residual.Shape)
	}
	out := *dst
	if !hasContiguousRows(dst) {
		room := strided.Reserve[T](dst)
		defer room.Commit(level, dst)
		out = strided.Contiguous(room.Data, dst.Shape)
	}
	batch := batchOf[T](&out, a, b, &residual, e.output(dst))
	batch.Level, batch.Packed, batch.Out.Bias = level, *panels, bias.Data
	batch.Multiply()
	return nil
}

// insertAxis gives each array that is present an axis of size 1, before so many of its last.
func insertAxis(before int, arrays ...*strided.Array) {
	for _, a := range arrays {
		if !a.Absent() {
			a.Insert(a.Rank - before)
		}
	}
}

// hasContiguousRows reports whether an array can be a dense.Output as it lies.
func hasContiguousRows(a *strided.Array) bool {
	return !a.Inline && a.Strides[a.Rank-1] == 1 && slices.Min(a.Strides[:a.Rank]) >= 0
}

// matrixOf returns the last two axes of an array that has memory.
func matrixOf[T Float](a *strided.Array) dense.Matrix[T] {
	return dense.Matrix[T]{Data: elem.Slice[T](a.Data), Offset: a.Offset, RowStride: a.Strides[a.Rank-2], ColStride: a.Strides[a.Rank-1]}
}

func batchOf[T Float](dst, a, b, residual *strided.Array, out dense.Output[T]) dense.Batch[T] {
	rank := dst.Rank
	out.Data, out.Stride = elem.Slice[T](dst.Data), dst.Strides[rank-2]
	out.Residual, out.ResidualStride = elem.Slice[T](residual.Data), residual.Strides[rank-2]
	batch := dense.Batch[T]{Rank: rank - 2, Product: dense.Product[T]{
		Rows: dst.Sizes[rank-2], Depth: a.Sizes[a.Rank-1], Cols: dst.Sizes[rank-1], A: matrixOf[T](a), B: matrixOf[T](b), Out: out,
	}}
	for axis := range batch.Rank {
		batch.Axes[axis] = dense.BatchAxis{
			Size: dst.Sizes[axis], A: a.StrideAs(axis, rank), B: b.StrideAs(axis, rank), Out: dst.Strides[axis], Residual: residual.Strides[axis],
		}
	}
	return batch
}
