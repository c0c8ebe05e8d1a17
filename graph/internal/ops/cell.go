package ops

import (
	"cmp"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

type cellOps interface {
	newCell() cell
}

// cell is the packed weights of one direction of Recurrent.
type cell interface {
	pack(o Recurrent, in []ir.Tensor, direction int) error
	run(all sequences, part batchPart) error
}

// cells has one for each direction.
type cells struct{ each []cell }

// gates returns where ONNX has each of the kernel's gates.
func (o Recurrent) gates() []int {
	if o.GRU {
		return []int{1, 0, 2}
	}
	return []int{0, 2, 3, 1}
}

// Pack takes the weights, the biases and the peepholes.
func (o Recurrent) Pack(in []*ir.Value) (ir.Op, []*ir.Value, error) {
	if o.cells != nil {
		return nil, nil, nil
	}
	weights, rest := make([]ir.Tensor, recurrentInputs), append([]*ir.Value{}, in...)
	for _, i := range []int{inputW, inputR, inputB, inputP} {
		if in[i] == nil {
			continue
		}
		if !in[i].Constant {
			return nil, nil, nil
		}
		weights[i], rest[i] = in[i].Tensor, nil
	}
	if err := o.measure(weights); err != nil {
		return nil, nil, err
	}
	o.cells = o.newCells(weights[inputW].Type)
	return o, rest, o.cells.pack(o, weights)
}

// measure checks the weights, and notes their sizes.
func (o *Recurrent) measure(in []ir.Tensor) error {
	o.Units, o.features = cmp.Or(o.Units, in[inputR].Sizes[2]), in[inputW].Sizes[2]
	both, err := check.Product("the hidden size", "the biases", 2, len(o.gates()), o.Units)
	return check.First(err,
		checkShape("R", &in[inputR], o.directions(), both/2, o.Units), checkShape("W", &in[inputW], o.directions(), both/2, o.features),
		checkShape("B", &in[inputB], o.directions(), both), checkShape("P", &in[inputP], o.directions(), 3*o.Units))
}

func (o Recurrent) newCells(t tensor.Type) *cells {
	c := new(cells)
	for range o.directions() {
		c.each = append(c.each, floatsOf[t].newCell())
	}
	return c
}

func (c *cells) pack(o Recurrent, in []ir.Tensor) (err error) {
	for direction, cell := range c.each {
		err = check.First(err, cell.pack(o, in, direction))
	}
	return err
}

// packedCell uses one of the two.
type packedCell[T tensor.Float] struct {
	isGRU bool
	lstm  nn.LSTM[T]
	gru   nn.GRU[T]
}

func (onFloats[T]) newCell() cell { return new(packedCell[T]) }

func (p *packedCell[T]) pack(o Recurrent, in []ir.Tensor, direction int) (err error) {
	room, loan := scratch.Get[T]((in[inputW].Len + in[inputR].Len + in[inputB].Len + in[inputP].Len) / o.directions())
	defer loan.Release()
	// blocks joins blocks of rows of an input, counted from the given one, in another order.
	blocks := func(input, first int, order []int) (joined tensor.View[T]) {
		if in[input].Absent() {
			return joined
		}
		all, shape := ir.As[T](&in[input]).Select(0, direction), []int{len(order) * o.Units, in[input].Sizes[2]}[:in[input].Rank-1]
		n := shape[0] * in[input].Product(2, in[input].Rank)
		joined, room = tensor.Of(room[:n], shape...), room[n:]
		for i, block := range order {
			from := (first + block) * o.Units
			err = check.First(err, tensor.Copy(joined.Slice(0, i*o.Units, (i+1)*o.Units), all.Slice(0, from, from+o.Units)))
		}
		return joined
	}
	gates, peepholes := o.gates(), blocks(inputP, 0, []int{0, 2, 1})
	weights := nn.CellWeights[T]{
		Input: blocks(inputW, 0, gates), Hidden: blocks(inputR, 0, gates), InputBias: blocks(inputB, 0, gates), HiddenBias: blocks(inputB, len(gates), gates),
	}
	if p.isGRU = o.GRU; p.isGRU {
		return check.First(err, p.gru.Repack(weights, nn.GRUOptions{ResetFirst: o.ResetFirst}))
	}
	return check.First(err, p.lstm.Repack(weights, peepholes))
}

// run leaves zeros in y after the last step and, as ONNX Runtime does, in the state of a sequence without steps.
func (p *packedCell[T]) run(all sequences, part batchPart) error {
	state := func(t *ir.Tensor) tensor.View[T] {
		if t.Absent() {
			return tensor.View[T]{}
		}
		return ir.As[T](t).Select(0, part.direction).Slice(0, part.from, part.to)
	}
	var h, c tensor.View[T]
	if part.steps > 0 {
		h, c = state(&all.h), state(&all.c)
	}
	y := ir.As[T](&all.y).Select(1, part.direction).Slice(1, part.from, part.to)
	if err := tensor.Fill(y.Slice(0, part.steps, y.Size(0)), 0); err != nil {
		return err
	}
	y = y.Slice(0, 0, part.steps)
	x := ir.As[T](&all.x).Slice(1, part.from, part.to).Slice(0, 0, part.steps)
	if part.backward {
		y, x = y.Reverse(0), x.Reverse(0)
	}
	if p.isGRU {
		return p.gru.Run(y, state(&all.newH), x, h)
	}
	return p.lstm.Run(y, state(&all.newH), state(&all.newC), x, h, c)
}
