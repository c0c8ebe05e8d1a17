package schedule

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// strips is the operator that takes some elementwise steps, a strip at a time.
type strips struct {
	steps            []stripStep
	elements, length int // of each output, and of a strip
	buffers          int // for what passes between the steps, each of one strip
	plan             ir.Plan
}

type stripStep struct {
	step
	cols     int
	operands []stripOperand // the output, then the inputs
}

// A home is where the memory of an operand is.
type home struct {
	kind  homeKind
	index int
}

type homeKind int

const (
	inInput homeKind = iota
	inOutput
	inBuffer
)

// A stripOperand has its layouts ready, for a strip and for the last one. Only their memory changes.
type stripOperand struct {
	home
	layouts [2]ir.Tensor
	bytes   [2]int // that each spans
	step    int    // the bytes from one strip to the next
}

func newStripOperand(matrix ir.Tensor, at home, rows, lastRows int) stripOperand {
	o := stripOperand{home: at, layouts: [2]ir.Tensor{matrix, matrix}}
	if matrix.Len <= 1 {
		return o
	}
	if at.kind != inBuffer {
		o.step = rows * matrix.Strides[0] * int(matrix.Width)
	}
	for i, rows := range [...]int{rows, lastRows} {
		t := &o.layouts[i]
		o.bytes[i] = ((rows-1)*t.Strides[0] + (t.Sizes[1]-1)*t.Strides[1] + 1) * int(t.Width)
		t.Sizes[0], t.Offset, t.Inline, t.Data = rows, 0, true, nil
		t.Settle()
		t.Inline, t.Dense = false, isWhole(&matrix)
	}
	return o
}

func (o *strips) Plan([]ir.Tensor) (ir.Plan, error) { return o.plan, nil }

func (o *strips) String() string {
	var names []string
	for _, s := range o.steps {
		names = append(names, ir.NameOf(s.op))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), "+")
}

// A bench is what one goroutine needs for a step. It is pooled, since a Run makes its operands escape.
type bench struct {
	operands []ir.Tensor
	failure  atomic.Pointer[error]
}

var benches = sync.Pool{New: func() any { return new(bench) }}

func (o *strips) run(out, in []ir.Tensor) error {
	shared := benches.Get().(*bench)
	defer benches.Put(shared)
	parallel.For(stripJob{o, out, in, &shared.failure}, (o.elements-1)/o.length+1, parallel.Cheap.Times(len(o.steps)).Of(o.elements).On(out[0].Crew))
	if err := shared.failure.Swap(nil); err != nil {
		return *err
	}
	return nil
}

type stripJob struct {
	*strips
	out, in []ir.Tensor
	failure *atomic.Pointer[error]
}

func (j stripJob) Run(from, to int) {
	const line = Alignment / 8
	words := (j.length + line - 1) / line * line // of a buffer, whatever its type
	room, loan := scratch.Get[uint64](j.buffers * words)
	defer loan.Release()
	b, crew := benches.Get().(*bench), j.out[0].Crew
	defer benches.Put(b)
	for strip := from; strip < to && !crew.Stopped(); strip++ {
		which := 0
		if (strip+1)*j.length >= j.elements {
			which = 1
		}
		for i := range j.steps {
			s := &j.steps[i]
			b.operands = resized(b.operands, len(s.operands))
			for k := range s.operands {
				o, t := &s.operands[k], &b.operands[k]
				var memory []byte
				switch o.kind {
				case inInput:
					memory = j.in[o.index].Data
				case inOutput:
					memory = j.out[o.index].Data
				case inBuffer:
					memory = elem.Slice[byte](room[o.index*words:])
				}
				if o.bytes[which] == 0 { // one element, or absent
					*t = j.in[o.index]
					continue
				}
				*t = o.layouts[which]
				t.Data, t.Crew = memory[strip*o.step:][:o.bytes[which]], crew
			}
			if err := s.plan.Run(b.operands[:1], b.operands[1:]); err != nil {
				failure := s.blame(err)
				j.failure.Store(&failure)
			}
		}
	}
	clear(b.operands[:cap(b.operands)])
}
