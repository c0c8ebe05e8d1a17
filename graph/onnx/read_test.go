package onnx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestEncodingsOfATensor(t *testing.T) {
	one, two := math.Float32bits(1), math.Float32bits(2)
	minusTwo := kernels.Float16{Bits: 0xc000}
	for name, c := range map[string]struct {
		tensor *message
		want   *graph.Value
	}{
		"raw":             {tensorOf("y", typeFloat32, 2).text(tensorRaw, "\x00\x00\x80\x3f\x00\x00\x00\x40"), vector[float32](1, 2)},
		"packed":          {tensorOf("y", typeFloat32, 2).text(tensorFloats, "\x00\x00\x80\x3f\x00\x00\x00\x40"), vector[float32](1, 2)},
		"unpacked":        {tensorOf("y", typeFloat32, 2).fixed32(tensorFloats, one).fixed32(tensorFloats, two), vector[float32](1, 2)},
		"both":            {tensorOf("y", typeFloat32, 2).text(tensorFloats, "\x00\x00\x80\x3f").fixed32(tensorFloats, two), vector[float32](1, 2)},
		"packed sizes":    {tensorOf("y", typeInt64).text(tensorDims, "\x02").int(tensorInt64s, -1).int(tensorInt64s, 300), vector[int64](-1, 300)},
		"scalar":          {tensorOf("y", typeInt8).int(tensorInt32s, -5), scalar[int8](-5)},
		"empty":           {tensorOf("y", typeFloat32, 0), vector[float32]()},
		"raw bools":       {tensorOf("y", typeBool, 3).text(tensorRaw, "\x00\x02\xff"), vector(false, true, true)},
		"listed bools":    {tensorOf("y", typeBool, 2).int(tensorInt32s, 256).int(tensorInt32s, 0), vector(true, false)},
		"signed float16s": {tensorOf("y", typeFloat16, 2).int(tensorInt32s, 0xc000).int(tensorInt32s, -0x4000), vector(minusTwo, minusTwo)},
		"beyond a window": {tensorOf("y", typeInt64, 9999).text(tensorInt64s, strings.Repeat("\x81\x80\x01", 9999)), vector(slices.Repeat([]int64{1<<14 + 1}, 9999)...)},
	} {
		g, err := readMessage(constantModel(c.tensor))
		if err == nil {
			err = compare([]graph.Tensor{g.Outputs[0].Constant}, []graph.Tensor{c.want.Constant}, exactly)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestUnsortedNodes(t *testing.T) {
	// The If comes before what its branches read, and one of those is not sorted either.
	g, err := readMessage(modelOf(13, bodyOf(
		ifOf("yes", "y", branchOf("r", nodeOf("Add", "s x", "r"), nodeOf("Mul", "minus minus", "s")), branchOf("minus")),
		nodeOf("Cast", "one", "yes", attributeOf("to", graph.Int(typeBool))),
		nodeOf("Neg", "x", "minus").text(nodeDomain, "ai.onnx"),
		nodeOf("Constant", "", "one", attributeOf("value_int", graph.Int(1))),
	)))
	testkit.Must(t, err)
	got, err := run(t, g, graph.Options{}, vector[float32](2, 3).Constant)
	testkit.Must(t, err)
	testkit.Equal(t, "x·x + x", numbers(got[0]), []float64{6, 12})
}

func TestDeclarationsAndMetadata(t *testing.T) {
	note := strings.Repeat("class\n", windowSize)
	body := bodyOf(nodeOf("Add", "x w", "y")).
		embed(graphInitializer, tensorOf("w", typeFloat32).fixed32(tensorFloats, 0)).
		embed(graphInput, valueOf("w", typeFloat32)).
		embed(graphInput, valueOf("z", typeInt8, new(message).text(dimName, "batch"), new(message).int(dimSize, -1), new(message), new(message).int(dimSize, 0))).
		embed(graphInput, new(message).text(valueName, "any").embed(valueType, new(message).embed(typeTensor, new(message).int(tensorTypeElement, typeBool))))
	g, err := readMessage(modelOf(7, body).
		embed(modelOpset, new(message).text(opsetDomain, "ai.onnx.ml").int(opsetVersion, 1)).
		embed(modelMetadata, new(message).text(entryKey, "names").text(entryValue, note)))
	testkit.Must(t, err)
	var got []string
	for _, v := range g.Inputs {
		got = append(got, fmt.Sprintf("%s %v %v %q %v", v.Name, v.Declared.Type, v.Declared.Shape, v.Declared.Axes, v.Declared.AnyRank))
	}
	want := []string{`x float32 [2] [""] false`, `z int8 [-1 -1 -1 0] ["batch" "" "" ""] false`, `any bool [] [] true`}
	if !slices.Equal(got, want) || g.Metadata["names"] != note {
		t.Errorf("the inputs are %q, want %q; the note has %d bytes, want %d", got, want, len(g.Metadata["names"]), len(note))
	}
}

func TestAllThatIsUnsupportedIsNamed(t *testing.T) {
	body := bodyOf(
		nodeOf("Det", "x", "a"), nodeOf("Det", "a", "b"),
		nodeOf("Attention", "b", "c").text(nodeDomain, "com.microsoft"),
		ifOf("c", "d", branchOf("r", nodeOf("Loop\x1b", "x", "r")), branchOf("x")),
		nodeOf("Wrapper", "d", "y"),
	).embed(graphInput, valueOf("words", typeString)).embed(graphInitializer, tensorOf("w", typeUint32, 3, 5))
	wrapper := functionOf("Wrapper", nodeOf("Einsum", "x", "t"), nodeOf("Cast", "t", "y", attributeOf("to", graph.Int(17))))
	path := save(t, t.TempDir(), "m.onnx", modelOf(13, body).embed(modelFunction, wrapper).text(modelProducer, "tool").text(modelProducerVersion, "2").encoded())

	_, err := ReadFile(path)
	testkit.Refused(t, err, kernels.ErrArgument, path, `"Det", "Einsum", "Loop\x1b", "com.microsoft.Attention"`, "float8e4m3fn, string, uint32")

	s, err := Describe(path)
	testkit.Must(t, err)
	unsupported := []string{"Det", "Einsum", "Loop\x1b", "com.microsoft.Attention", "type float8e4m3fn", "type string", "type uint32"}
	operators := map[string]int{"Det": 2, "com.microsoft.Attention": 1, "If": 1, "Loop\x1b": 1, "Einsum": 1, "Cast": 1}
	if !slices.Equal(s.Unsupported, unsupported) || !maps.Equal(s.Operators, operators) || s.Producer != "tool 2" || s.Opset != 13 || s.Parameters != 15 ||
		len(s.Inputs) != 2 || s.Inputs[0].Declared.Type != tensor.TypeFloat32 || s.Inputs[1].Declared != nil || s.Outputs[0].Name != "y" {
		t.Errorf("the summary is %+v", s)
	}
}

func nested(depth int) *message {
	node := nodeOf("Neg", "x", "y")
	for range depth {
		node = ifOf("x", "y", branchOf("y", node), branchOf("x"))
	}
	return modelOf(13, bodyOf(node))
}

// doubling has functions that each call the next twice.
func doubling(depth int) *message {
	model := modelOf(13, bodyOf(nodeOf("F0", "x", "y")))
	for i := range depth {
		next := fmt.Sprint("F", i+1)
		model.embed(modelFunction, functionOf(fmt.Sprint("F", i), nodeOf(next, "x", "t"), nodeOf(next, "t", "y")))
	}
	return model.embed(modelFunction, functionOf(fmt.Sprint("F", depth), nodeOf("Neg", "x", "y")))
}

// damaged has models by what the error about each must say.
func damaged() map[string]*message {
	neg := nodeOf("Neg", "x", "y")
	of := func(nodes ...*message) *message { return modelOf(13, bodyOf(nodes...)) }
	return map[string]*message{
		"it has no graph":                   new(message).int(modelIRVersion, 8),
		"imports no opset":                  new(message).embed(modelGraph, bodyOf(neg)),
		"a second graph":                    of(neg).embed(modelGraph, bodyOf(neg)),
		"the opset 6, want 7 to 27":         modelOf(6, bodyOf(neg)),
		"the opset 28, want 7 to 27":        modelOf(28, bodyOf(neg)),
		"the opsets 13 and 12":              of(neg).embed(modelOpset, new(message).text(opsetDomain, "ai.onnx").int(opsetVersion, 12)),
		"has the wire type 0, want 2":       new(message).int(modelGraph, 1),
		"a node has no operator":            of(new(message)),
		`nothing defines its input "lost"`:  of(nodeOf("Neg", "lost", "y")),
		`nothing defines the output "y"`:    of(nodeOf("Neg", "x", "z")),
		`nothing defines its input "inner"`: of(ifOf("x", "z", branchOf("inner", nodeOf("Neg", "x", "inner")), branchOf("x")), nodeOf("Neg", "inner", "y")),
		`"y" is defined twice`:              of(neg, neg),
		`"x" is defined twice`:              of(neg, nodeOf("Neg", "y", "x")),
		`cycle: "y"`:                        of(nodeOf("Neg", "z", "y"), nodeOf("Neg", "y", "z")),
		`cycle: "z"`:                        of(ifOf("x", "z", branchOf("z"), branchOf("x")), neg),
		`the attribute "a" twice`:           of(nodeOf("Elu", "x", "y", attributeOf("a", graph.Int(1)), attributeOf("a", graph.Int(1)))),
		"of a kind (0)":                     of(nodeOf("Elu", "x", "y", new(message).text(attributeName, "alpha"))),
		"but is in none":                    of(nodeOf("Elu", "x", "y", new(message).text(attributeName, "alpha").text(attributeReference, "a"))),
		`the input "z" has no type`:         modelOf(13, bodyOf(neg).embed(graphInput, new(message).text(valueName, "z"))),
		"declared with the size":            modelOf(13, bodyOf(neg).embed(graphInput, valueOf("z", typeBool, new(message).int(dimSize, 1<<50)))),
		"types: sparse tensor":              modelOf(13, bodyOf(neg).embed(graphSparseInitializer, new(message))),
		"types: sequence":                   modelOf(13, bodyOf(neg).embed(graphInput, new(message).embed(valueType, new(message).embed(typeSequence, new(message))))),
		"nested more than 32 deep":          nested(maxNesting + 1),
		"calls of functions are nested":     of(nodeOf("F", "x", "y")).embed(modelFunction, functionOf("F", nodeOf("F", "x", "y"))),
		"out of proportion":                 doubling(30),
		"axis of the size -1":               constantModel(tensorOf("y", typeFloat32, -1)),
		"another axis of the size":          constantModel(tensorOf("y", typeFloat32, 1<<30, 1<<30, 1<<4)),
		"too few for 1073741824 elements":   constantModel(tensorOf("y", typeFloat32, 1<<30).fixed32(tensorFloats, 0)),
		"3 bytes, want 4":                   constantModel(tensorOf("y", typeFloat32).text(tensorRaw, "abc")),
		"lists more":                        constantModel(tensorOf("y", typeInt64).text(tensorInt64s, "ab")),
		"lists fewer":                       constantModel(tensorOf("y", typeFloat32, 2).fixed32(tensorFloats, 0)),
		"fewer than its 1 elements":         constantModel(tensorOf("y", typeInt64).int(tensorInt32s, 1)),
		"128, which is no int8":             constantModel(tensorOf("y", typeInt8).int(tensorInt32s, 128)),
		"both raw data and a list":          constantModel(tensorOf("y", typeInt8).int(tensorInt32s, 1).text(tensorRaw, "a")),
		"in segments":                       constantModel(tensorOf("y", typeInt8).embed(tensorSegment, new(message))),
		"has no location":                   constantModel(tensorOf("y", typeInt8).int(tensorLocation, 1)),
	}
}

func TestDamagedModels(t *testing.T) {
	for cause, model := range damaged() {
		testkit.ScratchWithin(t, cause, 1<<20, func() error {
			_, err := readMessage(model)
			testkit.Refused(t, err, kernels.ErrArgument, "onnx.Read", cause)
			return nil
		})
	}
}

func TestLimits(t *testing.T) {
	for _, model := range []*message{nested(maxNesting), doubling(8)} {
		_, err := readMessage(model)
		testkit.Must(t, err)
	}
	if testing.Short() {
		return
	}
	long := new(message).text(attributeName, "perm").int(attributeKind, kindInts).bytes(attributeInts, make([]byte, maxItems))
	_, err := readMessage(modelOf(13, bodyOf(nodeOf("Transpose", "x", "y", long))))
	testkit.Refused(t, err, kernels.ErrArgument, "more than 2097152")

	const length = 20000
	backwards := bodyOf(nodeOf("Neg", "0", "y"))
	for i := range length {
		backwards.embed(graphNode, nodeOf("Neg", fmt.Sprint(i+1), fmt.Sprint(i)))
	}
	g, err := readMessage(modelOf(13, backwards.embed(graphNode, nodeOf("Neg", "x", fmt.Sprint(length)))))
	testkit.Must(t, err)
	testkit.Must(t, g.Check())
}

func TestWeightsAreNotCopied(t *testing.T) {
	const size = 1 << 20
	for _, weight := range []*message{tensorOf("y", typeFloat32, size/4).bytes(tensorRaw, make([]byte, size)), tensorOf("y", typeFloat32, size/4).bytes(tensorFloats, make([]byte, size))} {
		path := save(t, t.TempDir(), "m.onnx", constantModel(weight).encoded())
		testkit.ScratchWithin(t, "ReadFile and Write", size+size/8, func() error {
			g, err := ReadFile(path)
			if err != nil {
				return err
			}
			return Write(io.Discard, g)
		})
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	file := forms(t)["branches.onnx"]
	for size := 1; size < len(file); size++ {
		_, err := Read(bytes.NewReader(file[:size]))
		testkit.Refused(t, err, kernels.ErrArgument, "cut short")
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	for content, cause := range map[string]string{
		"": "empty",
		"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 3660092\n": "git lfs pull",
		"\ufeff\r\n\n<!DOCTYPE html>":                  "HTML",
		`{"error": "Repository not found"}`:            "JSON",
		"PK\x03\x04\x00\x00\x08\x08":                   "PyTorch",
		"\x80\x02\x8a\x0a\x6c\xfc":                     "pickle",
		"\x1f\x8b\x08\x00":                             "gzip",
		"\x1c\x00\x00\x00TFL3":                         "TensorFlow Lite",
		"\x98\x01\x00\x00\x00\x00\x00\x00{\"weight\":": "safetensors",
		strings.Repeat("\x00", 4096):                   "unfinished download",
		"404: Not Found":                               "not ONNX",
	} {
		_, err := Read(strings.NewReader(content))
		testkit.Refused(t, err, kernels.ErrArgument, cause)
		path := save(t, t.TempDir(), "m.onnx", []byte(content))
		_, err = ReadFile(path)
		testkit.Refused(t, err, kernels.ErrArgument, path, cause)
	}
	_, err := Describe(t.TempDir())
	testkit.Refused(t, err, kernels.ErrArgument, "a folder")
}

func TestErrorsOfTheSourceAreKept(t *testing.T) {
	if _, err := ReadFile("testdata/absent.onnx"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	file := forms(t)["branches.onnx"]
	for _, size := range []int{3, len(file)} {
		if _, err := Read(io.MultiReader(bytes.NewReader(file[:size]), iotest.ErrReader(io.ErrClosedPipe))); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("a stream that breaks after %d bytes gives %v", size, err)
		}
	}
}
