package detect

import (
	"math"
	"math/rand/v2"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// What a sampler says of an anchor. The others get 0, and are ignored.
const positive, negative = 1, -1

// SampleAll sets samples to +1 (positive) where matches is at least 0, and to −1
// (negative) elsewhere. It leaves the mining of negatives to the loss.
func SampleAll(samples tensor.View[float32], matches tensor.View[int32]) error {
	const fn = "detect.SampleAll"
	if err := check.First(
		operand.Readable(fn, "matches", matches),
		operand.OutputLike(fn, "samples", samples, matches),
		operand.Apart(fn, "samples", samples, "matches", matches),
	); err != nil {
		return err
	}
	level := dispatch.Active()
	in, out := operand.Read(level, matches), operand.Write(samples)
	defer in.Release()
	matched, loan := scratch.Get[bool](len(in.Data))
	defer loan.Release()
	dispatch.CompareScalar(level, matched, in.Data, 0, generic.GreaterEqual)
	dispatch.Fill(level, out.Data, negative)
	dispatch.WhereScalar(level, out.Data, matched, positive, out.Data)
	out.Commit(level)
	return nil
}

// OHEMSampler takes the negatives that the network gets most wrong.
type OHEMSampler struct {
	// An image with P matched anchors gets ⌊max(MinNegatives, NegativeRatio·P)⌋ negatives, as far
	// as there are candidates. NegativeRatio must be above 0.
	NegativeRatio float32
	MinNegatives  int
	// A candidate is an unmatched anchor whose largest IoU is below this. With 0 there are none.
	Below float32

	_ [0]func()
}

// DefaultOHEMSampler returns three negatives for each positive, from IoUs below 0.5.
func DefaultOHEMSampler() OHEMSampler { return OHEMSampler{NegativeRatio: 3, Below: 0.5} }

func (s OHEMSampler) check(fn string) error {
	ratio := s.NegativeRatio
	return check.First(check.Float(fn, "OHEMSampler.NegativeRatio", ratio, ratio > 0 && ratio < infinity, "a finite number above 0"),
		check.Between(fn, "OHEMSampler.MinNegatives", s.MinNegatives, 0, math.MaxInt), check.Number(fn, "OHEMSampler.Below", s.Below))
}

// Sample sets samples (B,N) to +1 for matched anchors, to −1 for the candidates with
// the largest cross-entropy as background, and to 0 for the rest. It takes matches and
// each anchor's largest IoU, both (B,N), and logits (B,N,C+1) with the background first.
// Of equal losses the lower anchor goes first, and NaN before all.
func (s OHEMSampler) Sample(samples tensor.View[float32], matches tensor.View[int32], maxIoU, logits tensor.View[float32]) error {
	const fn = "detect.OHEMSampler.Sample"
	if err := check.First(
		checkSampling(fn, samples, matches, maxIoU),
		checkLogits(fn, "logits", logits, operand.BatchOf(matches, 0)),
		operand.Apart(fn, "samples", samples, "logits", logits),
		s.check(fn),
	); err != nil || samples.Len() == 0 {
		return err
	}
	level, n := dispatch.Active(), matches.Size(-1)
	matched, overlap, out := operand.Read(level, matches), operand.Read(level, maxIoU), operand.Write(samples)
	defer matched.Release()
	defer overlap.Release()
	job := ohemJob{level, s, out.Data, overlap.Data, logits, matched.Data, n}
	parallel.For(job, samples.Len()/n, (2 * parallel.Indexed).Of(logits.Len()))
	out.Commit(level)
	return nil
}

// checkSampling checks the arguments that the samplers share.
func checkSampling(fn string, samples tensor.View[float32], matches tensor.View[int32], maxIoU tensor.View[float32]) error {
	return check.First(
		operand.Batched(fn, "matches", matches, "(B,N)", operand.Any),
		operand.OutputLike(fn, "samples", samples, matches),
		operand.Input(fn, "maxIoU", maxIoU, matches.Shape()...),
		operand.Disjoint(fn, operand.Out("samples", samples), operand.In("matches", matches), operand.In("maxIoU", maxIoU)),
		checkCount(fn, "matches", matches.Size(-1)),
	)
}

// ohemJob has an item for each image.
type ohemJob struct {
	level           dispatch.Level
	sampler         OHEMSampler
	samples, maxIoU []float32
	logits          tensor.View[float32]
	matches         []int32
	n               int
}

func (j ohemJob) Run(from, to int) {
	var a arena
	defer a.release()
	room := borrow[int32](&a, j.n)
	for image := from; image < to; image++ {
		samples, matches := ofImage(j.samples, image, j.n), ofImage(j.matches, image, j.n)
		clear(samples)
		positives := positionsWhere(j.level, room, matches, generic.GreaterEqual, 0)
		setAt(samples, positives, positive)
		setAt(samples, j.sampler.hardest(j.level, room, positives, ofImage(j.maxIoU, image, j.n), j.logits, image), negative)
	}
}

// hardest returns one image's negatives. They are put in room, which positives may share.
func (s OHEMSampler) hardest(level dispatch.Level, room, positives []int32, maxIoU []float32, logits tensor.View[float32], image int) []int32 {
	var a arena
	defer a.release()
	n, cols := len(maxIoU), logits.Size(-1)
	eligible := borrow[bool](&a, n)
	dispatch.CompareScalar(level, eligible, maxIoU, s.Below, generic.Less)
	setAt(eligible, positives, false)
	pool := borrow[int32](&a, n)
	pool = pool[:dispatch.CompactIndices(level, pool, eligible, 0)]
	k := int(min(max(float64(s.MinNegatives), float64(s.NegativeRatio*float32(len(positives)))), float64(len(pool))))
	if k == 0 {
		return nil
	}
	loss := borrow[float32](&a, n)
	softmaxInBlocks(level, logits, image*n, n, true, func(row int, part []float32) {
		for i := 0; i < len(part); i, row = i+cols, row+1 {
			loss[row] = -part[i]
		}
	})
	flat.TopK(level, nil, room[:k], gathered(loss, loss, pool), len(pool), k, true)
	return gathered(room, pool, room[:k])
}

// QuotaSampler draws a fixed number of anchors at random, as the R-CNN family does.
type QuotaSampler struct {
	// Count is the number of anchors wanted from each image.
	Count int
	// An anchor is positive if it is matched or its largest IoU is at least PositiveIoU.
	// Otherwise it is negative if that is at least NegativeLow and below NegativeHigh.
	// PositiveIoU and NegativeHigh are clamped to 0..1. Zero is a threshold like any other.
	PositiveIoU, NegativeLow, NegativeHigh float32
	// At most PositiveShare·Count positives are kept, rounded half to even, and at most
	// ⌊NegativeShare·Count⌋ negatives. The shares add up to at most 1.
	PositiveShare, NegativeShare float64
	// Fill lets negatives make up the Count.
	Fill bool

	_ [0]func()
}

// DefaultQuotaSampler returns a sampler with equal shares, Fill, and no lower bound for negatives.
func DefaultQuotaSampler(count int, positiveIoU, negativeHigh float32) QuotaSampler {
	return QuotaSampler{
		Count: count, PositiveIoU: positiveIoU, NegativeLow: -infinity, NegativeHigh: negativeHigh,
		PositiveShare: 0.5, NegativeShare: 0.5, Fill: true,
	}
}

func (s QuotaSampler) check(fn string, source rand.Source) error {
	if source == nil {
		return check.Errorf(check.ErrArgument, fn, "source is nil, want a source of random numbers")
	}
	if !(s.PositiveShare >= 0 && s.NegativeShare >= 0 && s.PositiveShare+s.NegativeShare <= 1) {
		return check.Errorf(check.ErrArgument, fn, "PositiveShare is %v and NegativeShare %v, want at least 0 each and at most 1 together",
			s.PositiveShare, s.NegativeShare)
	}
	return check.First(check.Between(fn, "Count", s.Count, 0, math.MaxInt32), check.Number(fn, "PositiveIoU", s.PositiveIoU),
		check.Number(fn, "NegativeLow", s.NegativeLow), check.Number(fn, "NegativeHigh", s.NegativeHigh))
}

// Sample sets samples (B,N) to +1 and −1 for uniformly drawn positives and negatives,
// and to 0 for the rest. It takes matches and each anchor's largest IoU, both (B,N).
// The images draw from source in order, so a seed gives the same samples everywhere.
func (s QuotaSampler) Sample(samples tensor.View[float32], matches tensor.View[int32], maxIoU tensor.View[float32], source rand.Source) error {
	const fn = "detect.QuotaSampler.Sample"
	if err := check.First(checkSampling(fn, samples, matches, maxIoU), s.check(fn, source)); err != nil || samples.Len() == 0 {
		return err
	}
	level, n := dispatch.Active(), matches.Size(-1)
	matched, overlap, out := operand.Read(level, matches), operand.Read(level, maxIoU), operand.Write(samples)
	defer matched.Release()
	defer overlap.Release()
	clear(out.Data)
	for image := range samples.Len() / n {
		s.sampleImage(level, ofImage(out.Data, image, n), ofImage(matched.Data, image, n), ofImage(overlap.Data, image, n), rand.New(source))
	}
	out.Commit(level)
	return nil
}

func (s QuotaSampler) sampleImage(level dispatch.Level, samples []float32, matches []int32, maxIoU []float32, r *rand.Rand) {
	var a arena
	defer a.release()
	eligible, other, pool := borrow[bool](&a, len(samples)), borrow[bool](&a, len(samples)), borrow[int32](&a, len(samples))

	dispatch.CompareScalar(level, eligible, matches, 0, generic.GreaterEqual)
	dispatch.CompareScalar(level, other, maxIoU, min(max(s.PositiveIoU, 0), 1), generic.GreaterEqual)
	dispatch.Or(level, eligible, eligible, other)
	positives := pool[:dispatch.CompactIndices(level, pool, eligible, 0)]
	kept := draw(r, positives, int(math.RoundToEven(s.PositiveShare*float64(s.Count))))
	setAt(samples, kept, positive)

	quota := int(s.NegativeShare * float64(s.Count))
	if s.Fill {
		quota = max(quota, s.Count-len(kept))
	}
	dispatch.CompareScalar(level, eligible, maxIoU, s.NegativeLow, generic.GreaterEqual)
	dispatch.CompareScalar(level, other, maxIoU, min(max(s.NegativeHigh, 0), 1), generic.Less)
	dispatch.And(level, eligible, eligible, other)
	setAt(eligible, positives, false)
	setAt(samples, draw(r, pool[:dispatch.CompactIndices(level, pool, eligible, 0)], quota), negative)
}

// draw moves a random k of pool to its front, and returns them; or all, if there are no more.
func draw(r *rand.Rand, pool []int32, k int) []int32 {
	if k >= len(pool) {
		return pool
	}
	for i := range k {
		j := i + r.IntN(len(pool)-i)
		pool[i], pool[j] = pool[j], pool[i]
	}
	return pool[:k]
}
