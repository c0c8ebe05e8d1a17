package quant

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Unpack gives a byte to each integer of 2 or 4 bits, with its sign if Q has one. The first one
// of a packed byte is in its lowest bits. The last axis of dst is 8/bits times that of packed.
func Unpack[Q int8 | uint8](dst tensor.View[Q], packed tensor.View[uint8], bits int) error {
	const fn = "quant.Unpack"
	if bits != 2 && bits != 4 {
		return check.Errorf(check.ErrArgument, fn, "bits is %d, want 2 or 4", bits)
	}
	if err := checkDecoding(fn, dst, packed, 8/bits, 1); err != nil {
		return err
	}
	level := dispatch.Active()
	in, out := operand.Read(level, packed), operand.Write(dst)
	parallel.For(unpackJob[Q]{out.Data, in.Data, uint8(bits)}, len(in.Data), decodingWork(dst))
	in.Release()
	out.Commit(level)
	return nil
}

// checkDecoding checks that dst has so many values for so many bytes of the last axis of packed.
func checkDecoding[T tensor.Element](fn string, dst tensor.View[T], packed tensor.View[uint8], values, bytes int) error {
	if err := operand.Readable(fn, "packed", packed); err != nil {
		return err
	}
	shape := operand.Array(&packed).Shape
	last := shape.Rank - 1
	if last < 0 || shape.Sizes[last]%bytes != 0 {
		return check.Errorf(check.ErrShape, fn, "packed has the shape %v, want a last axis of whole blocks of %d bytes", packed.Shape(), bytes)
	}
	var err error
	shape.Sizes[last], err = check.Product(fn, "the last axis of dst", shape.Sizes[last]/bytes, values)
	return check.First(err, operand.Output(fn, "dst", dst, shape.List()...), operand.Apart(fn, "dst", dst, "packed", packed))
}

func decodingWork[T tensor.Element](dst tensor.View[T]) parallel.Work {
	return parallel.Indexed.Of(dst.Len()).On(operand.Array(&dst).Crew)
}

type unpackJob[Q Byte] struct {
	dst    []Q
	packed []uint8
	bits   uint8
}

func (j unpackJob[Q]) Run(from, to int) {
	perByte, spare := int(8/j.bits), 8-j.bits
	dst := j.dst[from*perByte : to*perByte]
	for i, b := range j.packed[from:to] {
		for k := range perByte {
			dst[i*perByte+k] = Q(b<<spare) >> spare
			b >>= j.bits
		}
	}
}
