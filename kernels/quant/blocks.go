package quant

import (
	"encoding/binary"
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// BlockFormat is one of GGML's, in which a block of weights has its scales within it. It is
// named as there: Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, IQ4_NL, Q2_K, Q3_K, Q4_K, Q5_K, Q6_K or Q8_K.
type BlockFormat string

type blockLayout struct {
	values, bytes int
	decode        func(dst []float32, block []uint8)
}

var blockLayouts = map[BlockFormat]blockLayout{
	"Q4_0": {32, 18, decodeQ40}, "Q4_1": {32, 20, decodeQ41}, "Q5_0": {32, 22, decodeQ50}, "Q5_1": {32, 24, decodeQ51},
	"Q8_0": {32, 34, decodeQ80}, "IQ4_NL": {32, 18, decodeIQ4NL},
	"Q2_K": {256, 84, decodeQ2K}, "Q3_K": {256, 110, decodeQ3K}, "Q4_K": {256, 144, decodeQ4K},
	"Q5_K": {256, 176, decodeQ5K}, "Q6_K": {256, 210, decodeQ6K}, "Q8_K": {256, 292, decodeQ8K},
}

// Size returns how many values a block holds, and in how many bytes. Both are 0 for an unknown format.
func (f BlockFormat) Size() (values, bytes int) { return blockLayouts[f].values, blockLayouts[f].bytes }

// DecodeBlocks turns the whole blocks along the last axis of packed into their values, along that of dst.
func DecodeBlocks(dst tensor.View[float32], packed tensor.View[uint8], format BlockFormat) error {
	const fn = "quant.DecodeBlocks"
	layout, known := blockLayouts[format]
	if !known {
		return check.Errorf(check.ErrArgument, fn, "format is %.40q, want one of GGML's, such as Q4_0", format)
	}
	if err := checkDecoding(fn, dst, packed, layout.values, layout.bytes); err != nil {
		return err
	}
	level := dispatch.Active()
	in, out := operand.Read(level, packed), operand.Write(dst)
	parallel.For(blockJob{layout, out.Data, in.Data}, len(in.Data)/layout.bytes, decodingWork(dst))
	in.Release()
	out.Commit(level)
	return nil
}

type blockJob struct {
	blockLayout
	dst    []float32
	packed []uint8
}

func (j blockJob) Run(from, to int) {
	for i := from; i < to; i++ {
		j.decode(j.dst[i*j.values:][:j.values], j.packed[i*j.bytes:][:j.bytes])
	}
}

// planes is how all formats store fields of some bits: the lowest fields of a run of bytes come first,
// then the next ones of that run, and so on. It adds them to the codes, from a bit upwards.
func planes(codes, packed []uint8, bits, run int, fromBit uint8) {
	mask := uint8(1)<<bits - 1
	for ; len(packed) > 0; packed = packed[run:] {
		for shift := 0; shift < 8; shift += bits {
			for i, b := range packed[:run] {
				codes[i] |= (b >> shift & mask) << fromBit
			}
			codes = codes[run:]
		}
	}
}

// scaleCodes sets dst to step · (code − zero) − lowering, for codes that are signed.
func scaleCodes(dst []float32, codes []uint8, zero int8, step, lowering float32) {
	for i, code := range codes {
		dst[i] = float32(step*float32(int8(code)-zero)) - lowering
	}
}

// half reads a float16.
func half(b []uint8) float32 {
	var wide [1]float32
	generic.FromFloat16(wide[:], []uint16{binary.LittleEndian.Uint16(b)})
	return wide[0]
}

// nibbles decodes 32 codes. They may have fifth bits.
func nibbles(dst []float32, low, fifth []uint8, zero int8, step, lowering float32) {
	var codes [32]uint8
	planes(codes[:], low, 4, 16, 0)
	planes(codes[:], fifth, 1, 1, 4)
	scaleCodes(dst, codes[:], zero, step, lowering)
}

func decodeQ40(dst []float32, b []uint8) { nibbles(dst, b[2:], nil, 8, half(b), 0) }
func decodeQ41(dst []float32, b []uint8) { nibbles(dst, b[4:], nil, 0, half(b), -half(b[2:])) }
func decodeQ50(dst []float32, b []uint8) { nibbles(dst, b[6:], b[2:6], 16, half(b), 0) }
func decodeQ51(dst []float32, b []uint8) { nibbles(dst, b[8:], b[4:8], 0, half(b), -half(b[2:])) }
func decodeQ80(dst []float32, b []uint8) { scaleCodes(dst, b[2:], 0, half(b), 0) }

var nonLinearLevels = [16]float32{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113}

func decodeIQ4NL(dst []float32, b []uint8) {
	step := half(b)
	for i, pair := range b[2:] {
		dst[i], dst[16+i] = step*nonLinearLevels[pair&15], step*nonLinearLevels[pair>>4]
	}
}

// A block of 256 values has groups of 16 or 32, whose steps and lowerings are small multiples of its own.

func decodeQ2K(dst []float32, b []uint8) {
	var codes [256]uint8
	planes(codes[:], b[16:80], 2, 32, 0)
	step, lowering := half(b[80:]), half(b[82:])
	for g, pair := range b[:16] {
		scaleCodes(dst[16*g:], codes[16*g:][:16], 0, step*float32(pair&15), float32(lowering*float32(pair>>4)))
	}
}

func decodeQ3K(dst []float32, b []uint8) {
	var codes [256]uint8
	var multiples [16]uint8
	planes(codes[:], b[32:96], 2, 32, 0)
	planes(codes[:], b[:32], 1, 32, 2)
	planes(multiples[:], b[96:104], 4, 8, 0)
	planes(multiples[:], b[104:108], 2, 4, 4)
	step := half(b[108:])
	for g, multiple := range multiples {
		scaleCodes(dst[16*g:], codes[16*g:][:16], 4, step*float32(int8(multiple)-32), 0)
	}
}

func decodeQ4K(dst []float32, b []uint8) { groupsOfNibbles(dst, b[:16], b[16:], nil) }
func decodeQ5K(dst []float32, b []uint8) { groupsOfNibbles(dst, b[:16], b[48:], b[16:48]) }

// groupsOfNibbles has multiples of six bits. Those of the last four groups have their top bits in the bytes of the first four.
func groupsOfNibbles(dst []float32, head, low, fifth []uint8) {
	var codes [256]uint8
	planes(codes[:], low, 4, 32, 0)
	planes(codes[:], fifth, 1, 32, 4)
	step, lowering := half(head), half(head[2:])
	for g := range 8 {
		steps, lowerings, late := head[4+g%4], head[8+g%4], head[12+g%4]
		if g >= 4 {
			steps, lowerings = steps>>6<<4|late&15, lowerings>>6<<4|late>>4
		}
		scaleCodes(dst[32*g:], codes[32*g:][:32], 0, step*float32(steps&63), float32(lowering*float32(lowerings&63)))
	}
}

func decodeQ6K(dst []float32, b []uint8) {
	var codes [256]uint8
	planes(codes[:], b[:128], 4, 64, 0)
	planes(codes[:], b[128:192], 2, 32, 4)
	step := half(b[208:])
	for g, multiple := range b[192:208] {
		scaleCodes(dst[16*g:], codes[16*g:][:16], 32, step*float32(int8(multiple)), 0)
	}
}

// The sums of the groups follow the codes, and are not needed.
func decodeQ8K(dst []float32, b []uint8) {
	scaleCodes(dst, b[4:260], 0, math.Float32frombits(binary.LittleEndian.Uint32(b)), 0)
}
