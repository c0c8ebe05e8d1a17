package emit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lanes/lanes/gen/simd"
)

// source is Go text, which gofmt will indent.
type source struct{ strings.Builder }

func (s *source) line(parts ...string) { s.WriteString(strings.Join(parts, "") + "\n") }

func dispatchEntries(a arch, entries []*entry) string {
	var s source
	for _, e := range entries {
		e.writeEntry(&s, a)
		if e.Tile != nil {
			e.writeTile(&s, a)
		}
		if len(a.backends) > 0 && e.Split.Items != "" {
			for _, v := range e.variants {
				e.writeRuns(&s, a, v)
			}
		}
	}
	return s.String()
}

// writeTile writes the function that tells a tile's size. Generic has no tile. It is
// given that of AVX-512, so that the code for wide tiles is tested on every CPU.
func (e *entry) writeTile(s *source, a arch) {
	size := func(isa simd.ISA) string {
		rows, vectors := e.Tile(isa)
		return fmt.Sprint("return ", rows, ", ", vectors*isa.VectorBytes())
	}
	s.line("// ", e.Name, "Tile returns the rows, and the bytes of each, that [", e.Name, "] computes at once.")
	s.line("func ", e.Name, "Tile(level Level) (rows, bytes int) {")
	for _, backend := range a.backends {
		if size(backend.ISA) != size(simd.AVX512) {
			s.line("if level == ", backend.ISA.String(), " {\n", size(backend.ISA), "\n}")
		}
	}
	s.line(size(simd.AVX512), "\n}\n")
}

func bySize(typeParam field) bool { return typeParam.typ == "Element" || typeParam.typ == "Index" }

func (v *variant) inRuns() string { return strings.ToLower(v.name[:1]) + v.name[1:] + "InRuns" }

// writeEntry writes the exported function, which chooses by type. The compiler
// settles that choice for each instantiation. Its prologue is a preemption point
// for callers that bound the work themselves, so it must not be inlined.
func (e *entry) writeEntry(s *source, a arch) {
	typeParams := join(e.typeParams, func(_ int, p field) string { return p.name + " elem." + p.typ })
	if typeParams != "" {
		typeParams = "[" + typeParams + "]"
	}
	s.line("// ", e.Name, " is [generic.", e.Name, "] at the given level. It is plumbing: see the package's doc.")
	if len(a.backends) > 0 {
		s.line("//\n//go:noinline")
	}
	s.line("func ", e.Name, typeParams, "(level Level, ", declare(e.params), ")", e.resultList(), " {")
	fallback := "generic." + e.Name + "(" + names(e.params) + ")"
	if len(e.results) > 0 {
		fallback = "return " + fallback
	}
	if len(a.backends) > 0 {
		s.line("switch {")
		if !e.isElementwise() {
			s.line("case race.Enabled: // only generic can show the detector which elements are touched")
		}
		for _, v := range e.variants {
			s.line("case ", e.condition(v), ":")
			e.writeCase(s, a, v)
		}
		s.line("}")
	}
	s.line(fallback, "\n}\n")
}

func (e *entry) condition(v *variant) string {
	var terms []string
	for i, p := range e.typeParams {
		if bySize(p) {
			terms = append(terms, fmt.Sprintf("elem.Size[%s]() == %d", p.name, v.types[i].Size()))
		} else {
			terms = append(terms, fmt.Sprintf("elem.Is[%s, %s]()", v.types[i].GoName(), p.name))
		}
	}
	return cmp.Or(strings.Join(terms, " && "), "true")
}

func convert(f field, to string) string {
	switch {
	case f.typ == to:
		return f.name
	case f.slice:
		return "elem.Slice[" + to + "](" + f.name + ")"
	case strings.HasPrefix(f.typ, "generic."):
		return "int(" + f.name + ")"
	}
	return "elem.Bits[" + to + "](" + f.name + ")"
}

