package dispatch

import (
	"cmp"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/lanes/lanes/internal/ground/tuning"
)

func init() {
	// An output of half the cache, with inputs beside it, no longer fits.
	if lastLevel := cpuid.CPU.Cache.L3; lastLevel > 0 {
		tuning.StreamBytes = lastLevel / 2
	}
	if second := cpuid.CPU.Cache.L2; second > 0 {
		tuning.SecondCacheBytes = second
	}
}

func cpuName() string { return cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), runtime.GOARCH) }
