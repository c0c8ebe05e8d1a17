package onnx

import (
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// A decoder walks protocol buffers through a small window on the file, so weights pass through memory
// only once, on the way to their tensors. It keeps its first error, and finds no more fields after it.
type decoder struct {
	file     io.ReaderAt
	size     int64
	window   []byte
	windowAt int64

	items, depth int
	elements     int64    // of all tensors so far
	locations    []string // of the external data of those
	err          error
}

const windowSize = 16 << 10

// A field is a number, or the place in the file of a text, a message or a packed list.
type field struct {
	number     protowire.Number
	wire       protowire.Type
	bits       uint64
	start, end int64
}

func (f field) len() int64 { return f.end - f.start }

func newDecoder(file io.ReaderAt, size int64) *decoder {
	return &decoder{file: file, size: size, window: make([]byte, 0, min(size, windowSize))}
}

// whole returns the file as a message.
func (d *decoder) whole() field { return field{wire: protowire.BytesType, end: d.size} }

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) damaged(at int64, format string, args ...any) {
	d.fail(refusal("the file is damaged or is not ONNX: at byte %d, %s", at, fmt.Sprintf(format, args...)))
}

// overrun reports something that does not fit before end.
func (d *decoder) overrun(at, end int64) {
	if end == d.size {
		d.fail(refusal("the file is cut short or is not ONNX: it ends after %d bytes, within what starts at byte %d", d.size, at))
	}
	d.damaged(at, "a field runs past the end of its message")
}

// count notes that memory is about to be taken for some items.
func (d *decoder) count(items int64) {
	if items > int64(maxItems-d.items) {
		d.fail(refusal("the model has more than %d nodes, names, attributes and other items", maxItems))
		return
	}
	d.items += int(items)
}

// read fills dst from a place in the file.
func (d *decoder) read(dst []byte, at int64) {
	if d.err == nil {
		d.fail(readAt(d.file, dst, at))
	}
}

func readAt(file io.ReaderAt, dst []byte, at int64) error {
	_, err := io.ReadFull(io.NewSectionReader(file, at, int64(len(dst))), dst)
	return err
}

// peek returns the bytes from at to end, or at least enough of them for any number. They last until the next call.
func (d *decoder) peek(at, end int64) []byte {
	if at < d.windowAt || min(at+binary.MaxVarintLen64, end) > d.windowAt+int64(len(d.window)) {
		d.window, d.windowAt = d.window[:min(d.size-at, windowSize)], at
		d.read(d.window, at)
	}
	return d.window[at-d.windowAt : min(end-d.windowAt, int64(len(d.window)))]
}

// number returns the bits of the number at a place, and where it ends.
func (d *decoder) number(wire protowire.Type, at, end int64) (bits uint64, next int64) {
	b, n := d.peek(at, end), 0
	switch wire {
	case protowire.VarintType:
		bits, n = protowire.ConsumeVarint(b)
	case protowire.Fixed64Type:
		bits, n = protowire.ConsumeFixed64(b)
	case protowire.Fixed32Type:
		var low uint32
		low, n = protowire.ConsumeFixed32(b)
		bits = uint64(low)
	default:
		d.damaged(at, "a field has the wire type %d, which ONNX does not use", wire)
	}
	if n < 0 && len(b) < binary.MaxVarintLen64 {
		d.overrun(at, end)
	} else if n < 0 {
		d.damaged(at, "a number has more than 64 bits")
	}
	return bits, at + int64(max(n, 0))
}

// is checks how a field is encoded.
func (d *decoder) is(f field, wire protowire.Type) bool {
	if f.wire != wire {
		d.damaged(f.start, "field %d has the wire type %d, want %d", f.number, f.wire, wire)
	}
	return d.err == nil
}

// fields yields those of a message.
func (d *decoder) fields(message field) iter.Seq[field] {
	return func(yield func(field) bool) {
		for at := message.start; d.is(message, protowire.BytesType) && at < message.end; {
			f := d.field(at, message.end)
			if d.err != nil || !yield(f) {
				return
			}
			at = f.end
		}
	}
}

func (d *decoder) field(at, end int64) (f field) {
	var tag uint64
	tag, f.start = d.number(protowire.VarintType, at, end)
	if f.number, f.wire = protowire.DecodeTag(tag); !f.number.IsValid() {
		d.damaged(at, "a field has no valid number")
	}
	if f.wire != protowire.BytesType {
		f.bits, f.end = d.number(f.wire, f.start, end)
		return f
	}
	var length uint64
	if length, f.start = d.number(protowire.VarintType, f.start, end); length > uint64(end-f.start) {
		d.overrun(at, end)
	}
	f.end = f.start + int64(length)
	return f
}

// numbers yields the bits of each number in a field of a list, packed or not.
func (d *decoder) numbers(f field, wire protowire.Type) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		if f.wire != protowire.BytesType {
			_ = d.is(f, wire) && yield(f.bits)
			return
		}
		for at := f.start; at < f.end; {
			var bits uint64
			if bits, at = d.number(wire, at, f.end); d.err != nil || !yield(bits) {
				return
			}
		}
	}
}

func (d *decoder) int(f field) int64 {
	d.is(f, protowire.VarintType)
	return int64(f.bits)
}

func (d *decoder) text(f field) string {
	if d.count(1 + f.len()/textPerItem); !d.is(f, protowire.BytesType) {
		return ""
	}
	var text strings.Builder
	text.Grow(int(f.len()))
	for at := f.start; at < f.end; at = f.start + int64(text.Len()) {
		text.Write(d.peek(at, f.end))
	}
	return text.String()
}
