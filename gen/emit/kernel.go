// Package emit turns the list of kernels into files: assembly, its stubs, the
// dispatch entries, the enrolment in tests, and the table in the docs.
package emit

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/lanes/lanes/gen/simd"
)

// Family is a group of kernels that share files and a fuzz target.
type Family struct {
	Name string
	// Package is the sub-package of asm, generic and dispatch that holds the family; empty for those themselves.
	Package string
	Kernels []Kernel
}

// Kernel declares dispatch.Name, which takes a Level and then the parameters of
// Signature. It calls generic.Name where there is no assembly.
type Kernel struct {
	Name string
	// Signature is Go, from after the name: "[T Number](dst, x []T, lo, hi T)".
	// Constraints are those of package elem. A parameter is a number, a bool, a
	// slice of either, or an int type of package generic. Results are named.
	Signature string
	// Types lists, for each type parameter, the types that get assembly, in every
	// combination. Element and Index match by size, other constraints by type.
	Types [][]simd.Type
	// PrefersAVX2 picks, by their types, the variants that are faster with AVX2 on a CPU with
	// AVX-512 (see BenchmarkWideVectors). They run AVX2's code at both levels.
	PrefersAVX2 func(types []simd.Type) bool
	// Signless says that the sign of an integer type changes no bit of the result.
	// Unsigned variants then run the code of the signed ones.
	Signless bool
	// Split bounds the work of one assembly call. Without it, the caller must.
	Split Split
	// Stream adds, to an Elementwise kernel, a form whose stores to the first
	// parameter bypass the caches, for outputs that would not fit them.
	Stream bool
	// ByteDots lists the instruction sets that get a further form with their extension for products of
	// bytes, VNNI or SDOT. It runs while tuning.ByteDots is set.
	ByteDots []simd.ISA
	// Tile gives the rows and vectors that the kernel keeps in registers. Code that lays out
	// its operands asks for them through the dispatch function NameTile.
	Tile func(simd.ISA) (rows, vectors int)
	// Tester enrols the kernel in fuzzing, guard-page tests and benchmarks. It names
	// a function of package testers, with any further arguments: "unary(2)".
	Tester string
	Body   func(*simd.Func)
}

// Over lists the types of a single type parameter.
func Over(types ...simd.Type) [][]simd.Type { return [][]simd.Type{types} }

// Split cuts a call into runs of items, with a preemption point between them.
// Its fields are Go expressions over the parameters. A kernel that is split may
// have one result, "count int", which is summed.
type Split struct {
	Items string // how many there are
	Cost  string // of one item, in units of about a nanosecond; empty for 1
	Args  string // the arguments for the items from `at` up to `end`
}

// Elementwise cuts every slice at the same positions. What such a kernel touches is
// known, so it alone keeps its assembly under the race detector.
var Elementwise = Split{Items: "every slice"}

func (k Kernel) isElementwise() bool { return k.Split.Items == Elementwise.Items }

// Costing returns the split with another cost.
func (s Split) Costing(cost string) Split {
	s.Cost = cost
	return s
}

// field is a parameter, a result or a type parameter.
type field struct {
	name, typ string // of a slice, the element type; of a type parameter, the constraint
	slice     bool
}

func (f field) goType() string {
	if f.slice {
		return "[]" + f.typ
	}
	return f.typ
}

type signature struct{ typeParams, params, results []field }

func parseSignature(text string) (signature, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func f"+text, parser.SkipObjectResolution)
	if err != nil {
		return signature{}, err
	}
	fn := file.Decls[0].(*ast.FuncDecl).Type
	return signature{fields(fn.TypeParams), fields(fn.Params), fields(fn.Results)}, nil
}

func fields(list *ast.FieldList) []field {
	if list == nil {
		return nil
	}
	var out []field
	for _, group := range list.List {
		typ, slice := strings.CutPrefix(types.ExprString(group.Type), "[]")
		for _, name := range group.Names {
			out = append(out, field{name.Name, typ, slice})
		}
	}
	return out
}

// declare writes fields as a Go parameter list.
func declare(fields []field) string {
	return join(fields, func(i int, f field) string {
		if i+1 < len(fields) && fields[i+1].goType() == f.goType() {
			return f.name
		}
		return f.name + " " + f.goType()
	})
}

func join(fields []field, spell func(int, field) string) string {
	parts := make([]string, len(fields))
	for i, f := range fields {
		parts[i] = spell(i, f)
	}
	return strings.Join(parts, ", ")
}

func names(fields []field) string { return join(fields, func(_ int, f field) string { return f.name }) }

func (s signature) resultList() string {
	if len(s.results) == 0 {
		return ""
	}
	return " (" + declare(s.results) + ")"
}

