package generic

import "github.com/lanes/lanes/internal/elem"

// PanelWidth is the number of columns in a panel: a strip of a matrix, packed
// for the integer product. It is the same on every back end.
const PanelWidth = 32

// PanelLen returns the number of elements in a panel of the given depth.
func PanelLen(depth int) int { return (depth + depth%2) * PanelWidth }

// PanelIndex returns where a panel holds row k of a column. Rows are interleaved
// in pairs, so that one instruction multiplies both and adds the products.
func PanelIndex(k, col int) int { return (k/2*PanelWidth+col)*2 + k%2 }

// WidenBytes sets dst[i] to x[i] − zero.
func WidenBytes[A elem.Integer](dst []int16, x []A, zero A) {
	for i := range dst {
		dst[i] = int16(x[i]) - int16(zero)
	}
}

// PackPanel is WidenBytes from depth rows of cols elements, stride apart, to the
// first columns of a panel. An odd depth is made up with zeros.
func PackPanel[A elem.Integer](dst []int16, x []A, zero A, depth, cols, stride int) {
	for col := range cols {
		for k := range depth {
			dst[PanelIndex(k, col)] = int16(x[k*stride+col]) - int16(zero)
		}
		if depth%2 == 1 {
			dst[PanelIndex(depth, col)] = 0
		}
	}
}

// MatMulRows multiplies rows of depth activations by the first cols columns of
// a panel of weights. Rows of dst are stride apart. An integer dst gets the sums,
// a float one (sum · scales[col]) / maxRange + bias[col].
//
// If depth is odd, the panel ends with a row of zeros and a with one more element.
// Both scales and bias have PanelWidth elements.
func MatMulRows[D elem.Number](dst []D, a []int16, panel []int8, scales, bias []float32, maxRange float32, rows, cols, depth, stride int) {
	for row := range rows {
		var sums [PanelWidth]int32
		for k, x := range a[row*depth:][:depth] {
			weights := panel[PanelIndex(k, 0):]
			for col := range cols {
				sums[col] += int32(x) * int32(weights[2*col])
			}
		}
		for col, sum := range sums[:cols] {
			dst[row*stride+col] = productOutput[D](sum, scales[col], maxRange, bias[col])
		}
	}
}

// MatMulPlanes is MatMulRows with the roles exchanged: a is a panel of weights,
// whose column r gives row r of dst, and the other panel holds activations.
// There is a scale and a bias for each row.
func MatMulPlanes[D elem.Number](dst []D, a, panel []int16, scales, bias []float32, maxRange float32, rows, cols, depth, stride int) {
	for row := range rows {
		var sums [PanelWidth]int32
		for k := range depth {
			weight, xs := a[PanelIndex(k, row)], panel[PanelIndex(k, 0):]
			for col := range cols {
				sums[col] += int32(weight) * int32(xs[2*col])
			}
		}
		for col, sum := range sums[:cols] {
			dst[row*stride+col] = productOutput[D](sum, scales[row], maxRange, bias[row])
		}
	}
}

func productOutput[D elem.Number](sum int32, scale, maxRange, bias float32) D {
	if !elem.IsFloat[D]() {
		return D(sum)
	}
	return D(float32(sum)*scale/maxRange + bias)
}
