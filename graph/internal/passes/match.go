package passes

import (
	"math"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels/tensor"
)

// madeBy returns the operator and the inputs of the node that makes v, or nil inputs if that is no O.
func madeBy[O ir.Op](v *ir.Value) (op O, in []*ir.Value) {
	if v != nil && v.Producer != nil {
		if op, ok := v.Producer.Op.(O); ok {
			return op, v.Producer.In
		}
	}
	return op, nil
}

// inputsOf returns the inputs of the node that makes v, or nil if its operator is not exactly op.
func inputsOf[O interface {
	ir.Op
	comparable
}](v *ir.Value, op O) []*ir.Value {
	if found, in := madeBy[O](v); found == op {
		return in
	}
	return nil
}

// operandOf is inputsOf for an operator with one input.
func operandOf[O interface {
	ir.Op
	comparable
}](v *ir.Value, op O) *ir.Value {
	if in := inputsOf(v, op); in != nil {
		return in[0]
	}
	return nil
}

// convOf returns the convolution that an operator is, of floats or of bytes.
func convOf(op ir.Op) (conv ops.Conv, ok bool) {
	if layer, ok := op.(ops.QuantizedLayer); ok && layer.Conv != nil {
		return *layer.Conv, true
	}
	conv, ok = op.(ops.Conv)
	return conv, ok
}

// isProduct reports whether an operator is a layer that does not convolve.
func isProduct(op ir.Op) bool {
	_, isLayer := op.(ops.Layer)
	_, convolves := convOf(op)
	return isLayer && !convolves
}

// beforeReshape returns what v is another shape of, or nil.
func beforeReshape(v *ir.Value) *ir.Value {
	if _, in := madeBy[ops.Reshape](v); in != nil {
		return in[0]
	}
	return nil
}

// eitherWay returns what try makes of two operands, in the first order in which that is not nil.
func eitherWay(in []*ir.Value, try func(a, b *ir.Value) *ir.Value) *ir.Value {
	if in == nil {
		return nil
	}
	if v := try(in[0], in[1]); v != nil {
		return v
	}
	return try(in[1], in[0])
}

func isFloat(v *ir.Value) bool { return v.Type == tensor.TypeFloat32 || v.Type == tensor.TypeFloat64 }

// isFinite reports whether c is a constant without an infinity or a NaN.
func isFinite(c *ir.Value) bool {
	return c.Constant && !slices.ContainsFunc(ops.Reals(&c.Tensor), func(n float64) bool { return n-n != 0 })
}

// isStored reports whether c is a constant with memory for each element. One that is broadcast may be huge at no cost.
func isStored(c *ir.Value) bool { return c.Constant && len(c.Data)/int(c.Width) >= c.Len }

func areOnes(list []int) bool { return !slices.ContainsFunc(list, func(n int) bool { return n != 1 }) }

// numberIn returns the one element of a constant float.
func numberIn(c *ir.Value) (n float64, ok bool) {
	if c == nil || !c.Constant || c.Len != 1 || !isFloat(c) {
		return 0, false
	}
	return ops.Only[float64](&c.Tensor), true
}

// scalarBeside is numberIn for a finite number that is known to leave the shape of x as it is.
func scalarBeside(x, c *ir.Value) (n float64, ok bool) {
	n, ok = numberIn(c)
	return n, ok && n-n == 0 && (c.Rank == 0 || x.Known() && c.Rank <= x.Rank)
}

// near reports whether a number from a graph of a type stands for a constant of mathematics.
func near(t tensor.Type, got, want float64) bool {
	tolerance := 1e-6
	if t == tensor.TypeFloat64 {
		tolerance = 1e-15
	}
	return math.Abs(got-want) <= tolerance*math.Abs(want)
}

// fitsIn reports whether v is known to broadcast to the shape of x.
func fitsIn(v, x *ir.Value) bool { return v.Known() && x.Known() && v.BroadcastsTo(&x.Shape) }

// scaled returns v as x times a number, with as many multiplications and divisions by numbers taken off it as it has.
func scaled(v *ir.Value) (x *ir.Value, scale float64) {
	x, scale = v, 1
	for range deepestFormula {
		op, in := madeBy[ops.Binary](x)
		if in == nil || op != ops.Mul && op != ops.Div {
			break
		}
		if op == ops.Mul && in[0].Constant {
			in = []*ir.Value{in[1], in[0]}
		}
		n, ok := scalarBeside(in[0], in[1])
		if !ok {
			break
		}
		if op == ops.Div {
			n = 1 / n
		}
		x, scale = in[0], scale*n
	}
	return x, scale
}
