package gomlx_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lanes/lanes/frameworks/gomlx"
	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// drawn returns a constant, as weights are.
func drawn[T any](s *sketch, draw func() T, dims ...int) value {
	flat := make([]T, shapes.Make(dtypes.Uint8, dims...).Size())
	for i := range flat {
		flat[i] = draw()
	}
	return s.must(s.Constant(flat, dims...))
}

func (s *sketch) bytes(dims ...int) value {
	return drawn(s, func() uint8 { return uint8(s.random.Uint32()) }, dims...)
}

// quarters are few and small, so that sums of their products are exact in any order.
func (s *sketch) quarters(dims ...int) value {
	return drawn(s, func() float32 { return float32(1+s.random.IntN(4)) / 4 }, dims...)
}

func (s *sketch) packed(t dtypes.DType, dims ...int) value {
	return s.must(s.Reshape(s.must(s.Bitcast(s.bytes(int(shapes.Make(t, dims...).ByteSize())), t)), dims...))
}

func TestQuantizedGatherAsStock(t *testing.T) {
	gather := func(s *sketch, table value, q *compute.Quantization) []value {
		return []value{s.must(s.QuantizedGather(table, s.must(s.Constant([]int32{5, 0, 3, 5}, 2, 2, 1)), q))}
	}
	for format := range compute.GGMLQ5_1 + 1 {
		agreeExactly(t, format.String(), func(s *sketch) []value {
			// Bytes at odd places lack one bit, so that every scale is finite.
			at := 0
			table := drawn(s, func() uint8 { at++; return uint8(s.random.Uint32()) &^ uint8((1-at%2)<<6) }, 6, 2*format.BytesPerBlock())
			return gather(s, table, &compute.Quantization{Scheme: compute.QuantGGML, GGMLType: format})
		})
	}
	agreeExactly(t, "rows that end within a byte", func(s *sketch) []value { return gather(s, s.packed(dtypes.Int2, 6, 6), nil) })
	agreeExactly(t, "blocks of rows", func(s *sketch) []value {
		return gather(s, s.packed(dtypes.Int4, 6, 8),
			&compute.Quantization{Scheme: compute.QuantLinear, Scale: s.quarters(2, 8), ZeroPoint: s.packed(dtypes.Int4, 2, 8), BlockSize: 4})
	})
	agreeExactly(t, "NF4 in whole bytes", func(s *sketch) []value {
		return gather(s, s.bytes(6, 5), &compute.Quantization{Scheme: compute.QuantNF4, Scale: s.quarters()})
	})
}

func TestQuantizedGatherRefusesRowsBeyondItsTable(t *testing.T) {
	for _, row := range []int32{-1, 6} {
		s := newSketch(t, newBackend(t, gomlx.Name), 0)
		gathered := s.must(s.QuantizedGather(s.bytes(6, 2), s.fed([]int32{row}, shapes.Make(dtypes.Int32, 1)), nil))
		if _, err := s.compile(gathered).Execute(s.inputs, nil, 0); err == nil {
			t.Errorf("row %d of 6 was taken", row)
		}
	}
}

func TestQuantizedInputsAsStock(t *testing.T) {
	for layout, dims := range map[compute.DenseLayout][]int{compute.DenseLayoutInputOutputs: {10, 6}, compute.DenseLayoutOutputsInput: {6, 10}} {
		for axis := range dims {
			for _, size := range []int{2, 4, 16} {
				agreeExactly(t, fmt.Sprint(layout, " in blocks of ", size, " along ", axis), func(s *sketch) []value {
					counts := slices.Clone(dims)
					counts[axis] = (dims[axis] + size - 1) / size
					return []value{s.must(s.FusedQuantizedDense(s.bytes(2, 3, 10), s.packed(dtypes.Int4, dims...), s.quarters(6), compute.FusedQuantizedDenseConfig{
						WeightLayout: layout,
						WeightQuantization: &compute.Quantization{
							Scheme: compute.QuantLinear, Scale: s.quarters(counts...), ZeroPoint: s.packed(dtypes.Int4, counts...), BlockAxis: axis, BlockSize: size,
						},
						XQuantization: &compute.Quantization{Scheme: compute.QuantLinear, Scale: s.quarters(2, 3), ZeroPoint: s.bytes(2, 3, 1)},
						OutputQuantization: &compute.Quantization{
							Scheme: compute.QuantLinear, Scale: s.must(s.Constant([]float32{4, 8}, 1, 1, 2)), ZeroPoint: s.quarters(), BlockSize: 4,
						},
					}))}
				})
			}
		}
	}
	agreeExactly(t, "zero points with fractions", func(s *sketch) []value {
		return []value{s.must(s.FusedQuantizedDense(s.bytes(3, 8), s.packed(dtypes.Int4, 8, 2), s.must(s.Constant([]int32{-70, 9}, 2)), compute.FusedQuantizedDenseConfig{
			WeightQuantization: &compute.Quantization{Scheme: compute.QuantLinear, Scale: s.quarters(2), ZeroPoint: s.quarters(2)},
			XQuantization:      &compute.Quantization{Scheme: compute.QuantLinear, Scale: s.quarters(3), ZeroPoint: s.quarters(3)},
		}))}
	})
}

// steps returns those of a run that computes y.
func (s *sketch) steps(y value, err error) []graph.Step {
	profile, err := gomlx.Profile(s.t.Context(), s.compile(s.must(y, err)))
	testkit.Must(s.t, err)
	return profile.Steps
}

func TestConstantWeightsAreDecodedOnce(t *testing.T) {
	const n = 512 // which max_memory makes as hard to afford as 4096 is by default
	for name, weights := range map[string]func(s *sketch) (value, compute.Quantization){
		"Q2_K": func(s *sketch) (value, compute.Quantization) {
			return s.bytes(n, n/256*84), compute.Quantization{Scheme: compute.QuantGGML, GGMLType: compute.GGMLQ2_K}
		},
		"int4": func(s *sketch) (value, compute.Quantization) {
			return s.packed(dtypes.Int4, n, n), compute.Quantization{Scheme: compute.QuantLinear, Scale: s.quarters(n, n/128), ZeroPoint: s.bytes(n, n/128), BlockAxis: 1}
		},
		"NF4": func(s *sketch) (value, compute.Quantization) {
			return s.bytes(n, n/2), compute.Quantization{Scheme: compute.QuantNF4, Scale: s.quarters(n), PackedDType: dtypes.Uint4}
		},
	} {
		s := newSketch(t, newBackend(t, gomlx.Name+":max_memory=1MiB"), 0)
		x := s.must(s.Parameter("x", shapes.Make(dtypes.Float32, 1, n), nil))
		w, q := weights(s)
		steps := s.steps(s.FusedQuantizedDense(x, w, s.quarters(n), compute.FusedQuantizedDenseConfig{WeightQuantization: &q, WeightLayout: compute.DenseLayoutOutputsInput}))
		if len(steps) != 1 {
			t.Errorf("%s: a run has the steps %v, want just the product", name, steps)
		}
	}
}

func TestOnlyGatheredRowsAreUnpacked(t *testing.T) {
	s := newSketch(t, newBackend(t, gomlx.Name), 0)
	table := s.must(s.Parameter("table", shapes.Make(dtypes.Int4, 100, 8), nil))
	steps := s.steps(s.QuantizedGather(table, s.must(s.Constant([]int32{7, 9}, 2, 1)), nil))
	if len(steps) == 0 || slices.ContainsFunc(steps, func(s graph.Step) bool { return s.Shape[0] != 2 }) {
		t.Errorf("a run has the steps %v, want some with two rows each", steps)
	}
}
