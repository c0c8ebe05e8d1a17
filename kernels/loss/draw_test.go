package loss_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/tensor"
)

// draw makes the arguments of one random call. It spoils some of them if asked
// to, and then expects an error and untouched outputs.
type draw struct {
	*rand.Rand
	t       *testing.T
	spoilAt int // counts down the chances to spoil
	spoiled bool
	intact  []func() bool // for each output
}

// spoil reports whether to make the next argument a bad one.
func (d *draw) spoil() bool {
	d.spoilAt--
	d.spoiled = d.spoiled || d.spoilAt == 0
	return d.spoilAt == 0
}

func oneOf[T any](d *draw, choices ...T) T { return choices[d.IntN(len(choices))] }

// option returns one of the good values, or bad.
func option[T any](d *draw, bad T, good ...T) T {
	if d.spoil() {
		return bad
	}
	return oneOf(d, good...)
}

func fill[T any](n int, value func(i int) T) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = value(i)
	}
	return x
}

func product(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// view lays out a copy of data in one of several ways.
func view[T kernels.Element](d *draw, data []T, shape ...int) tensor.View[T] {
	if d.spoil() {
		if d.IntN(2) == 0 {
			return tensor.Of(data, math.MaxInt, 3)
		}
		shape = append([]int{2}, shape...)
		return tensor.Of(make([]T, product(shape)), shape...)
	}
	v := tensor.Of(make([]T, len(data)), shape...)
	switch layout := d.IntN(4); {
	case layout == 0:
		v = tensor.Of(make([]T, 2*len(data)), append(slices.Clone(shape), 2)...).Select(-1, 1)
	case layout == 1 && len(shape) > 0:
		v = v.Reverse(d.IntN(len(shape)))
	}
	testkit.Must(d.t, tensor.Copy(v, tensor.Of(data, shape...)))
	return v
}

func elements[T kernels.Element](t testing.TB, v tensor.View[T]) []T {
	t.Helper()
	data := make([]T, v.Len())
	testkit.Must(t, tensor.Copy(tensor.Of(data, v.Shape()...), v))
	return data
}

func watch[T kernels.Element](d *draw, data []T) {
	before := slices.Clone(elem.Slice[byte](data))
	d.intact = append(d.intact, func() bool { return slices.Equal(elem.Slice[byte](data), before) })
}

// output returns a view full of garbage, or sometimes the absent one.
func output[T kernels.Element](d *draw, garbage T, shape ...int) tensor.View[T] {
	if d.IntN(4) == 0 {
		return tensor.View[T]{}
	}
	v := view(d, slices.Repeat([]T{garbage}, product(shape)), shape...)
	watch(d, v.Data())
	return v
}

func outputSlice[T kernels.Float](d *draw, n int) []T {
	s := slices.Repeat([]T{77}, n+option(d, 1, 0))
	watch(d, s)
	return s
}

func drawResult[T kernels.Float](d *draw, x tensor.View[T], shape, termShape []int) loss.Result[T] {
	dst := loss.Result[T]{Grad: output[T](d, 77, shape...), Terms: output[T](d, 77, termShape...)}
	if d.IntN(4) == 0 && !d.spoiled {
		dst.Grad = x
		watch(d, x.Data())
	}
	if d.IntN(2) == 0 {
		dst.Means = outputSlice[T](d, product(termShape[:min(1, len(termShape))]))
	}
	return dst
}

// refused checks the outcome of the call, and reports whether it was rightly an error.
func (d *draw) refused(err error) bool {
	d.t.Helper()
	if !d.spoiled {
		testkit.Must(d.t, err)
		return false
	}
	kinds := []error{kernels.ErrShape, kernels.ErrIndex, kernels.ErrArgument}
	if !slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }) {
		d.t.Fatalf("bad input gave the error %v", err)
	}
	for i, intact := range d.intact {
		if !intact() {
			d.t.Fatalf("output %d changed despite the error %q", i, err)
		}
	}
	return true
}

// bound is the documented error.
func bound[T kernels.Float]() float64 {
	if elem.Size[T]() == 4 {
		return 2e-6
	}
	return 1e-12 // the references are no better
}

// expect compares an output with what is wanted, unless it is absent.
func expect[T kernels.Float](d *draw, name string, got tensor.View[T], want []float64, scale float64) {
	d.t.Helper()
	if !got.IsAbsent() {
		testkit.Near(d.t, name, elements(d.t, got), want, bound[T]()*math.Abs(scale), bound[T]())
	}
}

// wanted is the reference's result before reduction.
type wanted struct {
	terms, grad []float64
	termShape   []int
	sum, weight float64
	count       int
}

func expectResult[T kernels.Float](d *draw, dst loss.Result[T], total loss.Total, w wanted, reduction loss.Reduction, gradScale float64) {
	d.t.Helper()
	sampleSize := product(w.termShape[min(1, len(w.termShape)):])
	divisor := []float64{loss.Mean: w.weight, loss.Sum: 1, loss.SumOfMeans: float64(sampleSize)}[reduction]
	if divisor == 0 {
		divisor = 1
	}
	expect(d, "Terms", dst.Terms, w.terms, 1)
	expect(d, "Grad", dst.Grad, scaled(w.grad, gradScale/divisor), gradScale/divisor)
	means := fill(len(dst.Means), func(i int) float64 {
		return sum(w.terms[i*sampleSize:][:sampleSize]) / float64(max(1, sampleSize))
	})
	testkit.Near(d.t, "Means", dst.Means, means, bound[T](), bound[T]())
	testkit.Near(d.t, "Sum", []float64{total.Sum, total.Value * divisor}, []float64{w.sum, w.sum}, bound[T]()*float64(w.count), bound[T]())
	testkit.Near(d.t, "Count and Weight", []float64{float64(total.Count), total.Weight}, []float64{float64(w.count), w.weight}, 0, 1e-12)
}
