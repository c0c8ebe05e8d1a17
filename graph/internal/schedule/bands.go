package schedule

import (
	"slices"
	"time"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/parallel"
)

// A puller is one worker of a chain. It asks the last link for rows, and each link asks the one before for those that it lacks.
type puller struct {
	*chain
	machine  *Machine
	room     []byte
	image    int
	held     []rows // by the buffer of each link
	spent    []time.Duration
	operands []ir.Tensor
	err      error
}

type rows struct{ from, to int }

// pullers is a job with an item for each worker.
type pullers []puller

func (ps pullers) Run(from, to int) {
	for worker := from; worker < to; worker++ {
		p := &ps[worker]
		last := len(p.links) - 1
		parts, height := p.links[0].out[0].Sizes[0]*p.shares, p.links[last].height()
		for part := cut(parts, worker, len(ps)); part < cut(parts, worker+1, len(ps)); part++ {
			p.image = part / p.shares
			clear(p.held)
			p.compute(last, rows{cut(height, part%p.shares, p.shares), cut(height, part%p.shares+1, p.shares)})
		}
	}
}

// cut returns where a part of n starts.
func cut(n, part, parts int) int { return int(int64(n) * int64(part) / int64(parts)) }

// runChain takes a step that is a chain.
func (m *Machine) runChain(s *step) error {
	c, room := s.chain, m.Memories[inArena][s.out[1].buffer.offset:]
	m.pullers = resized(m.pullers, c.workers)
	for i := range m.pullers {
		p := &m.pullers[i]
		p.chain, p.machine, p.room, p.err = c, m, room[i*c.bytes:], nil
		p.held, p.spent = resized(p.held, len(c.links)), resized(p.spent, len(c.links))
		clear(p.spent)
	}
	parallel.For(m.pullers, c.workers, parallel.Everyone(&m.Crew))
	for i := range m.pullers {
		if err := m.pullers[i].err; err != nil {
			return err
		}
	}
	return nil
}

// resized keeps what lies beyond the length, for later.
func resized[S ~[]E, E any](s S, n int) S { return slices.Grow(s[:0], n)[:n] }

// compute has a link write some rows: the last to the output of the chain, and any other to its buffer.
func (p *puller) compute(position int, wanted rows) {
	l := &p.links[position]
	for from, step := wanted.from, dense.EvenStep(wanted.to-wanted.from, l.band, 1); from < wanted.to && p.err == nil && !p.machine.Crew.Stopped(); from += step {
		band := rows{from, min(from+step, wanted.to)}
		window, above, below := band, 0, 0
		if w := &l.plan.Rows.Window; l.plan.Rows.Run != nil {
			first, end, height := band.from*w.Stride-w.Before, (band.to-1)*w.Stride-w.Before+w.Reach(), l.in[0].Sizes[rowAxis]
			window, above, below = rows{max(first, 0), min(end, height)}, max(-first, 0), max(end-height, 0)
		}
		if l.feed == 0 {
			p.hold(position-1, window)
		} else if l.feed > 0 {
			p.hold(position-1, band)
		}
		p.bind(position, band, window)
		start, out, in := p.machine.now(), p.operands[:1], p.operands[1:]
		var err error
		if l.plan.Rows.Run != nil {
			err = l.plan.Rows.Run(above, below, out, in)
		} else {
			err = l.plan.Run(out, in)
		}
		if p.spent[position] += p.machine.now().Sub(start); err != nil {
			p.err = l.blame(err)
		}
	}
}

// hold makes the buffer of a link start with some rows. It moves those that it has, which no other worker needs.
func (p *puller) hold(position int, wanted rows) {
	l, had := &p.links[position], p.held[position]
	if buffer := p.room[l.offset:]; had.to > wanted.from {
		copy(buffer, buffer[(wanted.from-had.from)*l.rowBytes():(had.to-had.from)*l.rowBytes()])
	}
	p.held[position] = wanted
	p.compute(position, rows{max(wanted.from, had.to), wanted.to})
}

// bind sets the operands for a band of a link's output, whose first input is needed in a window.
func (p *puller) bind(position int, band, window rows) {
	l := &p.links[position]
	p.operands = resized(p.operands, 1+len(l.in))
	if position < len(p.links)-1 {
		p.bindBuffer(&p.operands[0], position, band)
	} else {
		p.bindBand(&p.operands[0], &l.out[0], band)
	}
	for i := range l.in {
		wanted := band
		if i == 0 {
			wanted = window
		}
		if i == l.feed {
			p.bindBuffer(&p.operands[1+i], position-1, wanted)
		} else {
			p.bindBand(&p.operands[1+i], &l.in[i], wanted)
		}
	}
}

func (p *puller) bindBuffer(t *ir.Tensor, position int, band rows) {
	l := &p.links[position]
	*t = l.out[0].Tensor
	t.Sizes[0], t.Sizes[rowAxis], t.Crew, t.Roomy = 1, band.to-band.from, &p.machine.Crew, true
	t.Bind(p.room[l.offset+(band.from-p.held[position].from)*l.rowBytes():])
}

// bindBand narrows an operand along the axes in which it does not broadcast.
func (p *puller) bindBand(t *ir.Tensor, at *place, band rows) {
	if p.machine.bind(t, at); t.Rank == 4 && t.Sizes[0] > 1 {
		t.Narrow(0, p.image, 1, 1)
	}
	if axis := t.Rank - 2; axis >= 0 && t.Sizes[axis] > 1 {
		t.Narrow(axis, band.from, band.to-band.from, 1)
	}
}
