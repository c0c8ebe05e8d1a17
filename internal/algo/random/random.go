// Package random is generators of pseudo-random bits. The stream of each is a series of
// blocks of 32-bit words, and any block can be reached at once. So workers can share a stream.
package random

import (
	"math/bits"

	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
)

// Generator is an algorithm.
type Generator int

// The generators, with their states.
const (
	Philox     Generator = iota // the key, and the low and high halves of the counter
	ThreeFry                    // the key and the counter
	SplitMix64                  // the seed and the counter
	PCG                         // the high and low halves
	ChaCha8                     // four quarters of the key, and the counter
)

var traits = [...]struct {
	stateLen, blockWords int
	leastWords           int // that an element takes
}{Philox: {3, 4, 1}, ThreeFry: {2, 2, 1}, SplitMix64: {2, 2, 2}, PCG: {2, 2, 2}, ChaCha8: {5, 16, 1}}

// StateLen returns how much of a State g uses.
func (g Generator) StateLen() int { return traits[g].stateLen }

// State has room for that of any generator.
type State [5]uint64

// Stream is a generator at the start of a block.
type Stream struct {
	Generator
	State
}

// after returns the stream past some words, and past the rest of their last block.
func (s Stream) after(words uint64) Stream {
	each := uint64(traits[s.Generator].blockWords)
	switch blocks := (words + each - 1) / each; s.Generator {
	case Philox:
		var carry uint64
		s.State[1], carry = bits.Add64(s.State[1], blocks, 0)
		s.State[2] += carry
	case PCG:
		s.State[0], s.State[1] = pcgAfter(uint128{s.State[0], s.State[1]}, blocks)
	default:
		s.State[s.StateLen()-1] += blocks
	}
	return s
}

// A group is whole blocks of any generator, and a batch is the words that are made at once.
const groupWords, batchWords = 16, 512

// generate sets whole groups of words.
func (s Stream) generate(words []uint32) {
	switch s.Generator {
	case Philox:
		philox(words, s.State[0], s.State[1], s.State[2])
	case ThreeFry:
		threeFry(words, s.State[0], s.State[1])
	case SplitMix64:
		splitMix(words, s.State[0], s.State[1])
	case PCG:
		pcg(words, s.State[0], s.State[1])
	case ChaCha8:
		chaCha8(words, [4]uint64(s.State[:]), s.State[4])
	}
}

// Fill sets dst from a stream, and returns the state after it.
func Fill[T elem.Integer](crew *parallel.Crew, dst []T, s Stream) State {
	const wordCost = 2 * parallel.Indexed
	j := job[T]{dst, s, max(traits[s.Generator].leastWords, elem.Size[T]()/4)}
	parallel.For(j, (len(dst)+j.batchLen()-1)/j.batchLen(), wordCost.Times(j.wordsEach).Of(len(dst)).On(crew))
	return s.after(uint64(len(dst)) * uint64(j.wordsEach)).State
}

// job has an item for each batch.
type job[T elem.Integer] struct {
	dst       []T
	stream    Stream
	wordsEach int // for an element: 1 or 2
}

func (j job[T]) batchLen() int { return batchWords / j.wordsEach }

func (j job[T]) Run(from, to int) {
	var words [batchWords]uint32
	for batch := from; batch < to; batch++ {
		dst, stream := j.dst[batch*j.batchLen():], j.stream.after(uint64(batch)*batchWords)
		dst = dst[:min(len(dst), j.batchLen())]
		if elem.Size[T]() == 4 && len(dst) == batchWords {
			stream.generate(elem.Slice[uint32](dst))
			continue
		}
		stream.generate(words[:(len(dst)*j.wordsEach+groupWords-1)/groupWords*groupWords])
		for i := range dst {
			if j.wordsEach == 1 {
				dst[i] = T(words[i])
			} else {
				dst[i] = T(uint64(words[2*i]) | uint64(words[2*i+1])<<32)
			}
		}
	}
}

// halves returns the low word first.
func halves(x uint64) (low, high uint32) { return uint32(x), uint32(x >> 32) }
