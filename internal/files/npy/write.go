package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// typeCodes has NumPy's code, a kind and a size in bytes, for each type that Write takes.
var typeCodes = map[string]string{
	"float16": "f2", "float32": "f4", "float64": "f8", "bool": "b1",
	"int8": "i1", "int16": "i2", "int32": "i4", "int64": "i8", "uint8": "u1", "uint16": "u2",
}

// Write writes a file as numpy.save does. data is the elements as [Array.Bytes] gives them.
func Write(w io.Writer, elementType string, shape []int, data []byte) error {
	code, known := typeCodes[elementType]
	if !known {
		return fmt.Errorf("the element type is %s, which a .npy file cannot hold", elementType)
	}
	a := Array{Type: elementType, Shape: shape, size: int(code[1] - '0')}
	if need := a.dataBytes(); float64(len(data)) != need || len(shape) > maxRank {
		return fmt.Errorf("%s%v has %d bytes of data, want %.0f and at most %d axes", elementType, shape, len(data), need, maxRank)
	}
	if _, err := w.Write(a.header(code)); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}

// header is that of format version 1, padded so that the data is aligned.
func (a *Array) header(code string) []byte {
	const start, alignment = magic + "\x01\x00", 64
	switch {
	case a.size == 1:
		code = "|" + code
	case isNative(binary.LittleEndian):
		code = "<" + code
	default:
		code = ">" + code
	}
	var sizes []string
	for _, n := range a.Shape {
		sizes = append(sizes, strconv.Itoa(n))
	}
	tuple := strings.Join(sizes, ", ")
	if len(sizes) == 1 {
		tuple += ","
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", code, tuple)
	text += strings.Repeat(" ", alignment-1-(len(start)+2+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(start), uint16(len(text))), text...)
}
