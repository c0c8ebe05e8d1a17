package passes

import (
	"math"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels/nn"
)

// activation finds those that are spelled out as x times a gate, and a hard sigmoid that is a scaled clip.
func activation(r *rewriter, n *ir.Node) *ir.Value {
	if op, ok := n.Op.(ops.Binary); !ok || op != ops.Mul && op != ops.Div || !isFloat(n.Out[0]) {
		return nil
	}
	scale, factors := factorsOf(n.Out[0])
	if len(factors) == 1 {
		if line, ok := clippedLine(just(factors[0]).times(scale)); ok && math.Abs(line.terms[0])+math.Abs(line.terms[1]) <= math.MaxFloat32 {
			return r.emit(ops.Activate{Activation: nn.HardSigmoid(line.terms[1], line.terms[0])}, line.x)
		}
		return nil
	}
	return eitherWay(factors, func(x, gate *ir.Value) *ir.Value {
		if a, ok := gatedBy(x, polynomialIn(gate, deepestFormula).times(scale)); ok {
			return r.emit(ops.Activate{Activation: a}, x)
		}
		return nil
	})
}

// gatedBy returns the activation that is x times a gate.
func gatedBy(x *ir.Value, gate polynomial) (a nn.Activation, ok bool) {
	argument := func(v *ir.Value) polynomial {
		if v == nil || v == x {
			return just(v)
		}
		return polynomialIn(v, deepestFormula)
	}
	applied := func(v *ir.Value, a nn.Activation) *ir.Value { return operandOf(v, ops.Activate{Activation: a}) }
	plain, halfOnePlus, root := gate.is(gate.x, 0, 1), gate.is(gate.x, 0.5, 0.5), math.Sqrt(2/math.Pi)
	switch line, clipped := clippedLine(gate); {
	case clipped:
		return nn.HardSwish(), line.is(x, 0.5, 1.0/6)
	case plain && applied(gate.x, nn.Sigmoid()) == x:
		return nn.SiLU(), true
	case plain && applied(applied(gate.x, nn.Tanh()), nn.Softplus()) == x:
		return nn.Mish(), true
	case halfOnePlus && argument(operandOf(gate.x, ops.Erf)).is(x, 0, 1/math.Sqrt2):
		return nn.GELU(), true
	}
	return nn.GELUTanh(), halfOnePlus && argument(applied(gate.x, nn.Tanh())).is(x, 0, root, 0, 0.044715*root)
}

// clippedLine returns the line of which p is the part from 0 to 1.
func clippedLine(p polynomial) (line polynomial, ok bool) {
	op, in := madeBy[ops.Activate](p.x)
	if in == nil {
		return line, false
	}
	if slope, offset, ok := op.Activation.AsHardSigmoid(); ok {
		return polynomial{in[0], [4]float64{offset, slope}}, p.is(p.x, 0, 1)
	}
	lo, hi, ok := op.Activation.AsClip()
	line = polynomialIn(in[0], deepestFormula).times(1 / hi)
	return line, ok && lo == 0 && hi > 0 && hi <= math.MaxFloat32 && p.is(p.x, 0, 1/hi) && line.terms[2] == 0 && line.terms[3] == 0
}
