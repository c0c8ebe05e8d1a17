// Package tuning holds the sizes at which calls change their method. No result
// depends on them. They are variables so that tests can reach the paths for
// large inputs with small ones.
package tuning

import "time"

var (
	// RunCost bounds one assembly call, in units of about a nanosecond. Assembly
	// cannot be preempted, so a longer call would hold up the collector.
	RunCost = 64 << 10

	// StreamBytes is the size from which an output bypasses the caches. Package
	// dispatch sets it from the size of the last-level cache.
	StreamBytes = 16 << 20

	// SecondCacheBytes is the size of a core's second-level cache, for which matrix
	// products cut their blocks. Package dispatch sets it.
	SecondCacheBytes = 512 << 10

	// ByteDots says whether AVX-512 may use VNNI, and NEON SDOT. Package dispatch sets it where the CPU has them.
	ByteDots bool

	// ChainBytes is the size of a worker's share of an image from which layers take it in bands.
	ChainBytes = 1536 << 10

	// BandBytes is about the size of those bands.
	BandBytes = 512 << 10

	// StripLen is about how many elements a run of elementwise steps takes at once.
	StripLen = 16 << 10

	// WorkerCost is the least work, in nanoseconds, that is worth waking a goroutine for.
	WorkerCost = 40_000

	// CrewCost is WorkerCost for the helpers of a parallel.Crew, which are awake already.
	CrewCost = 2_500

	// PieceCost is the least work, in nanoseconds, that is worth a further piece of a worker's share.
	PieceCost = 40_000
)

// How long workers wait.
const (
	// Spin is how long a worker polls before it lets other goroutines run.
	Spin = 20 * time.Microsecond

	// Patience is how long a helper waits for the next loop of its crew, and a caller for a helper before it sleeps.
	Patience = time.Millisecond

	// Linger is how long a helper waits once its crew has ended. Waking a thread takes as long as a small layer does.
	Linger = 100 * time.Microsecond
)
