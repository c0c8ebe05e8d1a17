package onnx

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

const lowestWrittenOpset = 21

// irVersions has the version of the format that came with each opset from the lowest written one on.
var irVersions = [newestOpset - lowestWrittenOpset + 1]int64{10, 10, 11, 12, 13, 13, 13}

// An encoder turns a sound graph into a message.
type encoder struct {
	names                 map[*graph.Value]string
	valueNames, nodeNames namer
	constants             []*graph.Value // of the branches too: all are initialisers of the main graph
	needs                 needs
	weights               int64 // bytes so far
}

func encode(g *graph.Graph) (*message, error) {
	if err := g.Check(); err != nil {
		return nil, err
	}
	if n := firstOwn(g); n != nil {
		return nil, refusal("the graph has the operator %s, which ONNX lacks", n.Op)
	}
	outputs, err := declareOutputs(g)
	if err != nil {
		return nil, err
	}
	e := &encoder{names: map[*graph.Value]string{}, valueNames: namer{}, nodeNames: namer{}}
	e.nameEnds(g)
	body := e.nodes(g)
	for _, v := range e.constants {
		body.embed(graphInitializer, e.tensor(v.Constant).text(tensorName, e.names[v]))
	}
	for _, v := range g.Inputs {
		body.embed(graphInput, e.value(e.names[v], v.Declared))
	}
	for i, v := range g.Outputs {
		body.embed(graphOutput, e.value(e.names[v], outputs[i]))
	}
	opset := e.needs.opset()
	model := new(message).int(modelIRVersion, irVersions[opset-lowestWrittenOpset]).text(modelProducer, "lanes").
		embed(modelGraph, body).embed(modelOpset, new(message).text(opsetDomain, "").int(opsetVersion, opset))
	for _, key := range slices.Sorted(maps.Keys(g.Metadata)) {
		model.embed(modelMetadata, new(message).text(entryKey, key).text(entryValue, g.Metadata[key]))
	}
	if max(model.size(), e.weights) > maxFileSize {
		return nil, refusal("the model has more than %d bytes, the limit of one ONNX file", maxFileSize)
	}
	return model, nil
}

// A namer hands out unique names. It counts the tries at each.
type namer map[string]int

func (n namer) unique(wanted string) string {
	name := wanted
	for n[name] > 0 {
		name = fmt.Sprintf("%s_%d", wanted, n[wanted])
		n[wanted]++
	}
	n[name] = 1
	return name
}

// nameEnds names the inputs and outputs before all else, and first those that can have the name that they want.
func (e *encoder) nameEnds(g *graph.Graph) {
	for _, v := range slices.Concat(g.Inputs, g.Outputs) {
		if v.Name != "" && e.valueNames[v.Name] == 0 {
			e.name(v, "")
		}
	}
	for _, v := range g.Inputs {
		e.name(v, "input")
	}
	for _, v := range g.Outputs {
		e.name(v, "output")
	}
}

// name returns that of a value, and gives it one when it is first met.
func (e *encoder) name(v *graph.Value, otherwise string) string {
	if v != nil && e.names[v] == "" {
		e.names[v] = e.valueNames.unique(cmp.Or(v.Name, otherwise))
		if !v.Constant.IsAbsent() {
			e.constants = append(e.constants, v)
		}
	}
	return e.names[v]
}

// nodes starts the message of a graph.
func (e *encoder) nodes(g *graph.Graph) *message {
	m := new(message)
	for _, n := range g.Nodes {
		m.embed(graphNode, e.node(n))
	}
	return m.text(graphName, cmp.Or(g.Name, "graph"))
}

func (e *encoder) node(n *graph.Node) *message {
	m := new(message)
	for _, v := range writtenInputs(n) {
		m.text(nodeInput, e.name(v, "constant"))
	}
	for _, v := range writtenOutputs(n) {
		m.text(nodeOutput, e.name(v, n.Op))
	}
	if n.Name != "" {
		m.text(nodeName, e.nodeNames.unique(n.Name))
	}
	m.text(nodeOp, n.Op)
	for _, name := range slices.Sorted(maps.Keys(n.Attributes)) {
		m.embed(nodeAttribute, e.attribute(name, n.Attributes[name]))
	}
	if n.Op == "If" {
		m.embed(nodeAttribute, e.branch("then_branch", n.Then)).embed(nodeAttribute, e.branch("else_branch", n.Else))
	}
	e.needs.noteNode(n)
	return m
}

// writtenInputs drops the absent ones at the end, which ONNX Runtime's Split takes for given.
func writtenInputs(n *graph.Node) []*graph.Value {
	inputs := n.Inputs
	for len(inputs) > 0 && inputs[len(inputs)-1] == nil {
		inputs = inputs[:len(inputs)-1]
	}
	return inputs
}

