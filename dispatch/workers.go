package dispatch

import (
	"runtime"
	"sync/atomic"
)

var workers atomic.Int64

// Workers returns how many goroutines, the caller's included, one large
// operation may use. Results do not depend on it. Package kernels never uses more than one.
func Workers() int {
	if n := workers.Load(); n > 0 {
		return int(n)
	}
	return runtime.GOMAXPROCS(0)
}

// SetWorkers sets what Workers returns. Zero or less restores the default, GOMAXPROCS.
func SetWorkers(n int) { workers.Store(int64(n)) }
