package emit

import (
	"bytes"
	"maps"
	"strings"
	"testing"

	"github.com/lanes/lanes/gen/simd"
)

func halve() Kernel {
	return Kernel{
		Name: "Halve", Signature: "[T Float](dst, x []T)", Types: Over(simd.F32, simd.F64), Split: Elementwise,
		Body: func(f *simd.Func) {
			dst, x := f.Slice("dst"), f.Slice("x")
			f.Each(f.Len("dst"), x.Elem, 4, func(s simd.Span) { s.Store(dst, s.Load(x).Mul(f.Splat(x.Elem, 0.5))) })
		},
	}
}

func generate(t *testing.T, k Kernel) Files {
	t.Helper()
	files, err := Generate(Family{Name: "test", Kernels: []Kernel{k}})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestOutputIsTheSameEachTime(t *testing.T) {
	if !maps.EqualFunc(generate(t, halve()), generate(t, halve()), bytes.Equal) {
		t.Error("two runs differ")
	}
}

func TestAVariantThatPrefersAVX2RunsItAtBothLevels(t *testing.T) {
	k := halve()
	k.PrefersAVX2 = func(types []simd.Type) bool { return types[0] == simd.F64 }
	files := generate(t, k)
	for _, path := range []string{"asm/test_avx512_amd64.s", "dispatch/test_gen_amd64.go"} {
		if text := string(files[path]); strings.Contains(text, "HalveF64AVX512") || !strings.Contains(text, "HalveF32AVX512") {
			t.Errorf("%s should have AVX-512 code for float32 alone", path)
		}
	}
	if want := "case AVX512:\n\t\t\tasm.HalveF64AVX2("; !strings.Contains(string(files["dispatch/test_gen_amd64.go"]), want) {
		t.Errorf("dispatch lacks %q", want)
	}
}

func TestOneSourceGivesEveryPiece(t *testing.T) {
	files := generate(t, halve())
	for path, want := range map[string]string{
		"asm/test_avx2_amd64.s":             "VMULPS",
		"asm/test_avx512_amd64.s":           "VMULPD",
		"asm/test_neon_arm64.s":             "fmul",
		"dispatch/test_gen_amd64.go":        "race.Write(dst[:len(dst)])\n\t\t\trace.Read(x[:len(dst)])",
		"dispatch/test_gen_other.go":        "generic.Halve(dst, x)",
		"internal/test/testers/test_gen.go": `enrol("test", "Halve_float32", nil)`, // it names no tester
		"fuzz/test_gen_test.go":             "func FuzzTest(",
	} {
		if !strings.Contains(string(files[path]), want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
}

func TestAFamilyCanHaveItsOwnPackage(t *testing.T) {
	k := halve()
	k.Tester = "unary"
	files, err := Generate(Family{Name: "test", Package: "own", Kernels: []Kernel{k}})
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"asm/own/test_amd64.go":             "package own",
		"dispatch/own/test_gen_arm64.go":    "case level == dispatch.NEON",
		"dispatch/own/test_gen_other.go":    `generic "` + module + `generic/own"`,
		"internal/test/testers/test_gen.go": "own.Halve[float32]",
	} {
		if !strings.Contains(string(files[path]), want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
}

func TestParametersThatTheRunsWouldHideAreRefused(t *testing.T) {
	for _, name := range []string{"items", "step", "aligned", "at", "end"} {
		k := halve()
		k.Signature = "[T Float](dst, x []T, " + name + " int)"
		if _, err := Generate(Family{Name: "test", Kernels: []Kernel{k}}); err == nil || !strings.Contains(err.Error(), "named "+name) {
			t.Errorf("%s: the error is %v, want one that names it", name, err)
		}
	}
}