// writtenOutputs makes up the outputs that a graph may leave out, and ONNX may not.
func writtenOutputs(n *graph.Node) []*graph.Value {
	required := 1
	switch n.Op {
	case "LSTM", "GRU":
		required = 0
	case "TopK":
		required = 2
	case "Split", "If":
		required = len(n.Outputs)
	}
	outputs := make([]*graph.Value, max(required, len(n.Outputs)))
	copy(outputs, n.Outputs)
	for i := range required {
		outputs[i] = cmp.Or(outputs[i], new(graph.Value))
	}
	for len(outputs) > 1 && outputs[len(outputs)-1] == nil {
		outputs = outputs[:len(outputs)-1]
	}
	return outputs
}

// branch adds an Identity for each output that is not the branch's own, or that repeats.
func (e *encoder) branch(name string, g *graph.Graph) *message {
	body := e.nodes(g)
	own := map[*graph.Value]bool{}
	for _, n := range g.Nodes {
		for _, v := range n.Outputs {
			own[v] = true
		}
	}
	for _, v := range g.Outputs {
		if !own[v] {
			copied := &graph.Value{Name: v.Name}
			body.embed(graphNode, e.node(identity(v, copied)))
			v = copied
		}
		delete(own, v)
		body.embed(graphOutput, new(message).text(valueName, e.names[v]))
	}
	return new(message).text(attributeName, name).embed(attributeGraph, body).int(attributeKind, kindGraph)
}

func (e *encoder) attribute(name string, a graph.Attribute) *message {
	m := new(message).text(attributeName, name)
	switch a := a.(type) {
	case graph.Int:
		m.int(attributeInt, int64(a)).int(attributeKind, kindInt)
	case graph.ElementType:
		m.int(attributeInt, e.dataType(tensor.Type(a))).int(attributeKind, kindInt)
	case graph.Float:
		m.fixed32(attributeFloat, math.Float32bits(float32(a))).int(attributeKind, kindFloat)
	case graph.Text:
		m.text(attributeText, string(a)).int(attributeKind, kindText)
	case graph.Tensor:
		m.embed(attributeTensor, e.tensor(a)).int(attributeKind, kindTensor)
	case graph.Ints:
		for _, n := range a {
			m.int(attributeInts, n)
		}
		m.int(attributeKind, kindInts)
	case graph.Floats:
		for _, f := range a {
			m.fixed32(attributeFloats, math.Float32bits(float32(f)))
		}
		m.int(attributeKind, kindFloats)
	case graph.Texts:
		for _, text := range a {
			m.text(attributeTexts, text)
		}
		m.int(attributeKind, kindTexts)
	}
	return m
}

func (e *encoder) dataType(t tensor.Type) int64 {
	e.needs.bfloat16 = e.needs.bfloat16 || t == tensor.TypeBFloat16
	return int64(dataTypeOf(t))
}

func (e *encoder) tensor(t graph.Tensor) *message {
	m := new(message)
	for _, size := range t.Shape() {
		m.int(tensorDims, int64(size))
	}
	m.int(tensorType, e.dataType(t.Type()))
	width := ir.Width(t.Type())
	if e.weights += min(int64(t.Len()), maxElements) * int64(width); e.weights > maxFileSize {
		return m // the model will be refused
	}
	data := t.Bytes()
	if len(data) < t.Len()*width { // a broadcast that is too large to copy
		e.weights = maxFileSize + 1
	}
	if bigEndian {
		data = slices.Clone(data)
		swapIfBigEndian(data, width)
	}
	return m.bytes(tensorRaw, data)
}

func (e *encoder) value(name string, d *graph.Declaration) *message {
	t := new(message).int(tensorTypeElement, e.dataType(d.Type))
	if !d.AnyRank {
		shape := new(message)
		for axis, size := range d.Shape {
			dim := new(message)
			if size >= 0 {
				dim.int(dimSize, int64(size))
			} else if axis < len(d.Axes) && d.Axes[axis] != "" {
				dim.text(dimName, d.Axes[axis])
			}
			shape.embed(shapeDim, dim)
		}
		t.embed(tensorTypeShape, shape)
	}
	return new(message).text(valueName, name).embed(valueType, new(message).embed(typeTensor, t))
}

// firstOwn returns a node of g or of its branches whose operator is none of ONNX's, or nil.
func firstOwn(g *graph.Graph) *graph.Node {
	for _, n := range g.Nodes {
		if isOwn(n.Op) {
			return n
		}
		for _, branch := range branches(n) {
			if own := firstOwn(branch); own != nil {
				return own
			}
		}
	}
	return nil
}
