package flat

import (
	"math"
	"math/rand/v2"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/scratch"
)

const (
	// selectionBlock is the most keys that a selection reads at a time.
	selectionBlock = 16 << 10
	// headPerK is how many keys it takes, for each one wanted, to find a bound that few others pass.
	headPerK = 48
)

// candidates holds, in the order of their positions, keys of a row among which are the k least so far.
type candidates[K key] struct {
	level                  dispatch.Level
	cols, k, head, block   int
	keys, positions, spare []K
	n                      int
	cut                    K // k of them are no greater
}

func newCandidates[K key](level dispatch.Level, cols, k int) (candidates[K], *scratch.Loan) {
	c := candidates[K]{level: level, cols: cols, k: k, head: cols}
	if k < cols/64 {
		c.head = min(cols, max(headPerK*k, 256))
	}
	c.block = min(cols, max(c.head, keyBatch), selectionBlock)
	c.head = min(c.head, max(c.block, k+min(k, cols-k)))
	size := c.block + min(cols-c.block, c.tolerated())
	room, loan := scratch.Get[K](2*size + max(c.block, k))
	c.keys, c.positions, c.spare = room[:size], room[size:2*size], room[2*size:]
	return c, loan
}

// tolerated returns how many candidates there may be before another block is read.
func (c *candidates[K]) tolerated() int { return 2*c.k + sampleSize }

// keyFiller makes the keys of a row from a position on.
type keyFiller[K key] func(keys []K, at int)

// scan finds the k least keys of the row's head. They bound the rest, which is then read for the few that are less.
// Where k is large, a head that bounds well would take too much memory, so it first tries a bound from a sample.
func (c *candidates[K]) scan(fill keyFiller[K]) {
	if c.cols > c.head+c.head/2 && c.head < headPerK*c.k {
		c.n, c.cut = 0, c.likelyCut(fill)
		if c.collectFrom(fill, 0); c.n >= c.k {
			return
		}
	}
	head := c.keys[:c.head]
	fill(head, 0)
	c.n, c.cut = 0, nthKey(c.level, head, c.k-1)
	c.collectHead(head)
	c.collectFrom(fill, c.head)
}

// likelyCut returns a key that rather more than k are probably below. No result depends on the draw.
func (c *candidates[K]) likelyCut(fill keyFiller[K]) K {
	const run = 16 // neighbours, which cost little more than one
	runs := min(c.block, c.cols/16) / run
	step, sample := c.cols/runs, c.spare[:runs*run]
	for i := range runs {
		fill(sample[i*run:][:run], i*step+rand.IntN(step-run))
	}
	expected := float64(c.k) / float64(c.cols) * float64(len(sample))
	likely := nthKey(c.level, sample, min(int(expected+3*math.Sqrt(expected))+run, len(sample)-1))
	return min(likely, greatestKey[K]()-1) + 1
}

// collectFrom collects the keys below the cut, a block at a time. A later tie loses.
func (c *candidates[K]) collectFrom(fill keyFiller[K], from int) {
	for at := from; at < c.cols; at += c.block {
		if c.n > c.tolerated() {
			c.keep()
		}
		if c.cut == -1-greatestKey[K]() {
			return
		}
		keys := c.spare[:min(c.block, c.cols-at)]
		fill(keys, at)
		c.collect(keys, c.cut-1, at)
	}
}

func (c *candidates[K]) collect(keys []K, most K, first int) {
	c.n += dispatch.CollectKeys(c.level, c.keys[c.n:], c.positions[c.n:], keys, most, first)
}

// collectHead collects the keys up to the cut, which is the k-th, but not many more of its ties than k.
func (c *candidates[K]) collectHead(keys []K) {
	at := 0
	for step := max(2*c.k, 512); at < len(keys) && c.n < 2*c.k; at = min(at+step, len(keys)) {
		c.collect(keys[at:min(at+step, len(keys))], c.cut, at)
	}
	if c.cut > -1-greatestKey[K]() {
		c.collect(keys[at:], c.cut-1, at)
	}
}

// keep drops all but the k least.
func (c *candidates[K]) keep() {
	chosen, loan := scratch.Get[bool](c.n)
	c.cut = markFirstKeys(c.level, chosen, c.keys[:c.n], c.k)
	for _, list := range [][]K{c.keys, c.positions} {
		dispatch.Compact(c.level, c.spare, list[:c.n], chosen)
		copy(list, c.spare[:c.k])
	}
	c.n = c.k
	loan.Release()
}
