// Package scratch lends temporary memory from pools. There is a pool for each
// power of two, so that small calls do not keep a huge buffer from the collector.
package scratch

import (
	"math/bits"
	"sync"

	"github.com/lanes/lanes/internal/elem"
)

// Loan is borrowed memory.
type Loan struct {
	words []uint64
	class int
}

// smallestClass is 512 bytes, from which the allocator aligns to a cache line.
const smallestClass = 6

var pools [bits.UintSize]sync.Pool

// Get returns n elements with arbitrary contents, valid until the loan is released.
func Get[T elem.Element](n int) ([]T, *Loan) {
	words := (uint(n)*uint(elem.Size[T]()) + 7) / 8
	class := max(smallestClass, bits.Len(max(words, 1)-1))
	loan, ok := pools[class].Get().(*Loan)
	if !ok {
		loan = &Loan{words: make([]uint64, 1<<class), class: class}
	}
	return elem.Slice[T](loan.words)[:n:n], loan
}

// Release gives the memory back.
func (l *Loan) Release() { pools[l.class].Put(l) }