// writeCase calls a variant's assembly, and falls out at level Generic. A further frame
// or a jump would show in a short call, so the direct calls come first.
func (e *entry) writeCase(s *source, a arch, v *variant) {
	var from, to []string
	for i, p := range e.params {
		if converted := convert(p, v.params[i].typ); converted != p.name {
			from, to = append(from, converted), append(to, p.name)
		}
	}
	if len(to) > 0 {
		s.line(strings.Join(to, ", "), " := ", strings.Join(from, ", "))
	}
	split, ifOneRun := e.split(v), ""
	if e.isElementwise() {
		writeAccesses(s, v, split.Items)
	}
	if split.Items != "" {
		ifOneRun = " && runs.IsOne(" + split.Items + ", " + cmp.Or(split.Cost, "1") + ")"
	}
	s.line("switch {")
	for _, backend := range a.backends {
		s.line("case level == ", backend.ISA.String(), ifOneRun, ":")
		s.line(e.withOrWithoutByteDots(backend.ISA, func(which form) string {
			return e.returning(v, "asm."+v.function(backend.ISA, which)+"("+names(v.params)+")")
		}))
	}
	if split.Items != "" {
		s.line("case level != Generic:\n", e.returning(v, v.inRuns()+"(level, "+names(v.params)+")"))
	}
	s.line("}")
}

// withOrWithoutByteDots returns the statement that makes the call of the right form.
func (e *entry) withOrWithoutByteDots(isa simd.ISA, call func(form) string) string {
	if !slices.Contains(e.ByteDots, isa) {
		return call(plain)
	}
	return "if tuning.ByteDots {\n" + call(withByteDots) + "\n} else {\n" + call(plain) + "\n}"
}

// writeAccesses tells the race detector that the assembly reads or writes the first items of each slice.
func writeAccesses(s *source, v *variant, items string) {
	s.line("if race.Enabled && level != Generic {")
	for _, p := range v.params {
		if p.slice {
			s.line("race.", map[bool]string{false: "Read", true: "Write"}[v.written[p.name]], "(", p.name, "[:", items, "])")
		}
	}
	s.line("}")
}

// returning makes the call, and returns its results, if any, in the entry's types.
func (e *entry) returning(v *variant, call string) string {
	switch {
	case len(e.results) == 0:
		return call + "\nreturn"
	case slices.Equal(e.results, v.results):
		return "return " + call
	}
	return names(v.results) + " := " + call + "\nreturn " + join(v.results, func(i int, r field) string { return convert(r, e.results[i].typ) })
}

// runVariables are those that writeRuns declares. They would take the place of a parameter of the same name.
var runVariables = []string{"items", "step", "aligned", "at", "end"}

// writeRuns writes the function that cuts a long call into runs.
func (e *entry) writeRuns(s *source, a arch, v *variant) {
	split, limit, prefix := e.split(v), "items", ""
	s.line("func ", v.inRuns(), "(level Level, ", declare(v.params), ")", v.resultList(), " {")
	s.line("items, step := ", split.Items, ", runs.Items(", cmp.Or(split.Cost, "1"), ")")
	if a.streams(e) {
		s.line("aligned := runs.StreamFrom(", v.params[0].name, ")")
		limit = "runs.Limit(at, aligned, items)"
	}
	if len(v.results) > 0 {
		prefix = "count += "
	}
	s.line("for at, end := 0, 0; at < items; at = end {")
	s.line("end = runs.Next(at, step, ", limit, ")")
	writeSwitch(s, a, func(isa simd.ISA) string {
		call := func(which form) string { return prefix + "asm." + v.function(isa, which) + "(" + split.Args + ")" }
		if a.streams(e) {
			return "if at < aligned {\n" + call(plain) + "\n} else {\n" + call(streaming) + "\n}"
		}
		return e.withOrWithoutByteDots(isa, call)
	})
	s.line("}")
	if len(v.results) > 0 {
		s.line("return count")
	}
	s.line("}\n")
}

func writeSwitch(s *source, a arch, call func(simd.ISA) string) {
	if len(a.backends) == 1 {
		s.line(call(a.backends[0].ISA))
		return
	}
	s.line("switch level {")
	for _, backend := range a.backends[1:] {
		s.line("case ", backend.ISA.String(), ":\n", call(backend.ISA))
	}
	s.line("default:\n", call(a.backends[0].ISA), "\n}")
}

// split spells out Elementwise for the variant's parameters.
func (e *entry) split(v *variant) Split {
	split := e.Split
	if e.isElementwise() {
		first := slices.IndexFunc(v.params, func(p field) bool { return p.slice })
		split.Items = "len(" + v.params[first].name + ")"
		split.Args = join(v.params, func(_ int, p field) string {
			if p.slice {
				return p.name + "[at:end]"
			}
			return p.name
		})
	}
	return split
}
