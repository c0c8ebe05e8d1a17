package onnx

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// folderNamedBy skips the test unless a variable of the environment is set.
func folderNamedBy(t testing.TB, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("%s is not set: see docs/conformance.md", variable)
	}
	return os.Getenv(variable)
}

// A sample is inputs, and the outputs that someone else computed from them.
type sample struct{ inputs, outputs []graph.Tensor }

// readSamples reads a folder that is laid out as one of ONNX's node tests.
func readSamples(t testing.TB, folder string) (samples []sample) {
	t.Helper()
	sets, _ := filepath.Glob(filepath.Join(folder, "test_data_set_*"))
	if len(sets) == 0 {
		t.Fatalf("%s has no test data", folder)
	}
	for _, set := range sets {
		samples = append(samples, sample{readTensors(t, set, "input"), readTensors(t, set, "output")})
	}
	return samples
}

func readTensors(t testing.TB, folder, role string) (tensors []graph.Tensor) {
	t.Helper()
	for {
		data, err := os.ReadFile(filepath.Join(folder, fmt.Sprintf("%s_%d.pb", role, len(tensors))))
		if os.IsNotExist(err) {
			return tensors
		}
		testkit.Must(t, err)
		d := newDecoder(bytes.NewReader(data), int64(len(data)))
		proto := d.tensor(d.whole())
		testkit.Must(t, d.err)
		x, err := (&weights{decoder: d}).load(proto)
		testkit.Must(t, err)
		tensors = append(tensors, x)
	}
}

// rewritten returns what is read back when g is written.
func rewritten(g *graph.Graph) (*graph.Graph, error) {
	var file bytes.Buffer
	if err := Write(&file, g); err != nil {
		return nil, err
	}
	return Read(&file)
}

// numbers returns the elements of a tensor of any type.
func numbers(x graph.Tensor) []float64 {
	switch data := x.Bytes(); x.Type() {
	case tensor.TypeFloat32:
		return widen(elem.Slice[float32](data))
	case tensor.TypeFloat64:
		return widen(elem.Slice[float64](data))
	case tensor.TypeFloat16:
		return widenHalves(data, kernels.FromFloat16)
	case tensor.TypeBFloat16:
		return widenHalves(data, kernels.FromBFloat16)
	case tensor.TypeInt8:
		return widen(elem.Slice[int8](data))
	case tensor.TypeInt16:
		return widen(elem.Slice[int16](data))
	case tensor.TypeInt32:
		return widen(elem.Slice[int32](data))
	case tensor.TypeInt64:
		return widen(elem.Slice[int64](data))
	default:
		return widen(elem.Slice[uint8](data))
	}
}

func widen[T elem.Number](list []T) (wide []float64) {
	for _, x := range list {
		wide = append(wide, float64(x))
	}
	return wide
}

func widenHalves[T kernels.Float16 | kernels.BFloat16](data []byte, convert func([]float32, []T) error) []float64 {
	floats := make([]float32, len(data)/2)
	_ = convert(floats, elem.Slice[T](data)) // the lengths agree
	return widen(floats)
}

// A tolerance says how far a float may be from the wanted one. Other types must be equal.
type tolerance func(want graph.Tensor) (absolute, relative float64)

func exactly(graph.Tensor) (absolute, relative float64) { return 0, 0 }

// compare returns the first difference between two lists of outputs.
func compare(got, want []graph.Tensor, within tolerance) error {
	if len(got) != len(want) {
		return fmt.Errorf("there are %d outputs, want %d", len(got), len(want))
	}
	floats := []tensor.Type{tensor.TypeFloat32, tensor.TypeFloat64, tensor.TypeFloat16, tensor.TypeBFloat16}
	for i, w := range want {
		g := got[i]
		if g.Type() != w.Type() || !slices.Equal(g.Shape(), w.Shape()) {
			return fmt.Errorf("output %d is %v %v, want %v %v", i, g.Type(), g.Shape(), w.Type(), w.Shape())
		}
		if !slices.Contains(floats, w.Type()) && !bytes.Equal(g.Bytes(), w.Bytes()) {
			return fmt.Errorf("output %d is %.200s, want %.200s", i, fmt.Sprint(numbers(g)), fmt.Sprint(numbers(w)))
		}
		absolute, relative := within(w)
		gots := numbers(g)
		for j, y := range numbers(w) {
			x := gots[j]
			if near := !math.IsInf(y, 0) && math.Abs(x-y) <= absolute+relative*math.Abs(y); !near && x != y && (x == x || y == y) {
				return fmt.Errorf("element %d of output %d is %v, want %v", j, i, x, y)
			}
		}
	}
	return nil
}
