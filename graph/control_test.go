package graph_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func whole(n int64) value { return graph.Constant(single(n)) }

func (s *sketch) last() *graph.Node { return s.Nodes[len(s.Nodes)-1] }

// repeat adds a loop of so many turns. Its state is lists of float32s of any length.
func (s *sketch) repeat(turns value, next func(body *sketch, turn value, state []value) []value, initial ...value) []value {
	body := newSketch(0, false)
	turn := body.Input("turn", tensor.TypeInt64)
	for range initial {
		body.Input("", tensor.TypeFloat32, -1)
	}
	following := body.op("Add", turn, whole(1))
	body.Outputs = append([]value{body.op("Less", following, turns), following}, next(body, turn, body.Inputs[1:])...)
	final := s.AddMany("lanes.While", nil, 1+len(initial), append([]value{s.op("Less", whole(0), turns), whole(0)}, initial...)...)
	s.last().Body = &body.Graph
	return final[1:]
}

// looping returns a graph that takes a number of turns and a list.
func looping(outputs func(s *sketch, turns, x value) []value) *sketch {
	s := newSketch(0, false)
	for i, y := range outputs(s, s.Input("turns", tensor.TypeInt64), s.Input("x", tensor.TypeFloat32, -1)) {
		s.Output(fmt.Sprint("y", i), y)
	}
	return s
}

func plus(a, b []float32) []float32 {
	sum := slices.Clone(a)
	for i := range sum {
		sum[i] += b[i]
	}
	return sum
}

