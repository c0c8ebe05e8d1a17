package fuzz

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testers"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/internal/test/trial"
)

const longestFuzzed = 3000

// awkwardFloats are float32 bits: NaNs of either sign and kind, ±Inf, ±0, subnormals and a tie.
var awkwardFloats = []uint32{
	0x7fc00000, 0xffc00001, 0x7f800001, 0x7f800000, 0xff800000, 0, 0x80000000, 1, 0x807fffff, 0x3f800000, 0x3f800000,
}

// fuzzFamily fuzzes the kernels of a family. The input picks the kernel, the
// length and the seed of all other choices; raw, if any, is the data.
func fuzzFamily(f *testing.F, family string) {
	levels := testkit.Levels(f)
	kernels := slices.DeleteFunc(slices.Clone(testers.All), func(k testers.Kernel) bool {
		return k.Family != family || k.Tester == nil
	})
	var awkward []byte
	for _, bits := range awkwardFloats {
		awkward = binary.LittleEndian.AppendUint32(awkward, bits)
	}
	for i := range kernels {
		f.Add(uint16(i), uint16(67), uint64(i), awkward)
	}
	f.Add(uint16(0), uint16(1001), uint64(0), []byte{})
	f.Fuzz(func(t *testing.T, which, n uint16, seed uint64, raw []byte) {
		kernel := kernels[int(which)%len(kernels)]
		setup := trial.Setup{Len: int(n) % longestFuzzed, Seed: seed, Placement: trial.Placement(seed % 3)}
		for _, setup.Raw = range [][]byte{raw, nil} {
			if err := trial.Check(kernel.Tester, levels, setup); err != nil {
				t.Fatalf("%s: %v", kernel.Name, err)
			}
		}
	})
}
