package detect

import (
	"image"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// checkMaps checks for the maps of one image, which layout describes.
func checkMaps(fn, name string, v tensor.View[float32], layout string) error {
	ok := v.Rank() >= 3 && operand.BatchOf(v, 3).Len() == 1 && v.Len() > 0
	return check.First(operand.Readable(fn, name, v),
		operand.Want(fn, name, v, ok, layout), checkCount(fn, name, v.Len()))
}

// maps is planes of cells, with a photo laid on them.
type maps struct {
	level             dispatch.Level
	data              []float32
	count, rows, cols int
	x, y              ruler
}

// stripWidth is the pixels of a row that are interpolated at once, so that all maps' values for them stay in the cache.
func (m *maps) stripWidth() int { return min(max(block/m.count&^15, 64), block) }

// interpolate does the first half of a bilinear interpolation at the pixels of an area. For each
// run of pixels from (x, y), visit gets the rows above and below it, with one map after another,
// and the fraction for dispatch.BlendRows. A row serves all the pixels between it and the next.
func (m *maps) interpolate(area image.Rectangle, visit func(x, y int, upper, lower []float32, fraction float32)) {
	var a arena
	defer a.release()
	most := min(m.stripWidth(), area.Dx())
	left, right := borrow[int32](&a, most), borrow[int32](&a, most)
	fractions, spare := borrow[float32](&a, most), borrow[float32](&a, most)
	// The two rows of a pixel are neighbours, so even and odd ones each have their room.
	rooms := [2][]float32{borrow[float32](&a, m.count*most), borrow[float32](&a, m.count*most)}
	for x := area.Min.X; x < area.Max.X; x += most {
		n := min(most, area.Max.X-x)
		for i := range n {
			before, after, fraction := m.x.at(x + i)
			left[i], right[i], fractions[i] = int32(before), int32(after), fraction
		}
		held := [2]int{-1, -1}
		widened := func(row int) []float32 {
			room := rooms[row%2][:m.count*n]
			if held[row%2] != row {
				held[row%2] = row
				m.widen(room, spare[:n], row, left[:n], right[:n], fractions[:n])
			}
			return room
		}
		for y := area.Min.Y; y < area.Max.Y; y++ {
			above, below, fraction := m.y.at(y)
			visit(x, y, widened(above), widened(below), fraction)
		}
	}
}

// widen sets dst to a row of each map, at the given fractions of the way from the left cells to the right ones.
func (m *maps) widen(dst, rise []float32, row int, left, right []int32, fractions []float32) {
	for plane := range m.count {
		cells, values := m.data[(plane*m.rows+row)*m.cols:][:m.cols], dst[plane*len(left):][:len(left)]
		dispatch.Gather(m.level, values, cells, left)
		dispatch.Gather(m.level, rise, cells, right)
		dispatch.Subtract(m.level, rise, rise, values)
		dispatch.Multiply(m.level, rise, rise, fractions)
		dispatch.Add(m.level, values, values, rise)
	}
}