func TestLoopsDoWhatGoDoes(t *testing.T) {
	type lists = [][]float32
	paste := func(s *sketch, x, turn, box value) value {
		return s.op("lanes.Paste", x, s.op("Reshape", turn, indicesOf(1)), box)
	}
	first := func(s *sketch, x value) value { return s.op("Slice", x, indicesOf(0), indicesOf(1)) }
	// The state is two lists, which both start as x.
	for name, c := range map[string]struct {
		body func(s *sketch, turn, x, a, b value) []value
		want func(turn int, x, a, b []float32) lists
	}{
		"Fibonacci": {
			func(s *sketch, _, _, a, b value) []value { return []value{b, s.op("Add", a, b)} },
			func(_ int, _, a, b []float32) lists { return lists{b, plus(a, b)} },
		},
		"captured values": {
			func(s *sketch, _, x, a, b value) []value { return []value{s.op("Add", a, b), x} },
			func(_ int, x, a, b []float32) lists { return lists{plus(a, b), x} },
		},
		"one value twice": {
			func(s *sketch, _, x, _, b value) []value { return slices.Repeat([]value{s.op("Add", b, x)}, 2) },
			func(_ int, x, _, b []float32) lists { return lists{plus(b, x), plus(b, x)} },
		},
		"changing shapes": {
			func(s *sketch, _, x, a, b value) []value {
				return []value{s.concat(0, a, x), s.op("Slice", b, indicesOf(1), indicesOf(99))}
			},
			func(_ int, x, a, b []float32) lists { return lists{slices.Concat(a, x), b[min(1, len(b)):]} },
		},
		"pasted in place": {
			func(s *sketch, turn, x, a, b value) []value {
				return []value{paste(s, a, turn, s.op("Neg", first(s, b))), s.op("Add", b, x)}
			},
			func(turn int, x, a, b []float32) lists {
				a = slices.Clone(a)
				a[min(turn, len(a)-1)] = -b[0]
				return lists{a, plus(b, x)}
			},
		},
		"read and pasted, and trading memory": {
			func(s *sketch, turn, x, a, b value) []value {
				return []value{s.op("Add", b, x), paste(s, a, turn, s.op("Neg", first(s, a)))}
			},
			func(turn int, x, a, b []float32) lists {
				pasted := slices.Clone(a)
				pasted[min(turn, len(a)-1)] = -a[0]
				return lists{plus(b, x), pasted}
			},
		},
		"pasted and kept": {
			func(s *sketch, turn, _, a, b value) []value {
				return []value{paste(s, a, turn, s.op("Neg", first(s, b))), a}
			},
			func(turn int, _, a, b []float32) lists {
				pasted := slices.Clone(a)
				pasted[min(turn, len(a)-1)] = -b[0]
				return lists{pasted, a}
			},
		},
		"pasted and given twice": {
			func(s *sketch, turn, _, a, b value) []value {
				return slices.Repeat([]value{paste(s, a, turn, s.op("Neg", first(s, b)))}, 2)
			},
			func(turn int, _, a, b []float32) lists {
				a = slices.Clone(a)
				a[min(turn, len(a)-1)] = -b[0]
				return lists{a, a}
			},
		},
		"nested": {
			func(s *sketch, turn, x, a, b value) []value {
				inner := s.repeat(s.op("Mod", turn, whole(3)), func(s *sketch, _ value, sum []value) []value { return []value{s.op("Add", sum[0], x)} }, b)
				return []value{inner[0], a}
			},
			func(turn int, x, a, b []float32) lists {
				for range turn % 3 {
					b = plus(b, x)
				}
				return lists{b, a}
			},
		},
		"nested and pasted": {
			func(s *sketch, turn, _, a, b value) []value {
				box := s.op("Neg", first(s, a))
				inner := s.repeat(s.op("Mod", turn, whole(3)), func(s *sketch, at value, list []value) []value { return []value{paste(s, list[0], at, box)} }, a)
				return []value{inner[0], s.op("Add", a, b)}
			},
			func(turn int, _, a, b []float32) lists {
				return lists{slices.Concat(slices.Repeat([]float32{-a[0]}, turn%3), a[turn%3:]), plus(a, b)}
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := looping(func(s *sketch, turns, x value) []value {
				return s.repeat(turns, func(s *sketch, turn value, state []value) []value { return c.body(s, turn, x, state[0], state[1]) }, x, x)
			})
			for _, literal := range []bool{false, true} {
				p, x := s.program(t, graph.Options{Workers: 1, Literal: literal}), []float32{1, 2, 3, 5}
				var got operands
				for _, turns := range []int{0, 1, 2, 25, 0, 3} {
					want := lists{x, x}
					for turn := range turns {
						want = c.want(turn, x, want[0], want[1])
					}
					feeds := operands{single(int64(turns)), arranged[float32](t, row(x...), turns%layouts)}
					run := func() (err error) { got, err = p.Run(t.Context(), got, feeds...); return err }
					testkit.Must(t, run())
					for i, list := range want {
						sameTensor(t, fmt.Sprint("output ", i, " after ", turns, " turns"), got[i], row(list...), 0)
					}
					testkit.Equal(t, "the input", realsOf(t, feeds[1]), []float64{1, 2, 3, 5})
					if turns == 3 {
						testkit.NoAllocations(t, "Run", run)
					}
				}
			}
		})
	}
}

func TestADonationOutlivesALoopOfNoTurns(t *testing.T) {
	p := looping(func(s *sketch, turns, x value) []value {
		y := s.repeat(turns, func(s *sketch, _ value, state []value) []value { return []value{s.op("Add", state[0], x)} }, x)[0]
		return []value{s.op("Neg", x), s.op("Abs", y)}
	}).program(t, graph.Options{})
	for turns, want := range [][]float32{{1, 2}, {2, 4}, {3, 6}} {
		x := row[float32](1, 2)
		got := resultsOf(t, p, single(int64(turns)), x.Donated())
		sameTensor(t, "−x", got[0], row[float32](-1, -2), 0)
		sameTensor(t, "the sum", got[1], row(want...), 0)
		if inPlace := &got[0].Bytes()[0] == &x.Bytes()[0]; inPlace != (turns > 0) {
			t.Errorf("after %d turns, −x is in place: %t; want that unless the loop has handed x on", turns, inPlace)
		}
	}
}

