package graph_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestIndexingInEveryType(t *testing.T) {
	const lowest, highest = math.MinInt64, math.MaxInt64
	pixels := shaped([]float64{0, 4, 1, 5, 2, 6, 3, 7}, 1, 4, 1, 2)
	mode := func(name string) graph.Attributes { return graph.Attributes{"mode": graph.Text(name)} }
	checkInTypes(t, allTypes, []worked{
		{"Identity", nil, operands{pixels}, operands{pixels}},
		{"Reshape", nil, operands{numbered(2, 3, 2), int64s(0, -1)}, operands{numbered(2, 6)}},
		{"Flatten", graph.Attributes{"axis": graph.Int(-1)}, operands{numbered(2, 3, 2)}, operands{numbered(6, 2)}},
		{"Squeeze", nil, operands{numbered(1, 3, 1)}, operands{numbered(3)}},
		{"Unsqueeze", nil, operands{numbered(2, 3), int64s(-1, 1)}, operands{numbered(2, 1, 3, 1)}},
		{"Transpose", graph.Attributes{"perm": graph.Ints{0, 3, 1, 2}}, operands{numbered(1, 1, 2, 4)}, operands{pixels}},
		{"Concat", graph.Attributes{"axis": graph.Int(-1)}, operands{numbered(2, 1), numbered(2, 0), repeated(7, 2, 2)}, operands{rows[float64](2, 0, 7, 7, 1, 7, 7)}},
		{"Where", nil, operands{row(true, false), single(5.0), numbered(2, 2)}, operands{rows[float64](2, 5, 1, 5, 3)}},
		{"NonZero", nil, operands{numbered(2, 2)}, operands{rows[int64](2, 0, 1, 1, 1, 0, 1)}},
		{"ScatterElements", graph.Attributes{"reduction": graph.Text("max")}, operands{numbered(3), int64s(0, 0, -1), reals(5, 4, 1)}, operands{reals(5, 1, 2)}},
		{"Shape", graph.Attributes{"start": graph.Int(2), "end": graph.Int(1)}, operands{numbered(2, 3, 4)}, operands{int64s()}},
		{"Shape", graph.Attributes{"start": graph.Int(lowest), "end": graph.Int(-1)}, operands{numbered(2, 0, 4)}, operands{int64s(2, 0)}},
		{"Size", nil, operands{numbered(2, 0)}, operands{shaped([]int64{0})}},
		{"Slice", nil, operands{numbered(5), int64s(highest), int64s(lowest), omitted, int64s(-2)}, operands{reals(4, 2, 0)}},
		{"Slice", nil, operands{numbered(3, 2), int64s(1), int64s(highest), omitted, int64s(highest)}, operands{shaped([]float64{2, 3}, 1, 2)}},
		{"Slice", nil, operands{numbered(3, 2), int64s(-1), int64s(lowest), omitted, int64s(lowest)}, operands{shaped([]float64{4, 5}, 1, 2)}},
		{"Slice", nil, operands{numbered(0), int64s(-1), int64s(lowest), omitted, int64s(-1)}, operands{reals()}},
		{"Slice", nil, operands{numbered(2, 3), row[int32](1), row[int32](2), row[int32](-1)}, operands{shaped([]float64{1, 4}, 2, 1)}},
		{"Split", graph.Attributes{"num_outputs": graph.Int(3)}, operands{numbered(4)}, operands{reals(0, 1), reals(2, 3), reals()}},
		{"Expand", nil, operands{numbered(2, 1), int64s(0)}, operands{numbered(2, 0)}},
		{"Tile", nil, operands{pixels, int64s(1, 1, 1, 2)}, operands{shaped([]float64{0, 4, 0, 4, 1, 5, 1, 5, 2, 6, 2, 6, 3, 7, 3, 7}, 1, 4, 1, 4)}},
		{"Gather", graph.Attributes{"axis": graph.Int(1)}, operands{pixels, row[int32](-1, 0)}, operands{shaped([]float64{3, 7, 0, 4}, 1, 2, 1, 2)}},
		{"Gather", graph.Attributes{"axis": graph.Int(-1)}, operands{numbered(2, 3), shaped([]int64{-1})}, operands{reals(2, 5)}},
		{"Gather", nil, operands{numbered(2, 3), int64s()}, operands{numbered(0, 3)}},
		{"GatherElements", graph.Attributes{"axis": graph.Int(1)}, operands{numbered(2, 3), shaped([]int32{-1, 0}, 1, 2)}, operands{shaped([]float64{2, 0}, 1, 2)}},
		{"GatherND", graph.Attributes{"batch_dims": graph.Int(1)}, operands{numbered(2, 3), shaped([]int64{-1, 0}, 2, 1)}, operands{reals(2, 3)}},
		{"Pad", mode("reflect"), operands{numbered(3), int64s(5, 0)}, operands{reals(1, 0, 1, 2, 1, 0, 1, 2)}},
		{"Pad", nil, operands{numbered(3), int64s(-2, 1), reals(9)}, operands{reals(2, 9)}},
		{"Pad", mode("edge"), operands{pixels, int64s(1, -3, 0, 0), omitted, row[int32](-1, 1)}, operands{shaped([]float64{3, 3, 7}, 1, 1, 1, 3)}},
		{"ScatterND", nil, operands{numbered(3), shaped([]int64{1, -2}, 2, 1), reals(7, 8)}, operands{reals(0, 8, 2)}},
		{"Trilu", nil, operands{numbered(2, 2), shaped([]int64{highest})}, operands{shaped([]float64{0, 0, 0, 0}, 2, 2)}},
		{"Trilu", nil, operands{numbered(2, 2), shaped([]int64{lowest})}, operands{numbered(2, 2)}},
		{"DepthToSpace", graph.Attributes{"blocksize": graph.Int(2)}, operands{pixels}, operands{shaped([]float64{0, 1, 4, 5, 2, 3, 6, 7}, 1, 1, 2, 4)}},
		{"SpaceToDepth", graph.Attributes{"blocksize": graph.Int(2)}, operands{numbered(1, 2, 2, 2)}, operands{shaped([]float64{0, 4, 1, 5, 2, 6, 3, 7}, 1, 8, 1, 1)}},
	})
}

