// Package npy reads NumPy's .npy files, of format versions 1 to 3, and writes them.
package npy

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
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

// The limits on what a header may claim. That on the rank is NumPy's own.
const (
	maxHeaderBytes = 1<<16 - 1
	maxRank        = 64
	maxDataBytes   = 1 << 30
)

const magic = "\x93NUMPY"

// Starts reports whether a file, of which r is at the start, is a .npy file.
func Starts(r *bufio.Reader) bool {
	start, _ := r.Peek(len(magic)) // the next read meets the error again
	return string(start) == magic
}

// unknownSize is the size of a pipe or a device.
const unknownSize = -1

// ReadFile reads and checks a file, which may be a pipe. Its errors name the path.
func ReadFile(path string) (Array, error) { return ReadFileIf(path, acceptAll) }

// ReadFileIf is ReadFile, but lets accept refuse the type and the shape before any element is read.
func ReadFileIf(path string, accept func(Array) error) (Array, error) {
	file, err := os.Open(path)
	if err != nil {
		return Array{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Array{}, err
	}
	size := info.Size()
	if !info.Mode().IsRegular() {
		size = unknownSize
	}
	array, err := read(file, size, accept)
	if err != nil {
		return Array{}, fmt.Errorf("%s: %w", path, err)
	}
	return array, nil
}

// Read is ReadFileIf for a file that is open.
func Read(r io.Reader, accept func(Array) error) (Array, error) { return read(r, unknownSize, accept) }

// Parse checks the contents of a file.
func Parse(content []byte) (Array, error) {
	return read(bytes.NewReader(content), int64(len(content)), acceptAll)
}

func acceptAll(Array) error { return nil }

func read(r io.Reader, size int64, accept func(Array) error) (Array, error) {
	header, dataAt, err := readHeader(r)
	if err != nil {
		return Array{}, err
	}
	var a Array
	if err := errors.Join(a.parseType(header), a.parseOrder(header), a.parseShape(header)); err != nil {
		return Array{}, err
	}
	if size != unknownSize {
		err = a.checkLength(size - int64(dataAt))
	}
	if err = cmp.Or(err, a.checkLimit()); err != nil {
		return Array{}, err
	}
	if err := accept(a); err != nil {
		return Array{}, err
	}
	// A pipe gets memory as its data arrives. One byte too many shows that it does not end.
	data := bytes.NewBuffer(make([]byte, 0, max(0, size)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(r, int64(a.dataBytes())+1)); err != nil {
		return Array{}, err
	}
	if err := a.checkLength(int64(data.Len())); err != nil {
		return Array{}, err
	}
	a.data = data.Bytes()
	return a, nil
}

// dataBytes is exact for any size that could be in memory, and at worst +Inf.
func (a *Array) dataBytes() float64 {
	if slices.Contains(a.Shape, 0) {
		return 0
	}
	return a.span()
}

// span is dataBytes with every size of 0 counted as 1.
func (a *Array) span() float64 {
	span := float64(a.size)
	for _, n := range a.Shape {
		span *= float64(max(n, 1))
	}
	return span
}

func (a *Array) checkLength(have int64) error {
	switch need := a.dataBytes(); {
	case float64(have) < need:
		return fmt.Errorf("the file is cut short: %s%v needs %.0f bytes of data, and there are %d", a.Type, a.Shape, need, have)
	case float64(have) > need:
		return fmt.Errorf("the file is damaged, or holds several arrays: %s%v needs %.0f bytes of data, and there are more", a.Type, a.Shape, need)
	}
	return nil
}

// checkLimit bounds an empty array too, whose other axes might size a caller's memory.
func (a *Array) checkLimit() error {
	if span := a.span(); span > maxDataBytes {
		return fmt.Errorf("the array is too large: the axes of %s%v span %.0f bytes, want at most %d", a.Type, a.Shape, span, maxDataBytes)
	}
	return nil
}

// readHeader reads no more than the header, and returns where that ends.
func readHeader(r io.Reader) (header string, end int, err error) {
	start, err := io.ReadAll(io.LimitReader(r, int64(len(magic))+2))
	version, isNumPy := bytes.CutPrefix(start, []byte(magic))
	end = len(start)
	next := func(n int) []byte {
		field := make([]byte, n)
		if err == nil {
			n, err = io.ReadFull(r, field)
			end += n
		}
		return field
	}
	switch {
	case err != nil:
		return "", 0, err
	case len(start) == 0:
		return "", 0, errors.New("the file is empty")
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return "", 0, errors.New("this is a zip archive, such as .npz or .pt: save one array with numpy.save")
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return "", 0, errors.New("this is a gzip file: unpack it first")
	case !isNumPy && !strings.HasPrefix(magic, string(start)):
		return "", 0, errors.New(`this is not a NumPy file: it does not start with "\x93NUMPY"`)
	case !isNumPy || len(version) < 2:
		err = io.EOF
	case version[0] < 1 || version[0] > 3 || version[1] != 0:
		return "", 0, fmt.Errorf("the format version is %d.%d, want 1.0, 2.0 or 3.0", version[0], version[1])
	}
	length := uint32(binary.LittleEndian.Uint16(next(2)))
	if err == nil && version[0] > 1 {
		length |= uint32(binary.LittleEndian.Uint16(next(2))) << 16
	}
	if err == nil && length > maxHeaderBytes {
		return "", 0, fmt.Errorf("the header claims %d bytes, want at most %d", length, maxHeaderBytes)
	}
	header = string(next(int(length & maxHeaderBytes)))
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the file is cut short: it ends within the header, after %d bytes", end)
	}
	return header, end, err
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
	if code == nil || code[1] == "b" && code[2] != "1" {
		return fmt.Errorf("the element type is %.80q, want numbers", entry[2]+entry[3])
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
			return fmt.Errorf("the shape (%.80s) has the size %.40q, want a count", entry[1], field)
		}
		a.Shape = append(a.Shape, n)
	}
	if len(a.Shape) > maxRank {
		return fmt.Errorf("the shape has %d axes, want at most %d", len(a.Shape), maxRank)
	}
	return nil
}