func TestALoopKeepsToMaxMemory(t *testing.T) {
	program := func(next func(s *sketch, x value) value) *graph.Program {
		return looping(func(s *sketch, turns, x value) []value {
			return s.repeat(turns, func(s *sketch, _ value, state []value) []value { return []value{next(s, state[0])} }, x)
		}).program(t, graph.Options{MaxMemory: 32 << 10})
	}
	zeros := row(make([]float32, 1024)...)
	counting := program(func(s *sketch, x value) value { return s.op("Add", x, scalarOf(1)) })
	sameTensor(t, "the count", resultsOf(t, counting, single[int64](500), zeros)[0], row(slices.Repeat([]float32{500}, 1024)...), 0)

	doubling := program(func(s *sketch, x value) value { return s.concat(0, x, x) })
	_, err := doubling.Run(t.Context(), nil, single[int64](10), zeros)
	testkit.Refused(t, err, kernels.ErrShape, "MaxMemory")
	sameTensor(t, "a later result", resultsOf(t, doubling, single[int64](1), row[float32](7))[0], row[float32](7, 7), 0)
}

func TestAnEndlessLoopStopsWithItsContext(t *testing.T) {
	s, body := newSketch(0, false), new(graph.Graph)
	body.Outputs = []value{graph.Constant(single(true)), body.Input("", tensor.TypeFloat32)}
	s.Output("y", s.op("lanes.While", graph.Constant(single(true)), scalarOf(1))) // all constant, yet not to be folded
	s.last().Body = body
	p := s.program(t, graph.Options{})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := p.Run(ctx, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the error is %v, want that of the context", err)
	}
}

// sorting orders by an int32 times a sign that it captures, and then by a float16.
func sorting(axis int) *sketch {
	s, body := newSketch(0, false), newSketch(0, false)
	major, minor, sign := s.Input("major", tensor.TypeInt32, -1, -1), s.Input("minor", tensor.TypeFloat16, -1, -1), s.Input("sign", tensor.TypeInt32)
	a, b := body.op("Mul", body.Input("", tensor.TypeInt32), sign), body.op("Mul", body.Input("", tensor.TypeInt32), sign)
	tieBreak := body.op("Less", body.Input("", tensor.TypeFloat16), body.Input("", tensor.TypeFloat16))
	body.Output("", body.op("Or", body.op("Less", a, b), body.op("And", body.op("Equal", a, b), tieBreak)))
	s.Output("order", s.Add("lanes.ArgSort", graph.Attributes{"axis": graph.Int(axis)}, major, minor))
	s.last().Body = &body.Graph
	return s
}

func TestArgSortIsStableAndFollowsItsBody(t *testing.T) {
	major, minor := rows[int32](2, 2, 1, 2, 1, 1, 1, 2, 1), castTo(t, tensor.TypeFloat16, rows[float64](2, 5, 4, 3, 4, 0, 3, 3, 9))
	for _, c := range []struct {
		axis int
		sign int32
		want graph.Tensor
	}{
		{1, 1, rows[int64](2, 1, 3, 2, 0, 0, 1, 3, 2)},
		{-1, -1, rows[int64](2, 2, 0, 1, 3, 2, 0, 1, 3)},
		{0, 1, rows[int64](2, 1, 1, 0, 0, 0, 0, 1, 1)},
	} {
		p := sorting(c.axis).program(t, graph.Options{})
		for layout := range layouts {
			got := resultsOf(t, p, arranged[int32](t, major, layout), arranged[kernels.Float16](t, minor, layout), single(c.sign))
			sameTensor(t, fmt.Sprint("the order along axis ", c.axis, " in layout ", layout), got[0], c.want, 0)
		}
		empty := resultsOf(t, p, graph.Zeros(tensor.TypeInt32, 2, 0), graph.Zeros(tensor.TypeFloat16, 2, 0), single(c.sign))
		sameTensor(t, "the order of nothing", empty[0], graph.Zeros(tensor.TypeInt64, 2, 0), 0)
		_, err := p.Run(t.Context(), nil, major, graph.Zeros(tensor.TypeFloat16, 2, 3), single(c.sign))
		testkit.Refused(t, err, kernels.ErrShape, "the same for all")
	}
	_, err := sorting(2).program(t, graph.Options{}).Run(t.Context(), nil, major, minor, single[int32](1))
	testkit.Refused(t, err, kernels.ErrShape, "has the axis")
}

