package npy_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/internal/files/npy"
	"github.com/lanes/lanes/internal/test/testkit"
)

func holds[T npy.Element](t *testing.T, name string, want []T, wantShape ...int) {
	t.Helper()
	got, shape := testkit.Array[T](t, "testdata/"+name+".npy")
	testkit.Equal(t, name+" shape", shape, wantShape)
	testkit.Equal(t, name, got, want)
}

// holdsBlock checks for numpy.arange(24).reshape(2, 3, 4).
func holdsBlock[T npy.Element](t *testing.T, name string) {
	t.Helper()
	want := make([]T, 24)
	for i := range want {
		want[i] = T(i)
	}
	holds(t, name, want, 2, 3, 4)
}

func refused(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("the error is %v, want one that says %q", err, cause)
	}
}

func content(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	return data
}

// withHeader makes a file of version 1.
func withHeader(header string, dataBytes int) []byte {
	file := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	return slices.Concat(file, []byte(header), make([]byte, dataBytes))
}

func TestVersionsAndOrders(t *testing.T) {
	for version := 1; version <= 3; version++ {
		for _, layout := range []string{"little_C", "little_F", "big_C", "big_F"} {
			holdsBlock[float32](t, fmt.Sprintf("v%d_%s", version, layout))
		}
	}
}

func TestTypes(t *testing.T) {
	holdsBlock[float64](t, "float64")
	holdsBlock[int8](t, "int8")
	holdsBlock[uint8](t, "uint8")
	holdsBlock[int16](t, "int16")
	holdsBlock[uint16](t, "uint16")
	holdsBlock[int32](t, "int32")
	holdsBlock[int64](t, "int64")
}

func TestEdgeCases(t *testing.T) {
	holds(t, "scalar", []float32{2.5})
	holds(t, "empty", []float32{}, 3, 0, 2)
	inf, negativeZero := float32(math.Inf(1)), float32(math.Copysign(0, -1))
	holds(t, "special", []float32{float32(math.NaN()), inf, -inf, negativeZero, math.SmallestNonzeroFloat32}, 5)
}

func TestValuesOfAnotherType(t *testing.T) {
	for _, name := range []string{"float16", "float64", "complex64", "bool", "int32"} {
		array, err := npy.ReadFile("testdata/" + name + ".npy")
		testkit.Must(t, err)
		_, err = npy.Values[float32](array)
		refused(t, err, "is "+name+", want float32")
	}
}

func TestUnreadableFiles(t *testing.T) {
	for name, cause := range map[string]string{
		"text.npy":    `"<U2", want numbers`,
		"dates.npy":   `"<M8[D]", want numbers`,
		"objects.npy": `"|O", want numbers`,
		"records.npy": "are records",
		"two.npy":     "several arrays",
		"archive.npz": "zip archive",
		"make.py":     "not a NumPy file",
		"absent.npy":  "open",
	} {
		_, err := npy.ReadFile("testdata/" + name)
		refused(t, err, cause)
		refused(t, err, name)
	}
}

func TestEveryTruncation(t *testing.T) {
	for _, path := range []string{"testdata/v1_little_C.npy", "testdata/v3_big_F.npy"} {
		whole := content(t, path)
		for n := 1; n < len(whole); n++ {
			_, err := npy.Parse(whole[:n])
			refused(t, err, "cut short")
		}
	}
}

func TestDamagedHeaders(t *testing.T) {
	shaped := func(shape string) []byte {
		return withHeader("{'descr': '<f4', 'fortran_order': False, 'shape': "+shape+"}", 4)
	}
	for cause, file := range map[string][]byte{
		"is empty":                nil,
		"gzip":                    []byte("\x1f\x8b\x08"),
		"version is 4.0":          bytes.Replace(shaped("(1,)"), []byte{1, 0}, []byte{4, 0}, 1),
		`size "-1"`:               shaped("(-1,)"),
		`size "1.0"`:              shaped("(1.0,)"),
		"cut short":               shaped("(65536, 65536, 65536, 65536)"), // 0 in 64 bits
		"65 axes":                 shaped("(" + strings.Repeat("1,", 65) + ")"),
		"too large":               withHeader("{'descr': '<f4', 'fortran_order': True, 'shape': (2000000000, 0, 2000000000)}", 0),
		"claims 4294967295 bytes": []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff{"),
		`"|b4", want numbers`:     withHeader("{'descr': '|b4', 'fortran_order': False, 'shape': ()}", 4),
		"no shape":                shaped("None"),
		"no element type":         withHeader("{'fortran_order': False, 'shape': ()}", 4),
		"no axis order":           withHeader("{'descr': '<f4', 'shape': ()}", 4),
	} {
		_, err := npy.Parse(file)
		refused(t, err, cause)
	}
}

func TestFortranOrderWithAxesOfOne(t *testing.T) {
	array, err := npy.Parse(append(withHeader("{'descr': '|u1', 'fortran_order': True, 'shape': (1, 2, 1, 1, 3, 1)}", 0), 0, 3, 1, 4, 2, 5))
	testkit.Must(t, err)
	values, err := npy.Values[uint8](array)
	testkit.Must(t, err)
	testkit.Equal(t, "values", values, []uint8{0, 1, 2, 3, 4, 5})
}

func TestHeadersOfOtherWriters(t *testing.T) {
	for _, header := range []string{
		"{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 3L), }",
		`{"shape":(2,3,),"fortran_order":False,"descr":"f4"}`,
	} {
		array, err := npy.Parse(withHeader(header, 24))
		testkit.Must(t, err)
		testkit.Equal(t, header, array.Shape, []int{2, 3})
	}
}

func TestWriteGivesTheBytesOfNumPy(t *testing.T) {
	for _, name := range []string{"v1_little_C", "float16", "bool", "scalar", "empty"} {
		want := content(t, "testdata/"+name+".npy")
		array, err := npy.Parse(want)
		testkit.Must(t, err)
		var got bytes.Buffer
		testkit.Must(t, npy.Write(&got, array.Type, array.Shape, array.Bytes()))
		testkit.Equal(t, name, got.Bytes(), want)
	}
	refused(t, npy.Write(io.Discard, "bfloat16", nil, make([]byte, 2)), "cannot hold")
	refused(t, npy.Write(io.Discard, "int16", []int{2}, make([]byte, 2)), "has 2 bytes of data, want 4")
}

func TestAnyByteButZeroIsTrue(t *testing.T) {
	array, err := npy.Parse(append(withHeader("{'descr': '|b1', 'fortran_order': False, 'shape': (3,)}", 0), 0, 1, 200))
	testkit.Must(t, err)
	testkit.Equal(t, "bytes", array.Bytes(), []byte{0, 1, 1})
}

// FuzzParse wants any file refused, or read as exactly the elements that its shape promises.
func FuzzParse(f *testing.F) {
	paths, err := filepath.Glob("testdata/*.npy")
	testkit.Must(f, err)
	for _, path := range paths {
		f.Add(content(f, path))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if array, err := npy.Parse(file); err == nil {
			fillsShape[uint8](t, array)
			fillsShape[float32](t, array)
			fillsShape[float64](t, array)
		}
	})
}

func fillsShape[T npy.Element](t *testing.T, array npy.Array) {
	values, err := npy.Values[T](array)
	want := 1
	for _, n := range array.Shape {
		want *= n
	}
	if err == nil && len(values) != want {
		t.Fatalf("%s%v has %d elements", array.Type, array.Shape, len(values))
	}
}
