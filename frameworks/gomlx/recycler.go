package gomlx

import (
	"math/bits"
	"sync"

	"github.com/gomlx/compute/dtypes"
)

// A recycler keeps the memory of finalised buffers. A training step replaces every variable,
// and new memory for each would have to be cleared, and would keep the collector busy.
type recycler [bits.UintSize * classesPerOctave]sync.Pool

const (
	classBits        = 3
	classesPerOctave = 1 << classBits
)

// classOf rounds a size up by at most an eighth. It returns the number of its class, and the words of all in that.
func classOf(bytes int) (class, words int) {
	words = max((bytes+7)/8, 1)
	shift := max(bits.Len(uint(words-1))-classBits-1, 0)
	steps := (words-1)>>shift + 1
	return shift*classesPerOctave + steps - 1, steps << shift
}

// take returns memory that is aligned for any type, with arbitrary contents.
func (r *recycler) take(bytes int) *[]byte {
	class, words := classOf(bytes)
	memory, ok := r[class].Get().(*[]byte)
	if !ok {
		memory = new(dtypes.UnsafeByteSlice(make([]uint64, words)))
	}
	*memory = (*memory)[:bytes]
	return memory
}

// give keeps memory that nothing uses any more, if it is as large as all of its class.
func (r *recycler) give(memory *[]byte) {
	if class, words := classOf(len(*memory)); cap(*memory) >= 8*words {
		r[class].Put(memory)
	}
}
