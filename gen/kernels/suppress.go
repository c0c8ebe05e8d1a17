package kernels

import (
	"slices"

	"github.com/lanes/lanes/gen/simd"
)

// A tile holds tileBoxes kept boxes as columns: four coordinates, area and class.
// Slots not yet used hold empty boxes, which suppress nothing, so there is no tail.
const tileBoxes, tileColumns = 16, 6

func suppress(f *simd.Func) {
	f.IfElse(f.Len("classes").NonZero(), func() { suppressInOrder(f, true) }, func() { suppressInOrder(f, false) })
	f.Return(f.Const(0)) // not reached
}

// suppressInOrder tries first the tile that decided the last box of about the same
// place and size. Detectors report an object many times over, so that is mostly the only one.
func suppressInOrder(f *simd.Func, byClass bool) {
	tiles, count, threshold := f.Slice("tiles"), f.Arg("count").Var(), f.SplatArg("threshold")
	tileOf := func(slot simd.Int) simd.Ptr { return tiles.At(slot.RoundDown(tileBoxes).Times(tileColumns)).Var() }
	f.Range(f.Len("order"), func(turn simd.Int) {
		f.Block(func(next simd.Exit) {
			// The order is random, and mispredicted exits keep loads from running ahead.
			later := f.Slice("order").At(turn.Plus(4).Min(f.Len("order").Plus(-1))).LoadInt()
			f.Slice("boxes").At(later.Times(4)).Prefetch()

			position := f.Slice("order").At(turn).LoadInt()
			c := loadCandidate(f, position, byClass)
			hint := f.Slice("hints").At(c.hash()).Var()
			hinted := hint.LoadInt()
			f.If(hinted.Below(count), func() { next.If(c.suppressedBy(tileOf(hinted), threshold)) })

			tile := tiles.Var()
			f.For(f.Const(0), count, tileBoxes, func(slot simd.Int) {
				hint.StoreInt(slot)
				next.If(c.suppressedBy(tile, threshold))
				tile.Set(tile.Plus(tileBoxes * tileColumns))
			})

			last := tileOf(count)
			f.If(count.Has(tileBoxes-1).Not(), func() {
				for at := 0; at < tileBoxes*tileColumns; at += threshold.Lanes() {
					last.Plus(at).Store(threshold.Const(0))
				}
			})
			slot := last.At(count.And(f.Const(tileBoxes - 1)))
			for i, v := range slices.Concat(c.corners, []simd.Vec{c.area}, c.class) {
				slot.Plus(i*tileBoxes).StoreLow(v, 1)
			}
			hint.StoreInt(count)
			f.Slice("kept").At(count).StoreInt(position)
			count.Set(count.Plus(1))
			f.If(count.Eq(f.Len("kept")), func() { f.Return(count) })
		})
	})
	f.Return(count)
}

// candidate is one box in every lane.
type candidate struct {
	sizedBoxes
	class []simd.Vec // its bits as a float, or none
}

func loadCandidate(f *simd.Func, position simd.Int, byClass bool) candidate {
	given := splatBox(f.Slice("boxes").At(position.Times(4)))
	// With the operands in opposite orders, a NaN stays in one of the two.
	c := candidate{sizedBoxes: sized(byAxis(func(axis int) (low, high simd.Vec) {
		return given[axis].Min(given[axis+2]), given[axis+2].Max(given[axis])
	}), asIs)}
	if byClass {
		c.class = []simd.Vec{f.Slice("classes").As(simd.F32).At(position).Splat()}
	}
	return c
}

func (c candidate) suppressedBy(tile simd.Ptr, threshold simd.Vec) simd.Cond {
	var hit simd.Mask
	for lane := 0; lane < tileBoxes; lane += threshold.Lanes() {
		column := func(i int) simd.Vec { return tile.Plus(i*tileBoxes + lane).Load() }
		shared, union := c.overlap(column, asIs)
		above := shared.Div(union).Gt(threshold)
		for _, class := range c.class {
			above = above.And(column(5).As(simd.I32).Eq(class.As(simd.I32)))
		}
		if lane > 0 {
			above = above.Or(hit)
		}
		hit = above
	}
	return hit.Any()
}

// hintBits is the base-2 logarithm of generic.SuppressHints.
const hintBits = 10

// hash mixes the class, each side's exponent, and the centre on a grid of about the box's size.
func (c candidate) hash() simd.Int {
	const (
		exponent = 0x7f800000
		shifter  = 0x1.8p23 // adding it leaves a whole number in the low bits
		golden   = 0x9e3779b1 - 1<<32
	)
	f := c.area.Func()
	cell := func(axis int) simd.Vec {
		low, high := c.corners[axis], c.corners[axis+2]
		scale := f.SplatBits(simd.U32, 0x7e000000).Sub(high.Sub(low).As(simd.U32).And(f.SplatBits(simd.U32, exponent)))
		return low.Const(shifter).AddProduct(low.Add(high), scale.As(simd.F32)).As(simd.U32).Add(scale.Shr(16))
	}
	key := cell(0).Add(cell(1).Shl(11))
	for _, class := range c.class {
		key = key.Add(class.As(simd.U32).Shl(20))
	}
	return key.Lane(0).Times(golden).Shr(32 - hintBits).And(f.Const(1<<hintBits - 1))
}
