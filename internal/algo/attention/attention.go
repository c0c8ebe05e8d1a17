// Package attention is linear attention, and scaled dot-product attention in blocks, with an online softmax.
//
// In the latter, the queries of all heads that share a head of keys are the rows of one problem, in the order of
// their positions. A worker takes a block of those rows past one block of keys after another,
// and makes the scores for a strip of rows at a time, so that they never leave the cache.
package attention

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/dispatch/sequence"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// The sizes of blocks. Results depend on them, so they do not depend on the workers.
const (
	rowUnit   = 6 // the height of a tile
	stripRows = 96
	blockRows = 192
	blockKeys = 256
)

// Problem is a call whose Dst is not empty. Dst may be Q.
type Problem[T elem.Float] struct {
	Level              dispatch.Level
	Crew               *parallel.Crew
	Dst, Q, K, V, Bias Operand[T]
	Mask               Operand[bool]

	Batch, KeyHeads, Group int // Group is the heads of Q for each head of K and V
	Queries, Keys          int
	Depth, Width           int // the columns of Q and K, and those of V and Dst
	Scale                  T
	// Query i sees the keys up to i + Offset, which is from −Queries to Keys.
	Offset int
}

// Attend computes Dst, over the workers.
func (p *Problem[T]) Attend() {
	rows := p.Queries * p.Group
	j := job[T]{Problem: *p, step: dense.EvenStep(rows, blockRows, rowUnit)}
	j.blocks = (rows-1)/j.step + 1
	perKey := (parallel.Product.Times(p.Depth+p.Width) + parallel.Exponential).Times(max(rows, dense.Few))
	parallel.For(j, p.Batch*p.KeyHeads*j.blocks, perKey.Times(p.Batch*p.KeyHeads).Of(p.seenBy(p.Queries-1)).On(p.Crew))
}

// seenBy returns how many keys, from the first, a query sees.
func (p *Problem[T]) seenBy(query int) int { return max(0, p.Offset+min(query+1, p.Keys-p.Offset)) }

// job has an item for each block of rows.
type job[T elem.Float] struct {
	Problem[T]
	step, blocks int // rows in a block, and blocks for a head of keys
}

func (j job[T]) Run(from, to int) {
	rows, keys := min(j.step, j.Queries*j.Group), min(blockKeys, j.Keys)
	var loans lender[T]
	b := block[T]{
		Problem: j.Problem, stride: dense.WholeLines[T](keys),
		queries: loans.borrow(rows * j.Depth), outputs: loans.borrow(rows * j.Width), peaks: loans.borrow(rows), sums: loans.borrow(rows),
	}
	b.scores, b.biases = loans.borrow(min(rows, stripRows)*b.stride), loans.borrow(keys)
	if rows > stripRows {
		b.keyRoom, b.valueRoom = loans.borrow(dense.PanelsLen[T](j.Depth, keys)), loans.borrow(dense.PanelsLen[T](keys, j.Width))
	}
	for item := from; item < to && !j.Crew.Stopped(); item++ {
		// Under a causal mask the last rows take longest, so they go first.
		head, first := item/j.blocks, (j.blocks-1-item%j.blocks)*j.step
		b.batch, b.keyHead, b.first, b.rows = head/j.KeyHeads, head%j.KeyHeads, first, min(rows, j.Queries*j.Group-first)
		b.attend()
	}
	loans.release()
}

// lender keeps the loans of a block.
type lender[T elem.Float] struct {
	loans [8]*scratch.Loan
	n     int
}

func (l *lender[T]) borrow(n int) (room []T) {
	room, l.loans[l.n] = scratch.Get[T](n)
	l.n++
	return room
}

func (l *lender[T]) release() {
	for _, loan := range l.loans[:l.n] {
		loan.Release()
	}
}

// block is some rows, and the room to work on them.
type block[T elem.Float] struct {
	Problem[T]
	batch, keyHead, first, rows int

	queries, outputs, peaks, sums []T // for each row
	scores                        []T // for each row of a strip
	stride                        int // of scores
	biases                        []T
	keyRoom, valueRoom            []T // for panels
}

