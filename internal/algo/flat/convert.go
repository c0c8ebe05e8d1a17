package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/cast"
	"github.com/lanes/lanes/internal/elem"
)

// Convert is generic.Convert in vector code, in one pass.
func Convert[D, S elem.Number](level dispatch.Level, dst []D, x []S) {
	switch {
	case elem.Is[D, S]():
		Copy(level, dst, elem.Slice[D](x))
	case elem.Is[float32, S]():
		dispatch.FromFloat32(level, dst, elem.Slice[float32](x))
	case elem.Is[float32, D]():
		dispatch.ToFloat32(level, elem.Slice[float32](dst), x)
	case elem.Is[float64, S]():
		cast.FromFloat64(level, dst, elem.Slice[float64](x))
	case elem.Is[int8, S]():
		cast.FromInt8(level, dst, elem.Slice[int8](x))
	case elem.Is[int16, S]():
		cast.FromInt16(level, dst, elem.Slice[int16](x))
	case elem.Is[int32, S]():
		cast.FromInt32(level, dst, elem.Slice[int32](x))
	case elem.Is[int64, S]():
		cast.FromInt64(level, dst, elem.Slice[int64](x))
	case elem.Is[uint8, S]():
		cast.FromUint8(level, dst, elem.Slice[uint8](x))
	case elem.Is[uint16, S]():
		cast.FromUint16(level, dst, elem.Slice[uint16](x))
	case elem.Is[uint32, S]():
		cast.FromUint32(level, dst, elem.Slice[uint32](x))
	default:
		cast.FromUint64(level, dst, elem.Slice[uint64](x))
	}
}
