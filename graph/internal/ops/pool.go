package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() {
	define(map[string]func(*Call) *ir.Value{
		"AveragePool": func(c *Call) *ir.Value {
			pool := c.pool()
			pool.CountPadding = c.flag("count_include_pad", false)
			return c.emit(pool, c.input(0, floats))
		},
		"lanes.SumPool": func(c *Call) *ir.Value {
			pool := c.pool()
			pool.Sum = true
			return c.emit(pool, c.input(0, floats))
		},
		"lanes.MaxPoolGrad": func(c *Call) *ir.Value {
			x, grad := c.pair(floats)
			return c.emit(MaxPoolGrad{c.pool()}, x, grad)
		},
		"GlobalAveragePool": func(c *Call) *ir.Value { return c.emit(GlobalPool{}, c.input(0, floats)) },
		"GlobalMaxPool":     func(c *Call) *ir.Value { return c.emit(GlobalPool{Max: true}, c.input(0, floats)) },
	})
	defineMany(map[string]lowering{"MaxPool": lowerMaxPool})
}

type poolOps interface {
	pool(o Pool, options nn.PoolOptions) run
	maxPoolRows(options nn.PoolOptions) *ir.Rows
	poolIndices(options nn.PoolOptions) run
	maxPoolGrad(options nn.PoolOptions) run
	globalPool(isMax bool) run
}

func (c *Call) pool() Pool {
	c.require("kernel_shape")
	return Pool{Size: c.ints("kernel_shape"), Window: c.window(), Ceil: c.flag("ceil_mode", false)}
}

func lowerMaxPool(c *Call) []*ir.Value {
	pool := c.pool()
	pool.Max = true
	x, columnMajor := c.input(0, slices.Concat(floats, byteTypes)), c.flag("storage_order", false)
	wide, one := x, Number(tensor.TypeFloat32, 1)
	if isInteger(x.Type) { // not by casts, so that the rules for quantised graphs see it
		wide = c.emitAs(tensor.TypeFloat32, Dequantize{}, x, one, nil)
	}
	results := []*ir.Value{c.emit(pool, wide)}
	if isInteger(x.Type) {
		results[0] = c.emitAs(x.Type, Quantize{To: x.Type}, results[0], one, nil)
	}
	if c.wants(1) {
		results = append(results, c.emitAs(tensor.TypeInt64, PoolIndices{pool, columnMajor}, wide))
	}
	return results
}

// Pool takes the mean of each window, or else its maximum or its sum.
type Pool struct {
	Max, Sum bool
	Size     []int
	Window
	Ceil, CountPadding bool
}

func (o Pool) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	options, shape, err := o.fit(x)
	if err != nil {
		return ir.Plan{}, err
	}
	taps := 0.0 // the kernel pools one axis after another, and skips the padding
	for i, size := range o.Size {
		taps += float64(min(size, x.Sizes[2+i]))
	}
	plan := ir.Plan{Shapes: ir.Shaped(shape...), Run: floatsOf[x.Type].pool(o, options), Order: ir.AsInput, Work: taps * product(shape)}
	if o.Max { // the order in which a mean is summed depends on the sizes
		plan.Rows = floatsOf[x.Type].maxPoolRows(options)
	}
	return plan, nil
}

// fit returns the kernel's options for x, and the shape of the result.
func (o Pool) fit(x *ir.Tensor) (nn.PoolOptions, []int, error) {
	options := nn.PoolOptions{Size: o.Size, Window: o.over(x.List()[min(2, x.Rank):], o.Size), Ceil: o.Ceil, CountPadding: o.CountPadding}
	shape, err := nn.PoolShape(nil, x.List(), options)
	return options, shape, err
}

func (onFloats[T]) pool(o Pool, options nn.PoolOptions) run {
	kernel := nn.AveragePool[T]
	if o.Max {
		kernel = nn.MaxPool[T]
	} else if o.Sum {
		kernel = nn.SumPool[T]
	}
	return ofOne(func(dst, x tensor.View[T]) error { return kernel(dst, x, options) })
}

func (onFloats[T]) maxPoolRows(options nn.PoolOptions) *ir.Rows {
	return slidingRows(options.Window, options.Size, func(before, after [2]int, out, in []ir.Tensor) error {
		band := options
		band.Before, band.After = before[:], after[:]
		return nn.MaxPool(ir.As[T](&out[0]), ir.As[T](&in[0]), band)
	})
}

// PoolIndices gives the position in x of each maximum of a Pool.
type PoolIndices struct {
	Pool        Pool
	ColumnMajor bool
}

func (o PoolIndices) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	options, shape, err := o.Pool.fit(x)
	if err != nil {
		return ir.Plan{}, err
	}
	options.ColumnMajor = o.ColumnMajor
	work := product(shape)
	for i, size := range options.Size {
		work *= float64(min(size, x.Sizes[2+i]))
	}
	return ir.Plan{Shapes: ir.Shaped(shape...), Run: floatsOf[x.Type].poolIndices(options), Work: work}, nil
}

func (onFloats[T]) poolIndices(options nn.PoolOptions) run {
	return func(out, in []ir.Tensor) error {
		return nn.MaxPoolIndices(ir.As[int64](&out[0]), ir.As[T](&in[0]), options)
	}
}

// MaxPoolGrad takes x and the gradient of its maxima, and gives that of x.
type MaxPoolGrad struct{ Pool Pool }

func (o MaxPoolGrad) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	options, shape, err := o.Pool.fit(x)
	if err == nil {
		err = checkShape("the gradient", &in[1], shape...)
	}
	return ir.Plan{Shapes: ir.Shaped(x.Dims()...), Run: floatsOf[x.Type].maxPoolGrad(options), Order: ir.AsInput, Work: product(shape) * product(options.Size)}, err
}

func (onFloats[T]) maxPoolGrad(options nn.PoolOptions) run {
	return ofTwo(func(dst, x, grad tensor.View[T]) error { return nn.MaxPoolGrad(dst, grad, x, options) })
}

// GlobalPool takes the mean or the maximum of each channel.
type GlobalPool struct{ Max bool }

func (o GlobalPool) Plan(in []ir.Tensor) (ir.Plan, error) {
	x := &in[0]
	if x.Rank > maxImageRank || x.Rank > 2 && x.Len == 0 {
		reduce := Reduce{Kind: ReduceMean, KeepDims: true}
		if o.Max {
			reduce.Kind = ReduceMax
		}
		return reduce.over(x, axesBetween(2, x.Rank))
	}
	if err := checkImages(x); err != nil {
		return ir.Plan{}, err
	}
	shape := []int{x.Sizes[0], x.Sizes[1], 1, 1, 1}
	return ir.Plan{Shapes: ir.Shaped(shape[:x.Rank]...), Run: floatsOf[x.Type].globalPool(o.Max), Order: ir.AsInput, Work: float64(x.Len)}, nil
}

func (onFloats[T]) globalPool(isMax bool) run {
	if isMax {
		return ofOne(nn.GlobalMaxPool[T])
	}
	return ofOne(nn.GlobalAveragePool[T])
}
