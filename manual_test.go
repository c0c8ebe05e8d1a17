package lanes_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	// The examples' packages are built before the test runs, or go run would build them a second time.
	_ "github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/internal/test/testkit"
	_ "github.com/lanes/lanes/kernels/vision"
)

// aroundFind makes a program of the manual's function. Its model always sees one dog.
const aroundFind = `package main

import (
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

func main() {
	head := make([]float32, 3549*85)
	for column, value := range map[int]float32{0: 0.5, 1: 0.5, 4: 1, 5 + 16: 0.9} {
		head[53*85+column] = value
	}
	var g graph.Graph
	g.Input("images", tensor.TypeFloat32, 1, 3, 416, 416)
	g.Output("head", g.Add("Identity", nil, graph.Constant(graph.Of(tensor.Of(head, 1, 3549, 85)))))
	folder, _ := os.MkdirTemp("", "manual")
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, "dog.onnx")
	fmt.Println(onnx.WriteFile(file, &g)) // prints <nil>
	photo, _ := os.Create(filepath.Join(folder, "photo.png"))
	fmt.Println(png.Encode(photo, image.NewGray(image.Rect(0, 0, 832, 480))), photo.Close()) // prints <nil> <nil>
	found, err := find(context.Background(), file, photo.Name())
	fmt.Println(found, err) // prints [{{16 16 32 32} 0.9 16 53}] <nil>
}
`

// groups returns what the pattern's group matches, each time.
func groups(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestFirstExamplesPrintWhatTheySay(t *testing.T) {
	if testing.Short() {
		t.Skip("builds two programs")
	}
	for page, around := range map[string]string{"docs/models.md": aroundFind, "docs/operators.md": ""} {
		text, err := os.ReadFile(page)
		testkit.Must(t, err)
		program := around + groups("(?s)```go\n(.*?)```", string(text))[0]
		file := filepath.Join(t.TempDir(), "main.go")
		testkit.Must(t, os.WriteFile(file, []byte(program), 0o600))
		got, err := exec.CommandContext(t.Context(), "go", "run", file).CombinedOutput()
		if want := strings.Join(groups("// prints (.*\n)", program), ""); err != nil || string(got) != want {
			t.Errorf("%s\nprinted (%v)\n%s\nwant\n%s", program, err, got, want)
		}
	}
}

func TestLinksLeadToFiles(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	testkit.Must(t, err)
	for _, page := range append(pages, "README.md") {
		text, err := os.ReadFile(page)
		testkit.Must(t, err)
		for _, target := range groups(`\]\(([\w./-]+)[)#]`, string(text)) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), target)); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
