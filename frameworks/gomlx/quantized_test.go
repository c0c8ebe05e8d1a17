package gomlx

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	_ "github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/compute/support/testutil"
)

// A sketch builds a function of seeded constants.
type sketch struct {
	compute.Function
	random *rand.Rand
}

func newSketch(f compute.Function) sketch { return sketch{f, rand.New(rand.NewPCG(1, 2))} }

func drawn[T any](s sketch, draw func() T, dims ...int) compute.Value {
	flat := make([]T, shapes.Make(dtypes.Uint8, dims...).Size())
	for i := range flat {
		flat[i] = draw()
	}
	return must(s.Constant(flat, dims...))
}

func (s sketch) bytes(dims ...int) compute.Value {
	return drawn(s, func() uint8 { return uint8(s.random.Uint32()) }, dims...)
}

// quarters are few and small, so that sums of their products are exact in any order.
func (s sketch) quarters(dims ...int) compute.Value {
	return drawn(s, func() float32 { return float32(1+s.random.IntN(4)) / 4 }, dims...)
}

func (s sketch) packed(t dtypes.DType, dims ...int) compute.Value {
	return must(s.Reshape(must(s.Bitcast(s.bytes(int(shapes.Make(t, dims...).ByteSize())), t)), dims...))
}

func backendFor(t *testing.T, config string) compute.Backend {
	b := must(compute.NewWithConfig(config))
	t.Cleanup(b.Finalize)
	return b
}

func checkAgainstStock(t *testing.T, name string, build func(s sketch) (compute.Value, error)) {
	t.Run(name, func(t *testing.T) {
		on := func(config string) any {
			return must(testutil.Exec1(backendFor(t, config), nil, func(f compute.Function, _ []compute.Value) (compute.Value, error) {
				return build(newSketch(f))
			}))
		}
		if same, diff := testutil.IsEqual(on("go"), on(Name)); !same {
			t.Error(diff)
		}
	})
}

func TestQuantizedGatherAsStock(t *testing.T) {
	gather := func(s sketch, table compute.Value, q *compute.Quantization) (compute.Value, error) {
		return s.QuantizedGather(table, must(s.Constant([]int32{5, 0, 3, 5}, 2, 2, 1)), q)
	}
	for format := range compute.GGMLQ5_1 + 1 {
		checkAgainstStock(t, format.String(), func(s sketch) (compute.Value, error) {
			// Bytes at odd places lack one bit, so that every scale is finite.
			at := 0
			table := drawn(s, func() uint8 { at++; return uint8(s.random.Uint32()) &^ uint8((1-at%2)<<6) }, 6, 2*format.BytesPerBlock())
			return gather(s, table, &compute.Quantization{Scheme: compute.QuantGGML, GGMLType: format})
		})
	}
	checkAgainstStock(t, "rows that end within a byte", func(s sketch) (compute.Value, error) { return gather(s, s.packed(dtypes.Int2, 6, 6), nil) })
	checkAgainstStock(t, "blocks of rows", func(s sketch) (compute.Value, error) {
		return gather(s, s.packed(dtypes.Int4, 6, 8),
			&compute.Quantization{Scheme: compute.QuantLinear, Scale: s.quarters(2, 8), ZeroPoint: s.packed(dtypes.Int4, 2, 8), BlockSize: 4})
	})
	checkAgainstStock(t, "NF4 in whole bytes", func(s sketch) (compute.Value, error) {
		return gather(s, s.bytes(6, 5), &compute.Quantization{Scheme: compute.QuantNF4, Scale: s.quarters()})
	})
}

func TestQuantizedGatherRefusesRowsBeyondItsTable(t *testing.T) {
	for _, row := range []int32{-1, 6} {
		_, err := testutil.Exec1(backendFor(t, Name), []any{[]int32{row}}, func(f compute.Function, in []compute.Value) (compute.Value, error) {
			return f.QuantizedGather(newSketch(f).bytes(6, 2), in[0], nil)
		})
		if err == nil {
			t.Errorf("row %d of 6 was taken", row)
		}
	}
}

