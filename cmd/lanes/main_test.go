package main

import (
	"bytes"
	"context"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/files/npy"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

const open = tensor.Dynamic

var progressLines = regexp.MustCompile(`(?m)^(skipping .*|[a-z ]+: \d+ of \d+)$`)

// exits runs a command line, and returns all that it prints. That must have the words, however they are spaced.
func exits(t *testing.T, code int, line string, words ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	got := lanes(t.Context(), strings.Fields(line), &stdout, &stderr)
	printed := stdout.String() + stderr.String()
	complains := strings.TrimSpace(progressLines.ReplaceAllString(stderr.String(), "")) != ""
	if got != code || (code == succeeded) == complains {
		t.Fatalf("lanes %s exits with %d, want %d, and only progress or a failure on standard error:\n%s", line, got, code, printed)
	}
	for _, word := range words {
		if !strings.Contains(strings.Join(strings.Fields(printed), " "), word) {
			t.Errorf("lanes %s does not say %q:\n%s", line, word, printed)
		}
	}
	return printed
}

func saveArray[T npy.Element](t *testing.T, name, elementType string, values []T, shape ...int) {
	t.Helper()
	var file bytes.Buffer
	testkit.Must(t, npy.Write(&file, elementType, shape, elem.Slice[byte](values)))
	testkit.Must(t, os.WriteFile(name, file.Bytes(), 0o600))
}

func holds[T npy.Element](t *testing.T, name string, want []T, wantShape ...int) {
	t.Helper()
	got, shape := testkit.Array[T](t, name)
	testkit.Equal(t, name+"'s shape", shape, wantShape)
	testkit.Near(t, name, got, want, 1e-5, 0)
}

// inFolder moves to a new folder that has a.npy, b.npy, and sub.onnx, which subtracts them.
func inFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	g := graph.Graph{Metadata: map[string]string{"author": "nobody"}}
	a, b := g.Input("a", tensor.TypeFloat32, open, 2), g.Input("b=", tensor.TypeFloat32, open, open)
	a.Declared.Axes = []string{"batch", ""}
	g.Output("difference", g.Add("Sub", nil, a, b))
	testkit.Must(t, onnx.WriteFile("sub.onnx", &g))
	saveArray(t, "a.npy", "float32", []float32{10, 20}, 1, 2)
	saveArray(t, "b.npy", "float32", []float32{1, 2}, 1, 2)
}

// saveEcho writes echo.onnx, whose output is its input x as another type.
func saveEcho(t *testing.T, from, to tensor.Type, shape ...int) {
	t.Helper()
	var g graph.Graph
	g.Output("y", g.Add("Cast", graph.Attributes{"to": graph.ElementType(to)}, g.Input("x", from, shape...)))
	testkit.Must(t, onnx.WriteFile("echo.onnx", &g))
}

func TestUsage(t *testing.T) {
	inFolder(t)
	exits(t, succeeded, "--help", "lanes info MODEL")
	exits(t, succeeded, "help run", "usage: lanes run", "-mean numbers")
	exits(t, succeeded, "bench sub.onnx -h", "usage: lanes bench", "-shape sizes")
	for line, word := range map[string]string{
		"":                          "usage:",
		"sub.onnx":                  `no command "sub.onnx"`,
		"run":                       "name a model",
		"info sub.onnx a.npy":       "want one model",
		"run sub.onnx -fast":        "-fast",
		"run sub.onnx -workers -1":  "-workers is -1",
		"run sub.onnx -fit crop":    "center, center-crop, stretch, top-left",
		"run sub.onnx -mean 1,2":    "one number, or three",
		"run sub.onnx -scale 1/0":   "such as 1/255",
		"run sub.onnx -std 0":       "not 0",
		"run sub.onnx -size 1x2x3":  "640x480",
		"run sub.onnx -fill 256":    "0 to 255",
		"bench sub.onnx -time -1s":  "-time is -1s",
		"bench sub.onnx -memory -1": "-memory is -1",
	} {
		exits(t, misused, line, word)
	}
	for _, name := range []string{"info", "run", "bench"} {
		exits(t, failed, name+" absent.onnx", "absent.onnx")
		exits(t, failed, name+" a.npy", "a.npy")
	}
}

