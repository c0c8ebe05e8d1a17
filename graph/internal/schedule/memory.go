package schedule

import (
	"fmt"
	"slices"

	"github.com/lanes/lanes/internal/ground/check"
)

// Alignment is that of each buffer within the arena: a cache line.
const Alignment = 64

// A buffer is memory for one value, and for the views and parts of it.
type buffer struct {
	bytes    int
	memory   int // which one it lies in: the arena, or an input's or an output's own
	offset   int
	lastStep int
	held     bool // it has its memory now
}

const inArena = 0

// MemoryError is that of a run that would need more than so many bytes.
func MemoryError(limit int) error {
	return fmt.Errorf("%w: the values need more than %d bytes at once (MaxMemory)", check.ErrShape, limit)
}

// allot gives each buffer a stretch of the arena from its first step to its last, and returns the size of the arena.
// Once that is beyond the limit, it gives up.
func allot(steps []step, limit int) (size int, ok bool) {
	for i := range steps {
		steps[i].eachBuffer(func(b *buffer) { b.lastStep = i })
	}
	var arena arena
	for i := range steps {
		s := &steps[i]
		for k, p := range s.out {
			b := p.buffer
			if b.memory != inArena || b.held {
				continue
			}
			if old := s.overwritable(i, k, func(old *buffer) bool { return old.held }); old != nil {
				b.offset, b.held, old.held = old.offset, true, false
			} else if b.offset, b.held = arena.take(b.bytes, limit); !b.held {
				return 0, false
			}
		}
		s.eachBuffer(func(b *buffer) {
			if b.held && b.lastStep == i {
				arena.give(b.offset, b.bytes)
				b.held = false
			}
		})
	}
	return arena.size, true
}

func (s *step) eachBuffer(visit func(*buffer)) {
	for _, places := range [...][]place{s.in, s.out} {
		for i := range places {
			if b := places[i].buffer; b != nil {
				visit(b)
			}
		}
	}
}

// countUses returns how often each buffer is read or written.
func countUses(steps []step) map[*buffer]int {
	uses := map[*buffer]int{}
	for i := range steps {
		steps[i].eachBuffer(func(b *buffer) { uses[b]++ })
	}
	return uses
}

// overwritable returns the buffer of an input that the step at a position may turn into an output, or nil. It must be free to take.
func (s *step) overwritable(position, output int, isFree func(*buffer) bool) *buffer {
	out := &s.out[output]
	if output >= len(s.overwrites) || out.buffer.bytes != out.Len*int(out.Width) {
		return nil
	}
candidates:
	for _, candidate := range s.overwrites[output] {
		if candidate >= len(s.in) {
			continue
		}
		b := s.in[candidate].buffer
		if b == nil || !isFree(b) || b.lastStep != position || b.bytes != out.buffer.bytes {
			continue
		}
		for i := range s.in {
			if in := &s.in[i]; in.buffer == b && (!slices.Contains(s.overwrites[output], i) || !sameLayout(&in.Tensor, &out.Tensor)) {
				continue candidates
			}
		}
		return b
	}
	return nil
}

// bequests returns, for each output of a graph with so many inputs, the input whose memory it could take, or −1. The steps have been allotted.
func bequests(steps []step, inputs, outputs int) []int {
	from, taken := slices.Repeat([]int{-1}, outputs), map[*buffer]bool{}
	for i := range steps {
		for k, p := range steps[i].out {
			if output := p.buffer.memory - 1 - inputs; output >= 0 {
				if old := steps[i].overwritable(i, k, func(b *buffer) bool { return b.memory != inArena && b.memory <= inputs && !taken[b] }); old != nil {
					from[output], taken[old] = old.memory-1, true
				}
			}
		}
	}
	return from
}

// arena hands out stretches of one block of memory, the lowest that fits first. So few addresses are used, and those stay in the caches.
type arena struct {
	size int
	gaps []gap // in order, and never adjacent
}

type gap struct{ from, to int }

// mostGaps bounds the search, and so keeps planning linear. A gap beyond it is not used again.
const mostGaps = 256

func rounded(bytes int) int { return (bytes + Alignment - 1) / Alignment * Alignment }

func (a *arena) take(bytes, limit int) (offset int, ok bool) {
	if bytes > limit {
		return 0, false
	}
	bytes = rounded(bytes)
	if i := slices.IndexFunc(a.gaps, func(g gap) bool { return g.to-g.from >= bytes }); i >= 0 {
		offset = a.gaps[i].from
		if a.gaps[i].from += bytes; a.gaps[i].from == a.gaps[i].to {
			a.gaps = slices.Delete(a.gaps, i, i+1)
		}
		return offset, true
	}
	offset = a.size
	if last := len(a.gaps) - 1; last >= 0 && a.gaps[last].to == a.size {
		offset, a.gaps = a.gaps[last].from, a.gaps[:last]
	}
	if bytes > limit-offset {
		return 0, false
	}
	a.size = offset + bytes
	return offset, true
}

func (a *arena) give(offset, bytes int) {
	freed := gap{offset, offset + rounded(bytes)}
	from, _ := slices.BinarySearchFunc(a.gaps, offset, func(g gap, offset int) int { return g.from - offset })
	to := from
	if from > 0 && a.gaps[from-1].to == freed.from {
		from--
		freed.from = a.gaps[from].from
	}
	if to < len(a.gaps) && a.gaps[to].from == freed.to {
		freed.to = a.gaps[to].to
		to++
	}
	if bytes > 0 && (from < to || len(a.gaps) < mostGaps) {
		a.gaps = slices.Replace(a.gaps, from, to, freed)
	}
}
