package tensor_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// alongLines applies f to each line of x along an axis, where the result has the given size.
func alongLines[D, T tensor.Element](x dense[T], axis, size int, f func(line []T, index []int) []D) dense[D] {
	shape := with(x.shape, axis, size)
	out := dense[D]{shape, make([]D, count(shape))}
	for _, index := range indices(with(shape, axis, 1)) {
		for i, value := range f(x.line(index, axis), index)[:size] {
			out.data[out.position(with(index, axis, i))] = value
		}
	}
	return out
}

func mapped[D, T tensor.Element](x []T, f func(T) D) []D {
	out := make([]D, len(x))
	for i := range x {
		out[i] = f(x[i])
	}
	return out
}

func logSoftmax[T tensor.Float](line []T, _ []int) []float64 {
	peak, sum := math.Inf(-1), 0.0
	for _, x := range line {
		peak = max(peak, float64(x))
	}
	for _, x := range line {
		sum += math.Exp(float64(x) - peak)
	}
	return mapped(line, func(x T) float64 { return float64(x) - peak - math.Log(sum) })
}

func TestSoftmax(t *testing.T) {
	property(t, 100, func(d draw) {
		x := numbers[float32](d, d.shape(1))
		axis, name := d.axis(len(x.shape))
		want := alongLines(x, axis, x.shape[axis], logSoftmax).data
		bound := 2e-6 * math.Sqrt(max(1, float64(x.shape[axis])/1000))
		dst, in := outputOver(d, x.shape, x)
		testkit.Near(d, "LogSoftmax", dst.result(d, tensor.LogSoftmax(dst.View, in, name)), want, bound, bound)
		dst, in = outputOver(d, x.shape, x)
		testkit.Near(d, "Softmax", dst.result(d, tensor.Softmax(dst.View, in, name)), mapped(want, math.Exp), bound, 0)
	})
}

func TestSoftmaxOfTallNarrowPlanesCopiesOneAtATime(t *testing.T) {
	const planes, size, width = 16, 5000, 2
	testkit.UseWorkers(t, 1)
	x := normal[float32](draw{t, testkit.Rand(0)}, []int{planes, size, width})
	dst, in := tensor.Of(make([]float32, len(x.data)), x.shape...), x.view()
	testkit.ScratchWithin(t, "LogSoftmax", len(x.data), func() error { return tensor.LogSoftmax(dst, in, 1) })
	last := dense[float32]{[]int{size, width}, x.data[(planes-1)*size*width:]}
	testkit.Near(t, "the last plane", dst.Data()[(planes-1)*size*width:], alongLines(last, 0, size, logSoftmax).data, 0, 4e-6)
}

// sorted is the stable order of a line, with NaN above all.
func sorted[T tensor.Number](line []T, order tensor.Order) []int32 {
	positions := make([]int32, len(line))
	for i := range positions {
		positions[i] = int32(i)
	}
	slices.SortStableFunc(positions, func(i, j int32) int {
		if order == kernels.Descending {
			i, j = j, i
		}
		return cmp.Compare(-line[j], -line[i]) // which has NaN below all
	})
	return positions
}

func TestOrdering(t *testing.T) {
	property(t, 40, func(d draw) {
		ordering[float32](d)
		ordering[int32](d)
	})
}

func ordering[T tensor.Number](d draw) {
	x, order := numbers[T](d, d.shape(1)), tensor.Order(d.r.IntN(2))
	axis, name := d.axis(len(x.shape))
	size := x.shape[axis]
	want := alongLines(x, axis, size, func(line []T, _ []int) []int32 { return sorted(line, order) })
	dst := output[int32](d, x.shape)
	dst.expect(d, "ArgSort", tensor.ArgSort(dst.View, input(d, x), name, order), want.at)
	ranks := alongLines(want, axis, size, func(line []int32, _ []int) []int32 { return sorted(line, kernels.Ascending) })
	dst.expect(d, "Rank", tensor.Rank(dst.View, input(d, x), name, order), ranks.at)

	k := d.r.IntN(size + 1)
	shape := with(x.shape, axis, k)
	d.helped(shape)(tensor.TopKShape(nil, x.shape, name, k))
	values, top := output[T](d, shape), output[int32](d, shape)
	var err error
	if in := input(d, x); d.oneIn(2) {
		err = tensor.TopK(values.View, top.View, in, name, k, order)
	} else {
		err = cmp.Or(tensor.TopK(values.View, tensor.View[int32]{}, in, name, k, order), tensor.TopK(tensor.View[T]{}, top.View, in, name, k, order))
	}
	top.expect(d, "TopK's indices", err, want.at)
	values.expect(d, "TopK's values", err, func(i []int) T { return x.at(with(i, axis, int(want.at(i)))) })

	if size > 0 {
		best := alongLines(x, axis, 1, func(line []T, _ []int) []int32 { return sorted(line, kernels.Descending) })
		dst = output[int32](d, d.keptOrDropped(best.shape, axis))
		testkit.Equal(d, "ArgMax", dst.result(d, tensor.ArgMax(dst.View, input(d, x), name)), best.data)
	}
}

