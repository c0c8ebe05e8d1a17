package ir

import (
	"fmt"
	"strings"

	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/algo/strided"
)

// Op is a core operator. It never changes once it is in a node, and goroutines share it.
type Op interface {
	// Plan checks the shapes of the inputs, and says how to compute the outputs. It must not keep
	// the inputs, and only parameters have their elements. An optional input may be absent.
	Plan(in []Tensor) (Plan, error)
}

// NameOf returns what an operator calls itself, or else the name of its type.
func NameOf(op Op) string {
	if named, ok := op.(fmt.Stringer); ok {
		return named.String()
	}
	_, name, _ := strings.Cut(fmt.Sprintf("%T", op), ".")
	return name
}

// Parametric is an Op whose last inputs are parameters, such as sizes and axes: Plan reads their elements.
type Parametric interface {
	Op
	FirstParameter() int
}

// Measuring is an Op whose Run reads the shapes of its inputs, and none of their elements.
type Measuring interface {
	Op
	Measures()
}

// Packing is an Op that is faster with its constant weights laid out once.
type Packing interface {
	Op
	// Pack returns an operator that has the weights inside, and the inputs with nil in their place. The
	// operator is nil if they are not constant, or are packed already. Other shapes may not be known yet.
	Pack(in []*Value) (Op, []*Value, error)
}

// Plan is an operator for inputs of certain shapes. It has one of Run, View and Part.
type Plan struct {
	Shapes [][]int // of the outputs

	// Run computes the outputs, without allocating. Operands have any strides, and parameters are absent.
	// Goroutines call it at the same time. It is not called if every output is empty.
	Run func(out, in []Tensor) error
	// Order is how the first output is best laid out.
	Order Order
	// Overwrites lists the inputs that may be exactly the first output.
	Overwrites []int
	// Work counts the multiply-adds, where they can be far more than the elements.
	Work float64
	// Rows is set if the only output can be computed a band of rows at a time, with the same bits.
	Rows *Rows

	// View turns the first input into an output, which needs no memory of its own. It reports whether strides can express that.
	View func(x *strided.Array, output int) bool
	// Undo is the inverse of a View that shows each element once. It is needed if View can fail, and cannot fail itself on a row-major output.
	Undo func(out *strided.Array) bool

	// Part narrows an output that only joins the inputs to the place of one of them.
	Part func(out *strided.Array, input int)
}

// Rows says what the rows of images of four axes depend on. An input gives each row its own, unless it broadcasts.
type Rows struct {
	// Run, if there is one, slides a window down the first input instead. Its band is padded by so many rows.
	Run    func(above, below int, out, in []Tensor) error
	Window sliding.Axis
}

// Maps reports whether each element of the output depends on nothing but those at its position in the inputs, which broadcast.
func (p *Plan) Maps() bool { return p != nil && p.Rows != nil && p.Rows.Run == nil }

// Order is an order of axes in memory. Only speed depends on it.
type Order int

// The orders.
const (
	RowMajor     Order = iota
	ChannelsLast       // axis 1 is the innermost
	AsInput            // that of the largest input that has the output's rank
)

// Shaped returns the Shapes of a plan with one output.
func Shaped(sizes ...int) [][]int { return [][]int{sizes} }

// Parts returns how many inputs make up the output of a node that has no Run.
func (n *Node) Parts() int {
	if n.Plan.Part != nil {
		return len(n.In)
	}
	return 1
}

// Narrow turns the output of a plan that has no Run into the place of an input, and reports whether it can.
func (p *Plan) Narrow(out *strided.Array, input int) bool {
	if p.Part != nil {
		p.Part(out, input)
		return true
	}
	return p.Undo != nil && p.Undo(out)
}
