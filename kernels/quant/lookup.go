package quant

import (
	"encoding/binary"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Lookup sets dst[i] to table[x[i]], which is any function of a quantised value at the cost of one load. x broadcasts to dst.
func Lookup(dst, x tensor.View[uint8], table *[256]uint8) error {
	const fn = "quant.Lookup"
	if table == nil {
		return check.Errorf(check.ErrArgument, fn, "the table is nil")
	}
	if err := operand.Writable(fn, "dst", dst); err != nil {
		return err
	}
	if err := check.First(operand.Elementwise(fn, dst, "x", x), operand.Apart(fn, "dst", dst, "the table", tensor.Of(table[:], len(table)))); err != nil {
		return err
	}
	strided.Map(dispatch.Active(), (*byteTable)(table), parallel.Indexed, operand.Array(&dst), operand.Array(&x))
	return nil
}

type byteTable [256]uint8

func (*byteTable) Scalars(strided.Set) strided.Set { return 0 }

func (t *byteTable) Apply(r strided.Run) {
	dst, x := strided.Slice[uint8](&r, 0), strided.Slice[uint8](&r, 1)
	at := 0
	for ; at+8 <= len(x); at += 8 { // one store for eight is a third faster
		q := (*[8]uint8)(x[at : at+8])
		binary.LittleEndian.PutUint64(dst[at:at+8], uint64(t[q[0]])|uint64(t[q[1]])<<8|uint64(t[q[2]])<<16|uint64(t[q[3]])<<24|
			uint64(t[q[4]])<<32|uint64(t[q[5]])<<40|uint64(t[q[6]])<<48|uint64(t[q[7]])<<56)
	}
	for ; at < len(x); at++ {
		dst[at] = t[x[at]]
	}
}
