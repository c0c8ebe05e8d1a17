package trial

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// flavour is the kind of data in one case. Mixing them all in every case would
// put a NaN in every row, and hide the rest.
type flavour int

const (
	ordinary  flavour = iota
	tied              // few distinct values
	offset            // ordinary, around a point far from zero
	sprinkled         // ordinary, with the odd special value
	special
	arbitrary // any bits
	flavours
)

var specialFloats = []float64{
	math.NaN(), math.Copysign(math.NaN(), -1), math.Inf(1), math.Inf(-1), math.Inf(-1), 0, math.Copysign(0, -1),
	1, -1, 0.5, -0.5, 1.5, 2.5, 0.49999997, 88.5, -88.5, -104, 1 << 23, 1 << 31, -(1 << 31),
	math.SmallestNonzeroFloat32, -math.SmallestNonzeroFloat32, 0x1p-126, math.MaxFloat32, -math.MaxFloat32,
	math.SmallestNonzeroFloat64, math.MaxFloat64, -math.MaxFloat64,
}

// Value returns an element: NaN, ±Inf, ±0, subnormals, extremes and ties included.
func Value[T elem.Element](c *Case) T {
	size := elem.Size[T]()
	switch any(*new(T)).(type) {
	case bool:
		return elem.Bits[T](c.nextBool())
	case float32:
		if x, ok := c.nextFloat(); ok {
			return elem.Bits[T](float32(x))
		}
	case float64:
		if x, ok := c.nextFloat(); ok {
			return elem.Bits[T](x)
		}
	default:
		if x, ok := c.nextInteger(size); ok {
			return truncate[T](x)
		}
	}
	return truncate[T](c.nextBits(size))
}

func truncate[T elem.Element](x uint64) T {
	switch elem.Size[T]() {
	case 1:
		return elem.Bits[T](uint8(x))
	case 2:
		return elem.Bits[T](uint16(x))
	case 4:
		return elem.Bits[T](uint32(x))
	}
	return elem.Bits[T](x)
}

func (c *Case) nextBits(size int) (x uint64) {
	raw := c.setup.Raw
	if len(raw) == 0 {
		return c.Rand.Uint64()
	}
	for i := range size {
		x |= uint64(raw[c.rawAt%len(raw)]) << (8 * i)
		c.rawAt++
	}
	return x
}

func (c *Case) nextFlavour() flavour {
	switch {
	case len(c.setup.Raw) > 0:
		return arbitrary
	case c.flavour == sprinkled && c.Rand.IntN(40) == 0:
		return special
	}
	return c.flavour
}

func (c *Case) nextBool() bool {
	switch c.nextFlavour() {
	case arbitrary:
		return c.nextBits(1)&1 != 0
	case tied:
		return c.Rand.IntN(30) != 0
	case sprinkled:
		return false
	}
	return c.Rand.IntN(2) == 0
}

func (c *Case) nextFloat() (float64, bool) {
	switch c.nextFlavour() {
	case arbitrary:
		return 0, false
	case tied:
		return math.Copysign(float64(c.Rand.IntN(3)), c.Rand.Float64()-0.5), true
	case offset:
		return c.centre + c.Rand.NormFloat64(), true
	case special:
		return specialFloats[c.Rand.IntN(len(specialFloats))], true
	}
	return 3 * c.Rand.NormFloat64(), true
}

func (c *Case) nextInteger(size int) (uint64, bool) {
	switch c.nextFlavour() {
	case arbitrary:
		return 0, false
	case tied:
		return uint64(c.Rand.IntN(5) - 2), true
	case special: // around zero, and around the sign bits of the type and of its half
		return []uint64{0, 1 << (8*size - 1), 1 << (4*size - 1)}[c.Rand.IntN(3)] + uint64(c.Rand.IntN(3)-1), true
	}
	return uint64(int64(1000 * c.Rand.NormFloat64())), true
}

// In returns an input of n elements from Value.
func In[T elem.Element](c *Case, n int) []T { return InFunc(c, n, func(int) T { return Value[T](c) }) }

// InFunc returns an input whose elements are value(0), value(1), ….
func InFunc[T elem.Element](c *Case, n int, value func(i int) T) []T {
	s, _ := allocate[T](c, n, input)
	for i := range s {
		s[i] = value(i)
	}
	return s
}

// Indices returns an input of n numbers from 0 to limit-1.
func Indices[I elem.Integer](c *Case, n, limit int) []I {
	return InFunc(c, n, func(int) I { return I(c.Rand.IntN(limit)) })
}
