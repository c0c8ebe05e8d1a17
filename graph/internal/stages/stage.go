package stages

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/passes"
	"github.com/lanes/lanes/graph/internal/schedule"
	"github.com/lanes/lanes/internal/ground/check"
)

// A stage keeps so many schedules, each of which may have folded so many bytes of constants, such as masks.
// Many stages share the allowance of a few.
const (
	keptSchedules     = 32
	scheduleAllowance = 4 << 20
	fewStages         = 4
)

// A stage is nodes whose shapes follow from its inputs.
type stage struct {
	graph           ir.Graph
	inputs, outputs []int    // slots
	isParameter     []bool   // for each input, whether shapes depend on its elements
	control         *control // comes after the nodes, if there is one

	mutex     sync.Mutex
	schedules []remembered // the last used first
}

type remembered struct {
	key string
	*schedule.Schedule
}

func (s *stage) give(v *ir.Value, slot int) {
	s.graph.Outputs, s.outputs = append(s.graph.Outputs, v), append(s.outputs, slot)
}

func (s *stage) findParameters() {
	needed := map[*ir.Value]bool{}
	for _, n := range slices.Backward(s.graph.Nodes) {
		first := n.FirstParameter()
		if _, measures := n.Op.(ir.Measuring); !measures && slices.ContainsFunc(n.Out, func(v *ir.Value) bool { return needed[v] }) {
			first = 0
		}
		for _, v := range n.In[first:] {
			needed[v] = true
		}
	}
	for _, v := range s.graph.Inputs {
		s.isParameter = append(s.isParameter, needed[v])
	}
}

// isFixed reports whether s has only one schedule.
func (s *stage) isFixed() bool {
	return !slices.Contains(s.isParameter, true) && !slices.ContainsFunc(s.graph.Inputs, func(v *ir.Value) bool { return !v.Known() })
}

// tensors returns the inputs as far as they were known when s was compiled.
func (s *stage) tensors() []ir.Tensor {
	inputs := make([]ir.Tensor, len(s.inputs))
	for i, v := range s.graph.Inputs {
		inputs[i] = v.Tensor
	}
	return inputs
}

// appendKey appends all that a schedule depends on.
func (s *stage) appendKey(key []byte, workers int, inputs []ir.Tensor) ([]byte, error) {
	key = binary.AppendUvarint(key, uint64(workers))
	for i := range inputs {
		t := &inputs[i]
		key = append(key, byte(t.Rank))
		for _, size := range t.List() {
			key = binary.AppendUvarint(key, uint64(size))
		}
		if s.isParameter[i] {
			if t.Len > passes.MaxParameter {
				return key, fmt.Errorf("%w: a tensor that decides a shape has the shape %v, want at most %d elements", check.ErrShape, t.Dims(), passes.MaxParameter)
			}
			key = append(key, t.Data...)
		}
	}
	return key, nil
}

// recall returns the schedule for a key, or nil.
func (s *stage) recall(key []byte) *schedule.Schedule {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, found := range s.schedules {
		if found.key == string(key) {
			copy(s.schedules[1:], s.schedules[:i])
			s.schedules[0] = found
			return found.Schedule
		}
	}
	return nil
}

// schedule makes and remembers the one for some row-major inputs. Other goroutines go on meanwhile.
func (s *stage) schedule(p *Program, workers int, inputs []ir.Tensor) (*schedule.Schedule, error) {
	g := s.graph.Clone()
	for i, v := range g.Inputs {
		v.Tensor = ir.Layout(v.Type, inputs[i].Shape)
		if v.Constant = s.isParameter[i]; v.Constant {
			v.Tensor = ir.New(v.Type, v.Shape)
			copy(v.Data, inputs[i].Data)
		}
	}
	allowance := scheduleAllowance * min(1, fewStages/float64(p.stageCount))
	if err := passes.Run(g, p.Passes, &passes.Limits{Tensor: p.MaxMemory, Allowance: allowance}); err != nil {
		return nil, err
	}
	made, err := schedule.New(g, workers, p.MaxMemory)
	if err != nil {
		return nil, err
	}
	key, err := s.appendKey(nil, workers, inputs)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.schedules = slices.DeleteFunc(s.schedules, func(twin remembered) bool { return twin.key == string(key) }) // from a concurrent run
	s.schedules = slices.Insert(s.schedules[:min(len(s.schedules), keptSchedules-1)], 0, remembered{string(key), made})
	return made, err
}
