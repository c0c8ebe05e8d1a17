package detect

import (
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// arena holds the scratch of one function, so that one deferred call releases it all.
type arena struct {
	loans [16]*scratch.Loan
	count int
}

// borrow returns n elements with arbitrary contents.
func borrow[T elem.Element](a *arena, n int) []T {
	s, loan := scratch.Get[T](n)
	a.loans[a.count] = loan
	a.count++
	return s
}

func (a *arena) release() {
	for _, loan := range a.loans[:a.count] {
		loan.Release()
	}
	a.count = 0
}

// growing is scratch whose final length is not known. Release it.
type growing[T elem.Element] struct {
	data []T
	loan *scratch.Loan
}

// room returns n elements past the end of data.
func (g *growing[T]) room(n int) []T {
	used := len(g.data)
	if used+n > cap(g.data) {
		data, loan := scratch.Get[T](max(used+n, 2*cap(g.data), 2*block))
		copy(data, g.data)
		g.release()
		g.data, g.loan = data[:used], loan
	}
	return g.data[used:][:n]
}

// extend adds the first n elements of the room to data.
func (g *growing[T]) extend(n int) { g.data = g.data[:len(g.data)+n] }

func (g *growing[T]) release() {
	if g.loan != nil {
		g.loan.Release()
	}
}
