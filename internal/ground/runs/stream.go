package runs

import (
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// StreamFrom returns the position from which stores to dst should bypass the
// caches: its first whole cache line if it is large, and otherwise its end.
func StreamFrom[T elem.Element](dst []T) int {
	const line = 64
	size, gap := elem.Size[T](), int(-elem.Address(dst)%line)
	if len(dst)*size < tuning.StreamBytes || gap%size != 0 {
		return len(dst)
	}
	return min(gap/size, len(dst))
}

// Limit ends a run where streaming starts.
func Limit(at, aligned, items int) int {
	if at < aligned {
		return aligned
	}
	return items
}
