package graph_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// classifier takes any number of images of any size.
func classifier() *sketch {
	s := newSketch(1, false)
	x := s.Input("images", tensor.TypeFloat32, tensor.Dynamic, 3, tensor.Dynamic, tensor.Dynamic)
	y := s.op("Relu", s.conv(x, 3, 20, 3, 1))
	y = s.op("Add", y, s.conv(s.conv(y, 20, 20, 3, 20), 20, 20, 1, 1))
	s.Output("scores", s.op("Softmax", s.op("MatMul", s.op("Flatten", s.op("GlobalAveragePool", y)), s.w(20, 7))))
	return s
}

func TestInputsAreRefusedByName(t *testing.T) {
	s := classifier()
	p := s.program(t, graph.Options{})
	good := s.noise(1, 3, 4, 4)
	dst := resultsOf(t, p, good)
	before := slices.Clone(dst[0].Bytes())
	for _, c := range []struct {
		inputs []graph.Tensor
		kind   error
		words  []string
	}{
		{nil, kernels.ErrArgument, []string{"0 inputs", "images"}},
		{[]graph.Tensor{good, good}, kernels.ErrArgument, []string{"2 inputs"}},
		{[]graph.Tensor{{}}, kernels.ErrArgument, []string{"images"}},
		{[]graph.Tensor{graph.Zeros(tensor.TypeUint8, 1, 3, 4, 4)}, kernels.ErrArgument, []string{"images", "uint8", "float32"}},
		{[]graph.Tensor{s.noise(1, 4, 4, 3)}, kernels.ErrShape, []string{"images", "[1 4 4 3]"}},
		{[]graph.Tensor{graph.Of(tensor.Of(make([]float32, 5), 1, 3, 4, 4))}, kernels.ErrShape, []string{"images"}},
	} {
		_, err := p.Run(t.Context(), dst, c.inputs...)
		testkit.Refused(t, err, c.kind, c.words...)
	}
	testkit.Equal(t, "dst", dst[0].Bytes(), before)
	_, err := new(graph.Program).Run(t.Context(), nil)
	testkit.Refused(t, err, kernels.ErrArgument, "empty")
}

func TestShapesMayChangeFromRunToRun(t *testing.T) {
	s := classifier()
	p := s.program(t, graph.Options{})
	var dst []graph.Tensor
	for range testkit.Trials(100) { // more shapes than are remembered, and some twice
		s.feeds = []graph.Tensor{s.noise(s.random.IntN(3), 3, 1+s.random.IntN(6), 1+s.random.IntN(6))}
		var err error
		dst, err = p.Run(t.Context(), dst, s.feeds...)
		testkit.Must(t, err)
		agreeClosely(t, dst, s.nodeByNode(t))
	}
}

// liveBytes collects twice, since a pool outlasts one collection.
func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestManyShapesTakeBoundedMemory(t *testing.T) {
	s := classifier()
	p := s.program(t, graph.Options{Workers: 1})
	heapAfter := func(from, to int) int64 {
		for width := from; width < to; width++ {
			resultsOf(t, p, graph.Zeros(tensor.TypeFloat32, 0, 3, 1, width))
		}
		return liveBytes()
	}
	if warm, later := heapAfter(1, 100), heapAfter(100, 600); later-warm > 1<<20 {
		t.Errorf("500 more shapes took %d bytes, want none to speak of", later-warm)
	}
	runtime.KeepAlive(p)
}

func TestTheMemoryOfOneLargeInputIsLetGo(t *testing.T) {
	s := newSketch(1, true)
	s.Output("y", s.op("ReduceMax", s.op("Neg", s.x(1))))
	p, before := s.program(t, graph.Options{}), liveBytes()
	resultsOf(t, p, graph.Of(tensor.Scalar[float32](1).Expand(1<<20)))
	for range 32 {
		resultsOf(t, p, s.feeds...)
	}
	if held := liveBytes() - before; held > 1<<20 {
		t.Errorf("the program holds %d bytes, want none to speak of", held)
	}
	runtime.KeepAlive(p)
}

func TestTiedWeightsArePackedOnce(t *testing.T) {
	s := newSketch(1, false)
	x, tied := s.x(1, 256), s.w(256, 256)
	for i := range 20 {
		s.Output("y", s.op([]string{"Relu", "Neg"}[i%2], s.op("MatMul", x, tied)))
	}
	before := liveBytes()
	p := s.program(t, graph.Options{})
	if held := liveBytes() - before; held > 4*256*256*4 {
		t.Errorf("the program holds %d bytes, want about those of one matrix", held)
	}
	agreeClosely(t, resultsOf(t, p, s.feeds...), s.nodeByNode(t))
}