func negating() *sketch {
	return looping(func(s *sketch, turns, x value) []value {
		return s.repeat(turns, func(s *sketch, _ value, state []value) []value { return []value{s.op("Neg", state[0])} }, x)
	})
}

func TestMalformedBodiesAreRefused(t *testing.T) {
	for words, spoil := range map[string]func(s *sketch, n *graph.Node){
		"the graph is nil":   func(_ *sketch, n *graph.Node) { n.Body = nil },
		"used twice":         func(s *sketch, n *graph.Node) { n.Body = &s.Graph },
		"only a lanes.While": func(_ *sketch, n *graph.Node) { n.Op = "Add" },
		"only an If":         func(_ *sketch, n *graph.Node) { n.Then = n.Body },
		"has no outputs":     func(_ *sketch, n *graph.Node) { n.Body.Outputs = nil },
		"is not declared":    func(_ *sketch, n *graph.Node) { n.Body.Inputs[0].Declared = nil },
		"an earlier node":    func(_ *sketch, n *graph.Node) { n.Body.Outputs[0] = n.Outputs[0] },
		"is no input":        func(s *sketch, n *graph.Node) { s.Outputs[0] = n.Body.Inputs[0] },
		`["Loop"]`:           func(_ *sketch, n *graph.Node) { n.Body.Nodes[0].Op = "Loop" },
	} {
		for _, s := range []*sketch{negating(), sorting(0)} {
			spoil(s, s.last())
			testkit.Refused(t, s.Check(), kernels.ErrArgument, words)
			_, err := s.Compile(graph.Options{})
			testkit.Refused(t, err, kernels.ErrArgument, words)
		}
	}
	for _, c := range []struct {
		words string
		spoil func(n *graph.Node)
	}{
		{"the body takes", func(n *graph.Node) { n.Body.Input("", tensor.TypeBool) }},
		{"the body takes", func(n *graph.Node) { n.Body.Outputs[0] = whole(1) }},
		{"the body takes", func(n *graph.Node) { n.Body.Output("", whole(1)) }},
		{"the body takes", func(n *graph.Node) { n.Inputs[1] = scalarOf(1) }},
		{"output", func(n *graph.Node) { n.Inputs = nil }},
		{"output", func(n *graph.Node) { n.Inputs[0] = nil }},
		{"output", func(n *graph.Node) { n.Outputs = append(n.Outputs, new(graph.Value)) }},
		{"attribute", func(n *graph.Node) { n.Attributes = graph.Attributes{"axis": graph.Float(0)} }},
	} {
		for _, s := range []*sketch{negating(), sorting(0)} {
			c.spoil(s.last())
			_, err := s.Compile(graph.Options{})
			testkit.Refused(t, err, kernels.ErrArgument, s.last().Op, c.words)
		}
	}
}

func TestALoopChecksItsShapesAsItRuns(t *testing.T) {
	for words, spoil := range map[string]func(n *graph.Node){
		"the condition has the shape [2]": func(n *graph.Node) { n.Inputs[0] = graph.Constant(row(true, true)) },
		"the condition has the shape [0]": func(n *graph.Node) { n.Body.Outputs[0] = graph.Constant(row[bool]()) },
		"an input of the shape [3]":       func(n *graph.Node) { n.Body.Inputs[1].Declared.Shape = []int{2} },
		"an input of the shape [1]":       func(n *graph.Node) { n.Body.Outputs[1] = indicesOf(1) },
	} {
		s := negating()
		spoil(s.last())
		_, err := s.program(t, graph.Options{}).Run(t.Context(), nil, single[int64](2), row[float32](1, 2, 3))
		testkit.Refused(t, err, kernels.ErrShape, words)
	}
}
