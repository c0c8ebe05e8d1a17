package stored

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// Field is a number of the same size on every platform.
type Field interface {
	int8 | uint8 | int16 | uint32 | int64 | float32 | float64
}

// Append adds values to a payload.
func Append[T Field](payload []byte, values ...T) []byte {
	payload, _ = binary.Append(payload, order, values) // it fails only for other types
	return payload
}

// AppendSlice adds a count, and then the values.
func AppendSlice[T Field](payload []byte, values []T) []byte {
	return AppendPadded(payload, values, len(values))
}

// AppendPadded is AppendSlice of the values and then zeros, n elements in all.
func AppendPadded[T Field](payload []byte, values []T, n int) []byte {
	payload = Append(Append(payload, int64(n)), values...)
	// A payload only grows, so its spare room is zero. Left untouched, that takes no physical memory.
	zeros := (n - len(values)) * elem.Size[T]()
	return slices.Grow(payload, zeros)[:len(payload)+zeros]
}

// Reader reads a payload. It keeps its first error, and gives zeros from then on.
type Reader struct {
	fn   string
	rest []byte
	err  error
}

// Get reads one value.
func Get[T Field](r *Reader) T {
	if values := decode[T](r.take(1, elem.Size[T]())); len(values) > 0 {
		return values[0]
	}
	return 0
}

// GetSlice undoes AppendSlice.
func GetSlice[T Field](r *Reader) []T { return decode[T](r.take(Get[int64](r), elem.Size[T]())) }

// GetPadded undoes AppendPadded. It leaves out all the zeros at the end, and takes no memory for them.
func GetPadded[T Field](r *Reader) (values []T, n int) {
	size := elem.Size[T]()
	raw := r.take(Get[int64](r), size)
	used := (len(bytes.TrimRight(raw, "\x00")) + size - 1) / size
	return decode[T](raw[:used*size]), len(raw) / size
}

// take returns the bytes of n elements, if the rest of the payload has them.
func (r *Reader) take(n int64, size int) (raw []byte) {
	if n < 0 || n > int64(len(r.rest)/size) {
		r.Fail("a field has %d elements of %d bytes, but %d bytes are left", n, size, len(r.rest))
	}
	if r.err == nil {
		raw, r.rest = r.rest[:int(n)*size], r.rest[int(n)*size:]
	}
	return raw
}

func decode[T Field](raw []byte) []T {
	values := make([]T, len(raw)/elem.Size[T]())
	_, _ = binary.Decode(raw, order, values) // the lengths agree
	return values
}

// Fail refuses the payload, unless something else already has.
func (r *Reader) Fail(format string, args ...any) {
	if r.err == nil {
		r.err = check.Errorf(check.ErrArgument, r.fn, "data is corrupt: %s", fmt.Sprintf(format, args...))
	}
}

// Failed reports whether the payload has been refused.
func (r *Reader) Failed() bool { return r.err != nil }

// Close returns the first error. Bytes that were not read are one.
func (r *Reader) Close() error {
	if len(r.rest) > 0 {
		r.Fail("%d bytes follow the last field", len(r.rest))
	}
	return r.err
}
