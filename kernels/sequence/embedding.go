package sequence

import (
	"math"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// MeanPool sets dst to the mean of the tokens that count in each sequence, or to 0
// where none does, as the Pooling of sentence-transformers. The shapes are
// (batch, width) for dst, (batch, steps, width) for tokens and (batch, steps) for mask.
func MeanPool[M Mask](dst, tokens tensor.View[float32], mask tensor.View[M]) error {
	const fn = "sequence.MeanPool"
	batch, steps, width := tokens.Size(0), tokens.Size(1), tokens.Size(2)
	err := check.First(operand.Readable(fn, "tokens", tokens),
		operand.Want(fn, "tokens", tokens, tokens.Rank() == 3, "(batch, steps, width)"),
		operand.Input(fn, "mask", mask, batch, steps), operand.Output(fn, "dst", dst, batch, width),
		operand.Apart(fn, "dst", dst, "tokens", tokens), operand.Apart(fn, "dst", dst, "mask", mask))
	if err != nil || dst.Len() == 0 {
		return err
	}
	level := dispatch.Active()
	counts, loan := readMask(level, mask)
	defer loan.Release()
	in, out := operand.Read(level, tokens), operand.Write(dst)
	defer in.Release()
	parallel.For(poolJob{level, out.Data, in.Data, counts, steps, width}, batch, parallel.Cheap.Of(len(in.Data)))
	out.Commit(level)
	return nil
}

// poolJob has an item for each sequence.
type poolJob struct {
	level        dispatch.Level
	dst, tokens  []float32
	counts       []bool
	steps, width int
}

func (j poolJob) Run(from, to int) {
	sum, loan := scratch.Get[float32](j.width)
	defer loan.Release()
	for i := from; i < to; i++ {
		mean, counts := j.dst[i*j.width:][:j.width], j.counts[i*j.steps:][:j.steps]
		clear(mean)
		for step := 0; step < j.steps; step++ { // a run of tokens, and the padding that ends it
			run := slices.Index(counts[step:], false)
			if run < 0 {
				run = j.steps - step
			}
			if run > 0 {
				flat.ReduceColumns(j.level, flat.Sum, sum, j.tokens[(i*j.steps+step)*j.width:][:run*j.width], run, j.width)
				dispatch.Add(j.level, mean, mean, sum)
			}
			step += run
		}
		dispatch.DivideScalar(j.level, mean, mean, float32(max(1, dispatch.Count(j.level, counts))))
	}
}

// Normalize sets dst to x / max(‖x‖₂, 1e-12) along the last axis, as PyTorch's
// normalize and the Normalize of sentence-transformers. It works in place.
func Normalize(dst, x tensor.View[float32]) error {
	if err := checkRows("sequence.Normalize", dst, "x", x); err != nil || x.Len() == 0 {
		return err
	}
	level, width := dispatch.Active(), x.Size(x.Rank()-1)
	in, out := operand.Read(level, x), operand.Write(dst)
	defer in.Release()
	parallel.For(normalizeJob{level, out.Data, in.Data, width}, x.Len()/width, parallel.Cheap.Times(3).Of(x.Len()))
	out.Commit(level)
	return nil
}

// checkRows checks an input that has a last axis, and an output of its shape that may be that input.
func checkRows(fn string, dst tensor.View[float32], name string, x tensor.View[float32]) error {
	return check.First(operand.Readable(fn, name, x), operand.Want(fn, name, x, x.Rank() > 0, "at least one axis"),
		operand.OutputLike(fn, "dst", dst, x), operand.SameOrApart(fn, "dst", dst, name, x))
}

// normalizeJob has an item for each row.
type normalizeJob struct {
	level  dispatch.Level
	dst, x []float32
	width  int
}

func (j normalizeJob) Run(from, to int) {
	const leastNorm = 1e-12
	squares, loan := scratch.Get[float32](j.width)
	defer loan.Release()
	norm := func(x []float32) float64 {
		dispatch.Square(j.level, squares, x)
		return math.Sqrt(float64(flat.Reduce(j.level, flat.Sum, squares)))
	}
	for i := from; i < to; i++ {
		dst, x := j.dst[i*j.width:][:j.width], j.x[i*j.width:][:j.width]
		length := norm(x)
		if math.IsInf(length, 1) { // the squares overflowed
			dispatch.MultiplyScalar(j.level, dst, x, 0x1p-80)
			x, length = dst, norm(dst)
		}
		dispatch.DivideScalar(j.level, dst, x, float32(max(length, leastNorm)))
	}
}
