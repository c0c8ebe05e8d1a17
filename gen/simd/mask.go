package simd

// Mask holds a truth value for each lane. It applies to every type of the width
// that it was made for.
type Mask struct {
	f       *Func
	width   Type
	reg     Reg
	mutable bool
}

func (m Mask) with(r Reg) Mask { return Mask{f: m.f, width: m.width, reg: r} }

// Compare applies a relation. Only Ne and Unordered hold for NaN.
func (v Vec) Compare(r Relation, w Vec) Mask {
	v.match(w)
	return Mask{f: v.f, width: v.Type.Signed(), reg: v.f.target.Compare(r, v.Type, v.reg, w.reg)}
}

// Eq is v == w.
func (v Vec) Eq(w Vec) Mask { return v.Compare(Eq, w) }

// Ne is v != w.
func (v Vec) Ne(w Vec) Mask { return v.Compare(Ne, w) }

// Lt is v < w.
func (v Vec) Lt(w Vec) Mask { return v.Compare(Lt, w) }

// Le is v <= w.
func (v Vec) Le(w Vec) Mask { return v.Compare(Le, w) }

// Gt is v > w.
func (v Vec) Gt(w Vec) Mask { return v.Compare(Gt, w) }

// Ge is v >= w.
func (v Vec) Ge(w Vec) Mask { return v.Compare(Ge, w) }

// IsNaN is set in the lanes that hold NaN.
func (v Vec) IsNaN() Mask { return v.Ne(v) }

// FirstLanes returns the mask of the first count lanes, from none to all.
func (f *Func) FirstLanes(t Type, count Int) Mask {
	if predicated, ok := f.target.(Predicated); ok {
		return Mask{f: f, width: t.Signed(), reg: predicated.FirstLanes(count.register())}
	}
	return f.Iota(t.Signed()).Lt(count.Splat(t.Signed()))
}

// Var returns a variable that starts as m.
func (m Mask) Var() Mask { return Mask{f: m.f, width: m.width, reg: m.f.copyOf(m.reg), mutable: true} }

// Set assigns to a variable.
func (m Mask) Set(n Mask) {
	require(m.mutable && m.width == n.width, "Set needs a variable of the same width")
	m.f.target.Copy(m.reg, n.reg)
}

func (m Mask) binary(op Op, n Mask) Mask {
	require(m.width == n.width, "masks of different widths")
	return m.with(m.f.target.MaskBinary(op, m.reg, n.reg))
}

// And is m && n.
func (m Mask) And(n Mask) Mask { return m.binary(OpAnd, n) }

// Or is m || n.
func (m Mask) Or(n Mask) Mask { return m.binary(OpOr, n) }

// Xor is m != n.
func (m Mask) Xor(n Mask) Mask { return m.binary(OpXor, n) }

// AndNot is m && !n.
func (m Mask) AndNot(n Mask) Mask { return m.binary(OpAndNot, n) }

// Not is !m.
func (m Mask) Not() Mask { return m.with(m.f.target.MaskNot(m.reg)) }

// Select returns yes in the lanes that are set, and no in the others.
func (m Mask) Select(yes, no Vec) Vec {
	yes.match(no)
	require(m.width == yes.Type.Signed(), "mask and vector of different widths")
	return yes.with(m.f.target.Select(m.width, m.reg, yes.reg, no.reg))
}

// Keep returns v in the lanes that are set, and zero in the others.
func (m Mask) Keep(v Vec) Vec {
	require(m.width == v.Type.Signed(), "mask and vector of different widths")
	if m.f.IsPredicated() {
		return m.Select(v, v.Const(0))
	}
	return v.And(m.Vec().As(v.Type))
}

// Increment adds 1 to the integer lanes of v that are set.
func (m Mask) Increment(v Vec) Vec { return m.step(v, 1) }

// Decrement subtracts 1 from the integer lanes of v that are set.
func (m Mask) Decrement(v Vec) Vec { return m.step(v, -1) }

func (m Mask) step(v Vec, by float64) Vec {
	if predicated, ok := m.f.target.(Predicated); ok {
		return v.with(predicated.MaskedAdd(v.Type, v.reg, v.Const(by).reg, m.reg))
	}
	if by < 0 {
		return v.Add(m.Vec().As(v.Type))
	}
	return v.Sub(m.Vec().As(v.Type))
}

// Vec returns signed integers: -1 in the lanes that are set, and 0 in the others.
func (m Mask) Vec() Vec { return m.f.vector(m.width, m.f.target.MaskVector(m.width, m.reg)) }

// Bits returns a bit for each lane, the first lane lowest.
func (m Mask) Bits() Int { return m.f.scalar(m.f.target.MaskBits(m.width, m.reg)) }

// Count returns the number of lanes that are set.
func (m Mask) Count() Int { return m.f.scalar(m.f.target.MaskCount(m.width, m.reg)) }

// Any holds when some lane is set.
func (m Mask) Any() Cond { return m.f.scalar(m.f.target.MaskAny(m.width, m.reg)).NonZero() }

// Compress moves the lanes of v that are set to the front, in order. The other
// lanes are undefined. Lanes are of 32 or 64 bits.
func (m Mask) Compress(v Vec) Vec {
	if predicated, ok := m.f.target.(Predicated); ok {
		require(m.width == v.Type.Signed(), "mask and vector of different widths")
		return v.with(predicated.Compress(m.width, v.reg, v.reg, m.reg))
	}
	v, _ = m.Partition(v)
	return v
}

// Partition is Compress followed by the other lanes, in any order; and Count.
func (m Mask) Partition(v Vec) (Vec, Int) {
	require(m.width == v.Type.Signed() && v.Type.Size() >= 4, "Partition needs matching lanes of 32 or 64 bits")
	if predicated, ok := m.f.target.(Predicated); ok && v.Lanes() > 8 { // too many for a table of shuffles
		others := m.Not().Compress(v).Shuffle(func(lane int) int { return v.Lanes() - 1 - lane })
		return v.with(predicated.Compress(m.width, v.reg, others.reg, m.reg)), m.Count()
	}
	f, bits := m.f, m.Bits()
	if f.Blocks() == 1 {
		const nibbleCounts = 0x4332322132212110
		return v.ShuffleBytes(m.partitionOrder(bits, 1).Load()), f.Const(nibbleCounts).ShrBy(bits.Shl(2)).And(f.Const(7))
	}
	return v.As(U32).Permute(f.Whole(U32, f.Const(0)).LoadAs(m.partitionOrder(bits, 4), U32)).As(v.Type), bits.PopCount()
}

// partitionOrder looks up where each piece of a partitioned vector comes from.
func (m Mask) partitionOrder(maskBits Int, pieceBytes int) Ptr {
	lanes, perLane := m.f.Lanes(m.width), m.width.Size()/pieceBytes
	pieces := lanes * perLane
	var order []uint64
	for bits := range 1 << lanes {
		for _, set := range []int{1, 0} {
			for piece := range pieces {
				if bits>>(piece/perLane)&1 == set {
					order = append(order, uint64(piece))
				}
			}
		}
	}
	table := m.f.Table(U8, len(order), func(i int) uint64 { return order[i] })
	return table.As(U64).At(maskBits.Times(pieces / 8)).As(U8)
}
