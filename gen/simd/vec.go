package simd

import "slices"

// Vec is a vector register full of lanes of one type.
type Vec struct {
	Type    Type
	f       *Func
	reg     Reg
	mutable bool
}

func (f *Func) vector(t Type, r Reg) Vec {
	if f.endTurn != nil {
		f.endTurn()
	}
	return Vec{Type: t, f: f, reg: r}
}

func (v Vec) with(r Reg) Vec { return v.f.vector(v.Type, r) }

func (v Vec) match(others ...Vec) {
	for _, w := range others {
		require(v.Type == w.Type, "mismatched vectors: "+v.Type.String()+" and "+w.Type.String())
	}
}

// Func returns the function that v belongs to.
func (v Vec) Func() *Func { return v.f }

// Lanes returns the number of lanes.
func (v Vec) Lanes() int { return v.f.Lanes(v.Type) }

// Const returns value in every lane of a vector of v's type.
func (v Vec) Const(value float64) Vec { return v.f.Splat(v.Type, value) }

// Var returns a variable that starts as v.
func (v Vec) Var() Vec { return Vec{Type: v.Type, f: v.f, reg: v.f.copyOf(v.reg), mutable: true} }

// Set assigns to a variable.
func (v Vec) Set(w Vec) {
	require(v.mutable, "Set needs a variable: use Var")
	v.match(w)
	v.f.target.Copy(v.reg, w.reg)
}

// As returns the same bits as lanes of another type.
func (v Vec) As(t Type) Vec { return v.f.vector(t, v.reg) }

func (v Vec) unary(op Op) Vec { return v.with(v.f.target.Unary(op, v.Type, v.reg)) }

func (v Vec) binary(op Op, w Vec) Vec {
	v.match(w)
	return v.with(v.f.target.Binary(op, v.Type, v.reg, w.reg))
}

func (v Vec) fused(op Op, a, b Vec) Vec {
	v.match(a, b)
	require(v.Type.IsFloat(), string(op)+" needs floats")
	return v.with(v.f.target.Fused(op, v.Type, v.reg, a.reg, b.reg))
}

// Add returns v + w. Integers wrap.
func (v Vec) Add(w Vec) Vec { return v.binary(OpAdd, w) }

// Sub returns v - w.
func (v Vec) Sub(w Vec) Vec { return v.binary(OpSub, w) }

// Mul returns v · w. Integers wrap.
func (v Vec) Mul(w Vec) Vec { return v.binary(OpMul, w) }

// Div returns v / w, for floats.
func (v Vec) Div(w Vec) Vec { return v.binary(OpDiv, w) }

// MulAdd returns v·a + b, rounded once. Like the next two it is cheapest when
// v is not needed afterwards.
func (v Vec) MulAdd(a, b Vec) Vec { return v.fused(OpMulAdd, a, b) }

// AddProduct returns v + a·b, rounded once.
func (v Vec) AddProduct(a, b Vec) Vec { return v.fused(OpAddProduct, a, b) }

// IsPredicated reports whether a partial [Span] costs the target no more than a whole one.
func (f *Func) IsPredicated() bool {
	_, ok := f.target.(Predicated)
	return ok
}

// MultipliesByLane reports whether the target has [Vec.AddLaneProduct].
func (f *Func) MultipliesByLane() bool {
	_, ok := f.target.(LaneMultiplier)
	return ok
}

// AddLaneProduct returns v + a·b[lane], rounded once.
func (v Vec) AddLaneProduct(a, b Vec, lane int) Vec {
	v.match(a, b)
	return v.with(v.f.target.(LaneMultiplier).AddLaneProduct(v.Type, v.reg, a.reg, b.reg, lane))
}

// SubProduct returns v - a·b, rounded once.
func (v Vec) SubProduct(a, b Vec) Vec { return v.fused(OpSubProduct, a, b) }

// Min returns v if v < w, else w: so w on a tie, and if either is NaN.
func (v Vec) Min(w Vec) Vec { return v.binary(OpMin, w) }

// Max returns v if v > w, else w: so w on a tie, and if either is NaN.
func (v Vec) Max(w Vec) Vec { return v.binary(OpMax, w) }

// FastMin is Min in one instruction on every target. A NaN in w comes out; what
// a NaN in v gives, and which of two zeros, depends on the target.
func (v Vec) FastMin(w Vec) Vec { return v.binary(OpFastMin, w) }

// FastMax is to Max what FastMin is to Min.
func (v Vec) FastMax(w Vec) Vec { return v.binary(OpFastMax, w) }

// And returns v & w. Bitwise operations take floats too.
func (v Vec) And(w Vec) Vec { return v.binary(OpAnd, w) }

// Or returns v | w.
func (v Vec) Or(w Vec) Vec { return v.binary(OpOr, w) }

// Xor returns v ^ w.
func (v Vec) Xor(w Vec) Vec { return v.binary(OpXor, w) }

// AndNot returns v &^ w.
func (v Vec) AndNot(w Vec) Vec { return v.binary(OpAndNot, w) }

// Shl returns v << bits.
func (v Vec) Shl(bits int) Vec { return v.with(v.f.target.Shift(OpShl, v.Type, v.reg, bits)) }

// Shr returns v >> bits, which keeps the sign of signed integers only.
func (v Vec) Shr(bits int) Vec { return v.with(v.f.target.Shift(OpShr, v.Type, v.reg, bits)) }

// ShlBy shifts each lane of 32 or 64 bits by its own count, which is below the width.
func (v Vec) ShlBy(counts Vec) Vec { return v.binary(OpShl, counts) }

