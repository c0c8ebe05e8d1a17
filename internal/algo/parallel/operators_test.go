package parallel_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/race"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

type view = tensor.View[float32]

type layout int

const (
	rowMajor layout = iota
	channelsLast
	columnMajor
	withGaps
)

func layouts() []layout {
	if race.Enabled { // which makes each take many seconds
		return []layout{rowMajor}
	}
	return []layout{rowMajor, channelsLast, columnMajor, withGaps}
}

// stage makes the operands of one call, as the runner of a program does.
type stage struct {
	t       *testing.T
	crew    *parallel.Crew
	layout  layout
	results [][]float32
}

// operandOf returns a view in the stage's layout, whose memory repeats the values.
func operandOf[T tensor.Element](s *stage, values []T, shape ...int) tensor.View[T] {
	rank := len(shape)
	order := []int{0, 1, 2, 3}[:rank] // of the axes in memory
	switch {
	case s.layout == channelsLast && rank > 2:
		order = append(slices.Delete(order, 1, 2), 1)
	case s.layout == columnMajor:
		slices.Reverse(order)
	}
	step, n := 1, 1
	if s.layout == withGaps {
		step = 2
	}
	stored, back := make([]int, rank), make([]int, rank)
	for at, axis := range order {
		stored[at], back[axis], n = shape[axis], at, n*shape[axis]
	}
	stored[rank-1] *= step
	v := tensor.Of(slices.Repeat(values, step*n/len(values)+1)[:step*n], stored...).Step(-1, step).Transpose(back...)
	operand.Array(&v).Crew = s.crew
	return v
}

var normal = testkit.Normal[float32](testkit.Rand(1), 1009)

func (s *stage) in(shape ...int) view { return operandOf(s, normal, shape...) }

func (s *stage) indices(shape ...int) tensor.View[int32] {
	return operandOf(s, []int32{3, 0, 7, 1, 1, 5, 2}, shape...)
}

const unwritten = 12345

func (s *stage) out(shape ...int) view {
	v := operandOf(s, []float32{unwritten}, shape...)
	s.results = append(s.results, v.Data())
	return v
}

func (s *stage) epilogue(channels int, shape ...int) nn.Epilogue[float32] {
	return nn.Epilogue[float32]{Bias: s.in(channels), Residual: s.in(shape...)}
}

func (s *stage) cellWeights(gates int) nn.CellWeights[float32] {
	return nn.CellWeights[float32]{Input: s.in(gates*32, 16), Hidden: s.in(gates*32, 32)}
}

// An operator prepares a call.
type operator func(s *stage) func() error

// The usual operand is large enough that even a transposing copy of it has two tiles.
const n, c, h, w = 2, 32, 48, 48

func unary(f func(dst, x view) error, shape ...int) operator {
	return func(s *stage) func() error {
		dst, x := s.out(shape...), s.in(n, c, h, w)
		return func() error { return f(dst, x) }
	}
}

// binary gives the second input the shape other, and the rest the usual one.
func binary(f func(dst, x, y view) error, other ...int) operator {
	return func(s *stage) func() error {
		dst, x, y := s.out(n, c, h, w), s.in(n, c, h, w), s.in(other...)
		return func() error { return f(dst, x, y) }
	}
}

func indexed(f func(dst, x view, idx tensor.View[int32], axis int, mode tensor.IndexMode) error, axis int, dstShape, xShape []int, idxShape ...int) operator {
	return func(s *stage) func() error {
		dst, x, idx := s.out(dstShape...), s.in(xShape...), s.indices(idxShape...)
		return func() error { return f(dst, x, idx, axis, kernels.FromEnd) }
	}
}

func convolution(o nn.ConvOptions, side int, weights ...int) operator {
	return func(s *stage) func() error {
		dst, x, filters, e := s.out(n, c, side, side), s.in(n, c, h, w), s.in(weights...), s.epilogue(c, n, c, side, side)
		return func() error { return nn.Conv(dst, x, filters, o, e) }
	}
}

func product(rows, depth, cols int) operator {
	return func(s *stage) func() error {
		dst, a, b, e := s.out(2, rows, cols), s.in(2, rows, depth), s.in(depth, cols), s.epilogue(cols, 2, rows, cols)
		return func() error { return nn.MatMul(dst, a, b, e) }
	}
}

