package sequence

import (
	"math"

	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
)

// OnlineSoftmax takes the next cols scores of each row, which start stride apart, into a softmax that
// is under way. A row has a finite peak, the sum of its terms e^(score − peak) so far, and width
// outputs, which are sums weighted by those terms.
//
// It raises the peak to the greatest score, rescales the sum and the outputs to match, replaces
// the scores by their terms, and adds these to the sum. A score of NaN or +Inf makes the sum NaN,
// and leaves the rest of its row unspecified.
func OnlineSoftmax[T elem.Float](scores, peaks, sums, outputs []T, cols, stride, width int) {
	for i, old := range peaks {
		row, peak := scores[i*stride:][:cols], old
		for _, score := range row {
			peak = max(peak, score)
		}
		fade := math.Exp(float64(old - peak))
		for j := range width {
			outputs[i*width+j] *= T(fade)
		}
		for j, score := range row {
			row[j] = T(math.Exp(float64(score - peak)))
		}
		var added [1]T
		generic.SumRows(added[:], row, cols)
		peaks[i], sums[i] = peak, sums[i]*T(fade)+added[0]
	}
}
