package sequence

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// CTCOptions is the options of [DecodeCTC].
type CTCOptions struct {
	// Blank is the class that stands for no symbol: 0 is the first, and −1 the last.
	Blank int
	// Logits says that the scores are logits or log-probabilities, so that
	// confidences come from their softmax. Otherwise they are probabilities.
	Logits bool

	_ [0]func()
}

// DefaultCTC returns PaddleOCR's options: probabilities, with the blank first.
func DefaultCTC() CTCOptions { return CTCOptions{} }

// Symbol is a run of steps that have the same best class.
type Symbol struct {
	Class      int
	Step       int     // the first of the run
	Confidence float32 // the probability of Class at Step
}

// Transcript is what one sequence spells.
type Transcript struct {
	Symbols    []Symbol
	Confidence float32 // the mean over the symbols, or 0 without any
}

// DecodeCTC decodes greedily, as PaddleOCR's CTCLabelDecode does: it takes the
// best class of each step, joins runs of the same one, and drops the blanks.
// Of equal scores the first wins.
//
// The scores have the shape (batch, steps, classes). Lengths has the steps that
// count in each sequence, or is nil for all. Dst has a transcript for each
// sequence; its symbols are replaced, and their memory is reused.
func DecodeCTC(dst []Transcript, scores tensor.View[float32], lengths []int, opt CTCOptions) error {
	if err := checkCTC(dst, scores, lengths, opt); err != nil {
		return err
	}
	if opt.Blank < 0 {
		opt.Blank += scores.Size(2)
	}
	level := dispatch.Active()
	in := operand.Read(level, scores)
	defer in.Release()
	parallel.For(ctcJob{level, dst, in.Data, lengths, scores.Size(1), scores.Size(2), opt}, len(dst), parallel.Cheap.Of(len(in.Data)))
	return nil
}

func checkCTC(dst []Transcript, scores tensor.View[float32], lengths []int, opt CTCOptions) error {
	const fn = "sequence.DecodeCTC"
	batch, steps, classes := scores.Size(0), scores.Size(1), scores.Size(2)
	err := check.First(operand.Readable(fn, "scores", scores),
		operand.Want(fn, "scores", scores, scores.Rank() == 3 && classes > 0, "(batch, steps, classes), with at least one class"),
		check.Length(fn, "dst", len(dst), "the batch of scores", batch),
		check.Between(fn, "Blank", opt.Blank, -classes, classes-1))
	if err != nil || lengths == nil {
		return err
	}
	for i, length := range lengths {
		if length < 0 || length > steps {
			return check.Errorf(check.ErrArgument, fn, "lengths[%d] is %d, want 0 to %d", i, length, steps)
		}
	}
	return check.Length(fn, "lengths", len(lengths), "the batch of scores", batch)
}

// ctcJob has an item for each sequence.
type ctcJob struct {
	level          dispatch.Level
	dst            []Transcript
	scores         []float32
	lengths        []int
	steps, classes int
	opt            CTCOptions
}

func (j ctcJob) Run(from, to int) {
	for i := from; i < to; i++ {
		length := j.steps
		if j.lengths != nil {
			length = j.lengths[i]
		}
		j.dst[i] = j.decode(j.dst[i].Symbols[:0], j.scores[i*j.steps*j.classes:][:length*j.classes])
	}
}

func (j *ctcJob) decode(symbols []Symbol, scores []float32) Transcript {
	best, loan := scratch.Get[int](len(scores) / j.classes)
	defer loan.Release()
	flat.ArgMax(j.level, best, scores, j.classes)
	var sum float64
	for step, class := range best {
		if class == j.opt.Blank || step > 0 && class == best[step-1] {
			continue
		}
		row := scores[step*j.classes:][:j.classes]
		confidence := row[class]
		if j.opt.Logits {
			_, odds := flat.SoftmaxTerms(j.level, row)
			confidence = 1 / odds
		}
		symbols = append(symbols, Symbol{class, step, confidence})
		sum += float64(confidence)
	}
	return Transcript{symbols, float32(sum / float64(max(1, len(symbols))))}
}
