package ops

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels/tensor"
)

// Attribute is a setting of a node. Its Kind says which field holds it; a single number or text is a list of one.
type Attribute struct {
	Kind   Kind
	Ints   []int64
	Floats []float64
	Texts  []string
	Tensor ir.Tensor // or just its Type
}

// Kind is a kind of attribute, as errors name it.
type Kind string

// The kinds.
const (
	KindInt    Kind = "an integer"
	KindFloat  Kind = "a float"
	KindText   Kind = "a text"
	KindInts   Kind = "a list of integers"
	KindFloats Kind = "a list of floats"
	KindTexts  Kind = "a list of texts"
	KindType   Kind = "an element type"
	KindTensor Kind = "a tensor"
)

// attribute takes one off the call, if it is there.
func (c *Call) attribute(name string, kind Kind) (Attribute, bool) {
	a, ok := c.Attributes[name]
	delete(c.Attributes, name)
	if ok && a.Kind != kind {
		c.refuse("the attribute %s is %s, want %s", name, a.Kind, kind)
		return Attribute{}, false
	}
	return a, ok
}

func (c *Call) has(name string) bool {
	_, ok := c.Attributes[name]
	return ok
}

// require refuses a call that lacks an attribute.
func (c *Call) require(name string) {
	if !c.has(name) {
		c.refuse("the attribute %s is missing", name)
	}
}

func (c *Call) int(name string, otherwise int) int {
	if a, ok := c.attribute(name, KindInt); ok {
		return toInt(a.Ints[0])
	}
	return otherwise
}

// count reads an integer that is at least 1.
func (c *Call) count(name string) int {
	n := c.int(name, 1)
	if n < 1 {
		c.refuse("the attribute %s is %d, want at least 1", name, n)
	}
	return n
}

// flag reads an integer that is 0 or 1.
func (c *Call) flag(name string, otherwise bool) bool {
	if !c.has(name) {
		return otherwise
	}
	n := c.int(name, 0)
	if n != 0 && n != 1 {
		c.refuse("the attribute %s is %d, want 0 or 1", name, n)
	}
	return n == 1
}

func (c *Call) float(name string, otherwise float64) float64 {
	if a, ok := c.attribute(name, KindFloat); ok {
		return a.Floats[0]
	}
	return otherwise
}

// ints returns nil for a list that is left out.
func (c *Call) ints(name string) []int {
	a, ok := c.attribute(name, KindInts)
	if !ok {
		return nil
	}
	return toInts(a.Ints)
}

// choice returns the position of a text among the options, of which the first is the default.
func (c *Call) choice(name string, options ...string) int {
	a, ok := c.attribute(name, KindText)
	if !ok {
		return 0
	}
	i := slices.Index(options, a.Texts[0])
	if i < 0 {
		c.refuse("the attribute %s is %.40q, want one of %q", name, a.Texts[0], options)
	}
	return max(i, 0)
}

func (c *Call) elementType(name string, otherwise tensor.Type) tensor.Type {
	if a, ok := c.attribute(name, KindType); ok {
		return a.Tensor.Type
	}
	return otherwise
}

func toInts[I int32 | int64](list []I) []int {
	ints := make([]int, len(list))
	for i, n := range list {
		ints[i] = toInt(int64(n))
	}
	return ints
}
