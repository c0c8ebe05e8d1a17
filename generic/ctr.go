package generic

import "math"

// CTRSums returns Σ (p − y)², Σ |p − y|, Σ p, Σ 1/(1 + e^−p) and Σ y.
func CTRSums(p, y []float32) (squared, absolute, predicted, sigmoid, positives float64) {
	for i := range p {
		prediction, label := float64(p[i]), float64(y[i])
		miss := prediction - label
		squared += float64(miss * miss)
		absolute += math.Abs(miss)
		predicted += prediction
		sigmoid += 1 / (1 + math.Exp(-prediction))
		positives += label
	}
	return squared, absolute, predicted, sigmoid, positives
}