func TestInfo(t *testing.T) {
	inFolder(t)
	exits(t, succeeded, "info sub.onnx", "a float32 [batch, 2]", "b= float32 [?, ?]", "difference", "Sub 1", "author nobody", "supports every operator")

	file, err := os.ReadFile("sub.onnx")
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile("odd.onnx", bytes.ReplaceAll(file, []byte("Sub"), []byte("Odd")), 0o600))
	exits(t, succeeded, "info odd.onnx", "It lacks: Odd")
	exits(t, failed, "run odd.onnx a.npy b.npy", "Odd")
}

func TestTextOfAModelIsHarmless(t *testing.T) {
	inFolder(t)
	const hostile = "\x1b[2J\r\a\u009b\u202e\x9b"
	g := graph.Graph{Metadata: map[string]string{hostile: hostile}}
	g.Output(hostile+"y", g.Add("Relu", nil, g.Input(hostile, tensor.TypeFloat32, 1, 2)))
	g.Nodes[0].Name = hostile
	testkit.Must(t, onnx.WriteFile("hostile.onnx", &g))
	printed := exits(t, succeeded, "info hostile.onnx", `\x1b[2J\r\a\u009b\u202e`) + exits(t, succeeded, "bench hostile.onnx -time 0") +
		exits(t, succeeded, "run hostile.onnx a.npy") + exits(t, misused, "run hostile.onnx")
	if strings.ContainsAny(printed, "\x1b\r\a\u009b\u202e") || strings.ToValidUTF8(printed, "") != printed {
		t.Errorf("it printed %q", printed)
	}
}

func TestInterrupt(t *testing.T) {
	inFolder(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, line := range []string{"info sub.onnx", "run sub.onnx a.npy b.npy", "bench sub.onnx a.npy b.npy -time 1h"} {
		var printed strings.Builder
		if code := lanes(ctx, strings.Fields(line), &printed, &printed); code != failed || !strings.HasSuffix(printed.String(), ": interrupted\n") {
			t.Errorf("lanes %s exits with %d, and prints %q", line, code, &printed)
		}
	}
	if exists("outputs") {
		t.Error("an interrupted run has left outputs")
	}
}

func TestBench(t *testing.T) {
	inFolder(t)
	exits(t, succeeded, "bench sub.onnx -time 0 -workers 3 -shape 5x2", "workers 3", "a, float32 [5, 2]", "b=, float32 [5, 2]", "median of 3 runs", "MiB", "by operator", "by layer")
	exits(t, succeeded, "bench sub.onnx -time 0 -shape b==4x1", "a, float32 [1, 2]", "b=, float32 [4, 1]", "[4, 2]")
	exits(t, succeeded, "bench sub.onnx -time 0 b==b.npy", "b=, float32 [1, 2]")
	exits(t, misused, "bench sub.onnx", `"b=" (float32 [?, ?]) leaves sizes open`)
	exits(t, misused, "bench sub.onnx -shape a=1x3", "fits no input")
	exits(t, misused, "bench sub.onnx -shape c=1x2", "names no input")
	exits(t, misused, "bench sub.onnx -shape 1by2", "want sizes")
	exits(t, failed, "bench sub.onnx -shape 2000000000x2", "[2000000000 2]")
	for elementType := range tensor.TypeUint8 + 1 {
		saveEcho(t, elementType, tensor.TypeFloat32)
		exits(t, succeeded, "bench echo.onnx -time 0", "x, "+elementType.String()+" []")
	}
}

func TestProfileTables(t *testing.T) {
	steps := []graph.Step{{Name: "first", Op: "Conv", Shape: []int{1, 8}, Time: 2e6, MultiplyAdds: 3e7}}
	for range slowestLayers {
		steps = append(steps, graph.Step{Name: "small", Op: "Add", Time: 2e5})
	}
	steps = append(steps, graph.Step{Name: "last", Op: "Conv", Time: 5e6, MultiplyAdds: 4e7})
	var printed strings.Builder
	table := newTable(&printed)
	listOperators(table, steps)
	listLayers(table, steps, false)
	testkit.Must(t, table.Flush())
	text := strings.Join(strings.Fields(printed.String()), " ")
	for _, want := range []string{
		"7.000 70.0% 20.0 2 Conv 3.000 30.0% 15 Add 10.000 100.0% 14.0 17 all",
		"slowest 15 of 17", "5.000 50.0% 16.0 Conv [] last 2.000 20.0% 30.0 Conv [1, 8] first 0.200",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from\n%s", want, &printed)
		}
	}
}
