package loss_test

import (
	"cmp"
	"math"
	"slices"

	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/loss"
)

// The references here are the textbook formulas in float64. Their gradients are of the sum.

func convert[To, From kernels.Number](x []From) []To {
	y := make([]To, len(x))
	for i, v := range x {
		y[i] = To(v)
	}
	return y
}

func sum(x []float64) (total float64) {
	for _, v := range x {
		total += v
	}
	return total
}

func scaled(x []float64, factor float64) []float64 {
	y := make([]float64, len(x))
	for i, v := range x {
		y[i] = v * factor
	}
	return y
}

// softEntropy takes logits of the shape (…, classes, inner), and the weighted
// target of each. A position for which counts is false gets zeros.
func softEntropy(logits []float64, classes, inner int, counts func(position int) bool, target func(position, class, at int) float64) (terms, grad []float64) {
	terms, grad = make([]float64, len(logits)/classes), make([]float64, len(logits))
	for i := range terms {
		if !counts(i) {
			continue
		}
		at := func(c int) int { return (i/inner*classes+c)*inner + i%inner }
		var odds, mass float64
		for c := range classes {
			odds += math.Exp(logits[at(c)])
			mass += target(i, c, at(c))
		}
		for c := range classes {
			p, y := math.Exp(logits[at(c)])/odds, target(i, c, at(c))
			if y != 0 {
				terms[i] -= y * math.Log(p)
			}
			grad[at(c)] = p*mass - y
		}
	}
	return terms, grad
}

// hardEntropy ignores negative labels.
func hardEntropy(logits []float64, classes, inner int, labels []int, weight func(class int) float64) (terms, grad []float64) {
	return softEntropy(logits, classes, inner, func(i int) bool { return labels[i] >= 0 }, func(i, c, _ int) float64 {
		if c == labels[i] {
			return weight(c)
		}
		return 0
	})
}

func smoothed(target, smoothing float64, classes int) float64 {
	return (1-smoothing)*target + smoothing/float64(classes)
}

func unweighted(int) float64 { return 1 }

func huber(e, beta float64) (term, slope float64) {
	switch {
	case math.Abs(e) > beta:
		return math.Abs(e) - beta/2, math.Copysign(1, e)
	case e == 0:
		return 0, 0
	}
	return e * e / (2 * beta), e / beta
}

func focal(x, t, alpha, gamma float64) (term, slope float64) {
	p, q := 1/(1+math.Exp(-x)), 1/(1+math.Exp(x))
	entropy, miss, weight := -t*math.Log(p)-(1-t)*math.Log(q), p*(1-t)+q*t, 1.0
	if alpha >= 0 {
		weight = alpha*t + (1-alpha)*(1-t)
	}
	return weight * math.Pow(miss, gamma) * entropy,
		weight * (math.Pow(miss, gamma)*(p-t) + gamma*math.Pow(miss, gamma-1)*(1-2*t)*p*q*entropy)
}

// hardestFirst returns the positions that pass keep, by falling term.
func hardestFirst(terms []float64, keep func(i int) bool) (order []int) {
	for i := range terms {
		if keep(i) {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(terms[b], terms[a]) })
	return order
}

type multiBoxWant struct {
	total, class, box, gradLogits, gradBoxes []float64
	negatives                                []bool
	margin                                   float64 // the least gap between a hard negative and an easy one
}

func multiBox(m loss.MultiBox, images, classes int, logits, boxes, targets []float64, labels []int) multiBoxWant {
	divisor := float64(m.Positives)
	if divisor == 0 {
		divisor = float64(max(1, len(slices.DeleteFunc(slices.Clone(labels), func(l int) bool { return l <= 0 }))))
	}
	terms, grad := hardEntropy(logits, classes, 1, labels, unweighted)
	w := multiBoxWant{
		gradLogits: make([]float64, len(logits)), gradBoxes: make([]float64, len(boxes)),
		negatives: make([]bool, len(labels)), margin: math.Inf(1),
	}
	for b := range images {
		inImage := func(i int) bool { return i/(len(labels)/images) == b }
		positives := hardestFirst(terms, func(i int) bool { return inImage(i) && labels[i] > 0 })
		negatives := hardestFirst(terms, func(i int) bool { return inImage(i) && labels[i] == 0 })
		k := min(len(negatives), max(m.MinNegatives, int(math.Ceil(float64(m.NegativeRatio*float32(len(positives)))))))
		if 0 < k && k < len(negatives) && classes > 1 {
			w.margin = min(w.margin, terms[negatives[k-1]]-terms[negatives[k]])
		}
		var class, box float64
		for _, i := range slices.Concat(positives, negatives[:k]) {
			class += terms[i] / divisor
			w.negatives[i] = labels[i] == 0
			copy(w.gradLogits[i*classes:], scaled(grad[i*classes:][:classes], float64(m.GradScale)/divisor))
		}
		for _, i := range positives {
			for at := 4 * i; at < 4*i+4; at++ {
				term, slope := huber(boxes[at]-targets[at], float64(m.Beta))
				box += term / divisor
				w.gradBoxes[at] = slope * float64(m.BoxWeight*m.GradScale) / divisor
			}
		}
		w.class, w.box, w.total = append(w.class, class), append(w.box, box), append(w.total, class+float64(m.BoxWeight)*box)
	}
	return w
}

func rotation(predictions, angles []float64, bins []int, mask []bool) (total loss.RotationTotal, grad []float64) {
	rows, grad := float64(len(mask)), make([]float64, len(predictions))
	for i, inside := range bins {
		row, slope := predictions[4*i:], grad[4*i:]
		term := math.Ln2
		if mask[i/2] {
			terms, logitSlope := hardEntropy(row[:2], 2, 1, bins[i:], unweighted)
			term = terms[0]
			copy(slope, scaled(logitSlope, 1/(2*rows)))
		}
		total.Bin[i%2] += term / (2 * rows)
		total.Count[i%2] += inside
		for c, wanted := range []float64{math.Sin(angles[i]), math.Cos(angles[i])}[:2*inside] {
			term, s := huber(row[2+c]-wanted, 1)
			total.Residual[i%2] += term / rows
			slope[2+c] = s / rows
		}
	}
	total.Value = sum(total.Bin[:]) + sum(total.Residual[:])
	return total, grad
}
