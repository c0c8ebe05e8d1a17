package graph_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

type operands = []graph.Tensor

func single[T tensor.Feedable](x T) graph.Tensor { return shaped([]T{x}) }

func row[T tensor.Feedable](x ...T) graph.Tensor { return shaped(x, len(x)) }

func rows[T tensor.Feedable](n int, x ...T) graph.Tensor { return shaped(x, n, len(x)/n) }

func shaped[T tensor.Feedable](x []T, shape ...int) graph.Tensor {
	return graph.Of(tensor.Of(x, shape...))
}

// numbered returns 0, 1, 2 and so on as float64s.
func numbered(shape ...int) graph.Tensor {
	x := graph.Zeros(tensor.TypeFloat64, shape...)
	for i := range x.Len() {
		graph.As[float64](x).Data()[i] = float64(i)
	}
	return x
}

// repeated returns one float64 that is broadcast to a shape.
func repeated(x float64, shape ...int) graph.Tensor {
	return graph.Of(tensor.Scalar(x).Expand(shape...))
}

var (
	omitted graph.Tensor
	int64s  = row[int64]
	reals   = row[float64]

	floatTypes  = []tensor.Type{tensor.TypeFloat64, tensor.TypeFloat32, tensor.TypeFloat16, tensor.TypeBFloat16}
	wideTypes   = append(slices.Clone(floatTypes), tensor.TypeInt64, tensor.TypeInt32)
	signedTypes = append(slices.Clone(wideTypes), tensor.TypeInt16, tensor.TypeInt8)
	numberTypes = append(slices.Clone(signedTypes), tensor.TypeUint8)
	allTypes    = append(slices.Clone(numberTypes), tensor.TypeBool)
)

// A worked example is one node, with results that follow from ONNX's text.
type worked struct {
	op         string
	attributes graph.Attributes
	in, want   operands
}

// compile makes inputs of the first operands, which it returns, and constants of the rest.
func (w worked) compile(fed int) (*graph.Program, operands, error) {
	var g graph.Graph
	var feeds operands
	in := make([]*graph.Value, len(w.in))
	for i, x := range w.in {
		switch {
		case x.IsAbsent():
		case i < fed:
			in[i], feeds = g.Input(fmt.Sprint("x", i), x.Type(), x.Shape()...), append(feeds, x)
		default:
			in[i] = graph.Constant(x)
		}
	}
	for i, y := range g.AddMany(w.op, w.attributes, max(len(w.want), 1), in...) {
		g.Output(fmt.Sprint("y", i), y)
	}
	p, err := g.Compile(graph.Options{Workers: 1})
	return p, feeds, err
}

func (w worked) run(t *testing.T, fed int) (operands, error) {
	p, feeds, err := w.compile(fed)
	if err != nil {
		return nil, err
	}
	return p.Run(t.Context(), nil, feeds...)
}

// mapped applies f to the operands and the results that are there.
func (w worked) mapped(f func(graph.Tensor) graph.Tensor) worked {
	w.in, w.want = slices.Clone(w.in), slices.Clone(w.want)
	for _, list := range []operands{w.in, w.want} {
		for i, x := range list {
			if !x.IsAbsent() {
				list[i] = f(x)
			}
		}
	}
	return w
}

// checkExactly wants the very bits of the results.
func checkExactly(t *testing.T, examples []worked) {
	for _, w := range examples {
		t.Run(w.op, func(t *testing.T) { w.check(t, 0) })
	}
}

// checkInTypes gives the float64s of the examples each of the types. Floats may be off by their rounding.
func checkInTypes(t *testing.T, types []tensor.Type, examples []worked) {
	tolerances := map[tensor.Type]float64{tensor.TypeFloat64: 1e-12, tensor.TypeFloat32: 1e-6, tensor.TypeFloat16: 0x1p-10, tensor.TypeBFloat16: 0x1p-7}
	if testing.Short() {
		types = []tensor.Type{tensor.TypeFloat32}
	}
	for _, w := range examples {
		for _, to := range types {
			t.Run(fmt.Sprint(w.op, "/", to), func(t *testing.T) {
				w.mapped(func(x graph.Tensor) graph.Tensor {
					if x.Type() != tensor.TypeFloat64 {
						return x
					}
					return castTo(t, to, x)
				}).check(t, tolerances[to])
			})
		}
	}
}

