package lanes_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
)

// layers is the table of docs/architecture.md. A package imports from its own layer and those after it.
var layers = []string{
	`bench(/.*)?|fuzz(/.*)?|internal/test/.*|\.`,
	`cmd/.*`,
	`frameworks/.*`,
	`graph/onnx(/.*)?`,
	`graph/quantize`,
	`graph`,
	`graph/internal/.*`,
	`kernels/(detect|loss|pose|quant|metric|sequence|vision|nn)`,
	`internal/operand`,
	`kernels/tensor`,
	`kernels`,
	`internal/algo/.*|internal/files/.*`,
	`dispatch(/.*)?`,
	`(asm|generic)(/.*)?`,
	`internal/ground/.*|internal/elem`,
}

func layerOf(t *testing.T, pkg string) int {
	layer := slices.IndexFunc(layers, func(pattern string) bool { return regexp.MustCompile("^(" + pattern + ")$").MatchString(pkg) })
	if layer < 0 {
		t.Fatalf("%s is in no layer", pkg)
	}
	return layer
}

func TestImportsPointDown(t *testing.T) {
	testkit.Must(t, fs.WalkDir(os.DirFS("."), ".", func(name string, _ fs.DirEntry, err error) error {
		if name == "gen" || path.Base(name) == "examples" || name == ".git" {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/lanes/lanes/")
			if ours && layerOf(t, imported) < layerOf(t, path.Dir(name)) {
				t.Errorf("%s imports %s, which stands above it", name, imported)
			}
		}
		return nil
	}))
}
