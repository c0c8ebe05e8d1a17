package gomlx_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lanes/lanes/frameworks/gomlx"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
)

func TestTheCapabilitiesAreTheMethods(t *testing.T) {
	names, err := filepath.Glob("*.go")
	testkit.Must(t, err)
	methods := map[string]bool{"Dot": true} // which GoMLX builds with DotGeneral
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		testkit.Must(t, err)
		for _, declared := range file.Decls {
			if f, ok := declared.(*ast.FuncDecl); ok && f.Recv != nil {
				methods[f.Name.Name] = true
			}
		}
	}
	ours, stock := newBackend(t, gomlx.Name).Capabilities(), gobackend.GetBackend().Capabilities()
	for _, op := range compute.OpTypeValues() {
		if has := ours.Operations[op]; has != methods[op.String()] || stock.Operations[op] && !has {
			t.Errorf("%v: declared %t, implemented %t, in the stock back end %t", op, has, methods[op.String()], stock.Operations[op])
		}
	}
	for dtype := range stock.DTypes {
		if !ours.DTypes[dtype] {
			t.Errorf("%v is missing", dtype)
		}
	}
}

func fails(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("the error is %v, want one that says %q", err, word)
		}
	}
}

func failure[T any](_ T, err error) error { return err }

func TestWhatCannotRunIsNamedAsItIsBuilt(t *testing.T) {
	s := newSketch(t, newBackend(t, gomlx.Name), 0)
	x, nibbles := s.x(dtypes.Float32, 4), s.x(dtypes.Int4, 4)
	for word, err := range map[string]error{
		"FFT":             failure(s.FFT(x, compute.FFTForwardReal, []int{4})),
		"EqualTotalOrder": failure(s.EqualTotalOrder(x, x)),
		"Complex64":       failure(s.ConvertDType(x, dtypes.Complex64)),
		"Complex128":      failure(s.Parameter("z", shapes.Make(dtypes.Complex128), nil)),
		"8 axes":          failure(s.Reshape(x, 4, 1, 1, 1, 1, 1, 1, 1, 1)),
		"packed Int4":     failure(s.Add(nibbles, nibbles)),
		"sharding":        failure(s.Parameter("part", shapes.Make(dtypes.Float32), new(compute.ShardingSpec))),
	} {
		testkit.Refused(t, err, compute.ErrNotImplemented, "lanes", word)
	}
}

func TestBadArgumentsLeaveTheBuilderUsable(t *testing.T) {
	backend := newBackend(t, gomlx.Name)
	s, other, foreign := newSketch(t, backend, 0), newSketch(t, backend, 0), newSketch(t, gobackend.GetBackend(), 0)
	x := s.must(s.Constant([]float32{1, 2, 3, 4, 5, 6}, 2, 3))
	fails(t, failure(s.Add(x, nil)), "Add", "missing")
	fails(t, failure(s.Add(x, foreign.x(dtypes.Float32))), "Add", "another back end's")
	fails(t, failure(s.Add(x, other.x(dtypes.Float32))), "Add", "another function's")
	fails(t, failure(s.Reshape(x, -2, -3)), "Reshape")
	fails(t, failure(s.ReduceSum(x, 1, 1)), "ReduceSum", "distinct")
	fails(t, failure(s.Slice(x, []int{0}, []int{1}, nil)), "Slice", "each axis")
	fails(t, failure(s.Pad(x, x)), "Pad", "scalar")
	fails(t, failure(s.Constant([]float32{1}, 2)), "Constant", "length")
	fails(t, failure(s.Constant(7)), "Constant", "slice")
	fails(t, failure(s.Call(other.Function)), "Call", "no function of this builder")
	fails(t, failure(s.ConvGeneral(x, x, compute.ConvolveAxesConfig{InputSpatial: []int{7}}, nil, nil, nil, nil, 1, 1)), "ConvGeneral")
	fails(t, failure(s.Builder().Compile()), "not returned")
	testkit.Equal(t, "the sums", elementsOf[float32](t, s.run(s.must(s.ReduceSum(x, 1)))[0]), []float32{6, 15})
	fails(t, failure(s.Neg(x)), "Neg", "compiled")
}

func TestOptions(t *testing.T) {
	for _, config := range []string{"workers=2", "parallelism=0", "parallelism", "max_memory=1024", "max_memory=99999999999GiB"} {
		fails(t, failure(gomlx.New(config)), config, "want parallelism=N")
	}
	backend := newBackend(t, "lanes:parallelism=3, max_memory=1MiB")
	large := shapes.Make(dtypes.Float32, 1<<15, 1<<15)
	_, _, err := backend.NewSharedBuffer(0, large)
	fails(t, err, "max_memory")
	s := newSketch(t, backend, 0)
	testkit.Must(t, s.Return([]value{s.must(s.Iota(large, 0))}, nil))
	fails(t, failure(s.Builder().Compile()), "output 0", "max_memory")
}