func (d draw) keptOrDropped(shape []int, axis int) []int {
	if d.oneIn(2) {
		return without(shape, axis)
	}
	return with(shape, axis, 1)
}

// folded folds x into a shape that broadcasts to it.
func folded[T tensor.Number](x dense[T], shape []int, start float64, step func(total, x float64) float64) []float64 {
	out := build(shape, func([]int) float64 { return start })
	for i, index := range indices(x.shape) {
		out.data[out.position(index)] = step(out.at(index), float64(x.data[i]))
	}
	return out.data
}

func plus(a, b float64) float64 { return a + b }

func TestReductions(t *testing.T) {
	type view = tensor.View[float32]
	property(t, 60, func(d draw) {
		x := numbers[float32](d, d.shape(0))
		rank, keep := len(x.shape), d.oneIn(2)
		axes := d.r.Perm(rank)[:d.r.IntN(rank+1)]
		kept, shape, terms := slices.Clone(x.shape), []int{}, 1
		for axis, size := range x.shape {
			if len(axes) == 0 || slices.Contains(axes, axis) {
				kept[axis], terms = 1, terms*size
			} else {
				shape = append(shape, size)
			}
		}
		if keep {
			shape = kept
		}
		axes = mapped(axes, func(axis int) int { return d.oneOf(axis, axis-rank) })
		d.helped(shape)(tensor.ReduceShape(nil, x.shape, keep, axes...))
		check := func(name string, op func(dst, x view, axes ...int) error, want []float64, tolerance float64) {
			dst := output[float32](d, shape)
			testkit.Near(d, name, dst.result(d, op(dst.View, input(d, x), axes...)), want, tolerance, tolerance)
		}
		sums := folded(x, kept, 0, plus) // of quarters, so exact in any order
		check("Sum", tensor.Sum, sums, 0)
		check("Mean", tensor.Mean, mapped(sums, func(sum float64) float64 { return float64(float32(sum) / float32(terms)) }), 0)
		check("AbsMax", tensor.AbsMax, folded(x, kept, 0, func(a, b float64) float64 { return max(a, math.Abs(b)) }), 0)
		check("LogSumExp", tensor.LogSumExp, mapped(folded(x, kept, 0, func(a, b float64) float64 { return a + math.Exp(b) }), math.Log), 2e-6)
		if terms > 0 {
			check("Min", tensor.Min, folded(x, kept, math.Inf(1), minimum), 0)
			check("Max", tensor.Max, folded(x, kept, math.Inf(-1), maximum), 0)
		}
	})
}

// indexing draws indices that the mode accepts, and the positions that they stand for.
func (d draw) indexing(shape []int, size int) (idx, positions dense[int64], mode tensor.IndexMode) {
	mode = tensor.IndexMode(d.r.IntN(4))
	below, above := []int{0, size, 3 * size, 3 * size}[mode], []int{size, size, 3 * size, 3 * size}[mode]
	idx = build(shape, func([]int) int64 { return int64(d.r.IntN(below+above) - below) })
	return idx, dense[int64]{shape, mapped(idx.data, func(i int64) int64 {
		if n := int64(size); mode != kernels.Clamp {
			return (i + 3*n) % n
		}
		return min(max(i, 0), int64(size-1))
	})}, mode
}

// checkIndexing checks an operator and its gradient, given the index in x that each index of the result reads.
func checkIndexing(d draw, name string, x dense[float32], shape, dstShape []int, source func(index []int) []int,
	forward, backward func(dst, x tensor.View[float32]) error,
) {
	dst, grad := output[float32](d, dstShape), numbers[float32](d, shape)
	testkit.Equal(d, name, dst.result(d, forward(dst.View, input(d, x))), build(shape, func(i []int) float32 { return x.at(source(i)) }).data)
	want := make([]float32, len(x.data))
	for i, index := range indices(shape) {
		want[x.position(source(index))] += grad.data[i]
	}
	dst = output[float32](d, x.shape)
	testkit.Near(d, name+"Grad", dst.result(d, backward(dst.View, input(d, dense[float32]{dstShape, grad.data}))), want, 0, 0)
}

