package ops

import (
	"math"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"InstanceNormalization": func(c *Call) *ir.Value {
			x := c.input(0, floats)
			return c.emit(GroupNorm{Epsilon: c.epsilon()}, x, c.input(1, like(x)), c.input(2, like(x)))
		},
		"GroupNormalization": lowerGroupNorm,
		"RMSNormalization":   lowerRMSNorm,
	})
	defineMany(map[string]lowering{"BatchNormalization": lowerBatchNorm, "LayerNormalization": lowerLayerNorm})
}

type normOps interface {
	batchNorm(o BatchNorm) run
	groupNorm(o GroupNorm) run
	layerNorm(o LayerNorm, perRow bool) run
	moments(axes []int) run
}

func (c *Call) epsilon() float64 {
	epsilon := c.float("epsilon", float64(float32(1e-5)))
	if !(epsilon >= 0 && epsilon <= math.MaxFloat32) {
		c.refuse("the attribute epsilon is %v, want a finite number of at least 0", epsilon)
	}
	return epsilon
}

// stashType reads the precision that is asked of a mean and a variance. The kernels merge theirs in float64, whichever it is.
func (c *Call) stashType() tensor.Type {
	t := c.elementType("stash_type", tensor.TypeFloat32)
	if !isFloat(t) {
		c.refuse("the attribute stash_type is %v, want one of %v", t, floats)
		return tensor.TypeFloat32
	}
	return t
}

// perChannel plans a normalisation whose inputs after the first have an entry for each channel.
func perChannel(normalize run, in []ir.Tensor, channels int) (ir.Plan, error) {
	plan, err := elementwise(in[0].Type, normalize, in[:1])
	for i, name := range []string{"the scale", "the bias", "the mean", "the variance"}[:len(in)-1] {
		err = check.First(err, checkShape(name, &in[1+i], channels))
	}
	return plan, err
}

func lowerBatchNorm(c *Call) []*ir.Value {
	x, norm, momentum := c.input(0, floats), BatchNorm{c.epsilon()}, c.float("momentum", float64(float32(0.9)))
	scale, bias := c.asPreciseAs(x, c.input(1, floats)), c.asPreciseAs(x, c.input(2, floats))
	mean, variance := c.input(3, floats), c.input(4, floats)
	if !c.flag("training_mode", false) {
		return []*ir.Value{c.emit(norm, x, scale, bias, c.asPreciseAs(x, mean), c.asPreciseAs(x, variance))}
	}
	running := func(old, current *ir.Value) *ir.Value {
		return c.emit(Add, c.emit(Mul, old, Number(old.Type, momentum)), c.emit(Mul, c.cast(current, old.Type), Number(old.Type, 1-momentum)))
	}
	currentMean, currentVariance := c.moments(Moments{PerChannel: true}, x)
	return []*ir.Value{c.emit(norm, x, scale, bias, currentMean, currentVariance), running(mean, currentMean), running(variance, currentVariance)}
}

// BatchNorm normalises x with a scale, a bias, a mean and a variance for each channel. An x of one axis has one channel.
type BatchNorm struct{ Epsilon float64 }

func (o BatchNorm) Plan(in []ir.Tensor) (ir.Plan, error) {
	x, channels := &in[0], in[0].Sizes[1]
	switch x.Rank {
	case 0:
		return ir.Plan{}, shapeError("the input has no axes, want at least a batch")
	case 1:
		channels = 1
	}
	return perChannel(floatsOf[x.Type].batchNorm(o), in, channels)
}

func (onFloats[T]) batchNorm(o BatchNorm) run {
	return func(out, in []ir.Tensor) error {
		dst, x := ir.As[T](&out[0]), ir.As[T](&in[0])
		if x.Rank() == 1 {
			dst, x = dst.Unsqueeze(1), x.Unsqueeze(1)
		}
		return nn.BatchNorm(dst, x, ir.As[T](&in[1]), ir.As[T](&in[2]), ir.As[T](&in[3]), ir.As[T](&in[4]), o.Epsilon)
	}
}

func lowerGroupNorm(c *Call) *ir.Value {
	c.require("num_groups")
	c.stashType()
	x := c.input(0, floats)
	return c.emit(GroupNorm{c.count("num_groups"), c.epsilon()}, x, c.input(1, like(x)), c.input(2, like(x)))
}

