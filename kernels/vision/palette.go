package vision

import (
	"encoding/binary"
	"image/color"

	"github.com/lanes/lanes/internal/ground/scratch"
)

// palette has the packed pixel for every index, red lowest.
type palette = [256]uint32

// borrowPalette converts colors. An index beyond them is black, as in a PNG file.
func borrowPalette(colors color.Palette) (*palette, *scratch.Loan) {
	table, loan := scratch.Get[uint32](len(palette{}))
	clear(table)
	for i, c := range colors[:min(len(colors), len(table))] {
		r, g, b, _ := c.RGBA()
		table[i] = r>>8&0xff | g&0xff00 | b&0xff00<<8
	}
	return (*palette)(table), loan
}

// lookUp writes the pixels of a row of indices.
func lookUp(dst, indices []uint8, table *palette) {
	for i, index := range indices {
		binary.LittleEndian.PutUint32(dst[4*i:4*i+4], table[index])
	}
}

// lookUpColumns is lookUp for some of them.
func lookUpColumns(dst, indices []uint8, columns []int32, table *palette) {
	for i, x := range columns {
		binary.LittleEndian.PutUint32(dst[4*i:4*i+4], table[indices[x]])
	}
}
