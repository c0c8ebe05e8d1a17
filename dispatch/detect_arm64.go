//go:build !purego

package dispatch

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// detect returns the levels that can run, and why there is no better one.
func detect() ([]Level, string) {
	// Go itself needs NEON on arm64, and x/sys/cpu does not look for it on every
	// system. On Linux it does, so there GODEBUG can switch it off.
	if runtime.GOOS == "linux" && !cpu.ARM64.HasASIMD {
		return []Level{Generic}, "NEON is missing or switched off"
	}
	return []Level{Generic, NEON}, "the best level on arm64"
}