func TestTake(t *testing.T) {
	type view = tensor.View[float32]
	property(t, 100, func(d draw) {
		shape := d.shape(1)
		axis, name := d.axis(len(shape))
		x := numbers[float32](d, with(shape, axis, d.oneOf(1, 3, 8, max(1, shape[axis]))))
		idxShape := [][]int{{}, {shape[axis]}, {shape[axis]}, {2, shape[axis] / 2}}[d.r.IntN(4-len(shape)/tensor.MaxRank)]
		idx, positions, mode := d.indexing(idxShape, x.shape[axis])
		shape = slices.Concat(shape[:axis], idxShape, shape[axis+1:])
		d.helped(shape)(tensor.TakeShape(nil, x.shape, idxShape, name))
		checkIndexing(d, "Take", x, shape, shape,
			func(i []int) []int {
				return slices.Concat(i[:axis], []int{int(positions.at(i[:axis+len(idxShape)]))}, i[axis+len(idxShape):])
			},
			func(dst, x view) error { return tensor.Take(dst, x, input(d, idx), name, mode) },
			func(dst, grad view) error { return tensor.TakeGrad(dst, grad, input(d, idx), name, mode) })
	})
}

func TestTakeAlong(t *testing.T) {
	type view = tensor.View[float32]
	property(t, 100, func(d draw) {
		shape := d.shape(1)
		axis, name := d.axis(len(shape))
		larger, _ := d.axis(len(shape))
		x := numbers[float32](d, with(with(shape, larger, shape[larger]+d.r.IntN(2)), axis, d.oneOf(1, 3, 8, max(1, shape[axis]))))
		idx, positions, mode := d.indexing(shape, x.shape[axis])
		checkIndexing(d, "TakeAlong", x, shape, shape, func(i []int) []int { return with(i, axis, int(positions.at(i))) },
			func(dst, x view) error { return tensor.TakeAlong(dst, x, input(d, idx), name, mode) },
			func(dst, grad view) error { return tensor.TakeAlongGrad(dst, grad, input(d, idx), name, mode) })
	})
}

func TestPick(t *testing.T) {
	type view = tensor.View[float32]
	property(t, 100, func(d draw) {
		shape := d.shape(1)
		axis, name := d.axis(len(shape))
		x := numbers[float32](d, with(shape, axis, max(1, shape[axis])))
		shape = with(shape, axis, 1)
		idx, positions, mode := d.indexing(shape, x.shape[axis])
		idx.shape = d.keptOrDropped(shape, axis)
		checkIndexing(d, "Pick", x, shape, d.keptOrDropped(shape, axis), func(i []int) []int { return with(i, axis, int(positions.at(i))) },
			func(dst, x view) error { return tensor.Pick(dst, x, input(d, idx), name, mode) },
			func(dst, grad view) error { return tensor.PickGrad(dst, grad, input(d, idx), name, mode) })
	})
}

// widths draws padding that the mode accepts, for at most three axes.
func (d draw) widths(shape []int, mode tensor.PadMode) (before, after, padded []int) {
	before, after, padded = make([]int, len(shape)), make([]int, len(shape)), slices.Clone(shape)
	for _, axis := range d.r.Perm(len(shape))[:d.r.IntN(min(len(shape), 3)+1)] {
		size := shape[axis]
		if size == 0 && mode != kernels.PadConstant {
			continue
		}
		a, b := d.oneOf(0, 1, 2, 5), d.oneOf(0, 1, 2, 5)
		if size > 1 && d.oneIn(3) {
			a = -1 - d.r.IntN(size-1)
			b = choose(mode == kernels.PadWrap, min(b, size+a), min(b, size-1))
		}
		if d.oneIn(2) {
			a, b = b, a
		}
		before[axis], after[axis], padded[axis] = a, b, size+a+b
	}
	return before, after, padded
}

// padSource returns the position that position j of a padded axis reads, or -1 for the constant.
func padSource(j, size, before, after int, mode tensor.PadMode) int {
	t, start := j-before, max(0, -before)
	kept := size - start - max(0, -after)
	for t < 0 || t >= size {
		switch {
		case mode == kernels.PadConstant:
			return -1
		case mode == kernels.PadEdge || size == 1:
			return min(max(t, 0), size-1)
		case mode == kernels.PadWrap:
			return start + ((t-start)%kept+kept)%kept
		}
		t = choose(t < 0, -t, 2*(size-1)-t)
	}
	return t
}

func TestPad(t *testing.T) {
	property(t, 150, func(d draw) {
		x, mode := numbers[float32](d, d.shapeWithin(0, choose(testing.Short(), 30, 500))), tensor.PadMode(d.r.IntN(4))
		before, after, shape := d.widths(x.shape, mode)
		checkPad(d, x, before, after, shape, mode)
	})
}