// Values returns the elements in row-major order. T must be the array's type.
func Values[T Element](a Array) ([]T, error) {
	if want := fmt.Sprintf("%T", T(0)); a.Type != want {
		return nil, fmt.Errorf("the element type is %s, want %s", a.Type, want)
	}
	return elem.Slice[T](a.Bytes()), nil
}

// Bytes returns a copy of the elements as Go holds them: in row-major order, and in this machine's byte order.
func (a *Array) Bytes() []byte {
	var data []byte
	if a.fortran && len(a.data) > 0 {
		shape := slices.DeleteFunc(slices.Clone(a.Shape), func(n int) bool { return n == 1 })
		data = a.appendRowMajor(make([]byte, 0, len(a.data)), a.data, shape, a.size)
	} else {
		data = slices.Clone(a.data)
	}
	if !isNative(a.order) {
		for element := range slices.Chunk(data, a.size) {
			slices.Reverse(element)
		}
	}
	if a.Type == "bool" { // NumPy takes any byte but 0 for true
		for i, b := range data {
			data[i] = min(b, 1)
		}
	}
	return data
}

func isNative(order binary.ByteOrder) bool {
	probe := []byte{1, 0}
	return order.Uint16(probe) == binary.NativeEndian.Uint16(probe)
}

// appendRowMajor appends a part of an array that is stored with its first axis fastest. That has the given stride.
func (a *Array) appendRowMajor(data, stored []byte, shape []int, stride int) []byte {
	if len(shape) == 0 {
		return append(data, stored[:a.size]...)
	}
	for i := range shape[0] {
		data = a.appendRowMajor(data, stored[i*stride:], shape[1:], stride*shape[0])
	}
	return data
}
