package lanes_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
)

// aroundFind makes a program of the README's function. Its model sees one dog, in
// the middle of the letterbox.
const aroundFind = `package main

import (
	"fmt"
	"image"

	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

func main() {
	head := make([]float32, 84*8400)
	for row, value := range map[int]float32{0: 320, 1: 320, 2: 100, 3: 50, 4 + 16: 0.9} {
		head[row*8400+7] = value
	}
	found, err := find(image.NewGray(image.Rect(0, 0, 1280, 720)), func([]float32) []float32 { return head })
	fmt.Println(found, err) // prints [{{540 310 740 410} 0.9 16 7}] <nil>
}
`

// groups returns what the pattern's group matches, each time.
func groups(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestReadmeCodePrintsWhatItSays(t *testing.T) {
	readme, err := os.ReadFile("README.md")
	testkit.Must(t, err)
	blocks := groups("(?s)```go\n(.*?)```", string(readme))
	if len(blocks) == 0 {
		t.Fatal("the README has no Go code")
	}
	for _, program := range blocks {
		if !strings.HasPrefix(program, "package main") {
			program = aroundFind + program
		}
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
