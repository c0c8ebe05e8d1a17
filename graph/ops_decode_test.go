package graph_test

import (
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func unpacking(bits graph.Int, to tensor.Type) graph.Attributes {
	return graph.Attributes{"bits": bits, "to": graph.ElementType(to)}
}

func inFormat(name graph.Text) graph.Attributes { return graph.Attributes{"format": name} }

func TestDecoding(t *testing.T) {
	// The scales are 2 and 0.5, and the nibbles stand for 3 − 8 and 12 − 8.
	nibbles := slices.Repeat([]uint8{0xC3}, 16)
	blocks := slices.Concat([]uint8{0, 0x40}, nibbles, []uint8{0, 0x38}, nibbles)
	var values []float32
	for _, value := range []float32{-10, 8, -2.5, 2} {
		values = append(values, slices.Repeat([]float32{value}, 16)...)
	}
	checkExactly(t, []worked{
		{"lanes.Unpack", unpacking(4, tensor.TypeInt8), operands{rows[uint8](2, 0xE4, 0x78)}, operands{rows[int8](2, 4, -2, -8, 7)}},
		{"lanes.Unpack", unpacking(2, tensor.TypeUint8), operands{row[uint8](0xE4, 0x78)}, operands{row[uint8](0, 1, 2, 3, 0, 2, 3, 1)}},
		{"lanes.DecodeBlocks", inFormat("Q4_0"), operands{rows(2, blocks...)}, operands{rows(2, values...)}},
	})
	checkRefusals(t, kernels.ErrArgument, []refused{
		{"lanes.Unpack", unpacking(0, tensor.TypeInt8), operands{row[uint8](1)}, "want 2 or 4"},
		{"lanes.Unpack", unpacking(4, tensor.TypeInt32), operands{row[uint8](1)}, "attribute to"},
		{"lanes.DecodeBlocks", inFormat("Q4"), operands{row(blocks...)}, `"Q4"`},
		{"lanes.DecodeBlocks", nil, operands{row(blocks...)}, "format is missing"},
	})
	checkRefusals(t, kernels.ErrShape, []refused{
		{"lanes.Unpack", unpacking(4, tensor.TypeInt8), operands{single[uint8](1)}, "last axis"},
		{"lanes.DecodeBlocks", inFormat("Q8_0"), operands{row(blocks...)}, "whole blocks of 34"},
	})
}
