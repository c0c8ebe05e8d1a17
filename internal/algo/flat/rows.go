package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// Copy copies x to dst, which is as long, and is x itself or apart from it.
func Copy[T elem.Element](level dispatch.Level, dst, x []T) {
	dispatch.Copy(level, elem.Slice[byte](dst), elem.Slice[byte](x))
}

// Move is how a row of the output comes from the input.
type Move int

// The moves.
const (
	Forward  Move = iota // a copy
	Backward             // a copy in reverse
	Splat                // one element, repeated
)

// Loop is one level of a nest of loops over rows. Its strides are not negative.
type Loop struct{ Count, DstStride, XStride int }

// once is the loop that changes nothing.
var once = Loop{Count: 1}

// MoveRows makes a row of width elements of dst for each step of the two
// loops. The rows of dst are apart from each other and from those of x.
func MoveRows[T elem.Element](level dispatch.Level, move Move, dst, x []T, width int, planes, rows Loop) {
	const rowCost = 8
	switch perPlane := (width + rowCost) * rows.Count; {
	case width == 0 || rows.Count == 0 || planes.Count == 0:
	case perPlane*planes.Count <= tuning.RunCost:
		moveRows(level, move, dst, x, width, planes, rows)
	case planes.Count > 1:
		inSteps(planes, tuning.RunCost/perPlane, func(some Loop, dstAt, xAt int) {
			MoveRows(level, move, dst[dstAt:], x[xAt:], width, some, rows)
		})
	case rows.Count > 1:
		MoveRows(level, move, dst, x, width, rows, once)
	case move == Forward:
		Copy(level, dst[:width], x[:width])
	case move == Splat:
		dispatch.Fill(level, dst[:width], x[0])
	default:
		for at := 0; at < width; at += tuning.RunCost {
			n := min(tuning.RunCost, width-at)
			moveRows(level, Backward, dst[at:], x[width-at-n:], n, once, once)
		}
	}
}

// inSteps cuts a loop into loops of the given count, but at least 1.
func inSteps(l Loop, count int, body func(some Loop, dstAt, xAt int)) {
	count = max(count, 1)
	for at := 0; at < l.Count; at += count {
		body(Loop{min(count, l.Count-at), l.DstStride, l.XStride}, at*l.DstStride, at*l.XStride)
	}
}

// fewBytes is the longest single row that Go copies before a kernel would have started.
const fewBytes = 4 << 10

func moveRows[T elem.Element](level dispatch.Level, move Move, dst, x []T, width int, planes, rows Loop) {
	if rows.Count == 1 {
		planes, rows = once, planes
	}
	xWidth := width
	if move == Splat {
		xWidth = 1
	}
	// Cutting the slices checks their bounds, and tells the race detector no more than is so.
	dst = dst[:(planes.Count-1)*planes.DstStride+(rows.Count-1)*rows.DstStride+width]
	x = x[:(planes.Count-1)*planes.XStride+(rows.Count-1)*rows.XStride+xWidth]
	switch {
	case rows.Count == 1 && move == Forward && width*elem.Size[T]() <= fewBytes:
		copy(dst, x)
	case rows.Count == 1 && move == Splat && width <= 8:
		generic.Fill(dst, x[0])
	case move == Forward:
		dispatch.CopyRows(level, dst, x, width, rows.Count, rows.DstStride, rows.XStride, planes.Count, planes.DstStride, planes.XStride)
	case move == Backward:
		dispatch.ReverseRows(level, dst, x, width, rows.Count, rows.DstStride, rows.XStride, planes.Count, planes.DstStride, planes.XStride)
	default:
		dispatch.SplatRows(level, dst, x, width, rows.Count, rows.DstStride, rows.XStride, planes.Count, planes.DstStride, planes.XStride)
	}
}

// Repeat writes each row of x so many times in a row.
func Repeat[T elem.Element](level dispatch.Level, dst, x []T, cols, times int) {
	const longEnough = 256
	switch {
	case len(dst) == 0:
	case times == 1:
		Copy(level, dst, x)
	case cols == 1 && times <= 4:
		dispatch.RepeatFew(level, dst, x, times)
	case cols == 1:
		MoveRows(level, Splat, dst, x, times, once, Loop{len(x), times, 1})
	case cols < longEnough/4 && cols*times >= 4*longEnough:
		// Make a longer row of a few copies, and repeat that.
		few, size := longEnough/cols*cols, cols*times
		for row := range len(x) / cols {
			out := dst[row*size:][:size]
			MoveRows(level, Forward, out, x[row*cols:], cols, once, Loop{few / cols, cols, 0})
			MoveRows(level, Forward, out[few:], out, few, once, Loop{size/few - 1, few, 0})
			copy(out[size-size%few:], out)
		}
	case cols*elem.Size[T]() >= 4*fewBytes:
		for at := 0; at < len(dst); at += cols {
			copyLong(dst[at:at+cols], x[at/cols/times*cols:])
		}
	default:
		MoveRows(level, Forward, dst, x, cols, Loop{len(x) / cols, cols * times, cols}, Loop{times, cols, 0})
	}
}

// copyLong is Go's copy, which no kernel beats on long rows, in pieces that
// leave preemption points but are large enough for it to bypass the caches.
//
//go:noinline
func copyLong[T elem.Element](dst, x []T) {
	n := copy(dst[:min(len(dst), 2<<20/elem.Size[T]())], x)
	if n < len(dst) {
		copyLong(dst[n:], x[n:])
	}
}
