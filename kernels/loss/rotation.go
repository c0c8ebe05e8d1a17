package loss

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// RotationOptions is the options of [Rotation].
type RotationOptions struct {
	// GradScale multiplies the gradient alone; 0 makes it zero.
	GradScale float64

	_ [0]func()
}

// DefaultRotation returns a GradScale of 1.
func DefaultRotation() RotationOptions { return RotationOptions{GradScale: 1} }

// RotationTotal is the value of [Rotation], and its parts for each of the two bins.
type RotationTotal struct {
	// Value is the sum of Bin and Residual.
	Value float64
	// Bin is the cross-entropy of all R rows, divided by 2R.
	Bin [2]float64
	// Residual is the smooth L1 loss of the sines and cosines of the rows that are in the bin, divided by R.
	Residual [2]float64
	// Count is the number of rows that are in the bin.
	Count [2]int

	_ [0]func()
}

// Rotation is CenterNet's loss for an angle that lies in one or both of two
// overlapping bins, with the divisors of its MXNet port.
//
// Predictions is (…, 8), with a row for each object slot: for each bin two logits
// (outside, inside), a sine and a cosine. Bins, (…, 2), is 1 where the angle is in
// the bin and 0 where it is not. Angles, (…, 2), is the angle from each bin's
// centre, in radians. Mask, (…), marks the slots in use, or is absent for all. The
// logits of an unused slot count as 0, so it adds ln 2 to each bin; the residuals
// depend on bins alone. Grad may be absent.
func Rotation[T kernels.Float, I kernels.Index](grad, predictions tensor.View[T], bins tensor.View[I], angles tensor.View[T], mask tensor.View[bool], opt RotationOptions) (RotationTotal, error) {
	const fn = "loss.Rotation"
	if err := check.First(checkRotation(fn, grad, predictions, bins, angles, mask), check.Finite(fn, "GradScale", T(opt.GradScale))); err != nil {
		return RotationTotal{}, err
	}
	level := dispatch.Active()
	inBin := operand.Read(level, bins)
	defer inBin.Release()
	if dispatch.CountOutside(level, inBin.Data, 0, 1) > 0 {
		return RotationTotal{}, labelError(fn, "bins", inBin.Data, bins.Shape(), func(t I) bool { return t != 0 && t != 1 }, "0 or 1")
	}

	in, wanted, used, out := operand.Read(level, predictions), operand.Read(level, angles), operand.Read(level, mask), operand.Write(grad)
	defer in.Release()
	defer wanted.Release()
	defer used.Release()
	rows := len(in.Data) / 8
	blocks, divisor := blocksOf(rows, rotationBlock), float64(max(1, rows))
	sums, loan := scratch.Get[float64](2 * blocks * rotationSums)
	defer loan.Release()
	parallel.For(rotationJob[T, I]{level, sums, out.Data, in.Data, wanted.Data, inBin.Data, used.Data, T(opt.GradScale / divisor)}, blocks, (3 * parallel.Exponential).Of(len(in.Data)))
	out.Commit(level)

	var total RotationTotal
	for bin := range 2 {
		var entropy, residual tally
		for block := range blocks {
			sum := sums[(2*block+bin)*rotationSums:]
			entropy.add(tally(sum))
			residual.add(tally(sum[tallyLen:]))
			total.Count[bin] += int(sum[2*tallyLen])
		}
		total.Bin[bin], total.Residual[bin] = entropy.over(2*divisor), residual.over(divisor)
		total.Value += total.Bin[bin] + total.Residual[bin]
	}
	return total, nil
}

func checkRotation[T kernels.Float, I kernels.Index](fn string, grad, predictions tensor.View[T], bins tensor.View[I], angles tensor.View[T], mask tensor.View[bool]) error {
	var room [tensor.MaxRank]int
	copy(room[:], predictions.Shape())
	slots := room[:max(0, predictions.Rank()-1)]
	err := check.First(
		operand.Input(fn, "predictions", predictions, append(slots, 8)...),
		operand.Input(fn, "bins", bins, append(slots, 2)...),
		operand.Input(fn, "angles", angles, append(slots, 2)...),
	)
	if err == nil && !mask.IsAbsent() {
		err = operand.Input(fn, "mask", mask, slots...)
	}
	return check.First(err, operand.OptionalOutput(fn, "grad", grad, predictions.Shape()...),
		operand.Apart(fn, "grad", grad, "predictions", predictions), operand.Apart(fn, "grad", grad, "bins", bins),
		operand.Apart(fn, "grad", grad, "angles", angles), operand.Apart(fn, "grad", grad, "mask", mask))
}

const (
	rotationBlock = 128            // rows
	rotationSums  = 2*tallyLen + 1 // for each bin of a block: cross-entropy, residual and count
)

// rotationJob has an item for each block of rows. Grad and mask may be empty.
type rotationJob[T kernels.Float, I kernels.Index] struct {
	level                     dispatch.Level
	sums                      []float64
	grad, predictions, angles []T
	bins                      []I
	mask                      []bool
	scale                     T
}

func (j rotationJob[T, I]) Run(from, to int) {
	for block := from; block < to; block++ {
		first := block * rotationBlock
		for bin := range 2 {
			sums := j.sums[(2*block+bin)*rotationSums:]
			entropy, residual, count := j.bin(bin, first, min(rotationBlock, len(j.bins)/2-first))
			*(*tally)(sums), *(*tally)(sums[tallyLen:]), sums[2*tallyLen] = entropy, residual, float64(count)
		}
	}
}

// bin packs one bin of n rows into the arguments of the two losses that it is
// made of, and unpacks their gradients.
func (j *rotationJob[T, I]) bin(bin, first, n int) (entropy, residual tally, count int) {
	var (
		logits, predicted, wanted, terms [2 * rotationBlock]T
		labels                           [rotationBlock]int32
		inside                           [2 * rotationBlock]bool
	)
	used := blockOr(j.mask, first, unmasked[:n])
	for i := range n {
		at := 2*(first+i) + bin
		row := j.predictions[4*at:][:4]
		if used[i] {
			logits[2*i], logits[2*i+1] = row[0], row[1]
		}
		if labels[i] = int32(j.bins[at]); labels[i] == 1 {
			sin, cos := math.Sincos(float64(j.angles[at]))
			predicted[2*i], wanted[2*i], inside[2*i] = row[2], T(sin), true
			predicted[2*i+1], wanted[2*i+1], inside[2*i+1] = row[3], T(cos), true
			count++
		}
	}
	dispatch.CrossEntropyRows(j.level, terms[:n], logits[:2*n], logits[:2*n], labels[:n], nil, 2, j.scale/2)
	entropy = sumTerms(j.level, terms[:n])
	dispatch.SmoothL1(j.level, terms[:2*n], predicted[:2*n], predicted[:2*n], wanted[:2*n], inside[:2*n], 1, j.scale)
	residual = sumTerms(j.level, terms[:2*n])
	for i := 0; i < n && len(j.grad) > 0; i++ {
		row := j.grad[8*(first+i)+4*bin:][:4]
		row[0], row[1], row[2], row[3] = 0, 0, predicted[2*i], predicted[2*i+1]
		if used[i] {
			row[0], row[1] = logits[2*i], logits[2*i+1]
		}
	}
	return entropy, residual, count
}
