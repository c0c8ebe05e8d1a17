package x86

import (
	"errors"
	"strings"
	"testing"

	"github.com/lanes/lanes/gen/regalloc"
	"github.com/lanes/lanes/gen/simd"
)

var decl = simd.Decl{Name: "Test", Signature: "(x []int64)", Params: []simd.Param{{Name: "x", Type: simd.I64, Slice: true}}}

func TestSeventeenLiveVectorsNeedAVX512(t *testing.T) {
	body := func(f *simd.Func) {
		x, live := f.Slice("x"), make([]simd.Vec, 17)
		for i := range live {
			live[i] = x.Plus(i).Load()
		}
		for i, v := range live {
			x.Plus(i).Store(v)
		}
	}
	if _, err := simd.Build(AVX2, decl, &simd.Data{}, body); !errors.Is(err, regalloc.ErrPressure) {
		t.Errorf("AVX2: the error is %v, want one about registers", err)
	}
	if built, err := simd.Build(AVX512, decl, &simd.Data{}, body); err != nil || !strings.Contains(built.Text, "Z16") {
		t.Errorf("AVX-512 does not use its seventeenth register: %v\n%s", err, built.Text)
	}
}

func TestAVX2RefusesAVX512Instructions(t *testing.T) {
	// Without avx2's own Binary, a 64-bit minimum is VPMINSQ.
	careless := simd.Backend{ISA: simd.AVX2, NewTarget: func(d simd.Decl, h simd.Host) simd.Target {
		return avx512{newTarget(simd.AVX2, d, h)}
	}}
	_, err := simd.Build(careless, decl, &simd.Data{}, func(f *simd.Func) {
		x := f.Slice("x")
		x.Store(x.Load().Min(x.Plus(1).Load()))
	})
	if err == nil || !strings.Contains(err.Error(), "needs AVX512") {
		t.Errorf("the error is %v, want one that names AVX-512", err)
	}
}

func TestLockstepTakesTurnsAndSharesConstants(t *testing.T) {
	built, err := simd.Build(AVX2, decl, &simd.Data{}, func(f *simd.Func) {
		x := f.Slice("x")
		f.Lockstep(2, func(i int) {
			v := x.Plus(4 * i).Load()
			x.Plus(4 * i).Store(v.Add(v.Const(3)).Shl(1))
		})
	})
	var got []string
	for line := range strings.Lines(built.Text) {
		if strings.HasPrefix(line, "\tV") {
			got = append(got, strings.Fields(line)[0])
		}
	}
	const want = "VBROADCASTSD VPADDQ VPADDQ VPSLLQ VPSLLQ VMOVUPS VMOVUPS VZEROUPPER"
	if err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %v and %v, want %s", got, err, want)
	}
}

func TestALoadMovesIntoItsUseOnlyIfNothingChangesOnTheWay(t *testing.T) {
	for name, c := range map[string]struct {
		between func(x simd.Ptr, v simd.Vec)
		loads   int
	}{
		"nothing":       {func(simd.Ptr, simd.Vec) {}, 1},
		"a store":       {func(x simd.Ptr, v simd.Vec) { x.StoreInt(v.Func().Const(1)) }, 2},
		"a new address": {func(x simd.Ptr, _ simd.Vec) { x.Set(x.Plus(8)) }, 2},
		"a branch":      {func(_ simd.Ptr, v simd.Vec) { v.Func().If(v.Func().Len("x").NonZero(), func() {}) }, 2},
	} {
		built, err := simd.Build(AVX2, decl, &simd.Data{}, func(f *simd.Func) {
			x := f.Slice("x").Var()
			a, b := x.Load(), x.Plus(4).Load()
			c.between(x, b)
			x.Store(a.Sub(b))
		})
		if loads := strings.Count(built.Text, "VMOVUPS") - 1; err != nil || loads != c.loads {
			t.Errorf("with %s between: got %d loads and %v, want %d\n%s", name, loads, err, c.loads, built.Text)
		}
	}
}
