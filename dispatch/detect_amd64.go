//go:build !purego

package dispatch

import (
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

// detect returns the levels that can run, and why there is no better one.
// x/sys/cpu takes the operating system and GODEBUG into account, but does not know F16C.
func detect() ([]Level, string) {
	x := &cpu.X86
	switch {
	case !x.HasAVX || !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT || !cpuid.CPU.Has(cpuid.F16C):
		return []Level{Generic}, "AVX2, FMA, BMI or F16C is missing or switched off"
	case !x.HasAVX512 || !x.HasAVX512F || !x.HasAVX512BW || !x.HasAVX512DQ || !x.HasAVX512VL:
		return []Level{Generic, AVX2}, "AVX-512 is missing or switched off"
	}
	return []Level{Generic, AVX2, AVX512}, "the best level on amd64"
}
