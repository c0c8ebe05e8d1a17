package gomlx

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"
)

// A layerNorm has its axes last.
type layerNorm struct {
	formula
	config      compute.FusedLayerNormConfig
	order       []int // of the axes of the input
	axes        []int // the last ones
	x           node
	gain, shift node // either may be nil
}

func (f *function) newLayerNorm(x, gamma, beta *value, config compute.FusedLayerNormConfig) layerNorm {
	rank, axes := x.shape.Rank(), orEach(config.Axes, 1, -1)
	for i, axis := range axes {
		axes[i] = fromEnd(axis, rank)
	}
	slices.Sort(axes)
	checkAxes(axes, rank)
	l := layerNorm{formula: f.formulaFor(x.shape.DType), config: config, order: append(otherAxes(rank, axes...), axes...), axes: axesBetween(rank-len(axes), rank)}
	if config.NormalizationDType.IsFloat() && config.NormalizationDType.Bits() > l.t.Bits() {
		l.t = config.NormalizationDType
	}
	l.x = l.enter(x)
	sizes := shapes.Shape{DType: l.t, Dimensions: pick(x.shape.Dimensions, axes)}
	perPosition := func(v *value) node {
		if v.node == nil {
			return nil
		}
		support(v.shape.DType.IsFloat() && (sizes.IsDynamic() || v.shape.IsDynamic() || v.shape.Size() == sizes.Size()),
			"a gain or a shift of the shape %v for the sizes %v", v.shape, sizes.Dimensions)
		return f.reshape(f.convert(v.node, v.shape.DType, l.t), f.extents(x.node, x.shape.Dimensions, axes))
	}
	if l.gain, l.shift = perPosition(gamma), perPosition(beta); l.gain != nil && config.GammaOffset != 0 {
		l.gain = l.plus(l.gain, config.GammaOffset)
	}
	return l
}

// enter gives a value of the input's shape the order of axes and the type of l. leave undoes that.
func (l *layerNorm) enter(v *value) node {
	return l.transpose(l.convert(v.node, v.shape.DType, l.t), l.order...)
}

func (l *layerNorm) leave(y node, shape shapes.Shape) node {
	return l.convert(l.transpose(y, inverse(l.order)...), l.t, shape.DType)
}

// normalize takes a gain and a shift that may be nil.
func (l *layerNorm) normalize(gain, shift node) node {
	settings := attributes{"axis": graph.Int(l.axes[0]), "epsilon": graph.Float(l.config.Epsilon)}
	if gain == nil {
		gain = l.n(1)
	}
	switch {
	case !l.config.RMSNorm:
		return l.emit("LayerNormalization", settings, l.x, gain, shift)
	case shift == nil:
		return l.emit("RMSNormalization", settings, l.x, gain)
	}
	return l.add(l.normalize(gain, nil), shift)
}

func (f *function) FusedLayerNorm(input, gamma, beta handle, config compute.FusedLayerNormConfig) (_ handle, err error) {
	defer f.building("FusedLayerNorm")(&err)
	x := f.float(input)
	l := f.newLayerNorm(x, f.optional(gamma), f.optional(beta), config)
	return f.result(x.shape, l.leave(l.normalize(l.gain, l.shift), x.shape)), nil
}

func (f *function) FusedLayerNormVJP(input, gradient, gains, shifts handle, config compute.FusedLayerNormConfig) (dx, dGamma, dBeta handle, err error) {
	defer f.building("FusedLayerNormVJP")(&err)
	x, given, gamma, beta := f.float(input), f.operand(gradient), f.optional(gains), f.optional(shifts)
	checkShapes("the gradient has the shape", []shapes.Shape{given.shape}, []shapes.Shape{x.shape})
	l := f.newLayerNorm(x, gamma, beta, config)
	grad, s := l.enter(given), l.standardize(l.x, l.axes, config.Epsilon, !config.RMSNorm)
	overRows := func(v *value, terms node) handle {
		if v.node == nil {
			return nil
		}
		sums := f.reduce("ReduceSum", terms, false, axesBetween(0, l.axes[0])...)
		return f.result(v.shape, f.reshape(f.convert(sums, l.t, v.shape.DType), f.op("Shape", v.node)))
	}
	if dGamma, dBeta = overRows(gamma, f.mul(grad, s.y)), overRows(beta, grad); l.gain != nil {
		grad = f.mul(grad, l.gain)
	}
	return f.result(x.shape, l.leave(s.gradient(grad), x.shape)), dGamma, dBeta, nil
}

// A standardization is y = (x − mean)·scale over some axes. Unless it is centred, it has no mean.
type standardization struct {
	formula
	axes                     []int
	mean, variance, scale, y node
}

func (f formula) standardize(x node, axes []int, epsilon float64, centred bool) standardization {
	s := standardization{formula: f, axes: axes}
	if centred {
		s.mean = s.average(x)
		x = f.sub(x, s.mean)
	}
	s.variance = s.average(f.mul(x, x))
	s.scale = f.rsqrt(f.plus(s.variance, epsilon))
	s.y = f.mul(x, s.scale)
	return s
}

func (s *standardization) average(x node) node { return s.reduce("ReduceMean", x, true, s.axes...) }

// gradient returns that of x, given that of y.
func (s *standardization) gradient(grad node) node {
	dx := s.sub(grad, s.mul(s.y, s.average(s.mul(grad, s.y))))
	if s.mean != nil {
		dx = s.sub(dx, s.average(grad))
	}
	return s.mul(dx, s.scale)
}
