package main

import (
	"time"

	"github.com/lanes/lanes/dispatch"
)

// peakChains is how many independent fused multiply-adds one round of fuseOnly has.
const peakChains = 12

// atPeak returns a contender that takes as long as so many operations do on a core that does nothing
// but fused multiply-adds, in the vectors of the active level. Plain Go has no such peak.
func atPeak(flops float64) []*contender {
	level := dispatch.Active()
	lanes := map[dispatch.Level]int{dispatch.AVX2: 8, dispatch.AVX512: 16, dispatch.NEON: 4}[level]
	if lanes == 0 {
		return nil
	}
	const rounds = 10_000 // some 20 µs, since assembly cannot be preempted
	callsPerJob := flops / float64(2*lanes*peakChains*rounds)
	return []*contender{{identity: identity{"peak", "fused multiply-adds"}, side: limit, timer: func(jobs int) (time.Duration, error) {
		calls, start := 1+int(callsPerJob*float64(jobs)), time.Now()
		for range calls {
			fuseOnly(rounds, lanes)
		}
		return time.Duration(float64(time.Since(start)) / float64(calls) * callsPerJob * float64(jobs)), nil
	}}}
}
