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

// Work is roughly the time that a whole loop takes, and who is to do it. Only a Cost gives one.
type Work struct {
	nanoseconds int
	crew        *Crew
}

// Times returns the cost of an item that has n elements.
func (c Cost) Times(n int) Cost {
	return Cost(min(int64(c)*int64(min(n, math.MaxInt32)), math.MaxInt32))
}

// Of returns the work of n elements, for the default workers.
func (c Cost) Of(n int) Work {
	return Work{nanoseconds: int(min(c.picoseconds(n)/1000, math.MaxInt32))}
}

func (c Cost) picoseconds(n int) int64 { return int64(min(n, math.MaxInt32)) * int64(c) }

// Everyone returns work that is worth all the workers of a crew.
func Everyone(crew *Crew) Work { return Work{math.MaxInt32, crew} }

// Or returns the greater work, for a loop that the slower of two things bounds.
func (w Work) Or(other Work) Work { return Work{max(w.nanoseconds, other.nanoseconds), w.crew} }

// On gives the work to a crew: that of its destination.
func (w Work) On(crew *Crew) Work { return Work{w.nanoseconds, crew} }

// Workers returns how many workers share the work, if it has enough items.
func (w Work) Workers() int {
	each := w.crew.workerCost()
	if w.nanoseconds/2 < each {
		return 1
	}
	return max(1, min(w.nanoseconds/each, w.crew.available()))
}

// Pieces returns how many items are enough for those workers. For small work that is one each.
func (w Work) Pieces() int {
	workers := w.Workers()
	if workers == 1 {
		return 1
	}
	return workers * w.piecesEach(workers)
}

// mostPiecesEach lets the others make up for a worker that starts late.
const mostPiecesEach = 4

func (w Work) piecesEach(workers int) int {
	each := tuning.PieceCost
	if w.crew != nil { // whose helpers seldom start late
		each *= 3
	}
	return min(max(w.nanoseconds/workers/each, 1), mostPiecesEach)
}
