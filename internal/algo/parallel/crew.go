package parallel

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// Crew is the workers of a series of loops, such as the layers of a model. Its helpers stay
// with it between the loops, so it shares far smaller ones than the default workers do, for which
// the nil Crew stands. It serves one goroutine at a time, and the jobs of that one's loops.
type Crew struct {
	workers int
	done    <-chan struct{}
	inLoop  bool  // any further loop is part of a job, and stays on its goroutine
	team    *team // nil until a loop is shared
}

// Alone is for a loop within a job that knows no other crew. Any number of goroutines may use it.
var Alone = &Crew{workers: 1, inLoop: true}

// mostWorkers bounds the memory of a team.
const mostWorkers = 1024

// Count returns the workers of a crew that asks for so many: dispatch.Workers, if that is not positive.
func Count(workers int) int {
	if workers < 1 {
		workers = dispatch.Workers()
	}
	return min(workers, mostWorkers)
}

// Begin readies c for loops on [Count] workers, the caller included. Once
// done is closed, long loops may end early and leave their results unfinished.
func (c *Crew) Begin(workers int, done <-chan struct{}) {
	workers = Count(workers)
	if workers != c.workers || c.inLoop { // a job that panicked may have left work behind
		c.team = nil
	}
	c.workers, c.done, c.inLoop = workers, done, false
	if c.team != nil {
		c.team.engaged.Store(true)
	}
}

// End lets the helpers go. They linger for a moment, in case Begin follows at once.
func (c *Crew) End() {
	c.done = nil
	if c.team != nil {
		c.team.engaged.Store(false)
	}
}

// Workers returns how many c has, the caller included.
func (c *Crew) Workers() int { return c.workers }

// Stopped reports whether the results are no longer wanted. A job that can take far longer
// than a pass over memory asks now and then. For never does: other code may rely on a job's results.
func (c *Crew) Stopped() bool {
	if c == nil || c.done == nil {
		return false
	}
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// Shares reports whether n elements may be worth a second worker, with their time rounded up.
func (c *Crew) Shares(cost Cost, n int) bool {
	return cost.picoseconds(n) > 1000*int64(c.workerCost()-1)
}

// workerCost returns the least work that is worth one more worker.
func (c *Crew) workerCost() int {
	if c == nil || c.workers < 2 {
		return tuning.WorkerCost
	}
	return tuning.CrewCost
}

// available returns the most workers that a loop can have now.
func (c *Crew) available() int {
	switch {
	case c == nil:
		return Count(0)
	case c.inLoop:
		return 1
	}
	return c.workers
}

// share runs a loop on the team.
func (c *Crew) share(l loop) {
	if c.team == nil {
		c.team = newTeam(c.workers)
	}
	c.inLoop = true
	c.team.run(l)
	c.inLoop = false
}