// longOperators can take far longer than a pass over memory.
var longOperators = map[string]operator{
	"MatMul":           product(300, 40, 300),
	"MatMul, few rows": product(1, 300, 300),
	"MatMul, a column": product(300, 300, 1),
	"Conv":             convolution(nn.ConvOptions{Groups: 1}, h-1, c, c, 2, 2),
	"Conv, pointwise":  convolution(nn.ConvOptions{Groups: 1}, h, c, c, 1, 1),
	"Conv, Winograd":   convolution(nn.ConvOptions{Groups: 1, Method: nn.Winograd4}, h-2, c, c, 3, 3),
	"Conv, depthwise":  convolution(nn.ConvOptions{Groups: c}, h-2, c, 1, 3, 3),
	"Conv, transposed": convolution(nn.ConvOptions{Groups: 2, Transposed: true, Window: nn.Window{Stride: []int{2, 2}}}, 2*h, c, c/2, 2, 2),
	"MaxPool":          unary(func(dst, x view) error { return nn.MaxPool(dst, x, halving) }, n, c, h/2, w/2),
	"AveragePool":      unary(func(dst, x view) error { return nn.AveragePool(dst, x, halving) }, n, c, h/2, w/2),
	"Resize":           unary(func(dst, x view) error { return nn.Resize(dst, x, nn.DefaultResizeOptions(nn.Linear)) }, n, c, 50, 60),
	"Attention":        unary(func(dst, x view) error { return nn.Attention(dst, x, x, x, nn.AttentionOptions[float32]{Causal: true}) }, n, c, h, w),
	"Weights.MatMul": func(s *stage) func() error {
		dst, a := s.out(200, 130), s.in(200, 40)
		weights, err := nn.Pack(s.in(40, 130))
		testkit.Must(s.t, err)
		return func() error { return weights.MatMul(dst, a, nn.Epilogue[float32]{}) }
	},
	"GridSample": func(s *stage) func() error {
		dst, x, grid := s.out(n, 3, h, w), s.in(n, 3, h, w), s.in(n, h, w, 2)
		return func() error { return nn.GridSample(dst, x, grid, nn.DefaultGridSampleOptions()) }
	},
	"MaxPoolIndices": func(s *stage) func() error {
		dst, found, x := s.out(n, 3, h/2, w/2), s.indices(n, 3, h/2, w/2), s.in(n, 3, h, w)
		return func() error { return check.First(nn.MaxPoolIndices(found, x, halving), tensor.Convert(dst, found)) }
	},
	"LSTM": func(s *stage) func() error {
		y, x, state := s.out(3, 60, 32), s.in(3, 60, 16), s.in(60, 32)
		cell, err := nn.PackLSTM(s.cellWeights(4), view{})
		testkit.Must(s.t, err)
		return func() error { return cell.Run(y, view{}, view{}, x, state, state) }
	},
	"GRU": func(s *stage) func() error {
		newH, x := s.out(60, 32), s.in(3, 60, 16)
		cell, err := nn.PackGRU(s.cellWeights(3), nn.GRUOptions{})
		testkit.Must(s.t, err)
		return func() error { return cell.Run(view{}, newH, x, view{}) }
	},
}

var (
	halving = nn.DefaultPoolOptions(2, 2)
	usual   = []int{n, c, h, w}
	margins = []int{0, 0, 1, 2}
)

