package passes

import (
	"math"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
)

// layerNorm finds d/√(mean(d²) + ε), where d is x − mean(x) or, for the RMS norm, x itself.
func layerNorm(r *rewriter, n *ir.Node) *ir.Value {
	normalize := func(d, deviation *ir.Value) *ir.Value {
		return eitherWay(inputsOf(operandOf(deviation, ops.Sqrt), ops.Add), func(variance, epsilon *ir.Value) *ir.Value {
			return r.normalize(d, variance, epsilon)
		})
	}
	if n.Plan == nil || !isFloat(n.Out[0]) {
		return nil
	}
	if in := inputsOf(n.Out[0], ops.Div); in != nil {
		return normalize(in[0], in[1])
	}
	return eitherWay(inputsOf(n.Out[0], ops.Mul), func(d, reciprocal *ir.Value) *ir.Value {
		if in := inputsOf(reciprocal, ops.Div); in != nil {
			if one, ok := scalarBeside(d, in[0]); ok && one == 1 {
				return normalize(d, in[1])
			}
		}
		return normalize(d, operandOf(reciprocal, ops.Reciprocal))
	})
}

func (r *rewriter) normalize(d, variance, epsilon *ir.Value) *ir.Value {
	square, axes := meanOf(variance)
	e, ok := scalarBeside(d, epsilon)
	if square == nil || !ok || e < 0 || e > math.MaxFloat32 || !isSquare(square, d) {
		return nil
	}
	norm, x := ops.LayerNorm{Axis: -len(axes), Epsilon: e, RMS: true}, d
	if in := inputsOf(d, ops.Sub); in != nil {
		if averaged, over := meanOf(in[1]); averaged == in[0] && slices.Equal(over, axes) {
			norm.RMS, x = false, in[0]
		}
	}
	if axes[0] == x.Rank-len(axes) {
		return r.emit(norm, x, nil, nil)
	}
	var order []int // with the axes last
	for axis := range x.Rank {
		if !slices.Contains(axes, axis) {
			order = append(order, axis)
		}
	}
	order = append(order, axes...)
	return r.transpose(r.emit(norm, r.transpose(x, order), nil, nil), undoing(order))
}

// meanOf returns what the planned value v is the mean of, and over which axes, in order. v keeps those.
func meanOf(v *ir.Value) (x *ir.Value, axes []int) {
	op, in := madeBy[ops.Reduce](v)
	if in == nil || op.Kind != ops.ReduceMean || !op.KeepDims || in[1] == nil || in[1].Len == 0 {
		return nil, nil
	}
	for _, axis := range ir.Elements[int64](&in[1].Tensor) {
		axes = append(axes, (int(axis)+v.Rank)%v.Rank)
	}
	slices.Sort(axes)
	return in[0], axes
}

// isSquare reports whether v is d², or that of the same difference computed once more.
func isSquare(v, d *ir.Value) bool {
	isD := func(other *ir.Value) bool {
		difference := inputsOf(d, ops.Sub)
		return other == d || difference != nil && slices.Equal(inputsOf(other, ops.Sub), difference)
	}
	if in := inputsOf(v, ops.Pow); in != nil {
		power, ok := scalarBeside(d, in[1])
		return ok && power == 2 && isD(in[0])
	}
	in := inputsOf(v, ops.Mul)
	return in != nil && isD(in[0]) && isD(in[1])
}

// scaleNorm gives a layer norm the scale or the bias that follows it.
func scaleNorm(r *rewriter, n *ir.Node) *ir.Value {
	const scale, bias = 1, 2
	place := scale
	if inputsOf(n.Out[0], ops.Add) != nil {
		place = bias
	} else if inputsOf(n.Out[0], ops.Mul) == nil {
		return nil
	}
	return eitherWay(n.In, func(y, c *ir.Value) *ir.Value {
		norm, in := madeBy[ops.LayerNorm](y)
		if in == nil || y.Uses != 1 || in[place] != nil || in[bias] != nil || !c.Constant || !fitsIn(c, y) {
			return nil
		}
		return r.remake(y.Producer, norm, with(in, place, c)...)
	})
}
