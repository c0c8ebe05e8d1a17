package parallel

import (
	"math"

	"github.com/lanes/lanes/internal/ground/tuning"
)

// Cost is roughly the time that one element takes, in picoseconds.
type Cost int64

// The usual costs, on data in the cache.
const (
	Product     Cost = 20 // one term of a matrix product
	Cheap       Cost = 80 // a copy, a sum, a comparison
	Exponential Cost = 300
	Indexed     Cost = 600
	Sorted      Cost = 6000
)

// Work is roughly the time that a whole loop takes. Only a Cost gives one.
type Work struct{ nanoseconds int }

// Times returns the cost of an item that has n elements.
func (c Cost) Times(n int) Cost {
	return Cost(min(int64(c)*int64(min(n, math.MaxInt32)), math.MaxInt32))
}

// Of returns the work of n elements.
func (c Cost) Of(n int) Work {
	return Work{int(min(int64(min(n, math.MaxInt32))*int64(c)/1000, math.MaxInt32))}
}

// Shared reports whether n elements may be worth a second worker, with their time rounded up.
func (c Cost) Shared(n int) bool {
	return int64(min(n, math.MaxInt32))*int64(c) > 1000*int64(tuning.WorkerCost-1)
}

// Or returns the greater work, for a loop that the slower of two things bounds.
func (w Work) Or(other Work) Work { return Work{max(w.nanoseconds, other.nanoseconds)} }
