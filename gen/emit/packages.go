package emit

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

// file returns the path of one of the family's files below asm or dispatch.
func (f Family) file(root, suffix string) string {
	return path.Join(root, f.Package, f.Name+"_"+suffix)
}

func (f Family) packageDoc(root, holds string) string {
	return fmt.Sprintf("%s\n// Package %s holds %s generic/%[2]s. Like package %[4]s, it checks nothing.\npackage %[2]s\n", Header, f.Package, holds, root)
}

var level = regexp.MustCompile(`\b(Level|Generic|AVX2|AVX512|NEON)\b`)

// qualifyLevels adapts dispatch entries to a sub-package, to which the levels are foreign.
func (f Family) qualifyLevels(body string) string {
	if f.Package == "" {
		return body
	}
	return level.ReplaceAllString(body, "dispatch.$1")
}

var comment = regexp.MustCompile(`//.*`)

// goFile adds the header, and the imports that body needs. In it, asm and generic mean the family's own.
func (f Family) goFile(pkg, constraint, body string) string {
	var out strings.Builder
	out.WriteString(Header + "\n")
	if constraint != "" {
		out.WriteString("//go:build " + constraint + "\n\n")
	}
	out.WriteString("package " + pkg + "\n\n")
	code, imports := comment.ReplaceAllString(body, ""), ""
	add := func(name, from string) {
		if !regexp.MustCompile(`\b` + name + `\.`).MatchString(code) {
			return
		}
		if name != path.Base(from) {
			imports += name + " "
		}
		imports += fmt.Sprintf("%q\n", from)
	}
	add("testing", "testing")
	add("asm", path.Join(module, "asm", f.Package))
	add("generic", path.Join(module, "generic", f.Package))
	if f.Package != "" {
		add(f.Package, path.Join(module, "dispatch", f.Package))
	}
	for _, from := range []string{"dispatch", "internal/elem", "internal/ground/race", "internal/ground/runs", "internal/ground/tuning", "internal/test/trial"} {
		add(path.Base(from), module+from)
	}
	if imports != "" {
		out.WriteString("import (\n" + imports + ")\n\n")
	}
	return out.String() + body
}