// position returns which query a row is.
func (b *block[T]) position(row int) position {
	return position{b.batch, b.keyHead*b.Group + (b.first+row)%b.Group, (b.first + row) / b.Group}
}

func (b *block[T]) attend() {
	for row := range b.rows {
		query := b.queries[row*b.Depth:]
		copy(query, b.Q.line(query, b.position(row), 0, b.Depth))
	}
	dispatch.Fill(b.Level, b.peaks, leastFinite[T]())
	clear(b.sums)
	clear(b.outputs)
	for key, end := 0, b.seenBy(b.position(b.rows-1).row); key < end && !b.Crew.Stopped(); key += blockKeys {
		b.takeKeys(key, min(blockKeys, end-key))
	}
	for row, sum := range b.sums[:b.rows] {
		output := b.outputs[row*b.Width:][:b.Width]
		if sum == 0 { // every key is hidden
			clear(output)
		} else {
			dispatch.DivideScalar(b.Level, output, output, sum)
		}
		b.Dst.setLine(b.position(row), output)
	}
}

// leastFinite is where a peak starts. If it were −Inf, a hidden score minus the peak would be NaN.
func leastFinite[T elem.Float]() T {
	least := -math.MaxFloat64
	if elem.Size[T]() == 4 {
		least = -math.MaxFloat32
	}
	return T(least)
}

// takeKeys adds n keys, from the given one, to the softmax of each row that sees any.
func (b *block[T]) takeKeys(key, n int) {
	from := position{b.batch, b.keyHead, key}
	score := dense.Product[T]{Level: b.Level, Depth: b.Depth, Cols: n, B: matrixFrom(&b.K, from).Transposed(), Out: dense.Into(b.scores, b.stride)}
	weigh := dense.Product[T]{Level: b.Level, Cols: b.Width, A: dense.RowMajor(b.scores, b.stride), B: matrixFrom(&b.V, from)}
	score.Out.Alpha, score.Out.Crew = b.Scale, b.Crew
	var keys dense.Panels[T]
	if b.rows > stripRows { // else the products do better to choose for themselves
		keys, weigh.Packed = dense.Pack(b.Level, b.keyRoom, score.B, b.Depth, n), dense.Pack(b.Level, b.valueRoom, weigh.B, n, b.Width)
	}
	for row, step := 0, dense.EvenStep(b.rows, stripRows, rowUnit); row < b.rows; row += step {
		end := min(row+step, b.rows)
		seen := min(n, b.seenBy(b.position(end-1).row)-key)
		if seen <= 0 {
			continue
		}
		if keys.Cols > 0 {
			score.Cols = min(n, (seen+keys.Width-1)/keys.Width*keys.Width)
			score.Packed = keys.Columns(0, score.Cols)
		}
		score.Rows, score.A = end-row, dense.RowMajor(b.queries[row*b.Depth:], b.Depth)
		score.Run()
		b.mask(row, end, key, seen)

		outputs := b.outputs[row*b.Width:]
		sequence.OnlineSoftmax(b.Level, b.scores, b.peaks[row:end], b.sums[row:end], outputs, seen, b.stride, b.Width)
		weigh.Rows, weigh.Depth = end-row, seen
		weigh.Out = dense.Onto(outputs, b.Width)
		weigh.Out.Crew = b.Crew
		weigh.Run()
	}
}

// mask adds the bias to the scores of a strip for n keys, and makes those that are hidden −Inf.
func (b *block[T]) mask(from, to, key, n int) {
	biased, masked := len(b.Bias.data) > 0, len(b.Mask.data) > 0
	if !biased && !masked && b.seenBy(b.position(from).row)-key >= n {
		return
	}
	var room [blockKeys]bool
	hidden := T(math.Inf(-1))
	for row := from; row < to; row++ {
		at, scores := b.position(row), b.scores[(row-from)*b.stride:][:n]
		if biased {
			dispatch.Add(b.Level, scores, scores, b.Bias.line(b.biases, at, key, n))
		}
		if masked {
			dispatch.WhereElseScalar(b.Level, scores, b.Mask.line(room[:], at, key, n), scores, hidden)
		}
		if seen := max(0, b.seenBy(at.row)-key); seen < n {
			dispatch.Fill(b.Level, scores[seen:], hidden)
		}
	}
}