// GroupNorm normalises each group of channels of each image of x, with a scale and a bias for each channel.
type GroupNorm struct {
	Groups  int // 0: one for each channel
	Epsilon float64
}

func (o GroupNorm) Plan(in []ir.Tensor) (ir.Plan, error) {
	x, channels := &in[0], in[0].Sizes[1]
	if o.Groups == 0 {
		o.Groups = max(channels, 1)
	}
	switch {
	case x.Rank < 2:
		return ir.Plan{}, shapeError("the input has the shape %v, want at least a batch and channels", x.Dims())
	case channels%o.Groups != 0:
		return ir.Plan{}, shapeError("the input has %d channels, want a multiple of the %d groups", channels, o.Groups)
	}
	return perChannel(floatsOf[x.Type].groupNorm(o), in, channels)
}

func (onFloats[T]) groupNorm(o GroupNorm) run {
	return func(out, in []ir.Tensor) error {
		return nn.GroupNorm(ir.As[T](&out[0]), ir.As[T](&in[0]), ir.As[T](&in[1]), ir.As[T](&in[2]), o.Groups, o.Epsilon)
	}
}

func lowerLayerNorm(c *Call) []*ir.Value {
	x, norm := c.input(0, floats), LayerNorm{Axis: c.int("axis", -1), Epsilon: c.epsilon()}
	y, stash := c.emit(norm, x, c.input(1, like(x)), c.optional(2, like(x))), c.stashType()
	if !c.wants(1) && !c.wants(2) {
		return []*ir.Value{y}
	}
	mean, variance := c.moments(Moments{Axis: norm.Axis}, c.cast(x, computedAs(x.Type)))
	deviation := c.emit(Sqrt, c.emit(Add, variance, Number(variance.Type, norm.Epsilon)))
	return []*ir.Value{y, c.cast(mean, stash), c.cast(c.emit(Reciprocal, deviation), stash)}
}

// lowerRMSNorm gives the result the type of the scale.
func lowerRMSNorm(c *Call) *ir.Value {
	c.stashType()
	x, scale, norm := c.input(0, floats), c.input(1, floats), LayerNorm{Axis: c.int("axis", -1), Epsilon: c.epsilon(), RMS: true}
	return c.cast(c.emit(norm, x, c.asPreciseAs(x, scale), nil), scale.Type)
}

// LayerNorm normalises x over the axes from Axis on. Its scale and its bias broadcast to x, and either may be absent.
type LayerNorm struct {
	Axis    int
	Epsilon float64
	RMS     bool // takes the mean as 0
}

func (o LayerNorm) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	axis, err := axisOf(o.Axis, x.Rank)
	if err != nil {
		return ir.Plan{}, err
	}
	perRow := false
	for i := 1; i < len(in); i++ {
		if !in[i].BroadcastsTo(&x.Shape) {
			return ir.Plan{}, shapeError("input %d has the shape %v, want one that broadcasts to %v", i, in[i].Dims(), x.Dims())
		}
		perRow = perRow || in[i].Product(0, max(0, in[i].Rank-(x.Rank-axis))) != 1
	}
	return elementwise(x.Type, floatsOf[x.Type].layerNorm(o, perRow), in[:1])
}

// layerNorm applies the scale and the bias afterwards if they differ from row to row.
func (onFloats[T]) layerNorm(o LayerNorm, perRow bool) run {
	kernel := nn.LayerNorm[T]
	if o.RMS {
		kernel = nn.RMSNorm[T]
	}
	return func(out, in []ir.Tensor) error {
		dst, x, scale, bias := ir.As[T](&out[0]), ir.As[T](&in[0]), ir.As[T](&in[1]), ir.As[T](&in[2])
		if !perRow {
			return kernel(dst, x, scale, bias, o.Axis, o.Epsilon)
		}
		var none tensor.View[T]
		err := kernel(dst, x, none, none, o.Axis, o.Epsilon)
		if !scale.IsAbsent() {
			err = check.First(err, tensor.Multiply(dst, dst, scale))
		}
		if !bias.IsAbsent() {
			err = check.First(err, tensor.Add(dst, dst, bias))
		}
		return err
	}
}