// check runs the node in every layout, with none, one and all of its operands fed. It also wants an unknown attribute refused.
func (w worked) check(t *testing.T, tolerance float64) {
	ctx := t.Context()
	for layout := range layouts {
		laidOut := w.mapped(func(x graph.Tensor) graph.Tensor { return arrangers[x.Type()](t, x, layout) })
		for _, fed := range []int{0, 1, len(w.in)} {
			name := fmt.Sprintf("in layout %d with %d inputs", layout, fed)
			p, feeds, err := laidOut.compile(fed)
			testkit.Must(t, err)
			got, err := p.Run(ctx, nil, feeds...)
			testkit.Must(t, err)
			for i, want := range w.want {
				sameTensor(t, fmt.Sprint("output ", i, " ", name), got[i], want, tolerance)
			}
			testkit.NoAllocations(t, "Run "+name, func() error { got, err = p.Run(ctx, got, feeds...); return err })
		}
	}
	unknown := graph.Attributes{"colour": graph.Int(1)}
	maps.Copy(unknown, w.attributes)
	_, _, err := worked{w.op, unknown, w.in, w.want}.compile(1)
	testkit.Refused(t, err, kernels.ErrArgument, "colour")
}

// sameTensor compares the types, the shapes and the elements. The tolerance is absolute and relative, and 0 asks for the same bits.
func sameTensor(t *testing.T, name string, got, want graph.Tensor, tolerance float64) {
	t.Helper()
	switch {
	case got.Type() != want.Type() || !slices.Equal(got.Shape(), want.Shape()):
		t.Fatalf("%s is %v %v, want %v %v", name, got.Type(), got.Shape(), want.Type(), want.Shape())
	case slices.Equal(got.Bytes(), want.Bytes()):
	case !slices.Contains(floatTypes, want.Type()):
		t.Fatalf("%s has the bytes %v, want %v", name, got.Bytes(), want.Bytes())
	case tolerance == 0:
		testkit.Equal(t, name, realsOf(t, got), realsOf(t, want))
	default:
		testkit.Near(t, name, realsOf(t, got), realsOf(t, want), tolerance, tolerance)
	}
}

// castTo relies on Cast, which has tests of its own.
func castTo(t *testing.T, to tensor.Type, x graph.Tensor) graph.Tensor {
	if x.Type() == to {
		return x
	}
	y, err := worked{op: "Cast", attributes: graph.Attributes{"to": graph.ElementType(to)}, in: operands{x}}.run(t, 1)
	testkit.Must(t, err)
	return y[0]
}

func realsOf(t *testing.T, x graph.Tensor) []float64 {
	list := make([]float64, x.Len())
	testkit.Must(t, tensor.Copy(tensor.Of(list, x.Shape()...), graph.As[float64](castTo(t, tensor.TypeFloat64, x))))
	return list
}

// A refused node has an error of some kind that has the words.
type refused struct {
	op         string
	attributes graph.Attributes
	in         operands
	words      string
}

func checkRefusals(t *testing.T, kind error, nodes []refused) {
	for _, n := range nodes {
		t.Run(n.op, func(t *testing.T) {
			for _, fed := range []int{0, 1, math.MaxInt} {
				_, err := worked{op: n.op, attributes: n.attributes, in: n.in}.run(t, fed)
				testkit.Refused(t, err, kind, n.words)
			}
		})
	}
}

// The layouts of an operand in memory.
const (
	asGiven      = iota
	channelsLast // axis 1 is the innermost
	scrambled    // column-major, with gaps, and axis 0 backwards
	layouts
)

var arrangers = [...]func(*testing.T, graph.Tensor, int) graph.Tensor{
	tensor.TypeFloat32: arranged[float32], tensor.TypeFloat64: arranged[float64], tensor.TypeBool: arranged[bool],
	tensor.TypeFloat16: arranged[kernels.Float16], tensor.TypeBFloat16: arranged[kernels.BFloat16],
	tensor.TypeInt8: arranged[int8], tensor.TypeInt16: arranged[int16], tensor.TypeInt32: arranged[int32],
	tensor.TypeInt64: arranged[int64], tensor.TypeUint8: arranged[uint8],
}

func arranged[T tensor.Feedable](t *testing.T, x graph.Tensor, layout int) graph.Tensor {
	shape := x.Shape()
	if layout == asGiven || len(shape) == 0 {
		return x
	}
	var inmostFirst []int
	for axis := range shape {
		inmostFirst = append(inmostFirst, axis)
	}
	stride := 2
	if layout == channelsLast {
		slices.Reverse(inmostFirst[min(2, len(shape)):])
		inmostFirst, stride = append(inmostFirst[1:], 0), 1
	}
	strides := make([]int, len(shape))
	for _, axis := range inmostFirst {
		strides[axis], stride = stride, stride*max(shape[axis], 1)
	}
	v := tensor.Strided(make([]T, stride), 0, shape, strides)
	if layout == scrambled {
		v = v.Reverse(0)
	}
	testkit.Must(t, tensor.Copy(v, graph.As[T](x)))
	return graph.Of(v)
}
