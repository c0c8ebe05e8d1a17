package tensor

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// padding is the checked widths of every axis.
type padding struct {
	axes   [MaxRank]flat.PadAxis
	mode   flat.PadMode
	padded shape
}

var axisNames = [MaxRank]string{"axis 0", "axis 1", "axis 2", "axis 3", "axis 4", "axis 5", "axis 6", "axis 7"}

func (p *padding) set(fn string, x *shape, before, after []int, mode flat.PadMode) error {
	if err := check.First(
		check.Length(fn, "before", len(before), "one width for each axis", x.Rank),
		check.Length(fn, "after", len(after), "one width for each axis", x.Rank),
		check.Choice(fn, "the padding mode", mode, flat.PadWrap),
	); err != nil {
		return err
	}
	p.mode, p.padded.Rank = mode, x.Rank
	for axis, size := range x.List() {
		a := flat.PadAxis{Len: size, Before: before[axis], After: after[axis]}
		if err := a.Check(fn, axisNames[axis], mode); err != nil {
			return err
		}
		p.axes[axis], p.padded.Sizes[axis] = a, a.Padded()
	}
	return p.padded.Check(fn, "the padded tensor")
}

// trim narrows x to what the output reads, which is at most as large as that.
func (p *padding) trim(x *strided.Array) {
	for axis, a := range p.axes[:x.Rank] {
		if trimmed, skipped := a.Trimmed(p.mode); trimmed.Len < a.Len {
			p.axes[axis] = trimmed
			x.Narrow(axis, skipped, trimmed.Len, 1)
		}
	}
}

// Pad adds before[i] elements in front of axis i and after[i] behind it. A
// negative width crops. Only PadConstant uses fill. [kernels.PadMode] has the details.
func Pad[T Element](dst, x View[T], before, after []int, mode PadMode, fill T) error {
	const fn = "tensor.Pad"
	if padDirectly(&dst.array, &x.array, before, after, mode, fill) {
		return nil
	}
	job := padJob[T]{level: dispatch.Active(), fill: fill}
	if err := x.array.Present(fn, "x"); err != nil {
		return err
	}
	if err := job.set(fn, &x.array.Shape, before, after, flat.PadMode(mode)); err != nil {
		return err
	}
	if err := checkResult(fn, "dst", &dst.array, &job.padded, &x.array); err != nil || dst.array.Len == 0 {
		return err
	}
	if !x.array.Dense {
		job.trim(&x.array)
	}
	if job.from = slices.IndexFunc(job.axes[:], flat.PadAxis.IsPadded); job.from < 0 {
		strided.Copy(job.level, &dst.array, &x.array)
		return nil
	}
	in, out := strided.Read[T](job.level, &x.array), strided.Reserve[T](&dst.array)
	job.dst, job.x, job.planes = out.Data, in.Data, job.padded.Product(0, job.from)
	parallel.For(job, job.planes, parallel.Cheap.Of(len(out.Data)).On(dst.array.Crew))
	in.Release()
	out.Commit(job.level, &dst.array)
	return nil
}

type padJob[T Element] struct {
	padding
	level  dispatch.Level
	dst, x []T
	fill   T
	from   int // the first axis of a plane
	planes int
}

func (j padJob[T]) Run(from, to int) {
	dstSize, xSize := len(j.dst)/j.planes, len(j.x)/j.planes
	flat.Pad(j.level, j.dst[from*dstSize:to*dstSize], j.x[from*xSize:to*xSize], j.axes[j.from:j.padded.Rank], j.mode, j.fill)
}

// PadGrad sets dst to the gradient for the input of [Pad], from the gradient
// grad for its output: each element of grad is added to the element that it was a copy of.
func PadGrad[T Float](dst, grad View[T], before, after []int, mode PadMode) error {
	const fn = "tensor.PadGrad"
	out, g := &dst.array, &grad.array
	if err := check.First(out.Writable(fn, "dst"), g.Readable(fn, "grad")); err != nil {
		return err
	}
	var p padding
	if err := p.set(fn, &out.Shape, before, after, flat.PadMode(mode)); err != nil {
		return err
	}
	if err := check.First(g.Shaped(fn, "grad", &p.padded), out.Apart(fn, "dst", "grad", g)); err != nil || out.Len == 0 {
		return err
	}
	padGrad[T](dispatch.Active(), &p, out, g)
	return nil
}

func padGrad[T Float](level dispatch.Level, p *padding, out, g *strided.Array) {
	var sums strided.Array // within the loop, it would be allocated
	for axis, a := range p.axes[:out.Rank] {
		if period := a.Period(p.mode); period > 0 {
			var loan *scratch.Loan
			sums, loan = foldPeriods[T](level, g, axis, period)
			p.axes[axis] = a.Shortened(period, sums.Sizes[axis])
			padGrad[T](level, p, out, &sums)
			loan.Release()
			return
		}
	}
	kept, middle := *out, *g
	for axis, a := range p.axes[:out.Rank] {
		start, size := a.Kept()
		kept.Narrow(axis, start, size, 1)
		middle.Narrow(axis, max(0, a.Before), size, 1)
	}
	if kept.Len < out.Len {
		fill(level, out, T(0))
	}
	strided.Copy(level, &kept, &middle)
	if p.mode != flat.PadConstant {
		foldBorders[T](level, p, *out, *g, 0, true)
	}
}

// foldPeriods cuts an axis of at least four periods into a few parts of two or more, and returns their sum.
func foldPeriods[T Float](level dispatch.Level, grad *strided.Array, axis, period int) (strided.Array, *scratch.Loan) {
	const mostParts, longEnough = 16, 256
	n, folded := grad.Sizes[axis], grad.Shape
	size := (max(2*period, n/mostParts, min(n/2, longEnough)) + period - 1) / period * period
	folded.Sizes[axis] = size
	sums, loan := temporary[T](&folded, grad.Crew)
	for at := 0; at < n; at += size {
		totals, part := sums, *grad
		totals.Narrow(axis, 0, min(size, n-at), 1)
		if part.Narrow(axis, at, totals.Sizes[axis], 1); at == 0 {
			strided.Copy(level, &totals, &part)
		} else {
			accumulate[T](level, &totals, &part)
		}
	}
	return sums, loan
}

// foldBorders adds to dst every box of grad that is a product of one segment of
// each axis, but for the middle one. The axes before the given one are narrowed already.
func foldBorders[T Float](level dispatch.Level, p *padding, dst, grad strided.Array, axis int, inMiddle bool) {
	if axis == dst.Rank {
		if !inMiddle {
			accumulate[T](level, &dst, &grad)
		}
		return
	}
	a := p.axes[axis]
	for j := 0; j < a.Padded(); {
		s, to, from := a.Segment(j, p.mode), dst, grad
		if s.Step == 0 {
			to.Narrow(axis, s.From, 1, 1)
		} else {
			to.Narrow(axis, s.From, s.Len, s.Step)
		}
		from.Narrow(axis, j, s.Len, 1)
		foldBorders[T](level, p, to, from, axis+1, inMiddle && j == max(0, a.Before))
		j += s.Len
	}
}

// accumulate adds x to dst, summed over the axes along which dst broadcasts to it.
func accumulate[T Float](level dispatch.Level, dst, x *strided.Array) {
	terms := *x
	if dst.Len < x.Len {
		sums, loan := temporary[T](&dst.Shape, dst.Crew)
		defer loan.Release()
		sumTo[T](level, &sums, x)
		terms = sums
	}
	strided.Map(level, binary[T](add), parallel.Cheap, dst, dst, &terms)
}
