package simd

import "math/bits"

// Int is a signed 64-bit scalar.
type Int struct {
	f       *Func
	operand Operand
	mutable bool
}

// Const returns a constant. It takes no register where an instruction can hold it.
func (f *Func) Const(value int) Int { return Int{f: f, operand: Operand{Value: int64(value)}} }

func (f *Func) scalar(r Reg) Int { return Int{f: f, operand: Operand{Reg: r}} }

// Func returns the function that a belongs to.
func (a Int) Func() *Func { return a.f }

func (a Int) known() (int, bool) { return int(a.operand.Value), a.operand.Reg == 0 }

func (a Int) register() Reg {
	if a.operand.Reg == 0 {
		return a.f.target.Immediate(a.operand.Value)
	}
	return a.operand.Reg
}

func (f *Func) copyOf(r Reg) Reg {
	fresh := f.target.Fresh(r)
	f.target.Copy(fresh, r)
	return fresh
}

// Var returns a variable that starts as a.
func (a Int) Var() Int {
	return Int{f: a.f, operand: Operand{Reg: a.f.copyOf(a.register())}, mutable: true}
}

// Set assigns to a variable.
func (a Int) Set(b Int) {
	require(a.mutable, "Set needs a variable: use Var")
	a.f.target.Copy(a.operand.Reg, b.register())
}

func (a Int) binary(op Op, b Int) Int {
	return a.f.scalar(a.f.target.ScalarBinary(op, a.register(), b.operand))
}

// Add returns a + b.
func (a Int) Add(b Int) Int {
	x, aKnown := a.known()
	y, bKnown := b.known()
	switch {
	case aKnown && bKnown:
		return a.f.Const(x + y)
	case aKnown:
		return b.Add(a)
	case bKnown && y == 0:
		return a.f.scalar(a.f.copyOf(a.register()))
	}
	return a.binary(OpAdd, b)
}

// Plus returns a + n.
func (a Int) Plus(n int) Int { return a.Add(a.f.Const(n)) }

// Sub returns a - b.
func (a Int) Sub(b Int) Int { return a.binary(OpSub, b) }

// Mul returns a · b.
func (a Int) Mul(b Int) Int { return a.binary(OpMul, b) }

// Times returns a · n.
func (a Int) Times(n int) Int {
	switch value, known := a.known(); {
	case known:
		return a.f.Const(value * n)
	case n == 1:
		return a.Plus(0)
	case n > 0 && n&(n-1) == 0:
		return a.Shl(bits.TrailingZeros(uint(n)))
	}
	return a.Mul(a.f.Const(n))
}

// DivideExactly returns a / n, where a is a multiple of n and not negative.
func (a Int) DivideExactly(n int) Int {
	twos := bits.TrailingZeros(uint(n))
	odd := n >> twos
	inverse := odd // modulo 2^64: each of Newton's steps doubles the bits that are right
	for range 5 {
		inverse *= 2 - odd*inverse
	}
	return a.Shr(twos).Times(inverse)
}

// And returns a & b.
func (a Int) And(b Int) Int { return a.binary(OpAnd, b) }

// Or returns a | b.
func (a Int) Or(b Int) Int { return a.binary(OpOr, b) }

// Xor returns a ^ b.
func (a Int) Xor(b Int) Int { return a.binary(OpXor, b) }

// Shl returns a << n.
func (a Int) Shl(n int) Int { return a.binary(OpShl, a.f.Const(n)) }

// Shr returns a >> n, bringing in zeros.
func (a Int) Shr(n int) Int { return a.binary(OpShr, a.f.Const(n)) }

// ShlBy returns a << n for n in 0..63.
func (a Int) ShlBy(n Int) Int { return a.binary(OpShl, n) }

// ShrBy returns a >> n for n in 0..63, bringing in zeros.
func (a Int) ShrBy(n Int) Int { return a.binary(OpShr, n) }

// RoundDown returns the largest multiple of n, a power of two, that is not above a.
func (a Int) RoundDown(n int) Int {
	require(n&(n-1) == 0, "RoundDown needs a power of two")
	return a.And(a.f.Const(-n))
}

// PopCount returns the number of set bits.
func (a Int) PopCount() Int { return a.f.scalar(a.f.target.ScalarUnary(OpPopCount, a.register())) }

// TrailingZeros returns the position of the lowest set bit, or 64.
func (a Int) TrailingZeros() Int {
	return a.f.scalar(a.f.target.ScalarUnary(OpTrailingZeros, a.register()))
}

// Min returns the smaller of a and b.
func (a Int) Min(b Int) Int { return a.Lt(b).Choose(a, b) }

// Max returns the larger of a and b.
func (a Int) Max(b Int) Int { return a.Gt(b).Choose(a, b) }

// Splat returns the low bits of a in every lane.
func (a Int) Splat(t Type) Vec { return a.f.vector(t, a.f.target.Broadcast(t, a.register())) }

// Cond is a comparison of scalars. It is evaluated where it is used, so a loop
// sees the current values of its variables.
type Cond struct {
	relation Relation
	a, b     Int
}

// Eq is a == b.
func (a Int) Eq(b Int) Cond { return Cond{Eq, a, b} }

// Ne is a != b.
func (a Int) Ne(b Int) Cond { return Cond{Ne, a, b} }

// Lt is a < b.
func (a Int) Lt(b Int) Cond { return Cond{Lt, a, b} }

// Le is a <= b.
func (a Int) Le(b Int) Cond { return Cond{Le, a, b} }

// Gt is a > b.
func (a Int) Gt(b Int) Cond { return Cond{Gt, a, b} }

// Ge is a >= b.
func (a Int) Ge(b Int) Cond { return Cond{Ge, a, b} }

// Below is a < b as unsigned numbers.
func (a Int) Below(b Int) Cond { return Cond{Below, a, b} }

// NonZero is a != 0.
func (a Int) NonZero() Cond { return a.Ne(a.f.Const(0)) }

// Has is a&bits != 0.
func (a Int) Has(bits int) Cond { return Cond{Overlaps, a, a.f.Const(bits)} }

// Not returns the opposite condition.
func (c Cond) Not() Cond { return Cond{c.relation ^ 1, c.a, c.b} }

// Choose returns yes if c holds, else no, without a branch.
func (c Cond) Choose(yes, no Int) Int {
	return c.a.f.scalar(c.a.f.target.Choose(c.test(), yes.register(), no.register()))
}

func (c Cond) test() Test { return Test{c.relation, c.a.register(), c.b.operand} }
