package ops

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	defineMany(map[string]lowering{
		"LSTM": func(c *Call) []*ir.Value {
			if c.flag("input_forget", false) {
				c.refuse("the attribute input_forget is 1, want 0")
			}
			o, in := c.recurrent("Sigmoid", "Tanh", "Tanh")
			t := in[inputX].Type
			in[inputC], in[inputP] = c.optional(inputC, types{t}), c.optional(inputP, types{t})
			return c.emitMany(types{t, t, t}, o, in...)
		},
		"GRU": func(c *Call) []*ir.Value {
			o, in := c.recurrent("Sigmoid", "Tanh")
			o.GRU, o.ResetFirst = true, !c.flag("linear_before_reset", false)
			return c.emitMany(types{in[inputX].Type, in[inputX].Type}, o, in...)
		},
	})
}

// The inputs of Recurrent, as ONNX has them.
const (
	inputX       = iota
	inputW       // the weights of x
	inputR       // those of h
	inputB       // the biases of both
	inputLengths // of the sequences
	inputH       // the first state
	inputC
	inputP // the peepholes
	recurrentInputs
)

// recurrent reads what LSTM and GRU share. The activations are those of one direction, and the only ones allowed.
func (c *Call) recurrent(activations ...string) (Recurrent, []*ir.Value) {
	o := Recurrent{
		Direction:  Direction(c.choice("direction", "forward", "reverse", "bidirectional")),
		BatchFirst: c.flag("layout", false), Units: c.int("hidden_size", 0),
	}
	activations = slices.Repeat(activations, o.directions())
	if a, ok := c.attribute("activations", KindTexts); ok && !slices.EqualFunc(a.Texts, activations, strings.EqualFold) {
		c.refuse("the activations are %.40q, want %q", a.Texts[:min(len(a.Texts), 8)], activations)
	}
	c.attribute("activation_alpha", KindFloats) // neither the sigmoid nor tanh has parameters
	c.attribute("activation_beta", KindFloats)
	x := c.input(inputX, floats)
	return o, []*ir.Value{
		inputX: x, inputW: c.input(inputW, like(x)), inputR: c.input(inputR, like(x)), inputB: c.optional(inputB, like(x)),
		inputLengths: c.optional(inputLengths, types{tensor.TypeInt32}), inputH: c.optional(inputH, like(x)), inputP: nil,
	}
}

// Recurrent is an LSTM or a GRU. Its outputs are each step's h, the last h and, for an LSTM, the last c.
type Recurrent struct {
	GRU, ResetFirst bool
	Direction       Direction
	BatchFirst      bool
	Units           int // 0: as the weights have it

	features int        // of x, which is known with the cells
	cells    *cells     // once constant weights are packed
	spare    *sync.Pool // of cells, for weights that each run packs
}

// Direction is the order in which Recurrent takes the steps.
type Direction int

// The directions.
const (
	Forward Direction = iota
	Backward
	Bidirectional
)

func (o Recurrent) directions() int {
	if o.Direction == Bidirectional {
		return 2
	}
	return 1
}

func (o Recurrent) Plan(in []ir.Tensor) (ir.Plan, error) {
	if o.cells == nil {
		if err := o.measure(in); err != nil {
			return ir.Plan{}, err
		}
		t := in[inputW].Type
		o.spare = &sync.Pool{New: func() any { return o.newCells(t) }}
	}
	x := &in[inputX]
	steps, batch := x.Sizes[0], x.Sizes[1]
	y, state := []int{steps, o.directions(), batch, o.Units}, []int{o.directions(), batch, o.Units}
	if o.BatchFirst {
		steps, batch = batch, steps
		y, state = []int{batch, steps, o.directions(), o.Units}, []int{batch, o.directions(), o.Units}
	}
	plan := ir.Plan{Shapes: [][]int{y, state, state}, Run: o.run, Work: product(y) * float64(len(o.gates())) * (float64(o.features) + float64(o.Units))}
	if o.GRU {
		plan.Shapes = plan.Shapes[:2]
	}
	return plan, check.First(
		checkShape("X", x, x.Sizes[0], x.Sizes[1], o.features), checkShape("sequence_lens", &in[inputLengths], batch),
		checkShape("initial_h", &in[inputH], state...), checkShape("initial_c", &in[inputC], state...))
}

func (o Recurrent) run(out, in []ir.Tensor) error {
	if o.cells == nil {
		o.cells = o.spare.Get().(*cells)
		defer o.spare.Put(o.cells)
		if err := o.cells.pack(o, in); err != nil {
			return err
		}
	}
	all := sequences{y: out[0], newH: out[1], x: in[inputX], h: in[inputH], c: in[inputC]}
	if !o.GRU {
		all.newC = out[2]
	}
	if o.BatchFirst {
		all.putStepsFirst()
	}
	lengths, batch := ir.As[int32](&in[inputLengths]), all.x.Sizes[1]
	for from, to := 0, 0; from < batch; from = to {
		steps := all.x.Sizes[0]
		if to = batch; !lengths.IsAbsent() {
			if to, steps = equalLengths(lengths, from); steps < 0 || steps > all.x.Sizes[0] {
				return fmt.Errorf("%w: sequence_lens[%d] is %d, want 0 to %d", check.ErrIndex, from, steps, all.x.Sizes[0])
			}
		}
		for direction, cell := range o.cells.each {
			if err := cell.run(all, batchPart{direction, from, to, steps, direction == 1 || o.Direction == Backward}); err != nil {
				return err
			}
		}
	}
	return nil
}

// equalLengths returns where the sequences end that are as long as the given one, and how long that is.
func equalLengths(lengths tensor.View[int32], from int) (to, length int) {
	data, offset, stride := lengths.Data(), lengths.Offset(), lengths.Stride(0)
	first := data[offset+from*stride]
	for to = from + 1; to < lengths.Len() && data[offset+to*stride] == first; {
		to++
	}
	return to, int(first)
}

// sequences is the operands of Recurrent. X has the shape [steps, batch, features], y has
// [steps, directions, batch, units], and the states, which may be absent, [directions, batch, units].
type sequences struct{ y, newH, newC, x, h, c ir.Tensor }

func (s *sequences) putStepsFirst() {
	s.y.MoveAxis(0, 2)
	for _, t := range [...]*ir.Tensor{&s.newH, &s.newC, &s.x, &s.h, &s.c} {
		if !t.Absent() {
			t.MoveAxis(0, 1)
		}
	}
}

// batchPart is one direction of the sequences from..to-1, which all have so many steps.
type batchPart struct {
	direction, from, to, steps int
	backward                   bool
}
