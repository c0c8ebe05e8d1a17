package onnx

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

// A tensorProto says where the elements are. They stay in the file until the model is known to be supported.
type tensorProto struct {
	name     string
	element  dataType
	shape    []int
	elements int64

	message   field
	raw       field
	listBytes int64             // of the lists of numbers, which are the alternative to raw
	external  map[string]string // nil, unless the elements are in another file

	loaded *graph.Tensor // a function's constant is loaded once, however often it is inlined
}

func (d *decoder) tensor(message field) *tensorProto {
	t := &tensorProto{message: message, elements: 1}
	isExternal, external := false, map[string]string(nil)
	d.count(1)
	for f := range d.fields(message) {
		switch f.number {
		case tensorName:
			t.name = d.text(f)
		case tensorType:
			t.element = dataType(d.int(f))
		case tensorDims:
			for size := range d.numbers(f, protowire.VarintType) {
				d.count(1)
				if size > math.MaxInt32 || size > 0 && t.elements > maxElements/int64(size) {
					d.damaged(f.start, "a tensor of %d elements has another axis of the size %d", t.elements, int64(size))
				}
				t.shape, t.elements = append(t.shape, int(size)), t.elements*int64(size)
			}
		case tensorRaw:
			d.is(f, protowire.BytesType)
			t.raw = f
		case tensorFloats, tensorDoubles, tensorInt32s, tensorInt64s:
			t.listBytes += f.len()
		case tensorExternal:
			d.entry(f, &external)
		case tensorLocation:
			isExternal = d.int(f) != 0
		case tensorSegment:
			d.fail(refusal("a tensor is stored in segments, which is not supported"))
		}
	}
	if isExternal {
		if t.external = external; external == nil {
			d.damaged(message.start, "an external tensor has no location")
		}
		d.locations = append(d.locations, external["location"])
	}
	d.elements += t.elements
	return t
}

// weights loads tensors, each into memory of its own, so that one which a program has repacked can be freed.
type weights struct {
	*decoder
	folder *folder
	bytes  int64 // taken so far
}

func (w *weights) load(t *tensorProto) (graph.Tensor, error) {
	if t.loaded == nil {
		x, err := w.fetch(t)
		if err != nil {
			return x, fmt.Errorf("the tensor %s: %w", quote(t.name), err)
		}
		t.loaded = &x
	}
	return *t.loaded, nil
}

func (w *weights) fetch(t *tensorProto) (x graph.Tensor, err error) {
	element := elementTypes[t.element]
	size := t.elements * int64(ir.Width(element))
	var fill func(dst []byte) error
	switch {
	case t.external != nil:
		fill, err = w.folder.find(t.external, size)
	case t.raw.len() > 0 && t.listBytes > 0:
		err = refusal("it has both raw data and a list of numbers")
	case t.raw.len() > 0 && t.raw.len() != size:
		err = refusal("it has %d bytes, want %d for %d elements of %v", t.raw.len(), size, t.elements, element)
	case t.raw.len() > 0:
		fill = func(dst []byte) error { return readAt(w.file, dst, t.raw.start) }
	case t.listBytes < t.elements:
		err = refusal("it has %d bytes, too few for %d elements", t.listBytes, t.elements)
	default:
		fill = func(dst []byte) error { return w.list(dst, t.message, element) }
	}
	if err != nil {
		return x, err
	}
	if w.bytes += size; w.bytes > maxWeights {
		return x, refusal("the weights take more than %d bytes", maxWeights)
	}
	if x = graph.Zeros(element, t.shape...); x.Err() != nil {
		return x, x.Err()
	}
	data := x.Bytes()
	if err = fill(data); err != nil {
		return x, err
	}
	if element == tensor.TypeBool {
		for i, b := range data {
			data[i] = min(b, 1)
		}
	}
	swapIfBigEndian(data, ir.Width(element))
	return x, nil
}

// list fills dst with the numbers that a tensor lists, as raw data would have them.
func (d *decoder) list(dst []byte, message field, element tensor.Type) error {
	width := ir.Width(element)
	number, wire := listOf(element)
	wrongCount := func(got string) error {
		return refusal("it lists %s than its %d elements of %v", got, len(dst)/width, element)
	}
	rest := dst
	for f := range d.fields(message) {
		if f.number != number {
			continue
		}
		if wire != protowire.VarintType && f.wire == protowire.BytesType && f.len() == int64(len(rest)) {
			d.read(rest, f.start) // packed floats are raw data already
			rest = nil
			continue
		}
		for bits := range d.numbers(f, wire) {
			if len(rest) == 0 {
				return wrongCount("more")
			}
			if !fits(int32(bits), element) {
				return refusal("it lists %d, which is no %v", int32(bits), element)
			}
			if element == tensor.TypeBool {
				bits = min(bits, 1)
			}
			for i := range width {
				rest[i] = byte(bits >> (8 * i))
			}
			rest = rest[width:]
		}
	}
	if len(rest) > 0 {
		d.fail(wrongCount("fewer"))
	}
	return d.err
}

// listOf returns the field that lists elements of a type.
func listOf(element tensor.Type) (protowire.Number, protowire.Type) {
	switch element {
	case tensor.TypeFloat32:
		return tensorFloats, protowire.Fixed32Type
	case tensor.TypeFloat64:
		return tensorDoubles, protowire.Fixed64Type
	case tensor.TypeInt64:
		return tensorInt64s, protowire.VarintType
	}
	return tensorInt32s, protowire.VarintType
}

// fits reports whether a type that is listed as int32 can hold n.
func fits(n int32, element tensor.Type) bool {
	switch element {
	case tensor.TypeInt8:
		return n == int32(int8(n))
	case tensor.TypeUint8:
		return n == int32(uint8(n))
	case tensor.TypeInt16:
		return n == int32(int16(n))
	case tensor.TypeFloat16, tensor.TypeBFloat16: // their bits, which some writers take for signed
		return math.MinInt16 <= n && n <= math.MaxUint16
	}
	return true
}

var bigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// swapIfBigEndian converts between the order of bytes of a file and that of the machine.
func swapIfBigEndian(data []byte, width int) {
	if bigEndian {
		for element := range slices.Chunk(data, width) {
			slices.Reverse(element)
		}
	}
}