func TestQuantizedInputsAsStock(t *testing.T) {
	for layout, dims := range map[compute.DenseLayout][]int{compute.DenseLayoutInputOutputs: {10, 6}, compute.DenseLayoutOutputsInput: {6, 10}} {
		for axis := range dims {
			for _, size := range []int{2, 4, 16} {
				checkAgainstStock(t, fmt.Sprint(layout, " in blocks of ", size, " along ", axis), func(s sketch) (compute.Value, error) {
					counts := slices.Clone(dims)
					counts[axis] = (dims[axis] + size - 1) / size
					return s.FusedQuantizedDense(s.bytes(2, 3, 10), s.packed(dtypes.Int4, dims...), s.quarters(6), compute.FusedQuantizedDenseConfig{
						WeightLayout: layout,
						WeightQuantization: &compute.Quantization{
							Scheme: compute.QuantLinear, Scale: s.quarters(counts...), ZeroPoint: s.packed(dtypes.Int4, counts...), BlockAxis: axis, BlockSize: size,
						},
						XQuantization: &compute.Quantization{Scheme: compute.QuantLinear, Scale: s.quarters(2, 3), ZeroPoint: s.bytes(2, 3, 1)},
						OutputQuantization: &compute.Quantization{
							Scheme: compute.QuantLinear, Scale: must(s.Constant([]float32{4, 8}, 1, 1, 2)), ZeroPoint: s.quarters(), BlockSize: 4,
						},
					})
				})
			}
		}
	}
	checkAgainstStock(t, "zero points with fractions", func(s sketch) (compute.Value, error) {
		return s.FusedQuantizedDense(s.bytes(3, 8), s.packed(dtypes.Int4, 8, 2), must(s.Constant([]int32{-70, 9}, 2)), compute.FusedQuantizedDenseConfig{
			WeightQuantization: &compute.Quantization{Scheme: compute.QuantLinear, Scale: s.quarters(2), ZeroPoint: s.quarters(2)},
			XQuantization:      &compute.Quantization{Scheme: compute.QuantLinear, Scale: s.quarters(3), ZeroPoint: s.quarters(3)},
		})
	})
}

// stepsOf returns those of a run with one input of zeros.
func stepsOf(t *testing.T, config string, input shapes.Shape, build func(s sketch, x compute.Value) (compute.Value, error)) []graph.Step {
	b := backendFor(t, config).Builder(t.Name())
	s := newSketch(b.Main())
	check(s.Return([]compute.Value{must(build(s, must(s.Parameter("x", input, nil))))}, nil))
	compiled, _ := must(b.Compile()).(*executable)
	return must(compiled.program.Load().Profile(t.Context(), tensorOf(input, make([]byte, input.ByteSize())))).Steps
}

func TestConstantWeightsAreDecodedOnce(t *testing.T) {
	const n = 512 // which max_memory makes as hard to afford as 4096 is by default
	for name, weights := range map[string]func(s sketch) (compute.Value, compute.Quantization){
		"Q2_K": func(s sketch) (compute.Value, compute.Quantization) {
			return s.bytes(n, n/256*84), compute.Quantization{Scheme: compute.QuantGGML, GGMLType: compute.GGMLQ2_K}
		},
		"int4": func(s sketch) (compute.Value, compute.Quantization) {
			return s.packed(dtypes.Int4, n, n), compute.Quantization{Scheme: compute.QuantLinear, Scale: s.quarters(n, n/128), ZeroPoint: s.bytes(n, n/128), BlockAxis: 1}
		},
		"NF4": func(s sketch) (compute.Value, compute.Quantization) {
			return s.bytes(n, n/2), compute.Quantization{Scheme: compute.QuantNF4, Scale: s.quarters(n), PackedDType: dtypes.Uint4}
		},
	} {
		steps := stepsOf(t, Name+":max_memory=1MiB", shapes.Make(dtypes.Float32, 1, n), func(s sketch, x compute.Value) (compute.Value, error) {
			w, q := weights(s)
			return s.FusedQuantizedDense(x, w, s.quarters(n), compute.FusedQuantizedDenseConfig{WeightQuantization: &q, WeightLayout: compute.DenseLayoutOutputsInput})
		})
		if len(steps) != 1 {
			t.Errorf("%s: a run has the steps %v, want just the product", name, steps)
		}
	}
}

func TestOnlyGatheredRowsAreUnpacked(t *testing.T) {
	steps := stepsOf(t, Name, shapes.Make(dtypes.Int4, 100, 8), func(s sketch, table compute.Value) (compute.Value, error) {
		return s.QuantizedGather(table, must(s.Constant([]int32{7, 9}, 2, 1)), nil)
	})
	if len(steps) == 0 || slices.ContainsFunc(steps, func(s graph.Step) bool { return s.Shape[0] != 2 }) {
		t.Errorf("a run has the steps %v, want some with two rows each", steps)
	}
}
