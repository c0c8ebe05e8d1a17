package detect

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

var infinity = float32(math.Inf(1))

// block is the most that a kernel gets along a dimension that dispatch does not
// split. It also keeps what the kernel goes back to in the first-level cache.
const block = 2048

// narrow is the length below which an axis fills vectors so badly that it pays to transpose.
const narrow = 12

// positionsWhere returns each i for which x[i] has the relation to value. They are put in room, which is as long as x.
func positionsWhere[T elem.Number](level dispatch.Level, room []int32, x []T, r generic.Relation, value T) []int32 {
	mask, loan := scratch.Get[bool](len(x))
	defer loan.Release()
	dispatch.CompareScalar(level, mask, x, value, r)
	return room[:dispatch.CompactIndices(level, room, mask, 0)]
}

// What a search for the best score does with NaN.
const skipNaN, keepNaN = false, true

// bestOf returns the first largest element, or (−Inf, −1) if none is above −Inf.
func bestOf(level dispatch.Level, x []float32, nanRule bool) (best float32, index int32) {
	const run = 32 * block
	best, index = -infinity, -1
	for at := 0; at < len(x); at += run {
		var top [1]float32
		var place [1]int32
		dispatch.BestInRows(level, top[:], place[:], x[at:], min(run, len(x)-at), 0, nanRule)
		if top[0] > best || top[0] != top[0] {
			best, index = top[0], int32(at)+place[0]
		}
	}
	return best, index
}

// bestInRows is bestOf for each row x[i*stride:][:width].
func bestInRows(level dispatch.Level, best []float32, index []int32, x []float32, width, stride int, nanRule bool) {
	switch {
	case width > 0 && width < narrow && len(best) >= narrow:
		bestInPlanes(level, best, index, x, width, 1, stride, nanRule)
		dispatch.AddScalar(level, best, best, 0) // +0 for either zero
	case width <= block:
		dispatch.BestInRows(level, best, index, x, width, stride, nanRule)
	default:
		for i := range best {
			best[i], index[i] = bestOf(level, x[i*stride:][:width], nanRule)
		}
	}
}

// planesRoom is the number of elements that are transposed at once.
const planesRoom = 2 * block

// bestInPlanes is bestInColumns for each of many small matrices, which start stride
// apart. It transposes them, so that each lane of a vector has a matrix of its own.
func bestInPlanes(level dispatch.Level, best []float32, index []int32, x []float32, rows, cols, stride int, nanRule bool) {
	var a arena
	defer a.release()
	size, planes := rows*cols, len(best)/cols
	step := max(16, planesRoom/size&^15)
	room, tops, places := borrow[float32](&a, step*max(size, flat.MostInterleaved)), borrow[float32](&a, step*cols), borrow[int32](&a, step*cols)
	for at := 0; at < planes; at += step {
		n, width := min(step, planes-at), size
		if stride <= flat.MostInterleaved && (at+n)*stride <= len(x) {
			width = stride // it is faster to take the gaps too
		}
		flat.Transpose(level, room, x[at*stride:], n, width, n, stride)
		bestInColumns(level, tops[:n*cols], places[:n*cols], room, rows, n*cols, nanRule)
		flat.Transpose(level, best[at*cols:], tops, cols, n, cols, n)
		flat.Transpose(level, index[at*cols:], places, cols, n, cols, n)
	}
}

// bestInColumns is bestOf down each of the first len(best) columns of a matrix, except that a zero keeps its sign.
func bestInColumns(level dispatch.Level, best []float32, index []int32, x []float32, rows, stride int, nanRule bool) {
	dispatch.Fill(level, best, -infinity)
	dispatch.Fill(level, index, -1)
	if len(best) == 0 || len(best) >= narrow || rows < 8*narrow {
		raiseColumns(level, best, index, x, rows, stride, 0, nanRule)
		return
	}
	room, loan := scratch.Get[float32](planesRoom)
	defer loan.Release()
	step := planesRoom / len(best) &^ 15
	for at := 0; at < rows; at += step {
		n := min(step, rows-at)
		flat.Transpose(level, room, x[at*stride:], n, len(best), n, stride)
		for j := range best {
			column := room[j*n:][:n]
			switch top, place := bestOf(level, column, nanRule); {
			case top > best[j]:
				best[j], index[j] = column[place], int32(at)+place
			case top != top:
				best[j] = top
			}
		}
	}
}

// raiseColumns goes on with that search, over further rows numbered from first.
func raiseColumns(level dispatch.Level, best []float32, index []int32, x []float32, rows, stride, first int, nanRule bool) {
	for at := 0; at < len(best) && rows > 0; at += block {
		end := min(at+block, len(best))
		dispatch.RaiseColumns(level, best[at:end], index[at:end], x[at:(rows-1)*stride+end], rows, stride, first, nanRule)
	}
}

// boxAt returns box i of a slice of boxes.
func boxAt[I elem.Index](boxes []float32, i I) *[4]float32 { return (*[4]float32)(boxes[4*int(i):]) }

// gatherBoxes sets box i of dst to box positions[i].
func gatherBoxes(dst, boxes []float32, positions []int32) {
	for i, position := range positions {
		*boxAt(dst, i) = *boxAt(boxes, position)
	}
}

// gathered returns the elements of x at the positions. They are put in room.
func gathered[T elem.Element](room, x []T, positions []int32) []T {
	room = room[:len(positions)]
	for i, position := range positions {
		room[i] = x[position]
	}
	return room
}

// setAt sets x to value at the positions.
func setAt[T elem.Element](x []T, positions []int32, value T) {
	for _, position := range positions {
		x[position] = value
	}
}

// repeat fills x with copies of its first n elements.
func repeat[T elem.Element](x []T, n int) {
	for n < len(x) {
		n += copy(x[n:], x[:n])
	}
}
