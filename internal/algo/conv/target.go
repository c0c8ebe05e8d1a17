package conv

import (
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// target is where the kernels write a box: Dst itself if its layout suits them, and otherwise scratch.
type target struct {
	dst, residual pixels
	loan          *scratch.Loan
}

// pixels is those of a box, each with its channels side by side.
type pixels struct {
	data    []byte
	strides extents // in elements
	width   int
}

// writtenInPlace returns the target that is Dst itself, if channels lie side by side there and in the residual.
func (w *walk) writtenInPlace(b *box) (t target, ok bool) {
	if ok = t.dst.find(&w.Dst, b); ok && !w.Residual.Absent() {
		ok = t.residual.find(&w.Residual, b)
	}
	return t, ok
}

func (p *pixels) find(image *strided.Array, b *box) bool {
	if image.Inline || image.Strides[channelAxis] != 1 {
		return false
	}
	at := image.Offset + b.firstOut
	for axis, first := range b.first {
		if p.strides[axis] = image.Strides[axis]; p.strides[axis] < 0 {
			return false
		}
		at += first * p.strides[axis]
	}
	p.width = int(image.Width)
	p.data = image.Data[at*p.width:]
	return true
}

// stage moves the target to scratch. That starts as the residual, unless their types differ.
func (w *walk) stage(t *target, b *box) {
	n, width, residualAt := b.sizes.product()*b.channels, int(w.Dst.Width), 0
	if w.Residual.Width != w.Dst.Width {
		residualAt = w.wholeLines(n) * width
	}
	var room []byte
	room, t.loan = scratch.Get[byte](max(n*width, residualAt+n*int(w.Residual.Width)))
	t.dst = pixels{data: room, width: width}
	for axis, stride := pixelAxes-1, b.channels; axis >= 0; axis-- {
		t.dst.strides[axis], stride = stride, stride*b.sizes[axis]
	}
	if !w.Residual.Absent() {
		t.residual = pixels{room[residualAt:], t.dst.strides, int(w.Residual.Width)}
		residual := partOf(w.Residual, b)
		staged := t.residual.like(&residual)
		strided.Copy(w.Level, &staged, &residual)
	}
}

// commit makes sure that the box is in Dst.
func (w *walk) commit(t *target, b *box) {
	if t.loan != nil {
		dst := partOf(w.Dst, b)
		staged := t.dst.like(&dst)
		strided.Copy(w.Level, &dst, &staged)
		t.loan.Release()
	}
}

// like returns p as an array with the shape and the crew of a part of an image.
func (p *pixels) like(part *strided.Array) strided.Array {
	a := strided.Array{Data: p.data, Shape: part.Shape, Width: part.Width, Crew: part.Crew}
	copy(a.Strides[:], p.strides[:])
	a.Strides[channelAxis] = 1
	a.Settle()
	return a
}

func partOf(image strided.Array, b *box) strided.Array {
	for axis, first := range b.first {
		image.Offset, image.Sizes[axis] = image.Offset+first*image.Strides[axis], b.sizes[axis]
	}
	image.Narrow(channelAxis, b.firstOut, b.channels, 1)
	return image
}

// inStretches returns a target in which the pixels of a box make long stretches, with what [target.stretch] says of it. Commit it.
func (w *walk) inStretches(b *box) (t target, stretch, along int) {
	const shortStretch = 12
	t, ok := w.writtenInPlace(b)
	if stretch, along = t.stretch(b); !ok || stretch < min(b.sizes.product(), shortStretch) {
		w.stage(&t, b)
		stretch, along = t.stretch(b)
	}
	return t, stretch, along
}

// stretch returns how many pixels of a box in a row are evenly spaced, and the axis whose strides they have.
func (t *target) stretch(b *box) (n, along int) {
	n, along = 1, widthAxis
	for axis := widthAxis; axis >= 0; axis-- {
		switch {
		case n == 1:
			along = axis
		case b.sizes[axis] > 1 && !t.follows(axis, along, n):
			return n, along
		}
		n *= b.sizes[axis]
	}
	return n, along
}

// follows reports whether a step along one axis is n steps along another.
func (t *target) follows(axis, other, n int) bool {
	return t.dst.strides[axis] == n*t.dst.strides[other] && t.residual.strides[axis] == n*t.residual.strides[other]
}

// from returns the target and the residual from a pixel of the box on.
func (t *target) from(b *box, pixel int) (dst, residual []byte) {
	at, residualAt := 0, 0
	for axis := widthAxis; pixel > 0; axis-- {
		i := pixel % b.sizes[axis]
		at, residualAt, pixel = at+i*t.dst.strides[axis], residualAt+i*t.residual.strides[axis], pixel/b.sizes[axis]
	}
	return t.dst.data[at*t.dst.width:], t.residual.data[residualAt*t.residual.width:]
}