// ShrBy is the opposite of ShlBy, for unsigned lanes.
func (v Vec) ShrBy(counts Vec) Vec {
	require(!v.Type.IsSigned(), "ShrBy needs unsigned lanes")
	return v.binary(OpShr, counts)
}

// Abs returns |v|. The least signed integer stays as it is.
func (v Vec) Abs() Vec {
	switch {
	case v.Type.IsFloat():
		return v.And(v.f.SplatBits(v.Type, v.Type.SignBit()-1))
	case v.Type.IsSigned():
		return v.Max(v.Neg())
	}
	return v.with(v.f.copyOf(v.reg))
}

// Neg returns -v.
func (v Vec) Neg() Vec {
	if v.Type.IsFloat() {
		return v.Xor(v.f.SplatBits(v.Type, v.Type.SignBit()))
	}
	return v.Const(0).Sub(v)
}

// Sqrt returns √v.
func (v Vec) Sqrt() Vec { return v.unary(OpSqrt) }

// Floor rounds down to a whole number.
func (v Vec) Floor() Vec { return v.unary(OpFloor) }

// Trunc rounds toward zero to a whole number.
func (v Vec) Trunc() Vec { return v.unary(OpTrunc) }

// Round rounds to the nearest whole number, ties to even.
func (v Vec) Round() Vec { return v.unary(OpRound) }

// RoundToInt converts F32 to the nearest I32, ties to even. The result must fit.
func (v Vec) RoundToInt() Vec {
	require(v.Type == F32, "RoundToInt needs F32")
	return v.unary(OpRoundToInt).As(I32)
}

// Convert converts as many of the low lanes as both types have; further lanes
// are undefined. It goes between any two integer types, and between any two of
// I32, F32 and F64; except on AVX2, also between F64 and 64-bit integers. Floats are
// truncated to integers. An integer result must fit its type, or it depends on the
// target: clamp first. Only from 64 bits to 32 are the low bits kept everywhere.
func (v Vec) Convert(to Type) Vec {
	if v.Type == to || v.Type.Size() == to.Size() && !v.Type.IsFloat() && !to.IsFloat() {
		return v.As(to)
	}
	return v.f.vector(to, v.f.target.Convert(v.Type, to, v.reg))
}

// Pack converts the integers of several vectors, in order, to one vector. They must fit. Lanes that are left over are undefined.
func Pack(vs []Vec, to Type) Vec {
	f, from := vs[0].f, vs[0].Type
	require(len(vs)*to.Size() <= from.Size(), "Pack needs the lanes of at most one vector")
	if from.Size() == to.Size() {
		return vs[0].As(to)
	}
	if from.Size() == 8 {
		halves := InPairs(vs, func(a, b Vec) Vec { return a.As(I32).ShuffleWith(b.As(I32), func(lane int) int { return 2 * lane }) })
		return Pack(halves, to)
	}
	regs := make([]Reg, len(vs))
	for i, v := range vs {
		regs[i] = v.reg
	}
	return f.vector(to, f.target.Pack(from, to, regs))
}

// InPairs joins each two neighbours. One that is left over is joined with itself.
func InPairs[V Vec | Reg](vs []V, join func(a, b V) V) (joined []V) {
	for pair := range slices.Chunk(vs, 2) {
		joined = append(joined, join(pair[0], pair[len(pair)-1]))
	}
	return joined
}

// FromHalf converts the low U16 lanes, which hold IEEE half floats, to F32.
func (v Vec) FromHalf() Vec { return v.unary(OpFromHalf).As(F32) }

// ToHalf rounds F32 to IEEE half floats, ties to even, in the low U16 lanes.
func (v Vec) ToHalf() Vec { return v.unary(OpToHalf).As(U16) }

// DotPairs multiplies I16 lanes and adds neighbouring products, giving I32.
func (v Vec) DotPairs(w Vec) Vec {
	require(v.Type == I16, "DotPairs needs I16")
	return v.binary(OpDotPairs, w).As(I32)
}

// DotAdder returns the function that adds to each I32 lane of sum the products of the narrower lanes of a and b that lie in it:
// two of I16, or four of [Func.DotBytes] and I8. Without [Decl.ByteDots], the sums of neighbouring byte products must fit 16 bits.
// A constant that it needs may take a register from here on.
func (f *Func) DotAdder(t Type) func(sum, a, b Vec) Vec {
	add := f.target.DotAdder(t)
	return func(sum, a, b Vec) Vec {
		require(sum.Type == I32 && b.Type == t && a.Type == map[Type]Type{I16: I16, I8: f.DotBytes()}[t], "DotAdder needs other types")
		return sum.with(add(sum.reg, a.reg, b.reg))
	}
}

// DotBytes returns the type of the bytes that the target multiplies by I8.
func (f *Func) DotBytes() Type {
	if f.isa == NEON {
		return I8
	}
	return U8
}

// MulQ15 returns (v·w + 2^14) >> 15 for I16 lanes, which must not both be -32768.
func (v Vec) MulQ15(w Vec) Vec {
	require(v.Type == I16, "MulQ15 needs I16")
	return v.binary(OpMulQ15, w)
}

// SumBytes adds each eight U8 lanes, giving U64.
func (v Vec) SumBytes() Vec { return v.unary(OpSumBytes).As(U64) }

// Lane returns one lane as a scalar; of a float, its bits.
func (v Vec) Lane(lane int) Int { return v.f.scalar(v.f.target.Lane(v.Type, v.reg, lane)) }
