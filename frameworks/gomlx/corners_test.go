package gomlx_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lanes/lanes/frameworks/gomlx"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// dynamicList returns an input of some elements, whose number the computation does not know.
func (s *sketch) dynamicList(elements ...int32) value {
	buffer, err := s.backend.BufferFromFlatData(0, elements, shapes.Make(dtypes.Int32, len(elements)))
	testkit.Must(s.t, err)
	s.inputs = append(s.inputs, buffer)
	return s.must(s.Parameter("list", shapes.MakeDynamic(dtypes.Int32, []int{shapes.DynamicDim}, []string{"length"}), nil))
}

func TestSlicesOfADynamicAxis(t *testing.T) {
	const end = shapes.DynamicDim
	for _, c := range []struct {
		start, limit, stride int
		want                 []int32
	}{
		{0, end, 1, []int32{0, 1, 2, 3, 4}},
		{1, 3, 1, []int32{1, 2}},
		{end - 1, end, 1, []int32{4}}, // as GoMLX spells AxisElem(-1)
		{end - 4, end, 2, []int32{1, 3}},
		{end, end, 1, nil},
		{-4, -2, 1, []int32{1, 2}},
	} {
		s := newSketch(t, newBackend(t, gomlx.Name), 0)
		part := s.must(s.Slice(s.dynamicList(0, 1, 2, 3, 4), []int{c.start}, []int{c.limit}, []int{c.stride}))
		testkit.Equal(t, fmt.Sprint(c), elementsOf[int32](t, s.run(part)[0]), c.want)
	}
	s := newSketch(t, newBackend(t, gomlx.Name), 0)
	x := s.dynamicList(0, 1, 2, 3, 4)
	for _, c := range [][]int{{0, end, 2}, {1, end, 1}, {0, -2, 1}, {-3, 4, 1}} {
		testkit.Refused(t, failure(s.Slice(x, c[:1], c[1:2], c[2:])), compute.ErrNotImplemented, "Slice", "axis 0")
	}
}

func TestBatchesOfProductsAgreeWhetherTinyOrNot(t *testing.T) {
	agreeFor(t, []dtypes.DType{dtypes.Float32, dtypes.BFloat16, dtypes.Uint8}, 1, func(s *sketch, t dtypes.DType) (results []value) {
		product := func(a, b value, summed int, batch ...int) {
			results = append(results, s.must(s.DotGeneral(a, []int{summed}, batch, b, []int{summed}, batch, compute.DotGeneralConfig{})))
		}
		for _, depth := range []int{1, 8, 9, 50} {
			product(s.x(t, 7, depth, 2), s.x(t, 7, depth, 8), 1, 0)
			product(s.x(t, depth, 7), s.x(t, depth, 7), 0, 1)
		}
		product(s.x(t, 2, 1, 2, 1, 2, 1, 2, 3), s.x(t, 2, 1, 2, 1, 2, 1, 2, 3), 7, 0, 1, 2, 3, 4, 5, 6)
		return results
	})
}

func TestPlainSortsOfUnsignedKeysAgree(t *testing.T) {
	agreeFor(t, []dtypes.DType{dtypes.Uint16, dtypes.Uint64}, 1, func(s *sketch, t dtypes.DType) (results []value) {
		for _, compare := range []func(compute.Function, value, value) (value, error){compute.Function.LessThan, compute.Function.GreaterThan} {
			precedes, err := s.Closure()
			testkit.Must(s.t, err)
			a, b := s.must(precedes.Parameter("a", shapes.Make(t), nil)), s.must(precedes.Parameter("b", shapes.Make(t), nil))
			testkit.Must(s.t, precedes.Return([]value{s.must(compare(precedes, a, b))}, nil))
			results = append(results, s.all(s.Sort(precedes, 0, true, s.x(t, 20)))...)
		}
		return results
	})
}

func TestTheCallerMayReuseItsLists(t *testing.T) {
	var results [2][]compute.Buffer
	for i := range results {
		var lists [][]int
		list := func(entries ...int) []int {
			lists = append(lists, entries)
			return entries
		}
		s := newSketch(t, newBackend(t, gomlx.Name), 0)
		x, at := s.x(dtypes.Float32, 3, 4), s.between(dtypes.Int32, 0, 2, 2)
		shape := func() shapes.Shape { return shapes.Shape{DType: dtypes.Float32, Dimensions: list(3, 4, 2)} }
		outputs := []value{
			s.must(s.Reshape(x, list(2, 6)...)), s.must(s.Transpose(x, list(1, 0)...)), s.must(s.Reverse(x, list(1)...)), s.must(s.ReduceSum(x, list(1)...)),
			s.must(s.Slice(x, list(1, 1), list(3, 4), list(1, 2))), s.must(s.DynamicSlice(x, []value{at}, list(2, 2))),
			s.must(s.BroadcastInDim(x, shape(), list(0, 1))), s.must(s.Iota(shape(), 1)),
			s.must(s.Gather(x, at, 0, list(0, 1), nil, list(0, 1), list(2, 2), false)),
			s.must(s.ReduceWindow(x, compute.ReduceOpMax, list(2, 2), list(1, 2), nil, nil, nil)),
		}
		for _, reused := range lists[:i*len(lists)] {
			copy(reused, slices.Repeat([]int{7}, len(reused)))
		}
		results[i] = s.run(outputs...)
	}
	for i, want := range results[0] {
		testkit.Equal(t, fmt.Sprint("output ", i), bytesOf(t, results[1][i]), bytesOf(t, want))
	}
}