func checkPad(d draw, x dense[float32], before, after, shape []int, mode tensor.PadMode) {
	d.helped(shape)(tensor.PadShape(nil, x.shape, before, after))
	grad, want, wantGrad := numbers[float32](d, shape), make([]float32, count(shape)), make([]float32, len(x.data))
	source := make([]int, len(shape))
	for i, index := range indices(shape) {
		for axis, j := range index {
			source[axis] = padSource(j, x.shape[axis], before[axis], after[axis], mode)
		}
		if want[i] = 99; !slices.Contains(source, -1) {
			want[i] = x.at(source)
			wantGrad[x.position(source)] += grad.data[i]
		}
	}
	dst := output[float32](d, shape)
	testkit.Equal(d, "Pad", dst.result(d, tensor.Pad(dst.View, input(d, x), before, after, mode, 99)), want)
	dst = output[float32](d, x.shape)
	testkit.Near(d, "PadGrad", dst.result(d, tensor.PadGrad(dst.View, input(d, grad), before, after, mode)), wantGrad, 0, 0)
}

func TestJoining(t *testing.T) {
	property(t, 40, func(d draw) {
		whole := numbers[float32](d, d.shape(1))
		axis, name := d.axis(len(whole.shape))
		var (
			parts  []tensor.View[float32]
			shapes [][]int
		)
		for from := 0; from < whole.shape[axis] || parts == nil; {
			size := d.r.IntN(whole.shape[axis] - from + 1)
			part := build(with(whole.shape, axis, size), func(i []int) float32 { return whole.at(with(i, axis, from+i[axis])) })
			parts, shapes, from = append(parts, input(d, part)), append(shapes, part.shape), from+size
		}
		d.helped(whole.shape)(tensor.ConcatShape(nil, name, shapes...))
		dst := output[float32](d, whole.shape)
		dst.expect(d, "Concat", tensor.Concat(dst.View, name, parts...), whole.at)

		whole, parts, shapes = numbers[float32](d, with(whole.shape, axis, 1+d.r.IntN(4))), nil, nil
		for n := range whole.shape[axis] {
			part := build(without(whole.shape, axis), func(i []int) float32 { return whole.at(slices.Insert(slices.Clone(i), axis, n)) })
			parts, shapes = append(parts, input(d, part)), append(shapes, part.shape)
		}
		d.helped(whole.shape)(tensor.StackShape(nil, name, shapes...))
		dst = output[float32](d, whole.shape)
		dst.expect(d, "Stack", tensor.Stack(dst.View, name, parts...), whole.at)
	})
}

func TestStackingColumns(t *testing.T) {
	property(t, 20, func(d draw) {
		whole := numbers[float32](d, []int{d.r.IntN(40), 1 + d.r.IntN(5)})
		var parts []tensor.View[float32]
		for column := range whole.shape[1] {
			parts = append(parts, tensor.Of(whole.line([]int{0, column}, 0), whole.shape[0]))
		}
		dst := output[float32](d, whole.shape)
		dst.expect(d, "Stack", tensor.Stack(dst.View, -1, parts...), whole.at)
	})
}

func TestRepeatAndTile(t *testing.T) {
	property(t, 60, func(d draw) {
		x, times := numbers[float32](d, d.shapeWithin(1, choose(testing.Short(), 20, 500))), d.oneOf(0, 1, 2, 3, 4, 19)
		axis, name := d.axis(len(x.shape))
		shape := with(x.shape, axis, x.shape[axis]*times)
		d.helped(shape)(tensor.RepeatShape(nil, x.shape, name, times))
		dst := output[float32](d, shape)
		dst.expect(d, "Repeat", tensor.Repeat(dst.View, input(d, x), name, times), func(i []int) float32 { return x.at(with(i, axis, i[axis]/times)) })

		copies := d.shapeWithin(0, 40)
		rank := max(len(copies), len(x.shape))
		aligned := func(sizes []int) []int { return append(slices.Repeat([]int{1}, rank-len(sizes)), sizes...) }
		period, shape := aligned(x.shape), aligned(copies)
		for axis := range shape {
			shape[axis] *= period[axis]
		}
		d.helped(shape)(tensor.TileShape(nil, x.shape, copies...))
		dst = output[float32](d, shape)
		dst.expect(d, "Tile", tensor.Tile(dst.View, input(d, x), copies...), func(i []int) float32 {
			i = slices.Clone(i)
			for axis := range i {
				i[axis] %= period[axis]
			}
			return x.at(i)
		})
	})
}