// variant is a kernel with its type parameters filled in.
type variant struct {
	signature
	name        string // such as ClipF32
	types       []simd.Type
	written     map[string]bool
	prefersAVX2 bool
	twin        *variant // the signed variant whose code it runs, if any
}

// entry is a kernel, parsed.
type entry struct {
	Kernel
	signature
	variants []*variant
}

func newEntry(k Kernel) (*entry, error) {
	sig, err := parseSignature(k.Signature)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", k.Name, err)
	case len(sig.typeParams) != len(k.Types):
		return nil, fmt.Errorf("%s: Types needs one list for each type parameter", k.Name)
	case k.Stream && !k.isElementwise():
		return nil, fmt.Errorf("%s: only an Elementwise kernel can stream", k.Name)
	case k.Split.Items != "" && sig.resultList() != "" && sig.resultList() != " (count int)":
		return nil, fmt.Errorf("%s: the only result of a split kernel is (count int)", k.Name)
	}
	for _, p := range sig.params {
		if k.Split.Items != "" && slices.Contains(runVariables, p.name) {
			return nil, fmt.Errorf("%s: a split kernel cannot have a parameter named %s, which the loop over its runs uses", k.Name, p.name)
		}
	}
	e := &entry{Kernel: k, signature: sig}
	for _, types := range combinations(k.Types) {
		v := &variant{name: k.Name, types: types, written: map[string]bool{}}
		for _, t := range types {
			v.name += t.String()
		}
		v.prefersAVX2 = k.PrefersAVX2 != nil && k.PrefersAVX2(types)
		v.params, v.results = e.substitute(sig.params, types), e.substitute(sig.results, types)
		if k.Signless {
			e.findTwin(v)
		}
		e.variants = append(e.variants, v)
	}
	return e, nil
}

// findTwin makes an unsigned variant pass its arguments to the signed one, which is listed before it.
func (e *entry) findTwin(v *variant) {
	for _, other := range e.variants {
		if other.types[0].IsSigned() && other.types[0].Unsigned() == v.types[0] {
			v.twin, v.signature = other, other.signature
		}
	}
}

func combinations(lists [][]simd.Type) [][]simd.Type {
	if len(lists) == 0 {
		return [][]simd.Type{nil}
	}
	var out [][]simd.Type
	for _, first := range lists[0] {
		for _, rest := range combinations(lists[1:]) {
			out = append(out, append([]simd.Type{first}, rest...))
		}
	}
	return out
}

func (s signature) substitute(fields []field, types []simd.Type) []field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		if at := slices.IndexFunc(s.typeParams, func(p field) bool { return p.name == f.typ }); at >= 0 {
			fields[i].typ = types[at].GoName()
		} else if strings.HasPrefix(f.typ, "generic.") {
			fields[i].typ = "int"
		}
	}
	return fields
}

func laneType(goName string) simd.Type {
	for t := simd.I8; t <= simd.F64; t++ {
		if t.GoName() == goName {
			return t
		}
	}
	t, ok := map[string]simd.Type{"int": simd.I64, "bool": simd.U8, "byte": simd.U8}[goName]
	if !ok {
		panic("emit: assembly cannot take a " + goName)
	}
	return t
}

// borrows reports whether the variant has no code of its own for an instruction set.
func (v *variant) borrows(isa simd.ISA) bool { return isa == simd.AVX512 && v.prefersAVX2 }

// form is one of a variant's functions for an instruction set.
type form int

const (
	plain form = iota
	streaming
	withByteDots
)

func (v *variant) function(isa simd.ISA, which form) string {
	if v.twin != nil {
		return v.twin.function(isa, which)
	}
	if v.borrows(isa) {
		isa = simd.AVX2
	}
	switch which {
	case streaming:
		return v.name + "Stream" + isa.String()
	case withByteDots:
		return v.name + isa.String() + isa.ByteDots()
	}
	return v.name + isa.String()
}

// decl lays out the arguments as Go's stack-based calling convention does.
func (v *variant) decl(isa simd.ISA, which form) simd.Decl {
	d := simd.Decl{
		Name: v.function(isa, which), Signature: "(" + declare(v.params) + ")" + v.resultList(),
		Stream: which == streaming, ByteDots: which == withByteDots,
	}
	place := func(fields []field) (params []simd.Param) {
		for i, f := range fields {
			t := laneType(f.typ)
			size, align := t.Size(), t.Size()
			if f.slice {
				size = 24
			}
			if f.slice || i == 0 {
				align = 8
			}
			offset := (d.ArgBytes + align - 1) / align * align
			params, d.ArgBytes = append(params, simd.Param{Name: f.name, Type: t, Slice: f.slice, Offset: offset}), offset+size
		}
		return params
	}
	d.Params = place(v.params)
	d.Results = place(v.results)
	return d
}
