package generic

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// EntropyWorkBytes is the room that the kernels over planes need for each class, in
// the argument after weights. Only the assembly uses it.
const EntropyWorkBytes = 512

// classTerms returns the largest of one position's logits, which lie stride
// apart, and Σ e^(logit − largest).
func classTerms[T elem.Float](logits []T, classes, stride int) (top T, sum float64) {
	top = logits[0]
	for c := range classes {
		top = max(top, logits[c*stride])
	}
	for c := range classes {
		sum += math.Exp(float64(logits[c*stride] - top))
	}
	return top, sum
}

// CrossEntropyPlanes sets terms[i] to the softmax cross-entropy of position i,
// whose logit for class c is logits[c*stride+i], times the weight of its label
// unless weights is empty. Unless grad is empty it gets scale times the gradient,
// laid out as the logits are. A negative label gives zeros. The last argument asks
// assembly to write grad past the caches.
func CrossEntropyPlanes[T elem.Float](terms, grad, logits []T, labels []int32, weights, _ []T, classes, stride int, scale T, _ bool) {
	for i := range terms {
		label := int(labels[i])
		if label < 0 {
			clearPosition(terms, grad, i, classes, stride)
			continue
		}
		weight := T(1)
		if len(weights) > 0 {
			weight = weights[label]
		}
		top, sum := classTerms(logits[i:], classes, stride)
		gap := top - logits[label*stride+i]
		if weight == 0 {
			gap = 0 // even if it is infinite
		}
		terms[i] = weight * T(math.Log(sum)+float64(gap))
		if len(grad) == 0 {
			continue
		}
		for c := range classes {
			p := math.Exp(float64(logits[c*stride+i]-top)) / sum
			if c == label {
				p--
			}
			grad[c*stride+i] = T(p) * (weight * scale)
		}
	}
}

func clearPosition[T elem.Float](terms, grad []T, i, classes, stride int) {
	terms[i] = 0
	for c := 0; c < classes && len(grad) > 0; c++ {
		grad[c*stride+i] = 0
	}
}

// DenseEntropyPlanes is [CrossEntropyPlanes] with a target for every logit, and
// a weight for every class. A target of 0 adds nothing to the term.
func DenseEntropyPlanes[T elem.Float](terms, grad, logits, targets []T, ignored []bool, weights, _ []T, classes, stride int, scale T, _ bool) {
	for i := range terms {
		if ignored[i] {
			clearPosition(terms, grad, i, classes, stride)
			continue
		}
		top, sum := classTerms(logits[i:], classes, stride)
		logSum, term, mass := math.Log(sum), 0.0, 0.0
		for c := range classes {
			if y := float64(targets[c*stride+i] * weights[c]); y != 0 {
				term += y * (logSum - float64(logits[c*stride+i]-top))
				mass += y
			}
		}
		terms[i] = T(term)
		if len(grad) == 0 {
			continue
		}
		for c := range classes {
			p := math.Exp(float64(logits[c*stride+i]-top)) / sum
			grad[c*stride+i] = T(p*mass-float64(targets[c*stride+i]*weights[c])) * scale
		}
	}
}

// CrossEntropyRows is [CrossEntropyPlanes] for positions whose logits are rows.
func CrossEntropyRows[T elem.Float](terms, grad, logits []T, labels []int32, weights []T, classes int, scale T) {
	for i := range terms {
		CrossEntropyPlanes(terms[i:i+1], grad[min(i*classes, len(grad)):], logits[i*classes:], labels[i:], weights, nil, classes, 1, scale, false)
	}
}

// DenseEntropyRows is [DenseEntropyPlanes] for positions whose logits and targets are rows.
func DenseEntropyRows[T elem.Float](terms, grad, logits, targets []T, ignored []bool, weights []T, classes int, scale T) {
	for i := range terms {
		at := i * classes
		DenseEntropyPlanes(terms[i:i+1], grad[min(at, len(grad)):], logits[at:], targets[at:], ignored[i:], weights, nil, classes, 1, scale, false)
	}
}

// DenseEntropySums returns the sums of y and of y·(logit − top), for y = target·weight where that is not 0.
func DenseEntropySums[T elem.Float](logits, targets, weights []T, top T) (mass, dot float64) {
	for c, x := range logits {
		if y := targets[c] * weights[c]; y != 0 {
			mass += float64(y)
			dot += float64(y * (x - top))
		}
	}
	return mass, dot
}

// DenseEntropyGrad sets grad to (e^(logit − top)·share − target·weight)·scale. No logit is above top.
func DenseEntropyGrad[T elem.Float](grad, logits, targets, weights []T, top, share, scale T) {
	for c := range grad {
		grad[c] = T(math.Exp(float64(logits[c]-top))*float64(share)-float64(targets[c]*weights[c])) * scale
	}
}

// NarrowLabels copies labels, and counts those that are ignore and the others that are
// outside 0..last. It puts −1 in place of both kinds. last fits an int32, and is not negative.
func NarrowLabels[I elem.Index](dst []int32, labels []I, last, ignore I) (ignored, outside int) {
	for i, label := range labels {
		switch {
		case label == ignore:
			dst[i] = -1
			ignored++
		case label < 0 || label > last:
			dst[i] = -1
			outside++
		default:
			dst[i] = int32(label)
		}
	}
	return ignored, outside
}
