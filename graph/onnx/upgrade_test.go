package onnx

import (
	"bytes"
	"strings"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// embeddedSample returns the one that testdata/forms.py puts into a model.
func embeddedSample(t *testing.T, file []byte) (s sample) {
	d := newDecoder(bytes.NewReader(file), int64(len(file)))
	m, err := d.model()
	testkit.Must(t, err)
	for _, proto := range m.graph.initializers {
		x, err := (&weights{decoder: d}).load(proto)
		testkit.Must(t, err)
		if strings.HasPrefix(proto.name, "input_") {
			s.inputs = append(s.inputs, x)
		} else if strings.HasPrefix(proto.name, "output_") {
			s.outputs = append(s.outputs, x)
		}
	}
	return s
}

func TestFormsMeanWhatTheyDoInONNXRuntime(t *testing.T) {
	for name, file := range forms(t) {
		t.Run(name, func(t *testing.T) {
			s := embeddedSample(t, file)
			g, err := Read(bytes.NewReader(file))
			testkit.Must(t, err)
			copied, err := rewritten(g)
			testkit.Must(t, err)
			for _, g := range []*graph.Graph{g, copied} {
				got, err := run(t, g, graph.Options{}, s.inputs...)
				testkit.Must(t, err)
				testkit.Must(t, compare(got, s.outputs, func(graph.Tensor) (absolute, relative float64) { return 1e-6, 1e-5 }))
			}
		})
	}
}

func TestOldDropoutMaskHasTheTypeOfTheData(t *testing.T) {
	g, err := readMessage(modelOf(9, bodyOf(nodeOf("Dropout", "x", "kept y"))))
	testkit.Must(t, err)
	got, err := run(t, g, graph.Options{}, graph.Zeros(tensor.TypeFloat32, 2))
	testkit.Must(t, err)
	testkit.Must(t, compare(got, []graph.Tensor{vector[float32](1, 1).Constant}, exactly))
}

func TestFormsOfOtherOpsetsAreRefused(t *testing.T) {
	one, list := graph.Int(1), graph.Ints{0}
	for _, c := range []struct {
		opset int64
		node  *message
		cause string
	}{
		{13, nodeOf("Reshape", "x x", "y", attributeOf("allowzero", one)), "allowzero came with opset 14"},
		{14, nodeOf("Shape", "x", "y", attributeOf("start", one)), "start came with opset 15"},
		{17, nodeOf("Split", "x", "y z", attributeOf("num_outputs", graph.Int(2))), "num_outputs came with opset 18"},
		{10, nodeOf("Clip", "x x", "y"), "2 inputs, want at most 1"},
		{17, nodeOf("ReduceMean", "x x", "y"), "2 inputs, want at most 1"},
		{17, nodeOf("Pad", "x x _ x", "y"), "4 inputs, want at most 3"},
		{10, nodeOf("Resize", "x _ x", "y"), "3 inputs, want at most 2"},
		{10, nodeOf("Resize", "x x", "y", attributeOf("mode", graph.Text("cubic"))), `"cubic"`},
		{16, nodeOf("GridSample", "x x", "y", attributeOf("mode", graph.Text("linear"))), `"linear"`},
		{9, nodeOf("BatchNormalization", "x x x x x", "y mean var"), "3 outputs, want at most 1"},
		{10, nodeOf("Upsample", "x x", "y"), "Resize replaced it"},
		{9, nodeOf("Upsample", "x x", "y", attributeOf("antialias", one)), `"antialias"`},
		{9, nodeOf("Slice", "x", "y", attributeOf("starts", list)), "ends is missing"},
		{9, nodeOf("TopK", "x", "y i", attributeOf("k", list)), "want a graph.Int"},
		{13, nodeOf("Constant", "", "y", attributeOf("value_int", one), attributeOf("value_ints", list)), "2 attributes"},
		{13, nodeOf("Squeeze", "x", "y", attributeOf("axes", list)), "axes"},
		{11, nodeOf("Clip", "x", "y", attributeOf("min", graph.Float(0))), "min"},
		{7, nodeOf("Add", "x x", "y", attributeOf("broadcast", one)), "broadcast"},
	} {
		g, err := readMessage(modelOf(c.opset, bodyOf(c.node)))
		if err == nil {
			_, err = g.Compile(graph.Options{})
		}
		testkit.Refused(t, err, kernels.ErrArgument, c.cause)
	}
}
