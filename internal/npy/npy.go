// Package npy reads NumPy's .npy files, of format versions 1 to 3.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lanes/lanes/internal/elem"
)

// Element is a type that Values can return.
type Element interface {
	float32 | float64 | int8 | uint8 | int16 | uint16 | int32 | int64
}

// Array is the contents of a file.
type Array struct {
	Type  string // as NumPy and Go name it, such as "float32"
	Shape []int

	data    []byte
	size    int // of an element
	order   binary.ByteOrder
	fortran bool
}

// ReadFile reads and checks a file. Its errors start with the path.
func ReadFile(path string) (Array, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return Array{}, err
	}
	array, err := Parse(content)
	if err != nil {
		return Array{}, fmt.Errorf("%s: %w", path, err)
	}
	return array, nil
}

// Parse checks the contents of a file.
func Parse(content []byte) (Array, error) {
	header, data, err := split(content)
	if err != nil {
		return Array{}, err
	}
	a := Array{data: data}
	if err := errors.Join(a.parseType(header), a.parseOrder(header), a.parseShape(header)); err != nil {
		return Array{}, err
	}
	need := float64(a.size) // exact for any size that could be in memory, and cannot overflow
	for _, n := range a.Shape {
		need *= float64(n)
	}
	switch have := float64(len(data)); {
	case have < need || math.IsNaN(need):
		return Array{}, fmt.Errorf("the file is cut short: %s%v needs %.0f bytes of data, and there are %d", a.Type, a.Shape, need, len(data))
	case have > need:
		return Array{}, fmt.Errorf("the file is damaged, or holds several arrays: %s%v needs %.0f bytes of data, and there are %d", a.Type, a.Shape, need, len(data))
	}
	return a, nil
}

func split(content []byte) (header string, data []byte, err error) {
	const magic = "\x93NUMPY"
	cutShort := fmt.Errorf("the file is cut short: it ends within the header, after %d bytes", len(content))
	rest, isNumPy := bytes.CutPrefix(content, []byte(magic))
	switch {
	case len(content) == 0:
		return "", nil, errors.New("the file is empty")
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		return "", nil, errors.New("this is a zip archive, such as .npz or .pt: save one array with numpy.save")
	case bytes.HasPrefix(content, []byte("\x1f\x8b")):
		return "", nil, errors.New("this is a gzip file: unpack it first")
	case !isNumPy && !strings.HasPrefix(magic, string(content)):
		return "", nil, errors.New(`this is not a NumPy file: it does not start with "\x93NUMPY"`)
	case !isNumPy || len(rest) < 6:
		return "", nil, cutShort
	case rest[0] < 1 || rest[0] > 3 || rest[1] != 0:
		return "", nil, fmt.Errorf("the format version is %d.%d, want 1.0, 2.0 or 3.0", rest[0], rest[1])
	}
	length, text := uint64(binary.LittleEndian.Uint32(rest[2:])), rest[6:]
	if rest[0] == 1 {
		length, text = length&0xffff, rest[4:]
	}
	if length > uint64(len(text)) {
		return "", nil, cutShort
	}
	return string(text[:length]), text[length:], nil
}

// The header is a Python dictionary with three keys.
var (
	typeEntry  = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:(\[)|['"]([<>|=]?)([^'"]*)['"])`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
	numberType = regexp.MustCompile(`^([fiucb])(1|2|4|8|16)$`)
)

func (a *Array) parseType(header string) error {
	entry := typeEntry.FindStringSubmatch(header)
	switch {
	case entry == nil:
		return errors.New("the header gives no element type (descr)")
	case entry[1] != "":
		return errors.New("the elements are records, want numbers")
	}
	code := numberType.FindStringSubmatch(entry[3])
	if code == nil {
		return fmt.Errorf("the element type is %q, want numbers", entry[2]+entry[3])
	}
	a.size, _ = strconv.Atoi(code[2]) // the pattern allows only numbers
	a.Type = map[string]string{"f": "float", "i": "int", "u": "uint", "c": "complex"}[code[1]] + strconv.Itoa(8*a.size)
	if code[1] == "b" {
		a.Type = "bool"
	}
	a.order = map[string]binary.ByteOrder{"<": binary.LittleEndian, ">": binary.BigEndian}[entry[2]]
	if a.order == nil {
		a.order = binary.NativeEndian
	}
	return nil
}

func (a *Array) parseOrder(header string) error {
	entry := orderEntry.FindStringSubmatch(header)
	if entry == nil {
		return errors.New("the header gives no axis order (fortran_order)")
	}
	a.fortran = entry[1] == "True"
	return nil
}

func (a *Array) parseShape(header string) error {
	entry := shapeEntry.FindStringSubmatch(header)
	if entry == nil {
		return errors.New("the header gives no shape")
	}
	for field := range strings.FieldsSeq(strings.ReplaceAll(entry[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 3L
		if err != nil || n < 0 {
			return fmt.Errorf("the shape (%s) has the size %q, want a count", entry[1], field)
		}
		a.Shape = append(a.Shape, n)
	}
	return nil
}

// Values returns the elements in row-major order. T must be the array's type.
func Values[T Element](a Array) ([]T, error) {
	if want := fmt.Sprintf("%T", T(0)); a.Type != want {
		return nil, fmt.Errorf("the element type is %s, want %s", a.Type, want)
	}
	values := make([]T, len(a.data)/a.size)
	raw := elem.Slice[byte](values)
	copy(raw, a.data)
	if probe := []byte{1, 0}; a.order.Uint16(probe) != binary.NativeEndian.Uint16(probe) {
		for element := range slices.Chunk(raw, a.size) {
			slices.Reverse(element)
		}
	}
	if a.fortran {
		return rowMajor(values, a.Shape), nil
	}
	return values, nil
}

// rowMajor reorders elements that are stored with the first axis fastest.
func rowMajor[T Element](stored []T, shape []int) []T {
	values := make([]T, len(stored))
	for i, value := range stored {
		at := 0
		for _, n := range shape {
			at, i = at*n+i%n, i/n
		}
		values[at] = value
	}
	return values
}
