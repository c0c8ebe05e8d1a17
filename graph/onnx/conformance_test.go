package onnx

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

var update = flag.Bool("update", false, "rewrite the table of docs/conformance.md")

// A tally is how the node tests of an operator went.
type tally struct {
	passed, wrong, outOfScope int
	refused                   []string
}

// TestConformance runs the node tests of the onnx package. Each is a subtest, which is skipped if it is refused.
func TestConformance(t *testing.T) {
	root := folderNamedBy(t, "LANES_NODE_TESTS")
	tests, err := os.ReadDir(root)
	testkit.Must(t, err)
	tallies, ran := map[string]*tally{}, 0
	for _, test := range tests {
		t.Run(test.Name(), func(t *testing.T) {
			ran++
			folder := filepath.Join(root, test.Name())
			summary, err := Describe(filepath.Join(folder, "model.onnx"))
			testkit.Must(t, err)
			row := rowOf(test.Name(), summary)
			if tallies[row] == nil {
				tallies[row] = new(tally)
			}
			tallies[row].run(t, folder, summary)
		})
	}
	if ran < len(tests) {
		return // -run chose some
	}
	total := sum(tallies)
	if inScope := total.passed + total.wrong + len(total.refused); inScope == 0 || 100*total.passed < 95*inScope {
		t.Errorf("%d of %d tests pass, want 95%%", total.passed, inScope)
	}
	publish(t, table(tallies))
}

const (
	severalOperators = "several, as in expanded functions"
	otherOperators   = "with other operators"
)

func rowOf(test string, summary Summary) string {
	used := slices.Sorted(maps.Keys(summary.Operators))
	if len(used) > 1 {
		used = slices.DeleteFunc(used, func(op string) bool { return op == "Constant" })
	}
	switch {
	case slices.ContainsFunc(used, func(op string) bool { return slices.Contains(summary.Unsupported, op) }):
		return otherOperators
	case len(used) != 1 || strings.Contains(test, "_expanded"):
		return severalOperators
	}
	return used[0]
}

func (c *tally) run(t *testing.T, folder string, summary Summary) {
	if len(summary.Unsupported) > 0 {
		c.outOfScope++
		t.Skipf("out of scope: %q", summary.Unsupported)
	}
	refuseOn := func(err error) {
		if err != nil {
			c.refused = append(c.refused, strings.TrimPrefix(filepath.Base(folder), "test_"))
			t.Skip("refused:", err)
		}
	}
	defer func() {
		if t.Failed() {
			c.wrong++
		} else if !t.Skipped() {
			c.passed++
		}
	}()
	g, err := ReadFile(filepath.Join(folder, "model.onnx"))
	refuseOn(err)
	if *written != "" {
		saveModel(t, filepath.Join(*written, filepath.Base(folder), "model.onnx"), g)
	}
	for _, s := range readSamples(t, folder) {
		got, err := run(t, g, graph.Options{}, s.inputs...)
		refuseOn(err)
		testkit.Must(t, compare(got, s.outputs, asONNXDoes))

		literal, err := run(t, g, graph.Options{Literal: true}, s.inputs...)
		testkit.Must(t, err)
		if err := compare(literal, s.outputs, asONNXDoes); err != nil {
			t.Fatal("with no passes:", err)
		}

		copied, err := rewritten(g)
		testkit.Must(t, err)
		again, err := run(t, copied, graph.Options{}, s.inputs...)
		testkit.Must(t, err)
		if err := compare(again, got, exactly); err != nil {
			t.Fatal("written and read back:", err)
		}
	}
}

func run(t testing.TB, g *graph.Graph, options graph.Options, inputs ...graph.Tensor) ([]graph.Tensor, error) {
	program, err := g.Compile(options)
	if err != nil {
		return nil, err
	}
	return program.Run(t.Context(), nil, inputs...)
}

// asONNXDoes is the tolerance of onnx.backend.test.
func asONNXDoes(want graph.Tensor) (absolute, relative float64) {
	if want.Type() == tensor.TypeBFloat16 {
		return 1e-7, 1.0 / 64
	}
	return 1e-7, 1e-3
}

func sum(tallies map[string]*tally) (total tally) {
	for _, c := range tallies {
		total.passed, total.wrong, total.outOfScope = total.passed+c.passed, total.wrong+c.wrong, total.outOfScope+c.outOfScope
		total.refused = append(total.refused, c.refused...)
	}
	return total
}

const tableHead = "| operator | passed | refused | wrong | out of scope |\n|---|--:|--:|--:|--:|\n"

func table(tallies map[string]*tally) string {
	var text strings.Builder
	row := func(name string, c tally) {
		fmt.Fprintf(&text, "| %s | %d | %d | %d | %d |\n", name, c.passed, len(c.refused), c.wrong, c.outOfScope)
	}
	text.WriteString(tableHead)
	total := sum(tallies)
	row("**all**", total)
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		row(name, *tallies[name])
	}
	text.WriteString("\nThe refused tests:\n\n")
	for _, name := range slices.Sorted(slices.Values(total.refused)) {
		fmt.Fprintf(&text, "- `%s`\n", name)
	}
	return text.String()
}

// publish checks or rewrites the end of the page.
func publish(t *testing.T, table string) {
	const page = "../../docs/conformance.md"
	old, err := os.ReadFile(page)
	testkit.Must(t, err)
	prose, _, _ := strings.Cut(string(old), tableHead)
	if *update {
		testkit.Must(t, os.WriteFile(page, []byte(prose+table), 0o666))
	} else if string(old) != prose+table {
		t.Error("the table of docs/conformance.md is stale: run this test with -update")
	}
}
