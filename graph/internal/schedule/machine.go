package schedule

import (
	"context"
	"time"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/parallel"
)

// Machine is what one goroutine needs to run schedules.
type Machine struct {
	Memories [][]byte // the arena, then each input, then each output
	Crew     parallel.Crew
	Observe  func(Report) // if not nil, is told of each step
	operands []ir.Tensor
	pullers  pullers
}

// Report is what a step did.
type Report struct {
	Name, Op     string
	Shape        []int
	Time         time.Duration
	MultiplyAdds float64
}

// Run takes the steps, until one fails or the context ends.
func (m *Machine) Run(ctx context.Context, s *Schedule) error {
	for i := range s.steps {
		step, start := &s.steps[i], m.now()
		err := m.take(step)
		if ctx.Err() != nil { // first, since a step that was stopped leaves anything
			return ctx.Err()
		}
		if err != nil {
			return err
		}
		if m.Observe != nil {
			m.report(step, time.Since(start))
		}
	}
	return nil
}

func (m *Machine) take(s *step) error {
	if s.chain != nil {
		return m.runChain(s)
	}
	m.operands = resized(m.operands, len(s.out)+len(s.in))
	out, in := m.operands[:len(s.out)], m.operands[len(s.out):]
	for i := range out {
		m.bind(&out[i], &s.out[i])
	}
	for i := range in {
		m.bind(&in[i], &s.in[i])
	}
	if err := s.plan.Run(out, in); err != nil {
		return s.blame(err)
	}
	return nil
}

// bind sets t to the tensor that lies at a place.
func (m *Machine) bind(t *ir.Tensor, at *place) {
	if *t = at.Tensor; at.buffer != nil && t.Len > 0 {
		t.Bind(m.Memories[at.buffer.memory][at.buffer.offset:])
		t.Roomy = at.buffer.memory == inArena
	}
	if !t.Absent() {
		t.Crew = &m.Crew
	}
}

// now reads the clock only for an observer.
func (m *Machine) now() (now time.Time) {
	if m.Observe != nil {
		now = time.Now()
	}
	return now
}

// report shares the time of a chain among its links, as its first worker spent it.
func (m *Machine) report(s *step, took time.Duration) {
	if s.chain == nil {
		result := &s.out[0]
		if run, ok := s.op.(*strips); ok { // whose own outputs are mere lists
			result = &run.steps[len(run.steps)-1].out[0]
		}
		m.Observe(Report{Time: took, Name: s.name, Op: ir.NameOf(s.op), Shape: result.Dims(), MultiplyAdds: s.plan.Work})
		return
	}
	all := time.Nanosecond
	for _, spent := range m.pullers[0].spent {
		all += spent
	}
	for i, spent := range m.pullers[0].spent {
		m.report(&s.chain.links[i].step, time.Duration(float64(took)*float64(spent)/float64(all)))
	}
}

// Forget drops the references to the memory of the last run.
func (m *Machine) Forget() {
	clear(m.Memories[:cap(m.Memories)])
	clear(m.operands[:cap(m.operands)])
	for i := range m.pullers[:cap(m.pullers)] {
		p := &m.pullers[:cap(m.pullers)][i]
		clear(p.operands[:cap(p.operands)])
		p.chain, p.room = nil, nil
	}
}
