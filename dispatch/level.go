// Package dispatch chooses the back end that runs the kernels, and how many
// goroutines large operations may use.
//
// At start-up it takes the best level that the CPU and the operating system
// allow. The environment variable LANES_ISA (generic, avx2, avx512 or neon) caps
// that choice, and the build tag purego leaves the assembly out.
//
// The functions that take a Level as their first parameter are plumbing for
// the other packages. They check nothing: neither their arguments nor that the
// level is available.
package dispatch

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lanes/lanes/internal/ground/check"
)

// Level is a back end.
type Level int

// The back ends.
const (
	Generic Level = iota // plain Go
	AVX2                 // with FMA, BMI1, BMI2 and F16C: x86-64-v3
	AVX512               // F, BW, DQ and VL
	NEON                 // Armv8.0
)

var levelNames = []string{Generic: "generic", AVX2: "avx2", AVX512: "avx512", NEON: "neon"}

// String returns the level as LANES_ISA spells it.
func (l Level) String() string {
	if l < Generic || l > NEON {
		return fmt.Sprintf("Level(%d)", int(l))
	}
	return levelNames[l]
}

// choice is a level and the reason for it.
type choice struct {
	level  Level
	reason string
}

var (
	available, ceiling = detect()
	active             atomic.Pointer[choice]
)

func init() { active.Store(choose(os.Getenv("LANES_ISA"), available, ceiling)) }

// choose applies LANES_ISA to the levels available; ceiling says why there is no better one.
func choose(setting string, available []Level, ceiling string) *choice {
	best := available[len(available)-1]
	wanted := Level(slices.Index(levelNames, strings.ToLower(strings.TrimSpace(setting))))
	switch {
	case setting == "":
		return &choice{best, ceiling}
	case wanted < 0:
		return &choice{best, fmt.Sprintf("fell back: LANES_ISA=%q is none of %s", setting, strings.Join(levelNames, ", "))}
	case !slices.Contains(available, wanted):
		return &choice{best, fmt.Sprintf("fell back: LANES_ISA=%v is not available; %s", wanted, ceiling)}
	}
	return &choice{wanted, "set by LANES_ISA"}
}

// Available returns the levels that this machine and build can run, from Generic to the best.
func Available() []Level { return slices.Clone(available) }

// Active returns the level that calls use.
func Active() Level { return active.Load().level }

// Use makes later calls run at the given level. Calls under way keep theirs. A
// level that is not available gives an error that wraps kernels.ErrArgument.
func Use(level Level) error {
	if !slices.Contains(available, level) {
		return check.Errorf(check.ErrArgument, "dispatch.Use", "level is %v, want one of %v; %s", level, available, ceiling)
	}
	active.Store(&choice{level, "set by dispatch.Use"})
	return nil
}

// Describe says in one line which level is active, on which CPU, and why.
func Describe() string {
	c := active.Load()
	return fmt.Sprintf("%v on %s (%s)", c.level, cpuName(), c.reason)
}
