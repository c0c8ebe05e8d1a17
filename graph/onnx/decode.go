package onnx

import (
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

// The messages of onnx.proto, with the fields that bear on inference.
type (
	modelProto struct {
		producer  string
		opset     int64 // of the default domain
		graph     *graphProto
		functions map[operator]*functionProto
		metadata  map[string]string
	}

	functionProto struct {
		opset           int64
		inputs, outputs []string
		defaults        map[string]*attributeProto
		nodes           []*nodeProto
		items           int // what it costs to inline
	}

	graphProto struct {
		name            string
		inputs, outputs []valueProto
		initializers    []*tensorProto
		sparse          bool // it has sparse initialisers too
		nodes           []*nodeProto
	}

	nodeProto struct {
		name            string
		op              operator
		inputs, outputs []string
		attributes      []*attributeProto
	}

	attributeProto struct {
		name      string
		kind      int64
		reference string          // to an attribute of the enclosing function
		plain     graph.Attribute // unless it is a tensor, a graph, or of a kind that no operator takes
		tensor    *tensorProto
		graph     *graphProto
	}

	valueProto struct {
		name        string
		declared    *graph.Declaration // nil if the type is missing or unsupported
		unsupported string             // the name of such a type
	}
)

// An operator is what a node uses: one of ONNX's own if the domain is empty, or a function of the model.
type operator struct{ domain, name, overload string }

func (o operator) String() string {
	if o.domain == "" {
		return o.name
	}
	return o.domain + "." + o.name
}

func (d *decoder) model() (*modelProto, error) {
	m := &modelProto{functions: map[operator]*functionProto{}}
	for f := range d.fields(d.whole()) {
		switch f.number {
		case modelIRVersion:
			d.int(f)
		case modelProducer, modelProducerVersion:
			m.producer = strings.TrimSpace(clip(m.producer) + " " + d.text(f))
		case modelGraph:
			if m.graph != nil {
				d.damaged(f.start, "a second graph starts")
			}
			m.graph = d.graph(f)
		case modelOpset:
			d.opset(f, &m.opset)
		case modelMetadata:
			d.entry(f, &m.metadata)
		case modelFunction:
			op, function := d.function(f)
			if m.functions[op] != nil {
				d.fail(refusal("the function %s is defined twice", quote(op.String())))
			}
			m.functions[op] = function
		}
	}
	if m.graph == nil {
		d.fail(refusal("the file is cut short or is not ONNX: it has no graph"))
	}
	return m, d.err
}

// opset sets version if the import is that of the default domain.
func (d *decoder) opset(message field, version *int64) {
	domain, found := "", int64(0)
	for f := range d.fields(message) {
		switch f.number {
		case opsetDomain:
			domain = d.domain(f)
		case opsetVersion:
			found = d.int(f)
		}
	}
	if domain != "" {
		return
	}
	if *version != 0 && *version != found {
		d.fail(refusal("the model imports the opsets %d and %d, want one", *version, found))
	}
	*version = found
}

func (d *decoder) domain(f field) string {
	if domain := d.text(f); domain != "ai.onnx" {
		return domain
	}
	return ""
}

// entry adds a key and its value to a map, which may be nil.
func (d *decoder) entry(message field, entries *map[string]string) {
	var key, value string
	for f := range d.fields(message) {
		switch f.number {
		case entryKey:
			key = d.text(f)
		case entryValue:
			value = d.text(f)
		}
	}
	if *entries == nil {
		*entries = map[string]string{}
	}
	(*entries)[key] = value
}

func (d *decoder) function(message field) (op operator, function *functionProto) {
	function = &functionProto{defaults: map[string]*attributeProto{}}
	before := d.items
	d.count(1)
	for f := range d.fields(message) {
		switch f.number {
		case functionName:
			op.name = d.text(f)
		case functionDomain:
			op.domain = d.domain(f)
		case functionOverload:
			op.overload = d.text(f)
		case functionOpset:
			d.opset(f, &function.opset)
		case functionInput:
			function.inputs = append(function.inputs, d.text(f))
		case functionOutput:
			function.outputs = append(function.outputs, d.text(f))
		case functionDefault:
			a := d.attribute(f)
			function.defaults[a.name] = a
		case functionNode:
			function.nodes = append(function.nodes, d.node(f))
		}
	}
	function.items = d.items - before
	return op, function
}

func (d *decoder) graph(message field) *graphProto {
	if d.depth > maxNesting {
		d.fail(errNesting)
	}
	d.depth++
	defer func() { d.depth-- }()
	g := new(graphProto)
	for f := range d.fields(message) {
		switch f.number {
		case graphName:
			g.name = d.text(f)
		case graphInput:
			g.inputs = append(g.inputs, d.value(f))
		case graphOutput:
			g.outputs = append(g.outputs, d.value(f))
		case graphInitializer:
			g.initializers = append(g.initializers, d.tensor(f))
		case graphSparseInitializer:
			g.sparse = true
		case graphNode:
			g.nodes = append(g.nodes, d.node(f))
		}
	}
	return g
}

func (d *decoder) node(message field) *nodeProto {
	n := new(nodeProto)
	for f := range d.fields(message) {
		switch f.number {
		case nodeName:
			n.name = d.text(f)
		case nodeOp:
			n.op.name = d.text(f)
		case nodeDomain:
			n.op.domain = d.domain(f)
		case nodeOverload:
			n.op.overload = d.text(f)
		case nodeInput:
			n.inputs = append(n.inputs, d.text(f))
		case nodeOutput:
			n.outputs = append(n.outputs, d.text(f))
		case nodeAttribute:
			n.attributes = append(n.attributes, d.attribute(f))
		}
	}
	if n.op.name == "" {
		d.damaged(message.start, "a node has no operator")
	}
	return n
}

func (d *decoder) attribute(message field) *attributeProto {
	var (
		a      = new(attributeProto)
		float  graph.Float
		number graph.Int
		text   graph.Text
		floats graph.Floats
		ints   graph.Ints
		texts  graph.Texts
	)
	d.count(1)
	for f := range d.fields(message) {
		switch f.number {
		case attributeName:
			a.name = d.text(f)
		case attributeKind:
			a.kind = d.int(f)
		case attributeReference:
			a.reference = d.text(f)
		case attributeFloat:
			d.is(f, protowire.Fixed32Type)
			float = graph.Float(math.Float32frombits(uint32(f.bits)))
		case attributeInt:
			number = graph.Int(d.int(f))
		case attributeText:
			text = graph.Text(d.text(f))
		case attributeTensor:
			a.tensor = d.tensor(f)
		case attributeGraph:
			a.graph = d.graph(f)
		case attributeFloats:
			for bits := range d.numbers(f, protowire.Fixed32Type) {
				d.count(1)
				floats = append(floats, float64(math.Float32frombits(uint32(bits))))
			}
		case attributeInts:
			for bits := range d.numbers(f, protowire.VarintType) {
				d.count(1)
				ints = append(ints, int64(bits))
			}
		case attributeTexts:
			texts = append(texts, d.text(f))
		}
	}
	switch a.kind {
	case kindFloat:
		a.plain = float
	case kindInt:
		a.plain = number
	case kindText:
		a.plain = text
	case kindFloats:
		a.plain = floats
	case kindInts:
		a.plain = ints
	case kindTexts:
		a.plain = texts
	}
	return a
}

func (d *decoder) value(message field) (v valueProto) {
	d.count(1)
	for f := range d.fields(message) {
		switch f.number {
		case valueName:
			v.name = d.text(f)
		case valueType:
			v.declared, v.unsupported = d.valueType(f)
		}
	}
	return v
}

var containers = map[protowire.Number]string{
	typeSequence: "sequence", typeMap: "map", typeOpaque: "opaque", typeSparse: "sparse tensor", typeOptional: "optional",
}

func (d *decoder) valueType(message field) (declared *graph.Declaration, unsupported string) {
	for f := range d.fields(message) {
		if f.number == typeTensor {
			declared, unsupported = d.tensorType(f)
		} else if name, ok := containers[f.number]; ok {
			declared, unsupported = nil, name
		}
	}
	return declared, unsupported
}

func (d *decoder) tensorType(message field) (declared *graph.Declaration, unsupported string) {
	var element dataType
	declared = &graph.Declaration{AnyRank: true}
	for f := range d.fields(message) {
		switch f.number {
		case tensorTypeElement:
			element = dataType(d.int(f))
		case tensorTypeShape:
			declared.AnyRank = false
			for dim := range d.fields(f) {
				if dim.number == shapeDim {
					size, name := d.dim(dim)
					declared.Shape, declared.Axes = append(declared.Shape, size), append(declared.Axes, name)
				}
			}
		}
	}
	if element == 0 {
		return nil, ""
	}
	if name := element.unsupported(); name != "" {
		return nil, name
	}
	declared.Type = elementTypes[element]
	return declared, ""
}

func (d *decoder) dim(message field) (size int, name string) {
	d.count(1)
	size = tensor.Dynamic
	for f := range d.fields(message) {
		switch f.number {
		case dimSize:
			n := d.int(f)
			if n > math.MaxInt32 {
				d.fail(refusal("an axis is declared with the size %d, want at most %d", n, math.MaxInt32))
			}
			size = int(max(n, tensor.Dynamic)) // exporters write -1 for a size that they do not know
		case dimName:
			name = d.text(f)
		}
	}
	return size, name
}
