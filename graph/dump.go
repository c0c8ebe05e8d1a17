package graph

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// String returns g as text, a node to a line. It is for people, and its form may change.
func (g *Graph) String() string {
	if err := g.Check(); err != nil {
		return err.Error()
	}
	d := dumper{names: map[*Value]string{}, taken: map[string]bool{}}
	d.graph(g, "")
	return d.String()
}

type dumper struct {
	strings.Builder
	names map[*Value]string
	taken map[string]bool
}

func (d *dumper) graph(g *Graph, indent string) {
	for _, v := range g.Inputs {
		fmt.Fprintf(d, "%sinput %s %v\n", indent, d.value(v), v.Declared)
	}
	for _, n := range g.Nodes {
		fmt.Fprintf(d, "%s%s = %s(%s)", indent, d.values(n.Outputs), n.Op, d.values(n.Inputs))
		for _, name := range slices.Sorted(maps.Keys(n.Attributes)) {
			fmt.Fprintf(d, " %s=%s", word(name), describe(n.Attributes[name]))
		}
		d.WriteString("\n")
		if n.Body != nil {
			d.graph(n.Body, indent+"\t")
		}
		if n.Op == opIf {
			d.graph(n.Then, indent+"\t")
			d.WriteString(indent + "else\n")
			d.graph(n.Else, indent+"\t")
		}
	}
	fmt.Fprintf(d, "%soutput %s\n", indent, d.values(g.Outputs))
}

func (d *dumper) values(values []*Value) string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = d.value(v)
	}
	return strings.Join(names, ", ")
}

// value returns a name that no other value has, or describes a constant.
func (d *dumper) value(v *Value) string {
	switch {
	case v == nil:
		return "_"
	case !v.Constant.IsAbsent():
		return v.Constant.String()
	case d.names[v] == "":
		name := word(v.Name)
		if v.Name == "" || d.taken[name] {
			name = fmt.Sprint("%", len(d.names))
		}
		d.names[v], d.taken[name] = name, true
	}
	return d.names[v]
}

func describe(a Attribute) string {
	switch a := a.(type) {
	case Text, Texts:
		return fmt.Sprintf("%q", a)
	case ElementType:
		return tensor.Type(a).String()
	}
	return fmt.Sprint(a)
}

var plainWord = regexp.MustCompile(`^[\w./:-]{1,200}$`)

// word returns a name from a file, quoted unless it is plain.
func word(name string) string {
	if plainWord.MatchString(name) {
		return name
	}
	return fmt.Sprintf("%.200q", name)
}

// String returns the type and the shape, such as float32[batch 3 ? ?].
func (d *Declaration) String() string {
	if d == nil {
		return "undeclared"
	}
	if d.AnyRank {
		return d.Type.String() + "[…]"
	}
	sizes := make([]string, len(d.Shape))
	for axis, size := range d.Shape {
		switch {
		case size >= 0:
			sizes[axis] = strconv.Itoa(size)
		case axis < len(d.Axes) && d.Axes[axis] != "":
			sizes[axis] = word(d.Axes[axis])
		default:
			sizes[axis] = "?"
		}
	}
	return fmt.Sprintf("%v%v", d.Type, sizes)
}

// String returns the type and the shape, and the elements if there are few.
func (t Tensor) String() string {
	const few = 8
	if err := t.view.Present("graph.Tensor", "it"); err != nil {
		return err.Error()
	}
	text := fmt.Sprintf("%v%v", t.Type(), t.Shape())
	if t.Len() > few {
		return text
	}
	return text + "{" + strings.Trim(elementPrinters[t.Type()](t), "[]") + "}"
}

var elementPrinters = map[tensor.Type]func(Tensor) string{
	tensor.TypeFloat32: printElements[float32], tensor.TypeFloat64: printElements[float64], tensor.TypeBool: printElements[bool],
	tensor.TypeFloat16: printElements[kernels.Float16], tensor.TypeBFloat16: printElements[kernels.BFloat16],
	tensor.TypeInt8: printElements[int8], tensor.TypeInt16: printElements[int16], tensor.TypeInt32: printElements[int32],
	tensor.TypeInt64: printElements[int64], tensor.TypeUint8: printElements[uint8],
}

func printElements[T tensor.Feedable](t Tensor) string { return fmt.Sprint(ir.Elements[T](&t.view)) }
