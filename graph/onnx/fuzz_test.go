package onnx

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// soundSeeds returns small models, with those of ONNX's node tests if they are at hand.
func soundSeeds(f *testing.F) (files [][]byte) {
	byName := forms(f)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		files = append(files, byName[name])
	}
	if root := os.Getenv("LANES_NODE_TESTS"); root != "" {
		names, _ := filepath.Glob(filepath.Join(root, "*", "model.onnx"))
		for _, name := range names {
			if file, err := withConstantParameters(f, name); err == nil && len(file) < 4<<10 {
				files = append(files, file)
			}
		}
	}
	return files
}

// withConstantParameters moves all inputs of a node test but the first into the model, where they are mutated too.
func withConstantParameters(f *testing.F, name string) ([]byte, error) {
	g, err := ReadFile(name)
	if err != nil {
		return nil, err
	}
	for i, x := range readSamples(f, filepath.Dir(name))[0].inputs {
		if i > 0 {
			g.Inputs[i].Constant = x
		}
	}
	g.Inputs = g.Inputs[:min(1, len(g.Inputs))]
	var file bytes.Buffer
	err = Write(&file, g)
	return file.Bytes(), err
}

// refused reports whether there is an error, which must be of a known kind and safe to print.
func refused(t *testing.T, err error) bool {
	if err == nil {
		return false
	}
	kinds := []error{kernels.ErrArgument, kernels.ErrShape, kernels.ErrIndex, context.DeadlineExceeded}
	if !slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }) || strings.ContainsFunc(err.Error(), unicode.IsControl) {
		t.Fatalf("the error is %q", err)
	}
	return true
}

// FuzzRead wants an error or a graph that, once written, is read and written again without a change.
func FuzzRead(f *testing.F) {
	for _, file := range soundSeeds(f) {
		f.Add(file)
	}
	for _, model := range damaged() {
		f.Add(model.encoded())
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		g, err := Read(bytes.NewReader(file))
		var first, second bytes.Buffer
		if refused(t, err) || refused(t, Write(&first, g)) {
			return
		}
		g, err = Read(bytes.NewReader(first.Bytes()))
		testkit.Must(t, err)
		testkit.Must(t, Write(&second, g))
		testkit.Equal(t, "the second file", second.Bytes(), first.Bytes())
	})
}

// FuzzRun wants an error or results within a little memory, from a model and from some distortions of it.
func FuzzRun(f *testing.F) {
	for i, file := range soundSeeds(f) {
		f.Add(file, i)
	}
	f.Fuzz(func(t *testing.T, file []byte, seed int) {
		r := testkit.Rand(seed)
		for trial := range testkit.Trials(16) {
			g, err := Read(bytes.NewReader(file))
			if err != nil {
				return
			}
			for range (trial + 5) / 6 {
				distort(g, r)
			}
			runInLittleMemory(t, g)
		}
	})
}

func runInLittleMemory(t *testing.T, g *graph.Graph) {
	const memory = 1 << 20
	program, err := g.Compile(graph.Options{Workers: 1, MaxMemory: memory})
	if refused(t, err) {
		return
	}
	var inputs []graph.Tensor
	for _, spec := range program.Inputs() {
		x, ok := inputFor(spec, memory/len(g.Inputs))
		if !ok {
			return
		}
		inputs = append(inputs, x)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Second) // a small model may ask for much work
	defer cancel()
	outputs, err := program.Run(ctx, nil, inputs...)
	if !refused(t, err) && (len(outputs) != len(g.Outputs) || slices.ContainsFunc(outputs, graph.Tensor.IsAbsent)) {
		t.Fatalf("the results are %v, want %d", outputs, len(g.Outputs))
	}
}

// inputFor returns a tensor whose second half has the lowest bit set, unless it would take more than some bytes.
func inputFor(spec tensor.FeedSpec, most int) (graph.Tensor, bool) {
	shape, size := slices.Clone(spec.Shape), float64(ir.Width(spec.Type))
	for axis := range shape {
		if shape[axis] == tensor.Dynamic {
			shape[axis] = 2
		}
		size *= float64(shape[axis])
	}
	if size > float64(most) {
		return graph.Tensor{}, false
	}
	x := graph.Zeros(spec.Type, shape...)
	data := x.Bytes()
	for i := x.Len() / 2; i < x.Len(); i++ {
		data[i*ir.Width(spec.Type)] = 1
	}
	return x, x.Err() == nil
}
