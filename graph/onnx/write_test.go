package onnx

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// untidy is a graph with all that ONNX does not allow: names that are missing or repeat, outputs without
// a type, a constant that is not row-major, and branches that only pass on what is not theirs.
func untidy() *graph.Graph {
	g := &graph.Graph{Metadata: map[string]string{"b": "2", "a": "1", "c": ""}}
	x := g.Input("x", tensor.TypeFloat32, tensor.Dynamic, 2)
	x.Declared.Axes = []string{"batch", ""}
	choice := g.Input("", tensor.TypeBool)
	transposed := graph.Constant(graph.Of(tensor.Strided([]float32{1, 2, 3, 4}, 0, []int{2, 2}, []int{1, 2})))
	product := g.Add("MatMul", nil, x, transposed)
	transposed.Name, product.Name = "y", "x"
	best := g.Add("TopK", nil, product, vector[int64](1))
	either := g.AddMany("If", nil, 2, choice)
	branch := new(graph.Graph)
	negated := branch.Add("Neg", nil, best)
	branch.Outputs = []*graph.Value{negated, negated}
	g.Nodes[2].Then, g.Nodes[2].Else = branch, &graph.Graph{Outputs: []*graph.Value{best, product}}
	g.Output("y", either[0])
	g.Output("input", either[1])
	g.Outputs = append(g.Outputs, x, scalar[int16](7))
	for _, n := range g.Nodes {
		n.Name = "same"
	}
	return g
}

func TestWriteTidiesAGraph(t *testing.T) {
	var first, second bytes.Buffer
	testkit.Must(t, errors.Join(Write(&first, untidy()), Write(&second, untidy())))
	testkit.Equal(t, "the second file", second.Bytes(), first.Bytes())
	if *written != "" {
		save(t, *written, "untidy.onnx", first.Bytes())
	}
	g, err := Read(&first)
	testkit.Must(t, err)

	var names []string
	for _, v := range slices.Concat(g.Inputs, g.Outputs) {
		names = append(names, v.Name)
	}
	if want := []string{"x", "input_1", "y", "input", "x", "output"}; !slices.Equal(names, want) {
		t.Errorf("the names are %q, want %q", names, want)
	}
	if !maps.Equal(g.Metadata, untidy().Metadata) || g.Inputs[0].Declared.Axes[0] != "batch" {
		t.Errorf("the metadata is %q, and the input %+v", g.Metadata, g.Inputs[0].Declared)
	}
	x := graph.Of(tensor.Of([]float32{1, 10}, 1, 2))
	for choice, want := range map[bool][]float64{true: {-43, -43, 1, 10, 7}, false: {43, 21, 43, 1, 10, 7}} {
		outputs, err := run(t, g, graph.Options{}, x, scalar(choice).Constant)
		testkit.Must(t, err)
		var got []float64
		for _, output := range outputs {
			got = append(got, numbers(output)...)
		}
		testkit.Equal(t, "the outputs", got, want)
	}
}

func TestWriteChoosesTheLowestOpset(t *testing.T) {
	for _, c := range []struct {
		op         string
		element    tensor.Type
		attributes graph.Attributes
		inputs     int
		want       int
	}{
		{"Relu", tensor.TypeFloat16, nil, 1, 21},
		{"Elu", tensor.TypeBFloat16, nil, 1, 22},
		{"RMSNormalization", tensor.TypeFloat32, nil, 2, 23},
		{"CastLike", tensor.TypeFloat32, graph.Attributes{"round_mode": graph.Text("up")}, 2, 24},
		{"Range", tensor.TypeInt64, nil, 3, 21},
		{"Range", tensor.TypeFloat16, nil, 3, 27},
	} {
		g := new(graph.Graph)
		x := g.Input("x", c.element, 1)
		g.Output("y", g.Add(c.op, c.attributes, slices.Repeat([]*graph.Value{x}, c.inputs)...))
		path := filepath.Join(t.TempDir(), "m.onnx")
		testkit.Must(t, WriteFile(path, g))
		if s, err := Describe(path); err != nil || s.Opset != c.want {
			t.Errorf("%s of %v has the opset %d (%v), want %d", c.op, c.element, s.Opset, err, c.want)
		}
	}
}

func TestWriteFileIsWholeOrNothing(t *testing.T) {
	folder := t.TempDir()
	path := save(t, folder, "m.onnx", []byte("old"))

	unsound, huge := new(graph.Graph), new(graph.Graph)
	unsound.Output("y", unsound.Add("Neg", nil, new(graph.Value)))
	huge.Output("y", graph.Constant(graph.Of(tensor.Strided([]float32{1}, 0, []int{1 << 29}, []int{0}))))
	for _, g := range []*graph.Graph{nil, unsound, huge} {
		if err := WriteFile(path, g); !errors.Is(err, kernels.ErrArgument) && !errors.Is(err, kernels.ErrShape) {
			t.Errorf("the error is %v", err)
		}
	}
	kept, err := os.ReadFile(path)
	testkit.Must(t, err)
	testkit.Equal(t, "the file", kept, []byte("old"))

	testkit.Must(t, WriteFile(path, untidy()))
	_, err = ReadFile(path)
	testkit.Must(t, err)
	if entries, _ := os.ReadDir(folder); len(entries) != 1 {
		t.Errorf("the folder has %v, want only the model", entries)
	}
	testkit.Refused(t, WriteFile(folder, untidy()), kernels.ErrArgument, "not a regular file")
}

func TestWriteKeepsTheErrorOfTheStream(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	testkit.Refused(t, Write(w, untidy()), io.ErrClosedPipe, "onnx.Write")
}
