package dispatch

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/internal/ground/check"
)

func TestTheEnvironmentCapsTheLevel(t *testing.T) {
	for _, c := range []struct {
		setting string
		level   Level
		reason  string
	}{
		{"", AVX2, "no AVX-512"},
		{"generic", Generic, "set by LANES_ISA"},
		{" AVX2\n", AVX2, "set by LANES_ISA"},
		{"avx512", AVX2, "fell back: LANES_ISA=avx512 is not available; no AVX-512"},
		{"neon", AVX2, "fell back: LANES_ISA=neon is not available"},
		{"sse\n2", AVX2, `fell back: LANES_ISA="sse\n2" is none of generic, avx2, avx512, neon`},
	} {
		if got := choose(c.setting, []Level{Generic, AVX2}, "no AVX-512"); got.level != c.level || !strings.HasPrefix(got.reason, c.reason) {
			t.Errorf("LANES_ISA=%q gives %v (%s), want %v (%s)", c.setting, got.level, got.reason, c.level, c.reason)
		}
	}
}

func TestUseTakesOnlyAvailableLevels(t *testing.T) {
	defer active.Store(active.Load())
	for level := Level(-1); level <= NEON+1; level++ {
		before := Active()
		err := Use(level)
		if slices.Contains(Available(), level) {
			if err != nil || Active() != level || !strings.HasPrefix(Describe(), level.String()+" on ") {
				t.Errorf("Use(%v) gives %v, and then %s", level, err, Describe())
			}
		} else if !errors.Is(err, check.ErrArgument) || Active() != before {
			t.Errorf("Use(%v) gives %v and leaves %v, want an error and %v", level, err, Active(), before)
		}
	}
}

func TestWorkers(t *testing.T) {
	for set, want := range map[int]int{5: 5, 0: runtime.GOMAXPROCS(0), -1: runtime.GOMAXPROCS(0)} {
		if SetWorkers(set); Workers() != want {
			t.Errorf("after SetWorkers(%d) there are %d, want %d", set, Workers(), want)
		}
	}
	SetWorkers(0)
}
