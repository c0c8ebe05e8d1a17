package graph

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels/tensor"
)

// Attributes is the settings of a node, by name.
type Attributes map[string]Attribute

// Attribute is one of the types below, or a [Tensor].
type Attribute interface{ lower() ops.Attribute }

type (
	// Int is a whole number, or a flag.
	Int int64
	// Float is a number. A file keeps it as a float32.
	Float float64
	// Text is a name, such as that of a mode.
	Text string
	// Ints is a list of [Int].
	Ints []int64
	// Floats is a list of [Float].
	Floats []float64
	// Texts is a list of [Text].
	Texts []string
	// ElementType is what ONNX gives as the number of a data type, such as the "to" of a Cast.
	ElementType tensor.Type
)

func (a Int) lower() ops.Attribute { return ops.Attribute{Kind: ops.KindInt, Ints: []int64{int64(a)}} }

func (a Float) lower() ops.Attribute {
	return ops.Attribute{Kind: ops.KindFloat, Floats: []float64{float64(a)}}
}

func (a Text) lower() ops.Attribute {
	return ops.Attribute{Kind: ops.KindText, Texts: []string{string(a)}}
}

func (a Ints) lower() ops.Attribute   { return ops.Attribute{Kind: ops.KindInts, Ints: a} }
func (a Floats) lower() ops.Attribute { return ops.Attribute{Kind: ops.KindFloats, Floats: a} }
func (a Texts) lower() ops.Attribute  { return ops.Attribute{Kind: ops.KindTexts, Texts: a} }
func (t Tensor) lower() ops.Attribute { return ops.Attribute{Kind: ops.KindTensor, Tensor: t.view} }

func (a ElementType) lower() ops.Attribute {
	return ops.Attribute{Kind: ops.KindType, Tensor: ir.Tensor{Type: tensor.Type(a)}}
}
