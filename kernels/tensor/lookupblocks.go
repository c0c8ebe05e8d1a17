package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/index"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// itemMover moves items of cols elements between a table and the chosen elements.
type itemMover[T Element, I Index] interface {
	// moveRows takes the table as a contiguous matrix, and the indices as they came.
	moveRows(level dispatch.Level, table, chosen []T, cols int, idx []I, mode flat.IndexMode)
	// moveAt is told where each item starts.
	moveAt(level dispatch.Level, table, chosen []T, cols int, starts []int64)
}

// blocks cuts the items of a look-up: a block has some steps of one loop, and all of those inside it.
type blocks[T Element, I Index] struct {
	lookup[T, I]
	cut, steps int  // the loop, and the most steps of it in a block
	perStep    int  // items
	across     int  // blocks along that loop
	byRows     bool // each block goes to moveRows
}

func (b *blocks[T, I]) choose() {
	const mostElements, mostLocated, worthACall = 64 << 10, 512, 256
	inner, room := b.loops[0], max(1, mostElements/b.cols)
	b.byRows = inner.table == 0 && inner.idx == 1 && b.stride == b.cols &&
		(inner.count*b.cols >= worthACall || len(b.chosen.Data) < 4*inner.count*b.cols)
	b.perStep = 1
	if !b.byRows {
		room = min(room, mostLocated)
		for ; b.cut < b.rank-1 && b.loops[b.cut].count <= room/b.perStep; b.cut++ {
			b.perStep *= b.loops[b.cut].count
		}
	}
	count := b.loops[b.cut].count
	b.steps = min(count, room/b.perStep)
	b.across = (count-1)/b.steps + 1
}

// eachBlock moves all items. If they are written to the table, then those
// that may meet there, along the axis, go to one worker and keep their order.
func eachBlock[T Element, I Index, M itemMover[T, I]](l *lookup[T, I], mover M, writesTable bool) {
	job := blockJob[T, I, M]{blocks: blocks[T, I]{lookup: *l}, mover: mover, together: 1}
	job.choose()
	count := 1
	for at := job.cut; at < l.rank; at++ {
		if count *= l.loops[at].count; at == job.cut {
			count = job.across
		}
		if writesTable && l.loops[at].table == 0 {
			job.together = count
		}
	}
	parallel.For(job, count/job.together, l.work())
}

type blockJob[T Element, I Index, M itemMover[T, I]] struct {
	blocks[T, I]
	mover    M
	together int // blocks
}

// block is so many steps of the loop that is cut. It starts at these places in the table, if its index is 0, and in the indices.
type block[T Element] struct {
	steps, table, idx int
	chosen            []T
}

func (b *blocks[T, I]) find(number int) block[T] {
	cut, outer, first := b.loops[b.cut], number/b.across, number%b.across*b.steps
	found := block[T]{steps: min(b.steps, cut.count-first), table: b.start + first*cut.table, idx: first * cut.idx}
	found.chosen = b.chosen.Data[(outer*cut.count+first)*b.perStep*b.cols:][:found.steps*b.perStep*b.cols]
	for _, loop := range b.loops[b.cut+1 : b.rank] {
		found.table += outer % loop.count * loop.table
		found.idx += outer % loop.count * loop.idx
		outer /= loop.count
	}
	return found
}

func (j blockJob[T, I, M]) Run(from, to int) {
	from, to = from*j.together, to*j.together
	if j.byRows {
		for number := from; number < to; number++ {
			b := j.find(number)
			j.mover.moveRows(j.level, j.table.Data[b.table:][:j.size*j.cols], b.chosen, j.cols, j.idx.Data[b.idx:][:b.steps], j.mode)
		}
		return
	}
	var (
		room     locator
		located  block[T]
		low, end int
	)
	loan := j.prepare(&room)
	for number := from; number < to; number++ {
		b := j.find(number)
		if b.idx != located.idx || b.steps != located.steps { // planes that share their indices share the starts too
			located = b
			low, end = j.locate(&room, b)
		}
		j.mover.moveAt(j.level, j.table.Data[b.table+low:b.table+end], b.chosen, j.cols, room.starts[:b.steps*j.perStep])
	}
	loan.Release()
}

// locator has an entry for each item of a block, in each slice.
type locator struct {
	starts     []int64
	offsets    []int64 // in the table, from the first item, at equal indices
	idxOffsets []int64 // likewise in the indices; nil if they follow each other
	picked     []int64 // room for the indices at those offsets
}

func (b *blocks[T, I]) prepare(room *locator) *scratch.Loan {
	n := b.steps * b.perStep
	all, loan := scratch.Get[int64](4 * n)
	room.starts, room.offsets, room.picked = all[:n], all[n:2*n], all[2*n:3*n]
	b.enumerate(room.offsets, func(l itemLoop) int { return l.table })
	items := 1
	for _, loop := range b.loops[:b.cut+1] {
		if loop.idx != items {
			room.idxOffsets = all[3*n:]
			b.enumerate(room.idxOffsets, func(l itemLoop) int { return l.idx })
			break
		}
		items *= loop.count
	}
	return loan
}

// enumerate sets offsets to the sums of the loops' steps for the first items, doubling what it has.
func (b *blocks[T, I]) enumerate(offsets []int64, step func(itemLoop) int) {
	offsets[0] = 0
	have := 1
	for _, loop := range b.loops[:b.cut+1] {
		for done, want := 1, min(have*min(loop.count, len(offsets)), len(offsets)); have < want; done *= 2 {
			more := offsets[have:min(2*have, want)]
			dispatch.AddScalar(b.level, more, offsets[:len(more)], int64(done*step(loop)))
			have += len(more)
		}
	}
}

// locate sets the starts of a block's items, within the part of the table that it may reach: low to end from its own place.
func (b *blocks[T, I]) locate(room *locator, at block[T]) (low, end int) {
	low, end = min(0, (b.size-1)*b.stride), max(0, (b.size-1)*b.stride)+b.cols
	for i, loop := range b.loops[:b.cut+1] {
		if i == b.cut {
			loop.count = at.steps
		}
		low, end = low+min(0, (loop.count-1)*loop.table), end+max(0, (loop.count-1)*loop.table)
	}
	n := at.steps * b.perStep
	starts, offsets, idx := room.starts[:n], room.offsets[:n], b.idx.Data[at.idx:]
	if room.idxOffsets != nil {
		picked := elem.Slice[I](room.picked)[:n]
		dispatch.Gather(b.level, picked, idx[:room.idxOffsets[n-1]+1], room.idxOffsets[:n])
		idx = picked
	}
	if b.mode == flat.Strict {
		index.Locate(b.level, starts, idx[:n], offsets, -low, b.stride)
	} else {
		flat.ResolveIndices(b.level, starts, idx[:n], b.size, b.mode)
		index.Locate(b.level, starts, starts, offsets, -low, b.stride)
	}
	return low, end
}
