package onnx

import (
	"fmt"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

// The numbers of the fields of onnx.proto, by message.
const (
	modelIRVersion, modelProducer, modelProducerVersion  = 1, 2, 3
	modelGraph, modelOpset, modelMetadata, modelFunction = 7, 8, 14, 25

	opsetDomain, opsetVersion = 1, 2

	entryKey, entryValue = 1, 2

	functionName, functionInput, functionOutput, functionNode        = 1, 4, 5, 7
	functionOpset, functionDomain, functionDefault, functionOverload = 9, 10, 11, 13

	graphNode, graphName, graphInitializer          = 1, 2, 5
	graphInput, graphOutput, graphSparseInitializer = 11, 12, 15

	nodeInput, nodeOutput, nodeName, nodeOp = 1, 2, 3, 4
	nodeAttribute, nodeDomain, nodeOverload = 5, 7, 8

	attributeName, attributeFloat, attributeInt, attributeText, attributeTensor = 1, 2, 3, 4, 5
	attributeGraph, attributeFloats, attributeInts, attributeTexts              = 6, 7, 8, 9
	attributeKind, attributeReference                                           = 20, 21

	tensorDims, tensorType, tensorSegment, tensorFloats, tensorInt32s = 1, 2, 3, 4, 5
	tensorInt64s, tensorName, tensorRaw, tensorDoubles                = 7, 8, 9, 10
	tensorExternal, tensorLocation                                    = 13, 14

	valueName, valueType = 1, 2

	typeTensor, typeSequence, typeMap, typeOpaque, typeSparse, typeOptional = 1, 4, 5, 7, 8, 9

	tensorTypeElement, tensorTypeShape = 1, 2

	shapeDim = 1

	dimSize, dimName = 1, 2
)

// The kinds of attribute.
const (
	kindFloat, kindInt, kindText, kindTensor, kindGraph = 1, 2, 3, 4, 5
	kindFloats, kindInts, kindTexts, kindSparse         = 6, 7, 8, 11
)

// A dataType is ONNX's number for a type of element.
type dataType int64

var elementTypes = map[dataType]tensor.Type{
	1: tensor.TypeFloat32, 2: tensor.TypeUint8, 3: tensor.TypeInt8, 5: tensor.TypeInt16, 6: tensor.TypeInt32,
	7: tensor.TypeInt64, 9: tensor.TypeBool, 10: tensor.TypeFloat16, 11: tensor.TypeFloat64, 16: tensor.TypeBFloat16,
}

var otherTypes = map[dataType]string{
	0: "undefined", 4: "uint16", 8: "string", 12: "uint32", 13: "uint64", 14: "complex64", 15: "complex128",
	17: "float8e4m3fn", 18: "float8e4m3fnuz", 19: "float8e5m2", 20: "float8e5m2fnuz",
	21: "uint4", 22: "int4", 23: "float4e2m1", 24: "float8e8m0", 25: "uint2", 26: "int2",
}

func dataTypeOf(t tensor.Type) dataType {
	for number, candidate := range elementTypes {
		if candidate == t {
			return number
		}
	}
	return 0
}

// unsupported returns the name of a type that no tensor can have, and "" for the others.
func (t dataType) unsupported() string {
	if _, ok := elementTypes[t]; ok {
		return ""
	}
	if name, ok := otherTypes[t]; ok {
		return name
	}
	return fmt.Sprintf("number %d", t)
}

// namesType reports whether an integer attribute is the number of a data type.
func namesType(attribute string, number graph.Int) bool {
	return attribute == "to" || attribute == "stash_type" || mayNameType(attribute) && number != 0
}

// mayNameType reports whether an attribute is a data type, or 0 for the default.
func mayNameType(attribute string) bool {
	return attribute == "output_dtype" || attribute == "precision"
}