func TestCompilingTakesMemoryInProportion(t *testing.T) {
	for name, build := range map[string]func(s *sketch){
		"filters with one output, which packing pads": func(s *sketch) {
			x, narrow := s.x(1, 1024, 2, 2), s.w(1, 1024, 2, 2)
			for range 60 {
				s.Output("y", s.op("Conv", x, narrow))
			}
		},
		"a broadcast mask": func(s *sketch) {
			const tokens = 1400
			scores := s.op("Add", s.op("MatMul", s.x(1, tokens, 1), s.x(1, 1, tokens)), s.op("Expand", scalarOf(1), indicesOf(tokens, tokens)))
			s.Output("y", s.op("MatMul", s.op("Softmax", scores), s.x(1, tokens, 1)))
		},
	} {
		s := newSketch(1, false)
		build(s)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s.program(t, graph.Options{MaxMemory: 8 << 20})
		runtime.ReadMemStats(&after)
		if took := after.TotalAlloc - before.TotalAlloc; took > 14<<20 {
			t.Errorf("%s: it took %d bytes, want at most the 8 MiB of MaxMemory, and 4 for the schedule", name, took)
		}
	}
}

func TestManyStagesFoldNoMoreThanAFew(t *testing.T) {
	const stages, length = 64, 50_000
	s := newSketch(1, false)
	y := s.fed(int64s(length))
	for range stages { // each has a constant to fold, once it has the length from the last
		zeros := s.Add("ConstantOfShape", graph.Attributes{"value": int64s(0)}, y)
		y = s.op("ReduceMax", s.op("Add", s.op("Neg", zeros), s.fed(int64s(length))))
	}
	s.Output("y", y)
	p, before := s.program(t, graph.Options{}), liveBytes()
	sameTensor(t, "y", resultsOf(t, p, s.feeds...)[0], int64s(length), 0)
	if held := liveBytes() - before; held > 17<<20 {
		t.Errorf("the schedules hold %d bytes, want at most 16 MiB and their steps", held)
	}
	runtime.KeepAlive(p)
}

func TestWarmRunsAllocateNothing(t *testing.T) {
	testkit.UseWorkers(t, 2)
	s := classifier()
	small, large := s.noise(1, 3, 5, 5), graph.Of(graph.As[float32](s.noise(2, 9, 9, 3)).Transpose(0, 3, 1, 2))
	for workers := 1; workers <= 2; workers++ {
		p, ctx := s.program(t, graph.Options{Workers: workers}), t.Context()
		var dst []graph.Tensor
		testkit.NoAllocations(t, "Run", func() (err error) {
			if dst, err = p.Run(ctx, dst, large); err == nil {
				dst, err = p.Run(ctx, dst, small)
			}
			return err
		})
	}
}

func TestConcurrentRunsGiveTheSameBits(t *testing.T) {
	testkit.UseWorkers(t, 2)
	s := classifier()
	alone, shared := s.program(t, graph.Options{Workers: 1}), s.program(t, graph.Options{Workers: 3})
	var group sync.WaitGroup
	for i := range 8 {
		x := s.noise(1+i%2, 3, 4+i%3, 8)
		want := resultsOf(t, alone, x)[0].Bytes()
		group.Go(func() {
			for range 10 {
				if got, err := shared.Run(t.Context(), nil, x); err != nil || !slices.Equal(got[0].Bytes(), want) {
					t.Errorf("got %v and the error %v, want the bits of a run alone", got, err)
				}
			}
		})
	}
	group.Wait()
}

func TestAResultMayBeTheNextInput(t *testing.T) {
	s := newSketch(1, false)
	x := s.x(3, 3)
	s.Output("next", s.op("MatMul", s.transpose(x, 1, 0), s.w(3, 3)))
	p := s.program(t, graph.Options{})
	state := resultsOf(t, p, s.feeds...)
	want := resultsOf(t, p, state...)
	got, err := p.Run(t.Context(), state, state...)
	testkit.Must(t, err)
	testkit.Equal(t, "the second state", got[0].Bytes(), want[0].Bytes())
}

