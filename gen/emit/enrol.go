package emit

import (
	"cmp"
	"fmt"
	"strings"
)

// enrolment lists every variant for the tests. One with no tester is listed
// without a function, which fails them.
func enrolment(family Family, entries []*entry) string {
	var s source
	s.line("func init() {")
	for _, e := range entries {
		for _, v := range e.variants {
			var types []string
			for _, t := range v.types {
				types = append(types, t.GoName())
			}
			kernel, run := cmp.Or(family.Package, "dispatch")+"."+e.Name, "nil"
			if len(types) > 0 {
				kernel += "[" + strings.Join(types, ", ") + "]"
			}
			if tester, extra, hasExtra := strings.Cut(e.Tester, "("); hasExtra {
				run = "func(c *trial.Case) { " + tester + "(c, " + kernel + ", " + extra + " }"
			} else if tester != "" {
				run = "func(c *trial.Case) { " + tester + "(c, " + kernel + ") }"
			}
			s.line(fmt.Sprintf("enrol(%q, %q, %s)", family.Name, strings.Join(append([]string{e.Name}, types...), "_"), run))
		}
	}
	s.line("}")
	return s.String()
}

func fuzzTarget(family string) string {
	return fmt.Sprintf("func Fuzz%s(f *testing.F) { fuzzFamily(f, %q) }\n", strings.ToUpper(family[:1])+family[1:], family)
}
