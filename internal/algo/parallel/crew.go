package parallel

// Crew is the workers of a series of loops, such as the layers of a model. The nil Crew is the default workers.
type Crew struct {
	workers int
	done    <-chan struct{}
}

// Begin readies c for loops on so many workers, the caller included. Once done is closed,
// long loops may end early and leave their results unfinished.
func (c *Crew) Begin(workers int, done <-chan struct{}) { c.workers, c.done = workers, done }

// End lets the helpers go.
func (c *Crew) End() { c.done = nil }
