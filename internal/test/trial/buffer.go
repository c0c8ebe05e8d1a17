package trial

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/lanes/lanes/internal/elem"
)

type role int

const (
	input role = iota
	output
	scratch
)

// buffer is an argument or a result.
type buffer struct {
	role    role
	data    []byte
	before  []byte    // an input's contents
	margins [2][]byte // the canaries on either side
	region  []byte
	compare func(got, want []byte) error
}

const (
	canary = 0xa5
	margin = 128
)

var canaries = bytes.Repeat([]byte{canary}, margin)

// spareRegions holds mappings by the log of their size: making one takes system calls.
var spareRegions [bits.UintSize][][]byte

func allocate[T elem.Element](c *Case, n int, r role) ([]T, *buffer) {
	size := n * elem.Size[T]()
	class := max(16, bits.Len(uint(size+4*margin))) // a whole number of pages anywhere
	b := &buffer{role: r, compare: identical[T]}
	if spare := spareRegions[class]; len(spare) > 0 {
		b.region, spareRegions[class] = spare[len(spare)-1], spare[:len(spare)-1]
	} else {
		b.region = guardedRegion(1 << class)
	}
	start := [...]int{
		Anywhere: margin + c.Rand.IntN(margin/elem.Size[T]())*elem.Size[T](),
		AtStart:  0,
		AtEnd:    len(b.region) - size,
	}[c.setup.Placement]
	if c.Timed() {
		start = len(c.buffers) % 4 * margin // so that no two share cache sets in step
	}
	end := start + size
	b.data = b.region[start:end:end]
	b.margins = [2][]byte{b.region[max(0, start-margin):start], b.region[end:min(end+margin, len(b.region))]}
	copy(b.margins[0], canaries)
	copy(b.margins[1], canaries)
	c.buffers = append(c.buffers, b)
	if n == 0 && c.setup.Placement == AtEnd {
		return nil, b // any access faults, and slicing cannot point at the guard page
	}
	return elem.Slice[T](b.data), b
}

func (b *buffer) release() {
	if b.region != nil {
		class := bits.Len(uint(len(b.region))) - 1
		spareRegions[class] = append(spareRegions[class], b.region)
	}
}

func (b *buffer) verify(oracle *buffer) error {
	switch {
	case !bytes.HasPrefix(canaries, b.margins[0]) || !bytes.HasPrefix(canaries, b.margins[1]):
		return errors.New("the kernel wrote outside it")
	case b.role == input && !bytes.Equal(b.data, b.before):
		return errors.New("the kernel changed an input")
	case b.role == output && !bytes.Equal(b.data, oracle.data):
		return b.compare(b.data, oracle.data)
	}
	return nil
}

// identical wants the same bits, except that one NaN is as good as another.
func identical[T elem.Element](gotBytes, wantBytes []byte) error {
	got, want, size := elem.Slice[T](gotBytes), elem.Slice[T](wantBytes), elem.Size[T]()
	if len(got) != len(want) {
		return fmt.Errorf("%d elements, but generic has %d", len(got), len(want))
	}
	for i := range got {
		bothNaN := isNaN(got[i]) && isNaN(want[i])
		if !bothNaN && !bytes.Equal(gotBytes[i*size:][:size], wantBytes[i*size:][:size]) {
			return fmt.Errorf("element %d of %d is %v, but generic has %v", i, len(got), got[i], want[i])
		}
	}
	return nil
}

func isNaN[T elem.Element](x T) bool { return x != x }

// Out returns an output that must come out as generic's does, bit for bit. It
// starts with the same garbage on both, so parts may be left unwritten.
func Out[T elem.Element](c *Case, n int) []T {
	s, b := allocate[T](c, n, output)
	for rest := b.data; len(rest) > 0; {
		rest = rest[copy(rest, canaries):]
	}
	return s
}

// Scratch returns memory that the kernel may leave in any state.
func Scratch[T elem.Element](c *Case, n int) []T {
	s := Out[T](c, n)
	c.buffers[len(c.buffers)-1].role = scratch
	return s
}

func bufferOf[T elem.Element](c *Case, s []T) *buffer {
	if len(s) == 0 {
		return &buffer{}
	}
	return c.buffers[slices.IndexFunc(c.buffers, func(b *buffer) bool {
		return len(b.data) > 0 && elem.Address(b.data) == elem.Address(s)
	})]
}

// Updated makes the input x an output too, and returns it.
func Updated[T elem.Element](c *Case, x []T) []T {
	bufferOf(c, x).role = output
	return x
}

// OutOrInPlace returns the input x in some cases, and a new output of its length in others.
func OutOrInPlace[T elem.Element](c *Case, x []T) []T {
	if c.Int(1, 0, 2) == 0 {
		return Updated(c, x)
	}
	return Out[T](c, len(x))
}

// Result records values that must equal generic's, and returns their copy.
// Call it after Run, for what the kernel returned or for part of a scratch buffer.
func Result[T elem.Element](c *Case, values ...T) []T {
	values = slices.Clone(values)
	c.buffers = append(c.buffers, &buffer{role: output, data: elem.Slice[byte](values), compare: identical[T]})
	return values
}

// Tolerance returns how far element i may be from generic's finite value.
type Tolerance func(i int, want float64) float64

// Within allows an error of absolute + relative·|want|.
func Within(absolute, relative float64) Tolerance {
	return func(_ int, want float64) float64 { return absolute + relative*math.Abs(want) }
}

// Near relaxes the comparison of an output or a result, and returns it. NaN and
// infinities must still agree.
func Near[T elem.Number](c *Case, out []T, tolerance Tolerance) []T {
	bufferOf(c, out).compare = func(gotBytes, wantBytes []byte) error {
		got, want := elem.Slice[T](gotBytes), elem.Slice[T](wantBytes)
		if len(got) != len(want) {
			return identical[T](gotBytes, wantBytes)
		}
		for i := range got {
			g, w := float64(got[i]), float64(want[i])
			if g == w || math.IsNaN(g) && math.IsNaN(w) {
				continue
			}
			if allowed := tolerance(i, w); math.IsInf(w, 0) || !(math.Abs(g-w) <= allowed) {
				return fmt.Errorf("element %d of %d is %v, but generic has %v ± %.3g", i, len(got), got[i], want[i], allowed)
			}
		}
		return nil
	}
	return out
}
