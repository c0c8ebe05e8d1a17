package dispatch

import (
	"cmp"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"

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
	tuning.ByteDots = cpu.X86.HasAVX512VNNI || cpu.ARM64.HasASIMDDP || runtime.GOARCH == "arm64" && runtime.GOOS != "linux" && cpuid.CPU.Has(cpuid.ASIMDDP)
}

func cpuName() string { return cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), runtime.GOARCH) }
