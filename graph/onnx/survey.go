package onnx

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lanes/lanes/graph"
)

// A survey finds all that a model uses and all that is unsupported, before any weight is loaded.
// It follows the calls of functions, so a model that has passed it is safe to inline.
type survey struct {
	model     *modelProto
	supported []string
	inlinable int64 // items that functions may still add

	operators                         map[string]int
	badOpsets, badOperators, badTypes map[string]bool
}

// isOwn reports whether an operator of a graph is none of ONNX's.
func isOwn(op string) bool { return strings.HasPrefix(op, graph.OwnPrefix) }

func newSurvey(m *modelProto, fileSize int64) (*survey, error) {
	s := &survey{
		model:     m,
		supported: append(slices.DeleteFunc(graph.Operators(), isOwn), "Constant", "Upsample"),
		inlinable: min(freeInlinedItems+fileSize, maxItems),
		operators: map[string]int{},
		badOpsets: map[string]bool{}, badOperators: map[string]bool{}, badTypes: map[string]bool{},
	}
	return s, s.graph(m.graph, m.opset, 0)
}

func (s *survey) graph(g *graphProto, opset int64, depth int) error {
	for _, v := range slices.Concat(g.inputs, g.outputs) {
		s.noteType(v.unsupported)
	}
	for _, t := range g.initializers {
		s.noteType(t.element.unsupported())
	}
	if g.sparse {
		s.noteType("sparse tensor")
	}
	return s.nodes(g.nodes, opset, depth)
}

func (s *survey) nodes(nodes []*nodeProto, opset int64, depth int) error {
	if depth > maxNesting {
		return errNesting
	}
	for _, n := range nodes {
		if err := s.operator(n.op, opset, depth); err != nil {
			return err
		}
		for _, a := range n.attributes {
			s.attribute(a)
			if a.graph != nil {
				if err := s.graph(a.graph, opset, depth+1); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *survey) operator(op operator, opset int64, depth int) error {
	if f := s.model.functions[op]; f != nil {
		if s.inlinable -= int64(f.items); s.inlinable < 0 {
			return refusal("the model's functions, such as %s, grow out of proportion to the file when they are inlined", quote(op.String()))
		}
		for _, a := range f.defaults {
			s.attribute(a)
		}
		return s.nodes(f.nodes, f.opsetOr(opset), depth+1)
	}
	s.operators[op.String()]++
	if microsoftRewrite(op) == nil && (op.domain != "" || !slices.Contains(s.supported, op.name)) {
		s.badOperators[op.String()] = true
	}
	if op.domain == "" && opset == 0 {
		return refusal("the file is cut short or damaged: it imports no opset")
	}
	if op.domain == "" && (opset < oldestOpset || opset > newestOpset) {
		s.badOpsets[fmt.Sprint(opset)] = true
	}
	return nil
}

func (f *functionProto) opsetOr(callers int64) int64 {
	if f.opset == 0 {
		return callers
	}
	return f.opset
}

func (s *survey) attribute(a *attributeProto) {
	switch number, isInt := a.plain.(graph.Int); {
	case a.reference != "":
	case isInt && namesType(a.name, number):
		s.noteType(dataType(number).unsupported())
	case a.tensor != nil:
		s.noteType(a.tensor.element.unsupported())
	case a.kind == kindSparse:
		s.noteType("sparse tensor")
	case a.name == "value_string" || a.name == "value_strings":
		s.noteType("string")
	}
}

func (s *survey) noteType(unsupported string) {
	if unsupported != "" {
		s.badTypes[unsupported] = true
	}
}

// unsupported lists what keeps the model from being read, as a Summary does.
func (s *survey) unsupported() []string {
	list := slices.Sorted(maps.Keys(s.badOperators))
	for _, name := range slices.Sorted(maps.Keys(s.badTypes)) {
		list = append(list, "type "+name)
	}
	for _, version := range slices.Sorted(maps.Keys(s.badOpsets)) {
		list = append(list, "opset "+version)
	}
	return list
}

// verdict returns the same as one error, or nil.
func (s *survey) verdict() error {
	var causes []string
	if len(s.badOperators) > 0 {
		causes = append(causes, "unsupported operators: "+enumerate(s.badOperators, quote))
	}
	if len(s.badTypes) > 0 {
		causes = append(causes, "unsupported types: "+enumerate(s.badTypes, clip))
	}
	if len(s.badOpsets) > 0 {
		causes = append(causes, fmt.Sprintf("the opset %s, want %d to %d", enumerate(s.badOpsets, clip), oldestOpset, newestOpset))
	}
	if causes == nil {
		return nil
	}
	return refusal("the model has %s", strings.Join(causes, "; and "))
}

// enumerate cuts short only a list that is longer than that of all of ONNX's operators.
func enumerate(set map[string]bool, format func(string) string) string {
	const most = 256
	names := slices.Sorted(maps.Keys(set))
	var list []string
	for _, name := range names[:min(len(names), most)] {
		list = append(list, format(name))
	}
	if len(names) > most {
		list = append(list, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(list, ", ")
}
