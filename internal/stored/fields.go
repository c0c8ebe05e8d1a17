package stored

import (
	"encoding/binary"
	"fmt"

	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/elem"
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
	return Append(Append(payload, int64(len(values))), values...)
}

// Reader reads a payload. It keeps its first error, and gives zeros from then on.
type Reader struct {
	fn   string
	rest []byte
	err  error
}

// Get reads one value.
func Get[T Field](r *Reader) T {
	if values := take[T](r, 1); values != nil {
		return values[0]
	}
	return 0
}

// GetSlice undoes AppendSlice.
func GetSlice[T Field](r *Reader) []T { return take[T](r, Get[int64](r)) }

// take allocates only what the rest of the payload can fill.
func take[T Field](r *Reader, n int64) []T {
	size := elem.Size[T]()
	if n < 0 || n > int64(len(r.rest)/size) {
		r.Fail("a field has %d elements of %d bytes, but %d bytes are left", n, size, len(r.rest))
	}
	if r.err != nil {
		return nil
	}
	values, end := make([]T, n), int(n)*size
	_, _ = binary.Decode(r.rest[:end], order, values) // given more than it needs, Decode panics for int8
	r.rest = r.rest[end:]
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