func TestIndexingAtItsEdges(t *testing.T) {
	reducing := func(name string) graph.Attributes { return graph.Attributes{"reduction": graph.Text(name)} }
	checkExactly(t, []worked{
		{"ConstantOfShape", graph.Attributes{"value": row(true)}, operands{int64s(2)}, operands{row(true, true)}},
		{"ConstantOfShape", nil, operands{int64s()}, operands{shaped([]float32{0})}},
		{"Pad", nil, operands{row[bool](), int64s(1, 1), shaped([]bool{true})}, operands{row(true, true)}},
		{"ScatterElements", reducing("add"), operands{row(true, false), row[int32](0, -2), row(true, true)}, operands{row(true, false)}},
		{"ScatterND", reducing("mul"), operands{numbered(2), shaped([]int64{}, 0, 1), reals()}, operands{numbered(2)}},
		{"NonZero", nil, operands{row(math.Copysign(0, -1), math.NaN(), 0, 1)}, operands{shaped([]int64{1, 3}, 1, 2)}},
		{"NonZero", nil, operands{shaped([]bool{true})}, operands{shaped([]int64{}, 0, 1)}},
		{"NonZero", nil, operands{numbered(2, 0)}, operands{shaped([]int64{}, 2, 0)}},
		{"Dropout", nil, operands{row(1.0, 2), shaped([]float64{0}), shaped([]bool{true})}, operands{row(1.0, 2), row(true, true)}},
	})
}

func TestIndexingRefusals(t *testing.T) {
	const highest = math.MaxInt64
	x := numbered(2, 3)
	checkRefusals(t, kernels.ErrIndex, []refused{
		{"Gather", nil, operands{x, int64s(0, 2)}, "is 2"},
		{"Gather", nil, operands{x, shaped([]int64{-3})}, "is -3"},
		{"GatherND", nil, operands{x, int64s(0, 3)}, "is 3"},
		{"ScatterElements", nil, operands{x, shaped([]int64{2}, 1, 1), numbered(1, 1)}, "is 2"},
	})
	checkRefusals(t, kernels.ErrShape, []refused{
		{"Slice", nil, operands{x, int64s(0, 0, 0), int64s(1, 1, 1)}, "3 starts"},
		{"Slice", nil, operands{x, int64s(0, 0), int64s(1, 1), int64s(1, -1)}, "listed twice"},
		{"Expand", nil, operands{x, int64s(2)}, "broadcast"},
		{"ConstantOfShape", nil, operands{int64s(-1)}, "-1"},
		{"Tile", nil, operands{x, int64s(highest, 1)}, "overflows"},
		{"Pad", nil, operands{x, int64s(highest, 0, highest, 0)}, "overflows"},
		{"Pad", nil, operands{x, int64s(-3, 0, 0, 0)}, "crops more"},
		{"GatherElements", nil, operands{x, shaped(make([]int64, 4), 1, 4)}, "within [2 3]"},
		{"ScatterND", nil, operands{x, int64s(0), x}, "updates have the shape [2 3], want [3]"},
		{"Trilu", nil, operands{numbered(3)}, "at least 2 axes"},
		{"DepthToSpace", graph.Attributes{"blocksize": graph.Int(highest)}, operands{numbered(1, 4, 1, 1)}, "fill blocks"},
		{"Split", nil, operands{x, int64s(highest)}, "add up to the 2"},
		{"Reshape", nil, operands{x, int64s(-1, 4)}, "cannot become [-1 4]"},
		{"Squeeze", nil, operands{x, int64s(0)}, "want a size of 1"},
		{"Transpose", graph.Attributes{"perm": graph.Ints{0, 0}}, operands{x}, "listed twice"},
	})
	checkRefusals(t, kernels.ErrArgument, []refused{
		{"Slice", nil, operands{x, int64s(0), int64s(1), omitted, int64s(0)}, "none that is 0"},
		{"Split", graph.Attributes{"num_outputs": graph.Int(highest)}, operands{x}, "num_outputs"},
		{"ConstantOfShape", graph.Attributes{"value": int64s(1, 2)}, operands{int64s(1)}, "2 elements"},
		{"SpaceToDepth", graph.Attributes{"blocksize": graph.Int(0)}, operands{x}, "blocksize is 0"},
		{"Dropout", nil, operands{row(1.0), omitted, shaped([]bool{true})}, "training_mode"},
	})
}

// A scatter may take over the memory of its data, but not if that is its updates too.
func TestScatterOfATensorIntoItself(t *testing.T) {
	var g graph.Graph
	x := g.Add("Neg", nil, g.Input("x", tensor.TypeFloat64, 3))
	g.Output("y", g.Add("Neg", nil, g.Add("ScatterElements", nil, x, graph.Constant(int64s(2, 1, 0)), x)))
	program, err := g.Compile(graph.Options{})
	testkit.Must(t, err)
	got, err := program.Run(t.Context(), nil, numbered(3))
	testkit.Must(t, err)
	testkit.Equal(t, "y", graph.As[float64](got[0]).Data(), []float64{2, 1, 0})
}