// compiled returns the executable of a function of two lists of float32 that have one dynamic length.
func compiled(t *testing.T, backend compute.Backend, build func(s *sketch, a, b value) value) compute.Executable {
	s, list := newSketch(t, backend, 0), shapes.MakeDynamic(dtypes.Float32, []int{shapes.DynamicDim}, []string{"length"})
	return s.compile(build(s, s.must(s.Parameter("a", list, nil)), s.must(s.Parameter("b", list, nil))))
}

func listOf(t *testing.T, backend compute.Backend, elements ...float32) compute.Buffer {
	buffer, err := backend.BufferFromFlatData(0, elements, shapes.Make(dtypes.Float32, len(elements)))
	testkit.Must(t, err)
	return buffer
}

func TestBadInputsAreRefused(t *testing.T) {
	backend := newBackend(t, gomlx.Name)
	sum := compiled(t, backend, func(s *sketch, a, b value) value { return s.must(s.Add(a, b)) })
	execute := func(inputs ...compute.Buffer) error { return failure(sum.Execute(inputs, nil, 0)) }
	pair, gone := listOf(t, backend, 1, 2), listOf(t, backend, 1, 2)
	testkit.Must(t, gone.Finalize())
	fails(t, execute(pair), "1 inputs")
	fails(t, execute(pair, nil), `"b"`, "none of this back end's")
	fails(t, execute(pair, listOf(t, gobackend.GetBackend(), 1, 2)), "none of this back end's")
	fails(t, execute(pair, gone), "finalised")
	fails(t, execute(pair, listOf(t, backend, 1)), "length")
	fails(t, pair.ToFlatData(make([]float32, 1)), "length")
	fails(t, failure(sum.Execute([]compute.Buffer{pair, pair}, nil, 1)), "device")
	sum.Finalize()
	fails(t, execute(pair, pair), "finalised")
}

func TestDonationsSpoilNothingThatLives(t *testing.T) {
	backend := newBackend(t, gomlx.Name)
	executable := compiled(t, backend, func(s *sketch, a, b value) value { return s.must(s.Sub(a, s.must(s.Reverse(b, 0)))) })
	execute := func(a, b compute.Buffer) []float32 {
		results, err := executable.Execute([]compute.Buffer{a, b}, []bool{true, false}, 0)
		testkit.Must(t, err)
		fails(t, failure(a.Data()), "donated")
		return elementsOf[float32](t, results[0])
	}
	donated, kept := listOf(t, backend, 1, 2, 4), listOf(t, backend, 1, 2, 4)
	memory := elementsOf[float32](t, donated)
	if result := execute(donated, kept); &result[0] != &memory[0] {
		t.Error("the result has memory of its own, want that of the donated input")
	}
	testkit.Equal(t, "the result", memory, []float32{-3, 0, 3})

	s, shared := newSketch(t, backend, 0), listOf(t, backend, 1, 2, 4)
	constant := s.must(s.ConstantFromBuffer(shared, false))
	execute(shared, kept)
	testkit.Equal(t, "the result of one buffer twice", execute(kept, kept), []float32{-3, 0, 3})
	testkit.Equal(t, "a constant of a donated buffer", elementsOf[float32](t, s.run(constant)[0]), []float32{1, 2, 4})
}

func TestGoroutinesShareAnExecutableAndItsSpareMemory(t *testing.T) {
	backend := newBackend(t, gomlx.Name)
	product := compiled(t, backend, func(s *sketch, a, b value) value { return s.must(s.Mul(a, b)) })
	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() {
			for n := range 300 {
				a, b := listOf(t, backend, slices.Repeat([]float32{float32(worker)}, n)...), listOf(t, backend, slices.Repeat([]float32{float32(n)}, n)...)
				results, err := product.Execute([]compute.Buffer{a, b}, []bool{n%2 == 0, true}, 0)
				if err != nil {
					t.Error(err)
					return
				}
				testkit.Equal(t, "the products", elementsOf[float32](t, results[0]), slices.Repeat([]float32{float32(worker * n)}, n))
				_, zeros, err := backend.NewSharedBuffer(0, shapes.Make(dtypes.Float32, n))
				if err != nil || results[0].Finalize() != nil || slices.Max(append(zeros.([]float32), 0)) != 0 {
					t.Errorf("a new buffer has %v (%v), want zeros", zeros, err)
				}
			}
		})
	}
	workers.Wait()
}
