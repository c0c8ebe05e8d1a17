package sequence

import (
	"math"
	"math/rand/v2"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// SampleOptions is the options of [Sample] and [Probabilities]. They apply in
// this order, as Hugging Face's logits warpers do.
type SampleOptions struct {
	// Temperature divides the logits. 0 takes the first of the largest.
	Temperature float64
	// TopK keeps the tokens that are as likely as the k-th, or more. 0 keeps all.
	TopK int
	// TopP keeps the fewest of the likeliest tokens that have this share of the
	// probability that TopK left; of equal ones, the earlier. 0 and 1 keep all.
	TopP float64

	_ [0]func()
}

// DefaultSample returns a Temperature of 1, and keeps all tokens.
func DefaultSample() SampleOptions { return SampleOptions{Temperature: 1} }

// Sample draws a token for each row of logits, whose last axis is the vocabulary.
// A logit of −Inf is never drawn. A row with NaN or +Inf, or only −Inf, is an error.
//
// It takes one number from source for each row, in order, and the same numbers give
// the same tokens on every CPU. With a Temperature of 0 it takes none, and source may be nil.
func Sample[I kernels.Index](dst []I, logits tensor.View[float32], source rand.Source, opt SampleOptions) error {
	const fn = "sequence.Sample"
	err := check.First(checkSampling(fn, logits, opt),
		check.Length(fn, "dst", len(dst), "the rows of logits", operand.BatchOf(logits, 1).Len()),
		operand.Apart(fn, "dst", tensor.Of(dst, len(dst)), "logits", logits))
	if err == nil && source == nil && opt.Temperature > 0 {
		err = check.Errorf(check.ErrArgument, fn, "source is nil, want one for a Temperature above 0")
	}
	if err != nil {
		return err
	}
	rows, err := readLogits(fn, logits, opt)
	if err != nil {
		return err
	}
	defer rows.release()
	numbers, loan := scratch.Get[uint64](len(dst))
	defer loan.Release()
	if clear(numbers); opt.Temperature > 0 {
		for i := range numbers {
			numbers[i] = source.Uint64()
		}
	}
	parallel.For(sampleJob[I]{rows, dst, numbers}, len(dst), parallel.Indexed.Of(logits.Len()))
	return nil
}

// Probabilities sets dst to the chance that [Sample] has of drawing each token. It works in place.
func Probabilities(dst, logits tensor.View[float32], opt SampleOptions) error {
	const fn = "sequence.Probabilities"
	if err := check.First(checkSampling(fn, logits, opt), checkRows(fn, dst, "logits", logits)); err != nil {
		return err
	}
	rows, err := readLogits(fn, logits, opt)
	if err != nil {
		return err
	}
	defer rows.release()
	out := operand.Write(dst)
	parallel.For(probabilityJob{rows, out.Data}, len(rows.peaks), parallel.Indexed.Of(logits.Len()))
	out.Commit(rows.level)
	return nil
}

func checkSampling(fn string, logits tensor.View[float32], opt SampleOptions) error {
	vocabulary := logits.Size(logits.Rank() - 1)
	return check.First(operand.Readable(fn, "logits", logits),
		operand.Want(fn, "logits", logits, logits.Rank() > 0 && vocabulary > 0 && vocabulary <= mostTokens, "a last axis of 1 to 2^23 tokens"),
		check.FiniteNotNegative(fn, "Temperature", opt.Temperature),
		check.Between(fn, "TopK", opt.TopK, 0, math.MaxInt),
		check.Float(fn, "TopP", opt.TopP, opt.TopP >= 0 && opt.TopP <= 1, "0 to 1"))
}

// logitRows is logits whose rows each have a finite peak.
type logitRows struct {
	level      dispatch.Level
	logits     operand.Elements[float32]
	peaks      []float32
	loan       *scratch.Loan
	vocabulary int
	opt        SampleOptions
}

func readLogits(fn string, logits tensor.View[float32], opt SampleOptions) (logitRows, error) {
	r := logitRows{level: dispatch.Active(), vocabulary: logits.Size(logits.Rank() - 1), opt: opt}
	r.logits = operand.Read(r.level, logits)
	r.peaks, r.loan = scratch.Get[float32](logits.Len() / r.vocabulary)
	flat.ReduceRows(r.level, flat.Max, r.peaks, r.logits.Data, r.vocabulary)
	for row, peak := range r.peaks {
		if peak-peak != 0 {
			r.release()
			return logitRows{}, check.Errorf(check.ErrArgument, fn, "the largest of row %d of logits is %v, want a finite number", row, peak)
		}
	}
	return r, nil
}

func (r *logitRows) release() {
	r.logits.Release()
	r.loan.Release()
}

// lottery returns that of a row. Release it.
func (r *logitRows) lottery(row int) lottery {
	return newLottery(r.level, r.logits.Data[row*r.vocabulary:][:r.vocabulary], r.peaks[row], r.opt)
}

// sampleJob has an item for each row.
type sampleJob[I kernels.Index] struct {
	logitRows
	dst     []I
	numbers []uint64
}

func (j sampleJob[I]) Run(from, to int) {
	for row := from; row < to; row++ {
		l := j.lottery(row)
		j.dst[row] = I(l.draw(j.numbers[row]))
		l.release()
	}
}

// probabilityJob has an item for each row.
type probabilityJob struct {
	logitRows
	dst []float32
}

func (j probabilityJob) Run(from, to int) {
	for row := from; row < to; row++ {
		l := j.lottery(row)
		l.chances(j.dst[row*j.vocabulary:][:j.vocabulary])
		l.release()
	}
}