// shortOperators has one of each family that shares its loops.
var shortOperators = map[string]operator{
	"Copy":        unary(tensor.Copy[float32], n, c, h, w),
	"Exp":         unary(tensor.Exp[float32], n, c, h, w),
	"Add":         binary(tensor.Add[float32], c, 1, 1),
	"ScaleShift":  unary(func(dst, x view) error { return tensor.ScaleShift(dst, x, 2, 3) }, n, c, h, w),
	"Sum":         unary(func(dst, x view) error { return tensor.Sum(dst, x, 1) }, n, h, w),
	"Sum of all":  unary(func(dst, x view) error { return tensor.Sum(dst, x, 0, 1, 2, 3) }, 1, 1, 1, 1),
	"Variance":    unary(func(dst, x view) error { return tensor.Variance(dst, x, 0, 0, 2) }, c, w),
	"LogSumExp":   unary(func(dst, x view) error { return tensor.LogSumExp(dst, x, 3) }, n, c, h),
	"CumSum":      unary(func(dst, x view) error { return tensor.CumSum(dst, x, 2) }, n, c, h, w),
	"Softmax":     unary(func(dst, x view) error { return tensor.Softmax(dst, x, 1) }, n, c, h, w),
	"SoftmaxGrad": binary(func(dst, grad, y view) error { return tensor.SoftmaxGrad(dst, grad, y, 3) }, n, c, h, w),
	"Pad":         unary(func(dst, x view) error { return tensor.Pad(dst, x, margins, margins, kernels.PadReflect, 0) }, n, c, h+2, w+4),
	"PadGrad": unary(func(dst, x view) error {
		return tensor.PadGrad(dst, x, []int{0, 0, 20, 0}, []int{0, 0, 25, 0}, kernels.PadWrap)
	}, n, c, 3, w),
	"Concat":            unary(func(dst, x view) error { return tensor.Concat(dst, 3, x, x) }, n, c, h, 2*w),
	"Repeat":            unary(func(dst, x view) error { return tensor.Repeat(dst, x, 2, 2) }, n, c, 2*h, w),
	"Tile":              unary(func(dst, x view) error { return tensor.Tile(dst, x, 2, 1, 1, 2) }, 2*n, c, h, 2*w),
	"TopK":              unary(func(dst, x view) error { return tensor.TopK(dst, tensor.View[int32]{}, x, 2, 3, kernels.Descending) }, n, c, 3, w),
	"MaximumGrad":       unary(func(dst, x view) error { return tensor.MaximumGrad(view{}, dst, x, x, x.Select(0, 1)) }, c, h, w),
	"Take":              indexed(tensor.Take[float32, int32], 2, usual, usual, h),
	"Take, narrow":      indexed(tensor.Take[float32, int32], 1, []int{4000, 3}, []int{4000, 8}, 3),
	"TakeAlong":         indexed(tensor.TakeAlong[float32, int32], 1, usual, usual, usual...),
	"Scatter":           indexed(tensor.Scatter[float32, int32], 2, usual, usual, h),
	"TakeAlongGrad":     indexed(tensor.TakeAlongGrad[float32, int32], 3, usual, usual, usual...),
	"PReLU":             binary(nn.PReLU[float32], c, 1, 1),
	"GlobalAveragePool": unary(nn.GlobalAveragePool[float32], n, c, 1, 1),
	"LayerNorm":         binary(func(dst, x, scale view) error { return nn.LayerNorm(dst, x, scale, scale, 2, 1e-5) }, h, w),
	"GroupNorm":         binary(func(dst, x, scale view) error { return nn.GroupNorm(dst, x, scale, scale, 4, 1e-5) }, c),
	"BatchNorm":         binary(func(dst, x, p view) error { return nn.BatchNorm(dst, x, p, p, p, p, 9) }, c),
	"Softmax, few across": func(s *stage) func() error {
		dst, x := s.out(300, 200, 3), s.in(300, 200, 3)
		return func() error { return tensor.Softmax(dst, x, 1) }
	},
	"ArgMax and ArgSort": func(s *stage) func() error {
		best, order, x := s.indices(n, h, w), s.indices(n, c, h, w), s.in(n, c, h, w)
		bestOut, orderOut := s.out(n, h, w), s.out(n, c, h, w)
		return func() error {
			return check.First(tensor.ArgMax(best, x, 1), tensor.Convert(bestOut, best),
				tensor.ArgSort(order, x, 3, kernels.Ascending), tensor.Convert(orderOut, order))
		}
	},
}

func sameBits(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) })
}

func TestOperatorsRunOnTheCrewOfTheirOperands(t *testing.T) {
	testkit.UseWorkers(t, 4)
	for _, operators := range []map[string]operator{shortOperators, longOperators} {
		for name, prepare := range operators {
			t.Run(name, func(t *testing.T) {
				for _, l := range layouts() {
					testCrews(t, prepare, l)
				}
			})
		}
	}
}

func testCrews(t *testing.T, prepare operator, l layout) {
	want := stage{t: t, layout: l}
	byDefault := prepare(&want)
	usedDefault := parallel.WatchDefaultWorkers()
	if testkit.Must(t, byDefault()); !usedDefault.Load() {
		t.Errorf("layout %d: the call is too small to be shared", l)
	}
	for _, workers := range []int{1, 5} {
		s := stage{t: t, crew: new(parallel.Crew), layout: l}
		s.crew.Begin(workers, t.Context().Done())
		call := prepare(&s)
		usedDefault = parallel.WatchDefaultWorkers()
		testkit.Must(t, call())
		if usedDefault.Load() || s.crew.HasShared() != (workers > 1) {
			t.Errorf("layout %d, a crew of %d: the default workers helped: %t; its own: %t", l, workers, usedDefault.Load(), s.crew.HasShared())
		}
		if !slices.EqualFunc(s.results, want.results, sameBits) {
			t.Errorf("layout %d: a crew of %d gives other bits than the default workers", l, workers)
		}
		if workers > 1 && l == channelsLast {
			testkit.NoAllocations(t, "the call", call)
		}
		s.crew.End()
	}
}

func TestLongOperatorsLeaveTheirResultsUnfinishedOnceStopped(t *testing.T) {
	testkit.UseWorkers(t, 4)
	done := make(chan struct{})
	close(done)
	for name, prepare := range longOperators {
		for _, l := range layouts() {
			want := stage{t: t, layout: l}
			testkit.Must(t, prepare(&want)())
			s := stage{t: t, crew: new(parallel.Crew), layout: l}
			s.crew.Begin(1+int(l)%2, done)
			testkit.Must(t, prepare(&s)())
			s.crew.End()
			// In other layouts a result may come from scratch, which may still hold the right one.
			if l == rowMajor && slices.EqualFunc(s.results, want.results, sameBits) {
				t.Errorf("%s finished its result", name)
			}
		}
	}
}
