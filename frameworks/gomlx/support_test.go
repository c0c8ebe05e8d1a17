package gomlx_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/frameworks/gomlx"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
)

type value = compute.Value

func newBackend(t *testing.T, config string) compute.Backend {
	t.Helper()
	b, err := compute.NewWithConfig(config)
	testkit.Must(t, err)
	t.Cleanup(b.Finalize)
	return b
}

// A sketch is a computation on seeded inputs, so that it can be built alike on two back ends.
type sketch struct {
	compute.Function
	t       *testing.T
	random  *rand.Rand
	backend compute.Backend
	inputs  []compute.Buffer
}

func newSketch(t *testing.T, backend compute.Backend, seed int) *sketch {
	return &sketch{Function: backend.Builder(t.Name()).Main(), t: t, random: testkit.Rand(seed), backend: backend}
}

func (s *sketch) must(v value, err error) value {
	s.t.Helper()
	testkit.Must(s.t, err)
	return v
}

func (s *sketch) all(values []value, err error) []value {
	s.t.Helper()
	testkit.Must(s.t, err)
	return values
}

func (s *sketch) feed(shape shapes.Shape, fill func(memory []byte)) value {
	s.t.Helper()
	buffer, flat, err := s.backend.NewSharedBuffer(0, shape)
	testkit.Must(s.t, err)
	fill(dtypes.UnsafeByteSliceFromAny(flat))
	s.inputs = append(s.inputs, buffer)
	return s.must(s.Parameter(fmt.Sprint("x", len(s.inputs)), shape, nil))
}

// fed returns an input with the given elements.
func (s *sketch) fed(flat any, shape shapes.Shape) value {
	return s.feed(shape, func(memory []byte) { copy(memory, dtypes.UnsafeByteSliceFromAny(flat)) })
}

// between returns an input of whole numbers from lowest to highest. So there are ties, and sums are exact in any order.
func (s *sketch) between(t dtypes.DType, lowest, highest int, sizes ...int) value {
	return s.must(s.ConvertDType(s.feed(shapes.Make(dtypes.Int8, sizes...), func(memory []byte) {
		for i := range memory {
			memory[i] = byte(lowest + s.random.IntN(highest-lowest+1))
		}
	}), t))
}

// x returns an input of any bits if it is of integers, and otherwise of small whole numbers.
func (s *sketch) x(t dtypes.DType, sizes ...int) value {
	switch {
	case t == dtypes.Bool:
		return s.between(t, 0, 1, sizes...)
	case t.IsFloat():
		return s.between(t, -2, 2, sizes...)
	}
	return s.feed(shapes.Make(t, sizes...), func(memory []byte) {
		for i := range memory {
			memory[i] = byte(s.random.Uint32())
		}
	})
}

func (s *sketch) sizes(rank, most int) []int {
	return s.list(rank, func(int) int { return 1 + s.random.IntN(most) })
}

func (s *sketch) list(n int, entry func(i int) int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = entry(i)
	}
	return list
}

// someOf picks n of the numbers below a limit, in order.
func (s *sketch) someOf(limit, n int) []int {
	return slices.Sorted(slices.Values(s.random.Perm(limit)[:n]))
}

func (s *sketch) paddings(n, most int) [][2]int {
	paddings := make([][2]int, n)
	for i := range paddings {
		paddings[i] = [2]int{s.random.IntN(most + 1), s.random.IntN(most + 1)}
	}
	return paddings
}

func (s *sketch) shape(v value) shapes.Shape {
	shape, err := s.Shape(v)
	testkit.Must(s.t, err)
	return shape
}

func (s *sketch) compile(outputs ...value) compute.Executable {
	s.t.Helper()
	testkit.Must(s.t, s.Return(outputs, nil))
	executable, err := s.Builder().Compile()
	testkit.Must(s.t, err)
	return executable
}

