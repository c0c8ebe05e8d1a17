package ops

import (
	"cmp"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

type cellOps interface {
	packCell(o Recurrent, in []ir.Tensor, direction int) (cell, error)
}

// cell is the packed weights of one direction of Recurrent.
type cell interface {
	run(all sequences, part batchPart) error
}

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
	err := o.measure(weights)
	if err == nil {
		o.cells, err = o.pack(weights)
	}
	return o, rest, err
}

// measure checks the weights, and notes their sizes.
func (o *Recurrent) measure(in []ir.Tensor) error {
	o.Units, o.features = cmp.Or(o.Units, in[inputR].Sizes[2]), in[inputW].Sizes[2]
	both, err := check.Product("the hidden size", "the biases", 2, len(o.gates()), o.Units)
	return check.First(err,
		checkShape("R", &in[inputR], o.directions(), both/2, o.Units), checkShape("W", &in[inputW], o.directions(), both/2, o.features),
		checkShape("B", &in[inputB], o.directions(), both), checkShape("P", &in[inputP], o.directions(), 3*o.Units))
}

func (o Recurrent) pack(in []ir.Tensor) (cells []cell, err error) {
	cells = make([]cell, o.directions())
	for direction := range cells {
		if cells[direction], err = floatsOf[in[inputW].Type].packCell(o, in, direction); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

func (onFloats[T]) packCell(o Recurrent, in []ir.Tensor, direction int) (_ cell, err error) {
	// blocks joins blocks of rows of an input, counted from the given one, in another order.
	blocks := func(input, first int, order []int) (joined tensor.View[T]) {
		if in[input].Absent() {
			return joined
		}
		all := ir.As[T](&in[input]).Select(0, direction)
		var parts []tensor.View[T]
		for _, block := range order {
			parts = append(parts, all.Slice(0, (first+block)*o.Units, (first+block+1)*o.Units))
		}
		shape := all.Shape()
		shape[0] = len(order) * o.Units
		joined = tensor.Of(make([]T, len(order)*parts[0].Len()), shape...)
		err = check.First(err, tensor.Concat(joined, 0, parts...))
		return joined
	}
	gates, peepholes := o.gates(), blocks(inputP, 0, []int{0, 2, 1})
	weights := nn.CellWeights[T]{
		Input: blocks(inputW, 0, gates), Hidden: blocks(inputR, 0, gates), InputBias: blocks(inputB, 0, gates), HiddenBias: blocks(inputB, len(gates), gates),
	}
	var packed packedCell[T]
	switch {
	case err != nil:
	case o.GRU:
		packed.gru, err = nn.PackGRU(weights, nn.GRUOptions{ResetFirst: o.ResetFirst})
	default:
		packed.lstm, err = nn.PackLSTM(weights, peepholes)
	}
	return packed, err
}

// packedCell has one of the two.
type packedCell[T tensor.Float] struct {
	lstm *nn.LSTM[T]
	gru  *nn.GRU[T]
}

// run leaves zeros in y after the last step and, as ONNX Runtime does, in the state of a sequence without steps.
func (p packedCell[T]) run(all sequences, part batchPart) error {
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
	if p.gru != nil {
		return p.gru.Run(y, state(&all.newH), x, h)
	}
	return p.lstm.Run(y, state(&all.newH), state(&all.newC), x, h, c)
}
