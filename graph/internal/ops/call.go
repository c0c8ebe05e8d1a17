// Package ops lowers each named operator of a user's graph to core operators, and has those. An operator's
// lowering, shape rule and call of the kernels stand together. None has arithmetic of its own.
package ops

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels/tensor"
)

// A lowering emits the core operators for a call, and returns its results.
type lowering func(c *Call) []*ir.Value

var lowerings = map[string]lowering{}

// define adds operators with one output.
func define(table map[string]func(c *Call) *ir.Value) {
	for name, lower := range table {
		lowerings[name] = func(c *Call) []*ir.Value { return []*ir.Value{lower(c)} }
	}
}

// defineMany adds operators with any number of outputs.
func defineMany(table map[string]lowering) { maps.Copy(lowerings, table) }

// Names returns the operators that can be lowered, in no order.
func Names() []string { return slices.Collect(maps.Keys(lowerings)) }

// Call is a node of the user's graph. Its methods keep the first error and return something
// harmless, so a lowering reads straight through. What it does not read is refused.
type Call struct {
	Graph      *ir.Graph // gets the core operators
	Name, Op   string
	Inputs     []*ir.Value // nil where one is left out
	Wanted     []bool      // for each output, whether it is named
	Attributes map[string]Attribute

	inputsRead int
	err        error
}

// Lower emits the core operators, and returns a value for each output. It uses up the attributes.
func (c *Call) Lower() ([]*ir.Value, error) {
	results := lowerings[c.Op](c)
	if slices.ContainsFunc(c.Inputs[min(c.inputsRead, len(c.Inputs)):], func(v *ir.Value) bool { return v != nil }) {
		c.refuse("it has %d inputs, want at most %d", len(c.Inputs), c.inputsRead)
	}
	if slices.Contains(c.Wanted[min(len(results), len(c.Wanted)):], true) {
		c.refuse("it has %d outputs, want at most %d", len(c.Wanted), len(results))
	}
	if len(c.Attributes) > 0 {
		c.refuse("the attributes %q are not supported", slices.Sorted(maps.Keys(c.Attributes)))
	}
	return results, c.err
}

func (c *Call) refuse(format string, args ...any) {
	if c.err == nil {
		c.err = argumentError(format, args...)
	}
}

// The errors of an operator. The compiler adds the node.
func argumentError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", check.ErrArgument, fmt.Sprintf(format, args...))
}

func shapeError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", check.ErrShape, fmt.Sprintf(format, args...))
}

// optional returns an input of one of the types, or nil if it is left out.
func (c *Call) optional(i int, allowed types) *ir.Value {
	c.inputsRead = max(c.inputsRead, i+1)
	if i >= len(c.Inputs) || c.Inputs[i] == nil {
		return nil
	}
	if t := c.Inputs[i].Type; !slices.Contains(allowed, t) {
		c.refuse("input %d has the type %v, want one of %v", i, t, allowed)
		return ir.Variable(allowed[0])
	}
	return c.Inputs[i]
}

// input is optional for one that must be there.
func (c *Call) input(i int, allowed types) *ir.Value {
	v := c.optional(i, allowed)
	if v == nil {
		c.refuse("input %d is missing", i)
		return ir.Variable(allowed[0])
	}
	return v
}

// variadic returns all inputs: at least one, and of one type.
func (c *Call) variadic(allowed types) []*ir.Value {
	in := []*ir.Value{c.input(0, allowed)}
	for i := 1; i < len(c.Inputs); i++ {
		in = append(in, c.input(i, like(in[0])))
	}
	return in
}

// wants reports whether an output is named.
func (c *Call) wants(output int) bool { return output < len(c.Wanted) && c.Wanted[output] }

// emit adds a core operator whose output has the type of its first input.
func (c *Call) emit(op ir.Op, in ...*ir.Value) *ir.Value { return c.emitAs(in[0].Type, op, in...) }

// emitAs is emit for an output of another type.
func (c *Call) emitAs(t tensor.Type, op ir.Op, in ...*ir.Value) *ir.Value {
	return c.emitMany(types{t}, op, in...)[0]
}

// emitMany is emitAs for several outputs.
func (c *Call) emitMany(out types, op ir.Op, in ...*ir.Value) []*ir.Value {
	return c.Graph.Add(c.Name, op, in, out...).Out
}

// toInt narrows a number from a file. Any that does not fit is far beyond every limit, and stays so.
func toInt(n int64) int { return int(max(math.MinInt, min(n, math.MaxInt))) }
