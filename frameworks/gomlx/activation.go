package gomlx

import (
	"math"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapeinference"
)

// The constants of GoMLX's activations.
const (
	leakySlope       = 0.3
	hardSigmoidSlope = 0.2
	seluAlpha        = 1.6732632423543772
	seluScale        = 1.0507009873554805
	geluCubic        = 0.044715
)

// A formula is an emitter for floats of one working type.
type formula struct {
	*emitter
	t dtypes.DType
}

func (e *emitter) formulaFor(t dtypes.DType) formula { return formula{e, working(t)} }

func (f formula) n(number float64) node             { return f.number(f.t, number) }
func (f formula) scale(x node, factor float64) node { return f.mul(x, f.n(factor)) }
func (f formula) plus(x node, term float64) node    { return f.add(x, f.n(term)) }
func (f formula) complement(x node) node            { return f.sub(f.n(1), x) }
func (f formula) above(x node, bound float64) node  { return f.op("Greater", x, f.n(bound)) }
func (f formula) below(x node, bound float64) node  { return f.op("Less", x, f.n(bound)) }
func (f formula) halves(x node) (gate, values node) {
	parts := f.emitMany("Split", along(-1), 2, x)
	return parts[0], parts[1]
}

func (f *function) FusedActivation(operand handle, config compute.ActivationConfig) (_ handle, err error) {
	defer f.building("FusedActivation")(&err)
	x := f.float(operand)
	shape := must(shapeinference.FusedActivation(x.shape, config))
	return f.rounded(shape, f.formulaFor(shape.DType).activate(f.widen(x), config)), nil
}

func (f formula) activate(x node, config compute.ActivationConfig) node {
	switch config.Type {
	case compute.ActivationNone:
		return x
	case compute.ActivationRelu:
		return f.op("Relu", x)
	case compute.ActivationSigmoid:
		return f.op("Sigmoid", x)
	case compute.ActivationHardSigmoid:
		return f.emit("HardSigmoid", attributes{"alpha": graph.Float(hardSigmoidSlope)}, x)
	case compute.ActivationLeakyRelu:
		return f.emit("LeakyRelu", attributes{"alpha": graph.Float(leakySlope)}, x)
	case compute.ActivationSelu:
		return f.scale(f.emit("Elu", attributes{"alpha": graph.Float(seluAlpha)}, x), seluScale)
	case compute.ActivationSilu:
		return f.mul(x, f.op("Sigmoid", x))
	case compute.ActivationHardSwish:
		return f.op("HardSwish", x)
	case compute.ActivationTanh:
		return f.op("Tanh", x)
	case compute.ActivationGelu:
		return f.op("Gelu", x)
	case compute.ActivationGeluApproximate:
		return f.emit("Gelu", attributes{"approximate": graph.Text("tanh")}, x)
	case compute.ActivationSwiGLU:
		gate, values := f.halves(x)
		return f.mul(f.activate(gate, silu), values)
	}
	support(config.Type == compute.ActivationSoftplus, "the activation %v", config.Type)
	if beta := config.EffectiveBeta(); beta != 1 {
		return f.scale(f.op("Softplus", f.scale(x, beta)), 1/beta)
	}
	return f.op("Softplus", x)
}

var silu = compute.ActivationConfig{Type: compute.ActivationSilu}

func (f *function) FusedActivationVJP(output, input, gradient handle, config compute.ActivationConfig) (_ handle, err error) {
	defer f.building("FusedActivationVJP")(&err)
	y, x, grad := f.optional(output), f.optional(input), f.float(gradient)
	shape := must(shapeinference.FusedActivationVJP(y.shape, x.shape, grad.shape, config))
	in := f.formulaFor(shape.DType)
	if config.Type.VJPRequiresInput() {
		return f.rounded(shape, in.gradientFromInput(f.widen(x), f.widen(grad), config)), nil
	}
	activated := f.widen(y)
	if activated == nil {
		activated = in.activate(f.widen(x), config)
	}
	return f.rounded(shape, in.gradientFromOutput(activated, f.widen(grad), config)), nil
}

// gradientFromOutput is for the activations whose slope follows from their result y.
func (f formula) gradientFromOutput(y, grad node, config compute.ActivationConfig) node {
	switch config.Type {
	case compute.ActivationNone:
		return grad
	case compute.ActivationRelu:
		return f.where(f.above(y, 0), grad, f.n(0))
	case compute.ActivationSigmoid:
		return f.mul(grad, f.mul(y, f.complement(y)))
	case compute.ActivationHardSigmoid:
		return f.where(f.op("And", f.above(y, 0), f.below(y, 1)), f.scale(grad, hardSigmoidSlope), f.n(0))
	case compute.ActivationLeakyRelu:
		return f.where(f.below(y, 0), f.scale(grad, leakySlope), grad)
	case compute.ActivationSelu:
		return f.mul(grad, f.where(f.above(y, 0), f.n(seluScale), f.plus(y, seluScale*seluAlpha)))
	}
	support(config.Type == compute.ActivationTanh, "the gradient of %v from its result", config.Type)
	return f.mul(grad, f.complement(f.mul(y, y)))
}

func (f formula) gradientFromInput(x, grad node, config compute.ActivationConfig) node {
	// x·σ(u) has the slope σ(u)·(1 + x·u′·(1 − σ(u))).
	gated := func(u, xTimesSlope node) node {
		s := f.op("Sigmoid", u)
		return f.mul(grad, f.mul(s, f.plus(f.mul(xTimesSlope, f.complement(s)), 1)))
	}
	switch config.Type {
	case compute.ActivationSilu:
		return gated(x, x)
	case compute.ActivationGeluApproximate: // since (1 + tanh v)/2 is σ(2v)
		line, cubic := f.scale(x, 2*math.Sqrt(2/math.Pi)), f.scale(f.mul(x, x), geluCubic)
		return gated(f.mul(line, f.plus(cubic, 1)), f.mul(line, f.plus(f.scale(cubic, 3), 1)))
	case compute.ActivationGelu:
		cumulative := f.plus(f.scale(f.op("Erf", f.scale(x, 1/math.Sqrt2)), 0.5), 0.5)
		density := f.op("Exp", f.plus(f.scale(f.mul(x, x), -0.5), -math.Log(2*math.Pi)/2))
		return f.mul(grad, f.add(cumulative, f.mul(x, density)))
	case compute.ActivationHardSwish:
		return f.where(f.above(x, -3), f.where(f.below(x, 3), f.mul(grad, f.plus(f.scale(x, 1.0/3), 0.5)), grad), f.n(0))
	case compute.ActivationSwiGLU:
		gate, values := f.halves(x)
		return f.concat(-1, f.gradientFromInput(gate, f.mul(grad, values), silu), f.mul(grad, f.activate(gate, silu)))
	}
	support(config.Type == compute.ActivationSoftplus, "the gradient of %v", config.Type)
	return f.mul(grad, f.op("Sigmoid", f.scale(x, config.EffectiveBeta())))
}

func (f *function) FusedSoftmax(operand handle, axis int) (_ handle, err error) {
	defer f.building("FusedSoftmax")(&err)
	x := f.float(operand)
	checkAxes([]int{axis}, x.shape.Rank())
	return f.result(x.shape, f.emit("Softmax", along(axis), x.node)), nil
}
