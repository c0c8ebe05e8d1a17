package simd

import "github.com/lanes/lanes/gen/regalloc"

// Reg is a virtual register.
type Reg = regalloc.Reg

// Operand is a scalar register or, when Reg is zero, the constant Value.
type Operand struct {
	Reg   Reg
	Value int64
}

// Addr is Base + Index·Scale + Offset; or, when Arg is set, the argument of
// that name at Offset in the caller's frame.
type Addr struct {
	Base, Index   Reg
	Scale, Offset int
	Arg           string
}

// Op names an operation. The method of [Vec] or [Int] with the same name says
// what it computes.
type Op string

// The operations.
const (
	OpAdd           Op = "Add"
	OpSub           Op = "Sub"
	OpMul           Op = "Mul"
	OpDiv           Op = "Div"
	OpMin           Op = "Min"
	OpMax           Op = "Max"
	OpFastMin       Op = "FastMin"
	OpFastMax       Op = "FastMax"
	OpAnd           Op = "And"
	OpOr            Op = "Or"
	OpXor           Op = "Xor"
	OpAndNot        Op = "AndNot"
	OpShl           Op = "Shl"
	OpShr           Op = "Shr"
	OpDotPairs      Op = "DotPairs"
	OpMulQ15        Op = "MulQ15"
	OpShuffleBytes  Op = "ShuffleBytes"
	OpPermute       Op = "Permute"
	OpSqrt          Op = "Sqrt"
	OpFloor         Op = "Floor"
	OpTrunc         Op = "Trunc"
	OpRound         Op = "Round"
	OpRoundToInt    Op = "RoundToInt"
	OpFromHalf      Op = "FromHalf"
	OpToHalf        Op = "ToHalf"
	OpSumBytes      Op = "SumBytes"
	OpMulAdd        Op = "MulAdd"
	OpAddProduct    Op = "AddProduct"
	OpSubProduct    Op = "SubProduct"
	OpPopCount      Op = "PopCount"
	OpTrailingZeros Op = "TrailingZeros"
)

// Relation is a comparison. Relations come in pairs that negate each other on integers.
type Relation int

// The relations. Below to Disjoint are for scalars, and Unordered for vectors of floats.
const (
	Eq Relation = iota
	Ne
	Lt
	Ge
	Gt
	Le
	Below // unsigned <
	NotBelow
	Overlaps // a&b != 0
	Disjoint
	Unordered // either is NaN
)

// Test is a comparison of two scalars.
type Test struct {
	Relation Relation
	A        Reg
	B        Operand
}

// Host is what a target may ask of the function that it is building.
type Host interface {
	// Constant returns a register that holds the pattern, repeated to fill it.
	// It must not be overwritten.
	Constant(pattern []byte) Reg
	// Symbol returns the name of read-only data with this content.
	Symbol(data []byte) string
}

// Target turns operations into the instructions of one function for one
// instruction set. Methods that return a Reg leave their operands unchanged.
type Target interface {
	ScalarTarget
	MemoryTarget
	VectorTarget
	MaskTarget

	// Program returns the instructions so far, and the registers available.
	Program() (*regalloc.Program, regalloc.Limits)
	// Text returns the finished function in Go's assembly language.
	Text(a regalloc.Allocation, frameBytes int) (string, error)
}

// ScalarTarget is 64-bit integer arithmetic and control flow.
type ScalarTarget interface {
	// Copy moves a register of any class; Fresh makes one of the class of like.
	Copy(dst, src Reg)
	Fresh(like Reg) Reg
	Immediate(value int64) Reg
	ScalarUnary(op Op, a Reg) Reg
	ScalarBinary(op Op, a Reg, b Operand) Reg
	Choose(test Test, yes, no Reg) Reg
	Label(name string)
	Jump(label string)
	Branch(test Test, label string)
	Return()
}

// MemoryTarget is addresses, loads and stores.
type MemoryTarget interface {
	Address(a Addr) Reg
	SymbolAddress(name string) Reg
	FrameAddress(offset int) Reg
	LoadScalar(t Type, a Addr) Reg
	StoreScalar(t Type, a Addr, r Reg)
	// Load reads a power of two of bytes into the low end of a zeroed vector.
	Load(a Addr, bytes int) Reg
	Store(a Addr, v Reg, bytes int)
	LoadWiden(from, to Type, a Addr) Reg
	LoadBroadcast(t Type, a Addr) Reg
	LoadConstant(pattern []byte) Reg
	// LoadLane replaces one lane of the low block; other blocks become undefined.
	LoadLane(t Type, v Reg, lane int, a Addr) Reg
	Prefetch(a Addr)
}

// VectorTarget is arithmetic on lanes, and movement between them.
type VectorTarget interface {
	Unary(op Op, t Type, a Reg) Reg
	Binary(op Op, t Type, a, b Reg) Reg
	Fused(op Op, t Type, a, b, c Reg) Reg
	Shift(op Op, t Type, a Reg, bits int) Reg
	Convert(from, to Type, a Reg) Reg
	// Pack narrows the lanes of some vectors, in order, from at most 32 bits to 8 or 16.
	Pack(from, to Type, vs []Reg) Reg
	// DotAdder is [Func.DotAdder], for a b whose lanes have the given type.
	DotAdder(t Type) func(sum, a, b Reg) Reg
	Broadcast(t Type, scalar Reg) Reg
	Lane(t Type, v Reg, lane int) Reg
	// Shuffle picks 32-bit lanes from a followed by b; -1 picks any.
	Shuffle(a, b Reg, from []int) Reg
	// Slide moves bytes up (or down, if negative) and brings in zeros. Below
	// BlockBytes it acts on the low block and zeroes the others.
	Slide(v Reg, bytes int) Reg
	// SetBlock replaces a block of v with the low block of src.
	SetBlock(v Reg, block int, src Reg) Reg
}

// MaskTarget is comparisons and their results.
type MaskTarget interface {
	Compare(r Relation, t Type, a, b Reg) Reg
	Select(t Type, mask, yes, no Reg) Reg
	MaskBinary(op Op, a, b Reg) Reg
	MaskNot(mask Reg) Reg
	MaskVector(t Type, mask Reg) Reg
	MaskBits(t Type, mask Reg) Reg
	MaskCount(t Type, mask Reg) Reg
	// MaskAny returns a scalar that is zero when no lane is set.
	MaskAny(t Type, mask Reg) Reg
}

// Predicated is a target with mask registers. The others get these operations
// from simpler ones.
type Predicated interface {
	FirstLanes(count Reg) Reg
	MaskedStore(t Type, a Addr, v, mask Reg)
	MaskedAdd(t Type, a, b, mask Reg) Reg   // integers; unset lanes keep a
	Compress(t Type, v, rest, mask Reg) Reg // the lanes after those of v are rest's
}

// MaskedLoader is a target that can load under a mask without touching the
// memory of unset lanes, which become zero.
type MaskedLoader interface {
	MaskedLoad(t Type, a Addr, mask Reg) Reg
}

// MaskPacker is a target that narrows four masks of 32-bit lanes to one of bytes faster than each by itself.
type MaskPacker interface {
	PackMasks(masks [4]Reg) Reg
}

// LaneMultiplier is a target that multiplies by one lane of a register faster than it broadcasts from memory.
type LaneMultiplier interface {
	AddLaneProduct(t Type, sum, a, b Reg, lane int) Reg
}

// Streamer is a target with stores that bypass the caches. They need an
// aligned address.
type Streamer interface {
	Stream(a Addr, v Reg)
}
