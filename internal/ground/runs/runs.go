// Package runs cuts a long call into runs of assembly, which cannot be preempted.
package runs

import "github.com/lanes/lanes/internal/ground/tuning"

// multiple keeps the items of a run a whole number of vectors, and of cache lines.
const multiple = 64

// IsOne reports whether there is work, and no more than one assembly call may take.
// It is generic so that it is inlined even where a package that does not import this one instantiates its caller.
func IsOne[N int](items, cost N) bool { return uint(items*cost-1) < uint(tuning.RunCost) }

// Items returns how many items of the given cost one assembly call may take.
func Items(cost int) int {
	n := tuning.RunCost / max(cost, 1)
	if n < multiple {
		return max(n, 1)
	}
	return n &^ (multiple - 1)
}

// Next returns the end of the run that starts at the given item, and lets
// the scheduler in before any run but the first.
func Next(at, step, limit int) int {
	if at > 0 {
		preemptionPoint()
	}
	return min(at+step, limit)
}

// preemptionPoint makes a call, so it has the prologue that checks for preemption.
//
//go:noinline
func preemptionPoint() { doNothing() }

//go:noinline
func doNothing() {}
