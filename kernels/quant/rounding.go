package quant

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// Rounded is a matrix of weights with a row for each output, and the integers that stand for them.
type Rounded struct {
	Weights  []float32
	Integers []int8    // as many
	Scales   []float32 // one for each row, above 0

	_ [0]func()
}

func (w Rounded) terms(fn string) (int, error) {
	terms, err := check.Rows(fn, "Weights", len(w.Weights), len(w.Scales))
	return terms, check.First(err, check.Length(fn, "Integers", len(w.Integers), "the length of Weights", len(w.Weights)), checkSteps(fn, w.Scales))
}

// miss returns what the integer of a weight in some row falls short by, in steps.
func (w *Rounded) miss(row, i int) float32 {
	return w.Weights[i]/w.Scales[row] - float32(w.Integers[i])
}

// CorrectBias adds to each bias what rounding takes from the mean of that output:
//
//	bias[r] += Σ (weight − scale · integer) · the mean of the input that the term reads
//
// The rows form groups of equal size, and means has as many parts, one for each. The terms
// of a row go round the part of its group, once for each tap of a convolution.
func CorrectBias(bias []float32, w Rounded, means []float32, groups int) error {
	const fn = "quant.CorrectBias"
	terms, err := w.terms(fn)
	rows, errRows := check.Rows(fn, "bias", len(bias), groups)
	inputs, errInputs := check.Rows(fn, "means", len(means), groups)
	_, errTaps := check.Rows(fn, "a row", terms, inputs)
	if err = check.First(err, check.Length(fn, "bias", len(bias), "the length of Scales", len(w.Scales)), errRows, errInputs, errTaps,
		check.Apart(fn, "bias", bias, "Weights", w.Weights), check.Apart(fn, "bias", bias, "Scales", w.Scales), check.Apart(fn, "bias", bias, "means", means)); err != nil {
		return err
	}
	for r, scale := range w.Scales {
		lost := 0.0
		for tap := r * terms; tap < (r+1)*terms; tap += inputs {
			for i, mean := range means[r/rows*inputs:][:inputs] {
				lost += float64(float64(w.miss(r, tap+i)) * float64(mean))
			}
		}
		bias[r] += float32(lost * float64(scale))
	}
	return nil
}

// ImproveRounding moves integers by single steps where that makes the errors of inputs that rise and fall together cancel.
// The moments are the means of x[i] · x[j], with a row and a column for each term. The means of x are nil, unless
// [CorrectBias] will make up for them. The integers stay within ±127, and neighbours within |w0 + w1| ≤ 128.
//
// With e the errors of a row and C the covariance, each move lowers eᵀ C e. Half its mean is added to the diagonal of C: that
// is an estimate, and an input that was quiet in the samples must not take up the errors of all others.
func ImproveRounding(w Rounded, moments, means []float32, neighbours Neighbours) error {
	const fn = "quant.ImproveRounding"
	terms, err := w.terms(fn)
	size, errSize := check.Product(fn, "the square of a row's length", terms, terms)
	if err = check.First(err, errSize, check.Length(fn, "moments", len(moments), "the square of a row's length", size), neighbours.check(fn)); err == nil && means != nil {
		err = check.Length(fn, "means", len(means), "the length of a row", terms)
	}
	if err != nil {
		return err
	}
	memory, loan := scratch.Get[float32](size + 2*terms)
	defer loan.Release()
	d := descent{dispatch.Active(), neighbours, memory[:size], memory[size:][:terms], memory[size+terms:][:terms]}
	var trace float32
	for i := range terms {
		row := d.covariance[i*terms:][:terms]
		if copy(row, moments[i*terms:]); means != nil {
			d.addScaled(row, means, -means[i])
		}
		trace += row[i]
	}
	for i := range terms {
		d.covariance[i*terms+i] += trace / float32(2*terms)
	}
	for r := range w.Scales {
		clear(d.slope)
		for i := range terms {
			d.shift(i, w.miss(r, r*terms+i))
		}
		d.descend(w.Integers[r*terms:][:terms])
	}
	return nil
}

// A descent lowers the error of a row, an integer at a time.
type descent struct {
	level      dispatch.Level
	neighbours Neighbours
	covariance []float32
	slope      []float32 // the covariance times the errors
	spare      []float32
}

func (d *descent) addScaled(dst, x []float32, factor float32) {
	dispatch.MultiplyScalar(d.level, d.spare, x, factor)
	dispatch.Add(d.level, dst, dst, d.spare)
}

// shift takes in a change of one error.
func (d *descent) shift(term int, change float32) {
	d.addScaled(d.slope, d.covariance[term*len(d.slope):][:len(d.slope)], change)
}

func (d *descent) descend(row []int8) {
	const sweeps = 3 // more gain next to nothing
	for range sweeps {
		for i := range row {
			var step int
			switch threshold := d.covariance[i*len(row)+i] / 2; {
			case !(threshold > 0): // the input never varies
			case d.slope[i] > threshold:
				step = 1
			case d.slope[i] < -threshold:
				step = -1
			}
			if moved := int(row[i]) + step; step != 0 && d.neighbours.allow(row, i, moved) {
				row[i] = int8(moved)
				d.shift(i, float32(-step))
			}
		}
	}
}
