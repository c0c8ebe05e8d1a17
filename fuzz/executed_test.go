//go:build unix

package fuzz

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/dense"
	"github.com/lanes/lanes/internal/ground/race"
	"github.com/lanes/lanes/internal/ground/tuning"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/internal/test/trial"
	"github.com/lanes/lanes/kernels"
)

// TestEachLevelExecutesItsOwnCode runs a public function into a guard page, and
// looks at who faulted. That shows both that the pages work and that the
// level's instructions really run. CI looks for the line that it logs.
func TestEachLevelExecutesItsOwnCode(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		level := dispatch.Active()
		want := "asm.ClipF32" + strings.ToUpper(level.String()) + "("
		if level == dispatch.Generic {
			want = "generic.Clip["
		}
		err := trial.Check(func(c *trial.Case) {
			x := trial.In[float32](c, c.Len())
			tooLong := unsafe.Slice(&x[0], len(x)+1)
			c.Run(func() { testkit.Must(t, kernels.Clip(make([]float32, len(tooLong)), tooLong, 0, 1)) })
		}, nil, trial.Setup{Len: 63, Seed: 1, Placement: trial.AtEnd})
		if err == nil || !strings.Contains(strings.Replace(err.Error(), "Stream", "", 1), want) {
			t.Fatalf("want a fault in %s…, got: %v", want, err)
		}
		t.Logf("executed: %v", level)
	})
}

// TestByteDotsExecuteUnlessSwitchedOff does the same for the forms with VNNI and SDOT.
func TestByteDotsExecuteUnlessSwitchedOff(t *testing.T) {
	levels := dispatch.Available()
	level := levels[len(levels)-1]
	extension := map[dispatch.Level]string{dispatch.AVX512: "VNNI", dispatch.NEON: "SDOT"}[level]
	if !tuning.ByteDots || extension == "" || race.Enabled {
		t.Skip("there is neither VNNI nor SDOT")
	}
	defer func() { tuning.ByteDots = true }()
	for _, suffix := range []string{extension, ""} {
		tuning.ByteDots = suffix != ""
		err := trial.Check(func(c *trial.Case) {
			a, b, sums := trial.In[uint8](c, 4), make([]int8, 64), make([]int32, 16)
			c.Run(func() {
				dense.QuadProduct(level, sums, a, []int{1}, []int{0}, b, b, 4, sums, 0, 16, 16, nil, nil, nil, nil, 0, 0, 0, 0, 0, 0, 0, 0)
			})
		}, nil, trial.Setup{Placement: trial.AtEnd})
		if want := "QuadProductI32" + strings.ToUpper(level.String()) + suffix + "("; err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("want a fault in %s…, got: %v", want, err)
		}
	}
	t.Logf("executed: %s", extension)
}
