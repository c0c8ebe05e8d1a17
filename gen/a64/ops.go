package a64

// Ways in which a word gives the lane width.
var (
	integer     = map[Size]uint32{B: 0, H: 1 << 22, S: 2 << 22, D: 3 << 22}
	integerTo32 = map[Size]uint32{B: 0, H: 1 << 22, S: 2 << 22}
	halfOrWord  = map[Size]uint32{H: 1 << 22, S: 2 << 22}
	float       = map[Size]uint32{S: 0, D: 1 << 22}
	floatResize = map[Size]uint32{H: 0, S: 1 << 22}
	extend      = map[Size]uint32{B: 1 << 19, H: 1 << 20, S: 1 << 21}
	bytesOnly   = map[Size]uint32{B: 0}
	inImmediate = map[Size]uint32{B: 0, H: 0, S: 0, D: 0}
)

// All lists every instruction below.
var All []Op

func define(name string, form Form, bits uint32, field map[Size]uint32) Op {
	All = append(All, Op{name, form, bits, field})
	return All[len(All)-1]
}

// Floating point.
var (
	FADD     = define("fadd", Three, 0x4e20d400, float)
	FSUB     = define("fsub", Three, 0x4ea0d400, float)
	FMUL     = define("fmul", Three, 0x6e20dc00, float)
	FDIV     = define("fdiv", Three, 0x6e20fc00, float)
	FMAX     = define("fmax", Three, 0x4e20f400, float)
	FMIN     = define("fmin", Three, 0x4ea0f400, float)
	FMLA     = define("fmla", Three, 0x4e20cc00, float)
	FMLALane = define("fmla", ByLane, 0x4f801000, float)
	FMLS     = define("fmls", Three, 0x4ea0cc00, float)
	FCMEQ    = define("fcmeq", Three, 0x4e20e400, float)
	FCMGE    = define("fcmge", Three, 0x6e20e400, float)
	FCMGT    = define("fcmgt", Three, 0x6ea0e400, float)
	FSQRT    = define("fsqrt", Two, 0x6ea1f800, float)
	FRINTN   = define("frintn", Two, 0x4e218800, float)
	FRINTM   = define("frintm", Two, 0x4e219800, float)
	FRINTZ   = define("frintz", Two, 0x4ea19800, float)
	FCVTNS   = define("fcvtns", Two, 0x4e21a800, float)
	FCVTZS   = define("fcvtzs", Two, 0x4ea1b800, float)
	FCVTZU   = define("fcvtzu", Two, 0x6ea1b800, float)
	UCVTF    = define("ucvtf", Two, 0x6e21d800, float)
	SCVTF    = define("scvtf", Two, 0x4e21d800, float)
	FCVTN    = define("fcvtn", Narrow, 0x0e216800, floatResize)
	FCVTL    = define("fcvtl", Widen, 0x0e217800, floatResize)
)

// Integers.
var (
	ADD      = define("add", Three, 0x4e208400, integer)
	SUB      = define("sub", Three, 0x6e208400, integer)
	MUL      = define("mul", Three, 0x4e209c00, integerTo32)
	SMAX     = define("smax", Three, 0x4e206400, integerTo32)
	SMIN     = define("smin", Three, 0x4e206c00, integerTo32)
	UMAX     = define("umax", Three, 0x6e206400, integerTo32)
	UMIN     = define("umin", Three, 0x6e206c00, integerTo32)
	UMAXP    = define("umaxp", Three, 0x6e20a400, integerTo32)
	ADDP     = define("addp", Three, 0x4e20bc00, integer)
	CMEQ     = define("cmeq", Three, 0x6e208c00, integer)
	CMGT     = define("cmgt", Three, 0x4e203400, integer)
	CMGE     = define("cmge", Three, 0x4e203c00, integer)
	CMHI     = define("cmhi", Three, 0x6e203400, integer)
	CMHS     = define("cmhs", Three, 0x6e203c00, integer)
	USHL     = define("ushl", Three, 0x6e204400, integer)
	SQRDMULH = define("sqrdmulh", Three, 0x6e20b400, halfOrWord)
	NEG      = define("neg", Two, 0x6e20b800, integer)
	ADDV     = define("addv", Across, 0x4e31b800, integerTo32)
	UADDLP   = define("uaddlp", Pairs, 0x6e202800, integerTo32)
	SADALP   = define("sadalp", Pairs, 0x4e206800, integerTo32)
	SDOT     = define("sdot", Quads, 0x4e809400, bytesOnly)
	SMULL    = define("smull", LongLow, 0x0e20c000, integerTo32)
	SMULL2   = define("smull2", LongHigh, 0x4e20c000, integerTo32)
	UMULL    = define("umull", LongLow, 0x2e20c000, integerTo32)
	XTN      = define("xtn", Narrow, 0x0e212800, integerTo32)
	SXTL     = define("sxtl", Widen, 0x0f00a400, extend)
	UXTL     = define("uxtl", Widen, 0x2f00a400, extend)
	SHL      = define("shl", ShiftLeft, 0x4f005400, inImmediate)
	SSHR     = define("sshr", ShiftRight, 0x4f000400, inImmediate)
	USHR     = define("ushr", ShiftRight, 0x6f000400, inImmediate)
)

// Bits.
var (
	AND = define("and", Three, 0x4e201c00, bytesOnly)
	BIC = define("bic", Three, 0x4e601c00, bytesOnly)
	ORR = define("orr", Three, 0x4ea01c00, bytesOnly)
	EOR = define("eor", Three, 0x6e201c00, bytesOnly)
	BSL = define("bsl", Three, 0x6e601c00, bytesOnly)
	MVN = define("mvn", Two, 0x6e205800, bytesOnly)
	CNT = define("cnt", Two, 0x4e205800, bytesOnly)
)

// Shuffles.
var (
	UZP1  = define("uzp1", Three, 0x4e001800, integer)
	UZP2  = define("uzp2", Three, 0x4e005800, integer)
	TRN1  = define("trn1", Three, 0x4e002800, integer)
	TRN2  = define("trn2", Three, 0x4e006800, integer)
	ZIP1  = define("zip1", Three, 0x4e003800, integer)
	ZIP2  = define("zip2", Three, 0x4e007800, integer)
	REV64 = define("rev64", Two, 0x4e200800, integerTo32)
	EXT   = define("ext", Extract, 0x6e000000, bytesOnly)
	DUP   = define("dup", Duplicate, 0x4e000400, inImmediate)
	TBL   = define("tbl", Table, 0x4e000000, bytesOnly)
	TBX   = define("tbx", Table, 0x4e001000, bytesOnly)
)