func TestAnyDstGivesTheSameResults(t *testing.T) {
	const n = 4
	s := newSketch(1, false)
	x := s.x(n)
	s.Outputs = []value{s.op("Neg", x), s.op("Abs", x), x, s.op("Tanh", x)}
	p, want := s.program(t, graph.Options{}), s.nodeByNode(t)
	for range testkit.Trials(500) { // the input and a dst of any length, type and alignment are all cut from one piece of memory
		memory := s.noise(6 * n)
		floats := graph.As[float32](memory).Data()[s.random.IntN(5*n):][:n]
		copy(floats, graph.As[float32](s.feeds[0]).Data())
		dst := make([]graph.Tensor, s.random.IntN(6))
		for i := range dst {
			dst[i] = row(memory.Bytes()[2*s.random.IntN(8*n):][:s.random.IntN(8*n)]...)
		}
		got, err := p.Run(t.Context(), dst, row(floats...))
		testkit.Must(t, err)
		agreeClosely(t, got, want)
	}
}

// The products would take an hour, so the test ends only if the run stops.
func TestARunStopsWithItsContext(t *testing.T) {
	s := newSketch(1, false)
	y := s.op("Expand", s.x(1, 1), indicesOf(4096, 4096))
	for range 4000 {
		y = s.op("MatMul", y, y)
	}
	s.Output("y", y)
	p := s.program(t, graph.Options{Workers: 2})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := p.Run(ctx, nil, s.feeds...); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the error is %v, want that of the context", err)
	}
}

func TestMaxMemoryIsKept(t *testing.T) {
	s := classifier()
	p := s.program(t, graph.Options{MaxMemory: 1 << 20})
	_, err := p.Run(t.Context(), nil, graph.Of(tensor.Scalar[float32](1).Expand(1, 3, 10000, 10000)))
	testkit.Refused(t, err, kernels.ErrShape, "MaxMemory")
	_, err = p.Run(t.Context(), nil, s.noise(1, 3, 100, 100))
	testkit.Refused(t, err, kernels.ErrShape, "MaxMemory")
	resultsOf(t, p, s.noise(1, 3, 10, 10))
}

func TestBuffersAreReused(t *testing.T) {
	s := newSketch(1, false)
	y := s.x(64, 64)
	for range 20 {
		y = s.op("Abs", s.op("MatMul", y, s.w(64, 64)))
	}
	s.Output("y", y)
	profile, err := s.program(t, graph.Options{}).Profile(t.Context(), s.feeds...)
	if testkit.Must(t, err); profile.Memory > 3*64*64*4 {
		t.Errorf("the values take %d bytes, want those of two buffers and the result", profile.Memory)
	}
}

func TestShapesAndBranchesMayFollowTheElements(t *testing.T) {
	s := newSketch(1, false)
	x := s.Input("x", tensor.TypeFloat32, 4)
	positives := s.op("Gather", x, s.op("Reshape", s.op("NonZero", s.op("Greater", x, scalarOf(0))), indicesOf(-1)))
	then, otherwise := newSketch(2, false), newSketch(3, false)
	then.Output("", then.concat(0, positives, positives))
	otherwise.Output("", otherwise.op("Neg", x))
	s.Output("y", s.by("Add", s.op("If", s.op("Greater", s.op("ReduceSum", x), scalarOf(0))), 10))
	branch := s.Nodes[len(s.Nodes)-2]
	branch.Then, branch.Else = &then.Graph, &otherwise.Graph
	p := s.program(t, graph.Options{})
	for _, c := range [][2][]float32{{{1, -1, 2, 0}, {11, 12, 11, 12}}, {{1, -5, 2, 0}, {9, 15, 8, 10}}, {{0, 0, 0, 3}, {13, 13}}} {
		got := resultsOf(t, p, graph.Of(tensor.Of(c[0], 4)))[0]
		testkit.Equal(t, "y", graph.As[float32](got).Data(), c[1])
	}
}

func TestSpecsDescribeTheProgram(t *testing.T) {
	s := newSketch(1, false)
	s.Output("y", s.op("ArgMax", s.x(2, 3)))
	p := s.program(t, graph.Options{})
	in, out := p.Inputs()[0], p.Outputs()[0]
	if in.Name != "x" || !slices.Equal(in.Shape, []int{2, 3}) || out.Name != "y" || out.Type != tensor.TypeInt64 || !slices.Equal(out.Shape, []int{1, 3}) {
		t.Errorf("the specs are %+v and %+v", in, out)
	}
	for _, o := range []graph.Options{{Workers: -1}, {MaxMemory: math.MinInt}} {
		_, err := s.Compile(o)
		testkit.Refused(t, err, kernels.ErrArgument)
	}
}
