package strided

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
)

// Copy sets dst to x, which broadcasts to it and has elements of the same width.
func Copy(_ dispatch.Level, dst, x *Array) {
	if dst.Len == 0 {
		return
	}
	var g grid
	g.span([]*Array{dst, x})
	from := x.Data
	if x.Inline {
		from = elem.Slice[byte]([]uint64{x.Value})
	}
	copyLoops(dst.Data, from, g.starts[0], g.starts[1], int(dst.Width), g.axes[:g.rank])
}

func copyLoops(dst, x []byte, to, from, width int, loops []axis) {
	switch {
	case len(loops) == 0:
		copy(dst[to:to+width], x[from:])
	case len(loops) == 1 && loops[0].strides[0] == width && loops[0].strides[1] == width:
		copy(dst[to:to+loops[0].size*width], x[from:])
	default:
		for i := range loops[0].size {
			copyLoops(dst, x, to+i*loops[0].strides[0], from+i*loops[0].strides[1], width, loops[1:])
		}
	}
}
