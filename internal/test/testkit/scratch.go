package testkit

import (
	"runtime"
	"testing"

	"github.com/lanes/lanes/internal/ground/race"
)

// ScratchWithin checks that call succeeds and, starting with empty pools, allocates at most limit bytes.
// Under the race detector, whose pools drop items, it only makes the call.
func ScratchWithin(t testing.TB, name string, limit int, call func() error) {
	t.Helper()
	runtime.GC()
	runtime.GC() // pools outlive one collection
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := call()
	runtime.ReadMemStats(&after)
	Must(t, err)
	if took := after.TotalAlloc - before.TotalAlloc; took > uint64(limit) && !race.Enabled {
		t.Errorf("%s takes %d bytes, want at most %d", name, took, limit)
	}
}
