//go:build unix

package fuzz

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/internal/test/trial"
	"github.com/lanes/lanes/kernels"

	"github.com/lanes/lanes/dispatch"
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
