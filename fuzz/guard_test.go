package fuzz

import (
	"strings"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/race"
	"github.com/lanes/lanes/internal/test/testers"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/internal/test/trial"
)

func TestEveryKernelIsEnrolled(t *testing.T) {
	if len(testers.All) == 0 {
		t.Fatal("there are no kernels")
	}
	for _, kernel := range testers.All {
		if kernel.Tester == nil {
			t.Errorf("%s has no Tester: name one where gen/kernels declares it", kernel.Name)
		}
	}
}

// lengths returns every length past five of the widest vectors of float32, then
// those around the unrolled loops of bytes, then a few that take several runs.
func lengths() []int {
	if testing.Short() || race.Enabled {
		return []int{0, 1, 2, 3, 5, 7, 8, 15, 16, 17, 31, 33, 63, 64, 87, 339}
	}
	all := []int{191, 192, 193, 255, 256, 257, 319, 320, 339, 1023, 1024, 2501}
	for n := range 131 {
		all = append(all, n)
	}
	return all
}

// TestGuardPages puts every argument flush against an unreadable page, at its
// start and then at its end, and then at odd offsets.
func TestGuardPages(t *testing.T) {
	levels := testkit.Levels(t)
	for _, kernel := range testers.All {
		if kernel.Tester == nil {
			continue
		}
		t.Run(kernel.Family+"/"+kernel.Name, func(t *testing.T) {
			for _, n := range lengths() {
				for _, placement := range []trial.Placement{trial.AtStart, trial.AtEnd, trial.Anywhere} {
					setup := trial.Setup{Len: n, Seed: uint64(placement), Placement: placement}
					testkit.Must(t, trial.Check(kernel.Tester, levels, setup))
				}
			}
		})
	}
}

// In these families, an output of 32 KiB and more has a loop of its own, which prefetches.
func TestGuardPagesWithLongOutputs(t *testing.T) {
	levels, long := testkit.Levels(t), map[string]int{"arithmetic": 8 << 10, "clip": 8 << 10, "mask": 32 << 10}
	for _, kernel := range testers.All {
		n, ok := long[kernel.Family]
		if !ok || testing.Short() && !strings.HasPrefix(kernel.Name, "Clip_") {
			continue
		}
		t.Run(kernel.Family+"/"+kernel.Name, func(t *testing.T) {
			for more := range 6 { // half of all trials miss that loop: they are in place, or cut into short runs
				testkit.Must(t, trial.Check(kernel.Tester, levels, trial.Setup{Len: n + 13*more, Placement: trial.AtEnd}))
			}
		})
	}
}

// Gather reads indices ahead of those that it uses, but only for tables of 4 MiB and more.
func TestGuardPagesWithALargeTable(t *testing.T) {
	table := make([]uint64, 1<<20)
	for i := range table {
		table[i] = uint64(i)
	}
	tester := func(c *trial.Case) {
		dst, idx := trial.Out[uint64](c, c.Len()), trial.Indices[int32](c, c.Len(), len(table))
		c.Run(func() { dispatch.Gather(c.Level, dst, table, idx) })
	}
	for n := range 130 {
		testkit.Must(t, trial.Check(tester, testkit.Levels(t), trial.Setup{Len: n, Placement: trial.AtEnd}))
	}
}
