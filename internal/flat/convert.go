package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
)

// Convert is generic.Convert, with vector code to and from float32.
func Convert[D, S elem.Number](level dispatch.Level, dst []D, x []S) {
	switch {
	case elem.Is[D, S]():
		Copy(level, dst, elem.Slice[D](x))
	case elem.Is[float32, S]():
		dispatch.FromFloat32(level, dst, elem.Slice[float32](x))
	case elem.Is[float32, D]():
		dispatch.ToFloat32(level, elem.Slice[float32](dst), x)
	default:
		generic.Convert(dst, x)
	}
}
