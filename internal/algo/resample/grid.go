package resample

import (
	"math"

	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
)

// Outside is what lies beyond the edges of an image. Package nn documents them, in this order.
type Outside int

// The choices.
const (
	Zeros Outside = iota
	Border
	Reflection
)

// Sampler is how an image is read at any point.
type Sampler struct {
	Interpolation Interpolation
	Outside       Outside
	AlignCorners  bool
}

// Sample sets dst to x at the points of grid, whose last axis has the coordinates, innermost first. None of them is empty.
func Sample[T elem.Float](dst, x, grid *strided.Array, s Sampler) {
	j := sampling[T]{Sampler: s, dst: *dst, x: *x, grid: *grid, channels: x.Sizes[1], dstStride: dst.Strides[1], gridStride: grid.Strides[grid.Rank-1]}
	defer j.x.Pin().Release()
	defer j.grid.Pin().Release()
	j.dst.Remove(1)
	j.grid.Remove(grid.Rank - 1)
	cost := parallel.Indexed.Times(j.channels)
	for range x.Rank - 2 {
		cost = cost.Times(max(1, 2*int(s.Interpolation)))
	}
	points := dst.Len / j.channels
	parallel.For(j, points, cost.Of(points).On(dst.Crew))
}

// sampling has an item for each point. Its dst lacks the axis of the channels, and its grid that of the coordinates.
type sampling[T elem.Float] struct {
	Sampler
	dst, x, grid                    strided.Array
	channels, dstStride, gridStride int
}

// tap is an element of the first channel of x.
type tap[T elem.Float] struct {
	offset int
	weight T
}

const mostTaps = 1 << (2 * sliding.MaxAxes) // of a point: four along each axis

func (j sampling[T]) Run(from, to int) {
	dst, x, grid := elem.Slice[T](j.dst.Data), elem.Slice[T](j.x.Data), elem.Slice[T](j.grid.Data)
	var rooms [2][mostTaps]tap[T]
	for point := from; point < to && !j.dst.Crew.Stopped(); point++ {
		index, out := j.dst.Locate(point)
		_, in := j.grid.Locate(point)
		taps := append(rooms[0][:0], tap[T]{j.x.Offset + index[0]*j.x.Strides[0], 1})
		for i := range j.x.Rank - 2 {
			taps = j.spread(rooms[(i+1)%2][:0], taps, j.x.Rank-1-i, grid[in+i*j.gridStride])
		}
		for channel := range j.channels {
			dst[out+channel*j.dstStride] = weigh(x, channel*j.x.Strides[1], taps)
		}
	}
}

// weigh returns the sum of the taps of the channel that is shift elements from the first.
func weigh[T elem.Float](x []T, shift int, taps []tap[T]) (sum T) {
	if len(taps) == 1 && taps[0].weight == 1 {
		return x[taps[0].offset+shift]
	}
	for _, t := range taps {
		sum += T(t.weight * x[t.offset+shift]) //nolint:unconvert // it forbids a fused multiply-add
	}
	return sum
}

// spread appends to dst the taps that each of the given ones becomes along an axis of x. It leaves out those without weight.
func (j *sampling[T]) spread(dst, taps []tap[T], axis int, coordinate T) []tap[T] {
	n, method := j.x.Sizes[axis], Method{Interpolation: j.Interpolation, CubicA: -0.75}
	at := j.position(coordinate, n)
	if at != at {
		return append(dst, tap[T]{j.x.Offset, T(at)})
	}
	first, count := math.Floor(at)+1-float64(j.Interpolation), 2*int(j.Interpolation)
	if j.Interpolation == Nearest {
		first, count = math.RoundToEven(at), 1
	}
	for i := range count {
		position, weight := first+float64(i), T(1)
		if j.Interpolation != Nearest {
			weight = T(method.Curve(math.Abs(position - at)))
		}
		if source, ok := j.source(position, float64(n-1)); ok && weight != 0 {
			for _, t := range taps {
				dst = append(dst, tap[T]{t.offset + int(source)*j.x.Strides[axis], t.weight * weight})
			}
		}
	}
	return dst
}

// position places a coordinate among n inputs. It rounds each step to T, as PyTorch
// and ONNX Runtime do, and stays where a float64 still tells whole numbers apart.
func (j *sampling[T]) position(coordinate T, n int) float64 {
	const far = 1 << 52
	at := (T((coordinate+1)*T(n)) - 1) / 2 //nolint:unconvert // it forbids a fused multiply-add
	if j.AlignCorners {
		at = (coordinate + 1) / 2 * T(n-1)
	}
	return max(-far, min(float64(at), far))
}

// source returns the input from 0 to last that stands for a whole position, if any does.
func (s *Sampler) source(position, last float64) (float64, bool) {
	switch {
	case position >= 0 && position <= last:
		return position, true
	case s.Outside != Reflection || last == 0:
		return max(0, min(position, last)), s.Outside != Zeros
	}
	margin := 0.5 // from the middle of the first input to the mirror
	if s.AlignCorners {
		margin = 0
	}
	period := 2 * (last + 2*margin)
	phase := math.Mod(math.Abs(math.Mod(position, period)+margin), period)
	return min(phase, period-phase) - margin, true
}
