package quant_test

import (
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
	"github.com/lanes/lanes/kernels/tensor"
)

// Each block has a scale of 2, and 0.5 as its second scale if it has one. The other bytes are 0.
var workedBlocks = []struct {
	format        quant.BlockFormat
	values, bytes int
	set           map[int]uint8
	want          map[int]float32
}{
	{"Q4_0", 32, 18, map[int]uint8{1: 0x40, 5: 0xC3}, map[int]float32{0: 2 * -8, 3: 2 * (3 - 8), 19: 2 * (12 - 8)}},
	{"Q4_1", 32, 20, map[int]uint8{1: 0x40, 3: 0x38, 7: 0xC3}, map[int]float32{0: .5, 3: 2*3 + .5, 19: 2*12 + .5}},
	{"Q5_0", 32, 22, map[int]uint8{1: 0x40, 4: 0x08, 9: 0xC3}, map[int]float32{0: 2 * -16, 3: 2 * (3 - 16), 19: 2 * (28 - 16)}},
	{"Q5_1", 32, 24, map[int]uint8{1: 0x40, 3: 0x38, 4: 0x08, 11: 0xC3}, map[int]float32{3: 2*19 + .5, 19: 2*12 + .5}},
	{"Q8_0", 32, 34, map[int]uint8{1: 0x40, 2: 0x80, 33: 5}, map[int]float32{0: 2 * -128, 1: 0, 31: 2 * 5}},
	{"IQ4_NL", 32, 18, map[int]uint8{1: 0x40, 5: 0xC3}, map[int]float32{0: 2 * -127, 3: 2 * -65, 19: 2 * 53}},
	{"Q2_K", 256, 84, map[int]uint8{13: 0x53, 69: 0x20, 81: 0x40, 83: 0x38}, map[int]float32{212: -.5 * 5, 213: 2*3*2 - .5*5}},
	{"Q3_K", 256, 110, map[int]uint8{21: 0x40, 85: 0x20, 101: 0x30, 105: 0x80, 109: 0x40}, map[int]float32{212: 2 * (35 - 32) * -4, 213: 2 * (35 - 32) * 2}},
	{"Q4_K", 256, 144, map[int]uint8{1: 0x40, 3: 0x38, 6: 0x42, 10: 0x84, 14: 0x53, 133: 7}, map[int]float32{64: -.5 * 4, 213: 2*19*7 - .5*37}},
	{"Q5_K", 256, 176, map[int]uint8{1: 0x40, 3: 0x38, 6: 0x42, 10: 0x84, 14: 0x53, 37: 0x40, 165: 7}, map[int]float32{64: -.5 * 4, 213: 2*19*23 - .5*37}},
	{"Q6_K", 256, 210, map[int]uint8{85: 0x70, 181: 0x20, 205: 0xFD, 209: 0x40}, map[int]float32{212: 2 * -3 * -32, 213: 2 * -3 * (39 - 32)}},
	{"Q8_K", 256, 292, map[int]uint8{3: 0x40, 217: 0xF9}, map[int]float32{212: 0, 213: 2 * -7}},
}

func TestWorkedBlocks(t *testing.T) {
	testkit.UseWorkers(t, 3)
	for _, w := range workedBlocks {
		t.Run(string(w.format), func(t *testing.T) {
			values, bytes := w.format.Size()
			testkit.Equal(t, "size", []int32{int32(values), int32(bytes)}, []int32{int32(w.values), int32(w.bytes)})
			block := make([]uint8, bytes)
			for at, b := range w.set {
				block[at] = b
			}
			const rows = 500
			got := make([]float32, rows*2*values)
			dst, packed := tensor.Of(got, rows, 2*values), tensor.Of(slices.Repeat(block, 2), 2*bytes).Expand(rows, 2*bytes)
			testkit.NoAllocations(t, "DecodeBlocks", func() error { return quant.DecodeBlocks(dst, packed, w.format) })
			testkit.Must(t, quant.DecodeBlocks(dst, packed, w.format))
			for at, want := range w.want {
				if got[at] != want {
					t.Errorf("value %d is %v, want %v", at, got[at], want)
				}
			}
			testkit.Equal(t, "the other blocks", got, slices.Repeat(got[:values], 2*rows))
		})
	}
}

func checkUnpack[Q int8 | uint8](t *testing.T, bits int, want ...Q) {
	t.Helper()
	got := make([]Q, len(want))
	dst, packed := tensor.Of(got, len(got)), tensor.Of([]uint8{0xE4, 0x78}, 2)
	testkit.NoAllocations(t, "Unpack", func() error { return quant.Unpack(dst, packed, bits) })
	testkit.Must(t, quant.Unpack(dst, packed, bits))
	testkit.Equal(t, "dst", got, want)
}

func TestUnpack(t *testing.T) {
	checkUnpack[uint8](t, 4, 4, 14, 8, 7)
	checkUnpack[int8](t, 4, 4, -2, -8, 7)
	checkUnpack[uint8](t, 2, 0, 1, 2, 3, 0, 2, 3, 1)
	checkUnpack[int8](t, 2, 0, 1, -2, -1, 0, -2, -1, 1)
}

func TestDecodingRefusals(t *testing.T) {
	memory, floats := make([]uint8, 36), tensor.Of(make([]float32, 32), 32)
	bytes := func(n int) tensor.View[uint8] { return tensor.Of(memory[:n], n) }
	testkit.Refused(t, quant.DecodeBlocks(floats, bytes(18), "Q4"), kernels.ErrArgument, `"Q4"`)
	testkit.Refused(t, quant.DecodeBlocks(floats, bytes(19), "Q4_0"), kernels.ErrShape, "whole blocks of 18")
	testkit.Refused(t, quant.DecodeBlocks(floats, bytes(36), "Q4_0"), kernels.ErrShape, "dst")
	testkit.Refused(t, quant.Unpack(bytes(2), tensor.Scalar[uint8](1), 4), kernels.ErrShape, "last axis")
	testkit.Refused(t, quant.Unpack(bytes(2), bytes(1), 3), kernels.ErrArgument, "bits is 3")
	testkit.Refused(t, quant.Unpack(bytes(2), bytes(1), 4), kernels.ErrOverlap, "packed")
}
