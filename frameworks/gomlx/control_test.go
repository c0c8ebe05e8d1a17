package gomlx_test

import (
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// define builds a function whose parameters have the shapes of some values.
func (s *sketch) define(f compute.Function, like []value, build func(f *sketch, in []value) []value) compute.Function {
	inner, in := &sketch{Function: f, t: s.t}, make([]value, len(like))
	for i, v := range like {
		in[i] = inner.must(f.Parameter("", s.shape(v), nil))
	}
	testkit.Must(s.t, f.Return(build(inner, in), nil))
	return f
}

func (s *sketch) closure(like []value, build func(f *sketch, in []value) []value) compute.Function {
	f, err := s.Closure()
	testkit.Must(s.t, err)
	return s.define(f, like, build)
}

func (s *sketch) count(n int32) value { return s.must(s.Constant([]int32{n})) }

// repeat applies step to a state so many times.
func (s *sketch) repeat(times value, state []value, step func(f *sketch, turn value, state []value) []value) []value {
	state = append([]value{s.count(0)}, state...)
	more := s.closure(state, func(f *sketch, in []value) []value { return []value{f.must(f.LessThan(in[0], times))} })
	body := s.closure(state, func(f *sketch, in []value) []value {
		return append([]value{f.must(f.Add(in[0], f.count(1)))}, step(f, in[0], in[1:])...)
	})
	return s.all(s.While(more, body, state...))[1:]
}

func TestNestedControlFlowAgrees(t *testing.T) {
	agreeFor(t, []dtypes.DType{dtypes.Float32, dtypes.Uint32, dtypes.BFloat16}, 6, func(s *sketch, t dtypes.DType) []value {
		row, other, outside, history := s.x(t, 1, 3), s.x(t, 1, 3), s.x(t, 1, 3), s.x(t, 4, 3)
		named, err := s.Builder().NewFunction("difference")
		testkit.Must(s.t, err)
		s.define(named, []value{row, row}, func(f *sketch, in []value) []value {
			return f.repeat(f.count(2), in[:1], func(f *sketch, _ value, state []value) []value { return []value{f.must(f.Sub(state[0], in[1]))} })
		})
		// The state has parts that trade places, one that is pasted into, and one that stays.
		return s.repeat(s.between(dtypes.Int32, 0, 4), []value{row, other, history, outside}, func(f *sketch, turn value, state []value) []value {
			call := func(a, b value) func(*sketch, []value) []value {
				return func(f *sketch, _ []value) []value { return f.all(f.Call(named, a, b)) }
			}
			next := f.all(f.If(f.must(f.LessThan(turn, f.count(2))), f.closure(nil, call(state[0], outside)), f.closure(nil, call(state[3], state[0]))))[0]
			return []value{state[1], next, f.must(f.DynamicUpdateSlice(state[2], next, []value{turn, f.count(0)})), state[3]}
		})
	})
}

func TestALoopKeepsItsDynamicAxes(t *testing.T) {
	for length := range 3 {
		agree(t, length, func(s *sketch) []value {
			buffer, err := s.backend.BufferFromFlatData(0, testkit.Normal[float32](s.random, length), shapes.Make(dtypes.Float32, length))
			testkit.Must(t, err)
			s.inputs = append(s.inputs, buffer)
			x := s.must(s.Parameter("x", shapes.MakeDynamic(dtypes.Float32, []int{shapes.DynamicDim}, []string{"length"}), nil))
			return s.repeat(s.count(3), []value{x}, func(f *sketch, _ value, state []value) []value { return []value{f.must(f.Add(state[0], x))} })
		})
	}
}
