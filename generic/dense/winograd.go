package dense

import "github.com/lanes/lanes/internal/elem"

// Winograd's method gets a tile of side×side outputs of a 3×3 filter from (side+2)² products: it takes
// patch and filter for polynomials, and multiplies their values at so many points. The last point is ∞.

// winogradPoints has the finite points, by side. Points of like size keep the error small.
var winogradPoints = [...][]float64{2: {0, 1, -1}, 4: {0, 0.625, -0.625, 1.5, -1.5}}

// transform holds the weight of each source position in each target position, along one axis.
type transform [6][6]float64

// inputTransform has, for each point, the coefficients of the polynomial whose roots are the other finite ones.
func inputTransform(side int) (t transform) {
	for i := range side + 2 {
		t[i][0] = 1
		for other, root := range winogradPoints[side] {
			for k := side + 1; k >= 0 && other != i; k-- {
				if t[i][k] *= -root; k > 0 {
					t[i][k] += t[i][k-1]
				}
			}
		}
	}
	return t
}

// outputTransform has the powers of the points. ∞ counts only in the highest.
func outputTransform(side int) (t transform) {
	for i, point := range winogradPoints[side] {
		for k, power := 0, 1.0; k < side; k, power = k+1, power*point {
			t[k][i] = power
		}
	}
	t[side-1][side+1] = 1
	return t
}

// WinogradFilter returns the weight of each of a filter's three taps along an axis in its value at a point.
func WinogradFilter(side, point int) [3]float64 {
	points, scale := winogradPoints[side], 1.0
	if point == len(points) {
		return [3]float64{0, 0, 1}
	}
	x := points[point]
	for _, other := range points {
		if other != x {
			scale /= x - other
		}
	}
	return [3]float64{scale, scale * x, scale * x * x}
}

// at returns position (i, j) of a square of n×n values, transformed along both axes.
func at[T elem.Number](t *transform, i, j, n int, values []T, rowStride, colStride int) T {
	sum := 0.0
	for y, down := range t[i][:n] {
		for x, across := range t[j][:n] {
			if weight := down * across; weight != 0 {
				sum += weight * float64(values[y*rowStride+x*colStride])
			}
		}
	}
	return T(sum)
}

// WinogradInput transforms a row of patches of n×n pixels, n = side+2, which start side apart in x. Pixels are a
// whole number of lines of channels, and rows are xStride apart. A patch's n×n results start tileStride after the last's.
// Integers have a side of 2, and results that fit.
func WinogradInput[T elem.Number](dst, x []T, side, tiles, channels, tileStride, xStride int) {
	t, n := inputTransform(side), side+2
	for tile := range tiles {
		for point := range n * n {
			for c := range channels {
				dst[tile*tileStride+point*channels+c] = at(&t, point/n, point%n, n, x[tile*side*channels+c:], xStride, channels)
			}
		}
	}
}

// WinogradOutput turns the sums at the n×n points of a row of tiles into height×width pixels, at most side
// high, and finishes them as [Product] does its rows: pixel (y, x) is row y·pitch + x. Assembly reads sums in whole lines.
func WinogradOutput[T elem.Float](dst, sums []T, side, height, width, pitch, tileStride, pointStride,
	cols, dstStride int, alpha T, bias []T, beta T, residual []T, residualStride int, activation Activation, p, q T,
) {
	e := epilogue[T]{dst, dstStride, alpha, bias, beta, residual, residualStride, activation, p, q}
	t, n := outputTransform(side), side+2
	for y := range height {
		for x := range width {
			for c := range cols {
				e.finish(y*pitch+x, c, at(&t, y, x%side, n, sums[x/side*tileStride+c:], n*pointStride, pointStride))
			}
		}
	}
}

// QuantizedWinogradOutput is [WinogradOutput] with a side of 2, for integers that it finishes as [QuadProduct] does.
// To be whole, the filters' values were doubled along each axis, so each result is four times its sum, and must fit int32.
func QuantizedWinogradOutput[D elem.Number](dst []D, sums []int32, height, width, pitch, tileStride, pointStride,
	cols, dstStride int, offsets []int32, scales, bias, residual []float32, residualStride int, activation Activation, p, q, gain, lo, hi float32, least uint8,
) {
	const side, n = 2, 4
	e := quantizedEpilogue[D]{dst, dstStride, offsets, scales, bias, residual, residualStride, activation, p, q, gain, lo, hi, least}
	t := outputTransform(side)
	for y := range height {
		for x := range width {
			for c := range cols {
				e.finish(y*pitch+x, c, at(&t, y, x%side, n, sums[x/side*tileStride+c:], n*pointStride, pointStride)>>2)
			}
		}
	}
}
