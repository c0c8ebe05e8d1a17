package simd

import "iter"

// Lockstep emits body(0), …, body(n-1) with their vector operations in turns.
//
// A CPU looks only so far ahead, so it runs long chains of dependent operations,
// such as polynomials, largely one after the other. In turns they overlap, and
// share their constants. The bodies must not branch or depend on one another.
func (f *Func) Lockstep(n int, body func(i int)) {
	require(f.endTurn == nil, "Lockstep inside Lockstep")
	if n == 1 {
		body(0)
		return
	}
	turns, yields := make([]func() (struct{}, bool), n), make([]func(struct{}) bool, n)
	for i := range turns {
		next, stop := iter.Pull(func(yield func(struct{}) bool) {
			yields[i] = yield
			body(i)
		})
		defer stop()
		turns[i] = next
	}
	for running := true; running; {
		running, f.shared = false, map[string]Reg{}
		for i, turn := range turns {
			f.endTurn = func() { yields[i](struct{}{}) }
			_, more := turn()
			running = running || more
		}
	}
	f.lockstep = lockstep{}
}

// lockstep is the state of [Func.Lockstep], and is zero outside it.
type lockstep struct {
	endTurn func()
	shared  map[string]Reg // the constants loaded in this round
}
