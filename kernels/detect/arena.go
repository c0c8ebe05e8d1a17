package detect

import (
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/scratch"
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
