package onnx

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
)

// These build files that no exporter would write.

const typeFloat32, typeInt8, typeInt64, typeString, typeBool, typeFloat16, typeUint32 = 1, 3, 7, 8, 9, 10, 12

func (m *message) encoded() []byte { return bytes.Join(append(m.chunks, m.tail), nil) }

func (m *message) texts(number protowire.Number, list string) *message {
	for name := range strings.FieldsSeq(list) {
		m.text(number, strings.TrimPrefix(name, "_")) // "_" is the empty name
	}
	return m
}

func (m *message) all(number protowire.Number, list ...*message) *message {
	for _, inner := range list {
		m.embed(number, inner)
	}
	return m
}

func modelOf(opset int64, body *message) *message {
	return new(message).int(modelIRVersion, 8).embed(modelGraph, body).embed(modelOpset, new(message).int(opsetVersion, opset))
}

// bodyOf returns a graph from the input x, two floats, to the output y.
func bodyOf(nodes ...*message) *message {
	return new(message).all(graphNode, nodes...).
		embed(graphInput, valueOf("x", typeFloat32, new(message).int(dimSize, 2))).embed(graphOutput, new(message).text(valueName, "y"))
}

func valueOf(name string, element int64, dims ...*message) *message {
	t := new(message).int(tensorTypeElement, element).embed(tensorTypeShape, new(message).all(shapeDim, dims...))
	return new(message).text(valueName, name).embed(valueType, new(message).embed(typeTensor, t))
}

func nodeOf(op, inputs, outputs string, attributes ...*message) *message {
	return new(message).text(nodeOp, op).texts(nodeInput, inputs).texts(nodeOutput, outputs).all(nodeAttribute, attributes...)
}

func attributeOf(name string, a graph.Attribute) *message { return new(encoder).attribute(name, a) }

func ifOf(condition, output string, then, otherwise *message) *message {
	branch := func(name string, body *message) *message {
		return new(message).text(attributeName, name).int(attributeKind, kindGraph).embed(attributeGraph, body)
	}
	return nodeOf("If", condition, output, branch("then_branch", then), branch("else_branch", otherwise))
}

func branchOf(output string, nodes ...*message) *message {
	return new(message).all(graphNode, nodes...).embed(graphOutput, new(message).text(valueName, output))
}

func functionOf(name string, nodes ...*message) *message {
	return new(message).text(functionName, name).text(functionInput, "x").text(functionOutput, "y").all(functionNode, nodes...)
}

func tensorOf(name string, element int64, dims ...int64) *message {
	m := new(message).text(tensorName, name).int(tensorType, element)
	for _, size := range dims {
		m.int(tensorDims, size)
	}
	return m
}

// constantModel has the output y, which must be one of the tensors.
func constantModel(tensors ...*message) *message {
	return modelOf(13, bodyOf().all(graphInitializer, tensors...))
}

func readMessage(model *message) (*graph.Graph, error) { return Read(bytes.NewReader(model.encoded())) }

func save(t testing.TB, folder, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(folder, name)
	testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	testkit.Must(t, os.WriteFile(path, data, 0o666))
	return path
}

func saveModel(t testing.TB, path string, g *graph.Graph) {
	t.Helper()
	var file bytes.Buffer
	testkit.Must(t, Write(&file, g))
	save(t, filepath.Dir(path), filepath.Base(path), file.Bytes())
}

// forms returns the files that testdata/forms.py wrote, by name.
func forms(t testing.TB) map[string][]byte {
	t.Helper()
	entries, err := os.ReadDir("testdata/forms")
	testkit.Must(t, err)
	files := map[string][]byte{}
	for _, entry := range entries {
		files[entry.Name()], err = os.ReadFile(filepath.Join("testdata/forms", entry.Name()))
		testkit.Must(t, err)
	}
	return files
}
