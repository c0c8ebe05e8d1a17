package generic

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// penalize sets terms[i] to a loss of x[i] and target[i], and grad[i] to scale
// times its derivative. Both are 0 where mask[i] is false.
func penalize[T elem.Float](terms, grad, x, target []T, mask []bool, scale T, loss func(x, target T) (term, slope T)) {
	for i := range terms {
		if !mask[i] {
			terms[i], grad[i] = 0, 0
			continue
		}
		term, slope := loss(x[i], target[i])
		terms[i], grad[i] = term, slope*scale
	}
}

// SmoothL1 sets terms to the smooth L1 loss of x − target, and grad to scale
// times its derivative. Both are 0 where mask is false. Beta is at least 0.
func SmoothL1[T elem.Float](terms, grad, x, target []T, mask []bool, beta, scale T) {
	penalize(terms, grad, x, target, mask, scale, func(x, target T) (term, slope T) {
		switch e := x - target; {
		case e > beta:
			return e - T(beta/2), 1 //nolint:unconvert // it forbids a fused multiply-add
		case e < -beta:
			return -e - T(beta/2), -1 //nolint:unconvert // it forbids a fused multiply-add
		case e == 0:
			return 0, e
		default:
			return e * (e / beta) / 2, e / beta
		}
	})
}

// SigmoidCrossEntropy is like [SmoothL1] for the cross-entropy of σ(x) and target.
func SigmoidCrossEntropy[T elem.Float](terms, grad, x, target []T, mask []bool, scale T) {
	penalize(terms, grad, x, target, mask, scale, func(x, target T) (term, slope T) {
		yes, no, entropy := bernoulli(float64(x), float64(target))
		return T(entropy), T(yes*(1-float64(target)) - no*float64(target))
	})
}

// SigmoidFocal is [SigmoidCrossEntropy] times the probability of a miss to the
// power gamma, and times a weight that runs from negative at target 0 to positive at 1.
func SigmoidFocal[T elem.Float](terms, grad, x, target []T, mask []bool, positive, negative, gamma, scale T) {
	penalize(terms, grad, x, target, mask, scale, func(x, target T) (term, slope T) {
		t := float64(target)
		yes, no, entropy := bernoulli(float64(x), t)
		miss := yes*(1-t) + no*t
		weight := float64(positive)*t + float64(negative)*(1-t)
		factor := weight * math.Pow(math.Abs(miss), float64(gamma))
		if math.IsInf(entropy, 1) { // the limits: the factor is level here, and above 0 unless the weight is 0
			return T(weighed(weight, entropy)), T(factor * (yes*(1-t) - no*t))
		}
		logSlope := 0.0 // of the factor
		if miss != 0 {
			logSlope = float64(gamma) * (1 - 2*t) * (yes * no / miss)
		}
		return T(factor * entropy), T(factor * (yes*(1-t) - no*t + logSlope*entropy))
	})
}

// bernoulli returns σ(x), 1 − σ(x) and their cross-entropy with the target t.
func bernoulli(x, t float64) (yes, no, entropy float64) {
	odds := math.Exp(-math.Abs(x))
	if x < 0 {
		return odds / (1 + odds), 1 / (1 + odds), math.Log1p(odds) - weighed(t, x)
	}
	return 1 / (1 + odds), odds / (1 + odds), math.Log1p(odds) + weighed(1-t, x)
}

// weighed returns weight·x, which is 0 for a weight of 0 whatever x is.
func weighed(weight, x float64) float64 {
	if weight == 0 {
		return 0
	}
	return weight * x
}

// SumTerms adds in float64, in an order that depends on the back end and the length alone.
func SumTerms[T elem.Float](terms []T) (sum float64) {
	for _, term := range terms {
		sum += float64(term)
	}
	return sum
}
