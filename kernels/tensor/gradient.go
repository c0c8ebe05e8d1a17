package tensor

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// WhereGrad sets gradA and gradB to the gradients for the a and b of [Where],
// from the gradient grad for its result. Each has the shape of its input, and is
// summed over the axes along which that was broadcast. Either may be absent.
//
// The side that was not chosen gets exactly 0, even where grad is NaN.
func WhereGrad[T Float](gradA, gradB, grad View[T], cond View[bool]) error {
	g := gradients{fn: "tensor.WhereGrad", outNames: namesGradAB, inNames: namesWhere}
	return backward[T](&g, [2]strided.Kernel{whereGrad[T]{}, whereGrad[T]{toB: true}},
		[]*strided.Array{&gradA.array, &gradB.array}, &grad.array, &cond.array)
}

type whereGrad[T Float] struct {
	slicesOnly
	toB bool
}

func (w whereGrad[T]) Apply(r strided.Run) {
	if dst, grad, cond := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1), strided.Slice[bool](&r, 2); w.toB {
		dispatch.WhereScalar(r.Level, dst, cond, 0, grad)
	} else {
		dispatch.WhereElseScalar(r.Level, dst, cond, grad, 0)
	}
}

// MinimumGrad is to [Minimum] what [WhereGrad] is to [Where]. On a tie the whole gradient goes to a.
func MinimumGrad[T Float](gradA, gradB, grad, a, b View[T]) error {
	return extremumGrad[T]("tensor.MinimumGrad", 0, &gradA.array, &gradB.array, &grad.array, &a.array, &b.array)
}

// MaximumGrad is to [Maximum] what [WhereGrad] is to [Where]. On a tie the whole gradient goes to a.
func MaximumGrad[T Float](gradA, gradB, grad, a, b View[T]) error {
	return extremumGrad[T]("tensor.MaximumGrad", ofMaximum, &gradA.array, &gradB.array, &grad.array, &a.array, &b.array)
}

func extremumGrad[T Float](fn string, kernel extremumKernel[T], gradA, gradB, grad, a, b *strided.Array) error {
	for i, pair := range [2][2]*strided.Array{{gradA, a}, {gradB, b}} {
		if out, in := pair[0], pair[1]; out.Width != 0 && in.Width != 0 && !out.Equal(&in.Shape) {
			return out.Shaped(fn, namesGradAB[i], &in.Shape)
		}
	}
	g := gradients{fn: fn, outNames: namesGradAB, inNames: namesAB}
	return backward[T](&g, [2]strided.Kernel{kernel, kernel | forB}, []*strided.Array{gradA, gradB}, grad, a, b)
}

// extremumKernel is a set of these flags.
type extremumKernel[T Float] uint8

const (
	ofMaximum = 1 << iota
	forB
)

func (extremumKernel[T]) Scalars(strided.Set) strided.Set { return 0 }

func (k extremumKernel[T]) Apply(r strided.Run) {
	dispatch.ExtremumGrad(r.Level, strided.Slice[T](&r, 0), strided.Slice[T](&r, 1), strided.Slice[T](&r, 2), strided.Slice[T](&r, 3),
		k&ofMaximum != 0, k&forB != 0)
}

// ClipGrad sets dst to the gradient for the x of [Clip], from the gradient grad
// for its result: 0 where x < lo or x > hi, else grad. dst has the shape of x, and
// is summed over the axes along which that was broadcast. Either bound may be absent.
func ClipGrad[T Float](dst, grad, x, lo, hi View[T]) error {
	g := gradients{fn: "tensor.ClipGrad", outNames: namesDst, inNames: namesClip}
	if err := check.First(dst.array.Present(g.fn, "dst"), x.array.Present(g.fn, "x"), dst.array.Shaped(g.fn, "dst", &x.array.Shape)); err != nil {
		return err
	}
	openBounds(&lo, &hi)
	return backward[T](&g, [2]strided.Kernel{clipGrad[T]{}}, []*strided.Array{&dst.array}, &grad.array, &x.array, &lo.array, &hi.array)
}

type clipGrad[T Float] struct{}

func (clipGrad[T]) Scalars(constant strided.Set) strided.Set { return allOf(constant, third|fourth) }

func (clipGrad[T]) Apply(r strided.Run) {
	if dst, grad, x := strided.Slice[T](&r, 0), strided.Slice[T](&r, 1), strided.Slice[T](&r, 2); r.Scalars != 0 {
		dispatch.ClipGrad(r.Level, dst, grad, x, strided.Value[T](&r, 3), strided.Value[T](&r, 4))
	} else {
		dispatch.ClipEachGrad(r.Level, dst, grad, x, strided.Slice[T](&r, 3), strided.Slice[T](&r, 4))
	}
}

var (
	namesDst    = []string{"dst"}
	namesGradAB = []string{"gradA", "gradB"}
)

// gradients names the arguments of the gradient of an elementwise operator.
type gradients struct {
	fn                string
	outNames, inNames []string
}

// check checks that the outputs that are present and the inputs all broadcast to grad.
func (g *gradients) check(outputs []*strided.Array, grad *strided.Array, inputs []*strided.Array) error {
	fits := func(name string, a *strided.Array, err error) error {
		if err == nil && !a.BroadcastsTo(&grad.Shape) {
			return strided.BroadcastError(g.fn, name, &a.Shape, &grad.Shape)
		}
		return err
	}
	err := grad.Readable(g.fn, "grad")
	for i := 0; i < len(inputs) && err == nil; i++ {
		err = fits(g.inNames[i], inputs[i], inputs[i].Present(g.fn, g.inNames[i]))
	}
	for i, out := range outputs {
		if err != nil || out.Absent() {
			continue
		}
		name := g.outNames[i]
		err = check.First(fits(name, out, out.Writable(g.fn, name)), out.SameOrApart(g.fn, name, "grad", grad))
		for j := 0; j < len(inputs) && err == nil; j++ {
			err = out.SameOrApart(g.fn, name, g.inNames[j], inputs[j])
		}
		if i > 0 && err == nil {
			err = out.Apart(g.fn, name, g.outNames[0], outputs[0])
		}
	}
	return err
}

// backward checks the arguments, and computes each output that is present with
// its kernel, whose operands are grad and then the inputs.
func backward[T Float](g *gradients, kernels [2]strided.Kernel, outputs []*strided.Array, grad *strided.Array, inputs ...*strided.Array) error {
	if err := g.check(outputs, grad, inputs); err != nil {
		return err
	}
	var (
		operands [strided.MaxOperands]*strided.Array
		staged   [2]strided.Array
		loans    [2]*scratch.Loan
	)
	operands[1] = grad
	for i, in := range inputs {
		operands[2+i] = in
	}
	level, all := dispatch.Active(), operands[:2+len(inputs)]
	for i, out := range outputs {
		if out.Absent() {
			continue
		}
		// An output waits in scratch if it is to be summed, or would overwrite what the next one needs.
		inPlace := slices.ContainsFunc(all[1:], func(in *strided.Array) bool { return check.Overlaps(out.Data, in.Data) })
		if operands[0] = out; !out.Equal(&grad.Shape) || inPlace && i+1 < len(outputs) && !outputs[i+1].Absent() {
			staged[i], loans[i] = temporary[T](&grad.Shape, out.Crew)
			operands[0] = &staged[i]
		}
		strided.Map(level, kernels[i], parallel.Cheap, all...)
	}
	for i, loan := range loans {
		if loan != nil {
			sumTo[T](level, outputs[i], &staged[i])
			loan.Release()
		}
	}
	return nil
}