func (s *sketch) run(outputs ...value) []compute.Buffer {
	s.t.Helper()
	results, err := s.compile(outputs...).Execute(s.inputs, nil, 0)
	testkit.Must(s.t, err)
	return results
}

func elementsOf[T float32 | float64 | int32 | int64 | uint8](t *testing.T, buffer compute.Buffer) []T {
	t.Helper()
	flat, err := buffer.Data()
	testkit.Must(t, err)
	return flat.([]T)
}

// agree builds a computation on lanes and on the stock back end. Integers must be equal, and floats within a few roundings.
func agree(t *testing.T, seed int, build func(s *sketch) []value) {
	t.Helper()
	agreeWithin(t, 4, seed, build)
}

// agreeExactly is agree as a subtest, for floats that must be equal too.
func agreeExactly(t *testing.T, name string, build func(s *sketch) []value) {
	t.Run(name, func(t *testing.T) { agreeWithin(t, 0, 0, build) })
}

func agreeWithin(t *testing.T, roundings float64, seed int, build func(s *sketch) []value) {
	t.Helper()
	var results [2][]compute.Buffer
	for i, backend := range []compute.Backend{newBackend(t, gomlx.Name), gobackend.GetBackend()} {
		s := newSketch(t, backend, seed)
		outputs := build(s)
		for _, v := range outputs {
			if s.shape(v).DType.IsFloat() {
				outputs = append(outputs, s.must(s.ConvertDType(v, dtypes.Float64)))
			}
		}
		results[i] = s.run(outputs...)
	}
	roundoff := 0.0
	for i, want := range results[1] {
		shape, err := results[0][i].Shape()
		wantShape, errWant := want.Shape()
		if err != nil || errWant != nil || shape.DType != wantShape.DType || !shape.EqualDimensions(wantShape) {
			t.Fatalf("seed %d: output %d has the shape %v, want %v (%v, %v)", seed, i, shape, wantShape, err, errWant)
		}
		name := fmt.Sprintf("seed %d: output %d, of the shape %v", seed, i, shape)
		if roundoff = max(roundoff, roundoffs[shape.DType]); shape.DType == dtypes.Float64 {
			testkit.Near(t, name, elementsOf[float64](t, results[0][i]), elementsOf[float64](t, want), roundings*roundoff, roundings*roundoff)
		} else if !shape.DType.IsFloat() {
			testkit.Equal(t, name, bytesOf(t, results[0][i]), bytesOf(t, want))
		}
	}
}

var roundoffs = map[dtypes.DType]float64{
	dtypes.Float64: math.Ldexp(1, -52), dtypes.Float32: math.Ldexp(1, -23), dtypes.Float16: math.Ldexp(1, -10), dtypes.BFloat16: math.Ldexp(1, -7),
}

func bytesOf(t *testing.T, buffer compute.Buffer) []byte {
	flat, err := buffer.Data()
	testkit.Must(t, err)
	return dtypes.UnsafeByteSliceFromAny(flat)
}

var (
	floats   = []dtypes.DType{dtypes.Float32, dtypes.Float64, dtypes.Float16, dtypes.BFloat16}
	signed   = []dtypes.DType{dtypes.Int8, dtypes.Int16, dtypes.Int32, dtypes.Int64}
	integers = append([]dtypes.DType{dtypes.Uint8, dtypes.Uint16, dtypes.Uint32, dtypes.Uint64}, signed...)
	numbers  = slices.Concat(floats, integers)
)

// agreeFor is agree for each of some types, with so many seeds.
func agreeFor(t *testing.T, types []dtypes.DType, seeds int, build func(s *sketch, t dtypes.DType) []value) {
	for i, dtype := range types {
		t.Run(dtype.String(), func(t *testing.T) {
			for seed := i * seeds; seed < (i+1)*seeds && !t.Failed(); seed++ {
				agree(t, seed, func(s *sketch) []value { return build(s, dtype) })
			}
		})
	}
}
