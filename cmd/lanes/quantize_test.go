package main

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	return data
}

func saveFile(t *testing.T, path string, data []byte) {
	t.Helper()
	testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	testkit.Must(t, os.WriteFile(path, data, 0o600))
}

// planes returns the file of a random sample.
func planes(t *testing.T, seed int, shape ...int) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "x.npy")
	saveArray(t, path, "float32", testkit.Normal[float32](testkit.Rand(seed), graph.Zeros(tensor.TypeFloat32, shape...).Len()), shape...)
	return contents(t, path)
}

// archive returns a .npz file of names and their files.
func archive(t *testing.T, members map[string][]byte) []byte {
	t.Helper()
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for name, data := range members {
		member, err := w.Create(name + ".npy")
		testkit.Must(t, err)
		_, err = member.Write(data)
		testkit.Must(t, err)
	}
	testkit.Must(t, w.Close())
	return file.Bytes()
}

// inFolderWithConv moves to a new folder with conv.onnx, which convolves the difference of its inputs, and a sample in data.
func inFolderWithConv(t *testing.T, inputs ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	var g graph.Graph
	x := g.Input(inputs[0], tensor.TypeFloat32, 1, 3, open, open)
	for _, name := range inputs[1:] {
		x = g.Add("Sub", nil, x, g.Input(name, tensor.TypeFloat32, 1, 3, open, open))
	}
	g.Output("y", g.Add("Conv", nil, x, graph.Constant(graph.Of(tensor.Of([]float32{1, 0.5, -2}, 1, 3, 1, 1)))))
	g.Nodes[len(g.Nodes)-1].Name = "mix\x1b"
	testkit.Must(t, onnx.WriteFile("conv.onnx", &g))
	saveFile(t, "data/0.npy", planes(t, 0, 1, 3, 4, 4))
}

func listing(t *testing.T) string {
	t.Helper()
	entries, err := os.ReadDir(".")
	testkit.Must(t, err)
	return fmt.Sprint(entries)
}

func TestQuantizeAFolderAsUsersHaveIt(t *testing.T) {
	inFolderWithConv(t, "x")
	var photo bytes.Buffer
	testkit.Must(t, png.Encode(&photo, image.NewGray(image.Rect(0, 0, 9, 7))))
	for path, data := range map[string][]byte{
		"data/1.NPY": planes(t, 1, 3, 5, 6), "data/cats/2.npz": archive(t, map[string][]byte{"image": planes(t, 2, 3, 2, 2)}), "data/3.PNG": photo.Bytes(),
		"elsewhere.npy": planes(t, 4, 3, 4, 4), "data/credits.csv": {}, "data/.DS_Store": {}, "data/._0.npy": {}, "data/.cache/5.npy": {},
	} {
		saveFile(t, path, data)
	}
	samples := "4 of 4 samples"
	if os.Symlink("../elsewhere.npy", "data/4.npy") == nil && os.Symlink("..", "data/cats/up") == nil {
		samples = "5 of 5 samples"
	}
	model := contents(t, "conv.onnx")
	printed := exits(t, succeeded, "quantize -data data -o int8.onnx conv.onnx", `3 Conv mix\x1b int8`, "1 of 1 layers", samples, "budget 20.0 dB",
		fmt.Sprint("size ", len(model), " bytes before"), "ms before", "wrote int8.onnx", "credits.csv", "reading samples: 0 of", "trying layers")
	if strings.ContainsAny(printed, "\r\x1b") || !bytes.Equal(model, contents(t, "conv.onnx")) {
		t.Errorf("it has changed the model, or printed %q", printed)
	}
	exits(t, succeeded, "info int8.onnx", "QuantizeLinear 1")
	saveArray(t, "x.npy", "float32", []float32{1, 1, -0.5}, 3, 1, 1)
	exits(t, succeeded, "run int8.onnx x.npy -o y.npy")
	y, _ := testkit.Array[float32](t, "y.npy")
	testkit.Near(t, "y", y, []float32{2.5}, 0.06, 0)

	exits(t, failed, "quantize -data data -o again.onnx int8.onnx", "quantised already")
	exits(t, failed, "quantize -data data -o strict.onnx conv.onnx -budget 90", "budget of 90 dB")
	exits(t, failed, "quantize -data data -o clipped.onnx conv.onnx -percentile 99", "budget of 20 dB")
	exits(t, succeeded, "quantize -data data -o clipped.onnx conv.onnx -percentile 99 -budget 0", "1 of 1 layers")
}

func TestQuantizeSeveralInputs(t *testing.T) {
	inFolderWithConv(t, "left", "in:right")
	for i := range 2 {
		left, right := planes(t, i, 3, 4, 4), planes(t, 2+i, 3, 4, 4)
		for path, data := range map[string][]byte{
			"named/%d.npz":        archive(t, map[string][]byte{"left": left, "in:right": right, "label": nil}),
			"ordered/%d.npz":      archive(t, map[string][]byte{"arr_0": left, "arr_1": right}),
			"samples/%d/left.npy": left, "samples/%d/in_right.npy": right,
			"inputs/left/%d.npy": left, "inputs/in_right/%d.npy": right,
		} {
			saveFile(t, fmt.Sprintf(path, i), data)
		}
	}
	for _, folder := range []string{"named", "ordered", "samples", "inputs"} {
		exits(t, succeeded, fmt.Sprintf("quantize -data %s -o %[1]s.onnx conv.onnx", folder), "2 of 2 samples")
		if !bytes.Equal(contents(t, folder+".onnx"), contents(t, "named.onnx")) {
			t.Errorf("the folder %s gives another file", folder)
		}
	}
	exits(t, failed, "quantize -data data -o out.onnx conv.onnx", "named for no input", ".npz")
	saveFile(t, "samples/2/left.npy", nil)
	exits(t, failed, "quantize -data samples -o out.onnx conv.onnx", `no file for the input "in:right"`)
	saveFile(t, "named/2.npz", archive(t, map[string][]byte{"left": planes(t, 0, 3, 4, 4)}))
	exits(t, failed, "quantize -data named -o out.onnx conv.onnx", "2.npz", `no array named for the input "in:right"`, `only ["left"]`)
}

func TestAFolderCountsOnceHoweverManyLinksLeadToIt(t *testing.T) {
	const levels = 30
	inFolderWithConv(t, "x")
	for level, inner := 1, "data"; level <= levels; level, inner = level+1, fmt.Sprint(level) {
		testkit.Must(t, os.Mkdir(fmt.Sprint(level), 0o700))
		for _, link := range []string{"a", "b"} {
			if err := os.Symlink(filepath.Join("..", inner), filepath.Join(fmt.Sprint(level), link)); err != nil {
				t.Skip(err)
			}
		}
	}
	exits(t, succeeded, fmt.Sprint("quantize -o int8.onnx conv.onnx -data ", levels), "1 of 1 samples")

	inFolderWithConv(t, "left", "right")
	testkit.Must(t, os.Mkdir("both", 0o700))
	testkit.Must(t, os.Symlink("../data", "both/left"))
	testkit.Must(t, os.Symlink("../data", "both/right"))
	exits(t, failed, "quantize -o int8.onnx conv.onnx -data both", "0 or empty in every sample") // since they are subtracted
}

func TestQuantizeFailsClearlyAndLeavesNothing(t *testing.T) {
	inFolderWithConv(t, "x")
	saveEcho(t, tensor.TypeFloat32, tensor.TypeFloat32, 1, 3, 4, 4)
	testkit.Must(t, os.Mkdir("empty", 0o700))
	testkit.Must(t, os.Link("conv.onnx", "link.onnx"))
	for path, data := range map[string][]byte{
		"out.onnx": []byte("earlier"), "text/a.txt": {}, "shape/a.npy": planes(t, 0, 4, 4, 4), "cut/a.npy": planes(t, 0, 3, 4, 4)[:150],
		"photo/a.jpg": []byte("none"), "zip/a.npz": []byte("none"), "nan/a.npy": planes(t, 0, 3, 4, 4),
	} {
		saveFile(t, path, data)
	}
	saveArray(t, "nan/b.npy", "float32", []float32{0, float32(math.NaN()), 0}, 3, 1, 1)
	before, model := listing(t), contents(t, "conv.onnx")

	for folder, words := range map[string][]string{
		"absent": {"absent"}, "empty": {"is empty"}, "conv.onnx": {"want a folder"}, "text": {"no samples", "a.txt"},
		"shape": {"a.npy", "[4, 4, 4]", "does not fit"}, "cut": {"a.npy"}, "photo": {"a.jpg"}, "zip": {"a.npz"}, "nan": {`b.npy: the input "x"`, "NaN"},
	} {
		exits(t, failed, "quantize -o out.onnx conv.onnx -data "+folder, words...)
	}
	exits(t, failed, "quantize -data data -o out.onnx echo.onnx", "nothing to quantise")
	if printed := exits(t, failed, "quantize -data data -o absent/out.onnx conv.onnx", "cannot write absent/out.onnx"); strings.Contains(printed, "reading") {
		t.Errorf("it found that out late:\n%s", printed)
	}
	for flags, word := range map[string]string{
		"-data data": "-o", "-o out.onnx": "-data", "-data data -o out.onnx data/0.npy": "want one model", "-budget -1": "decibels", "-percentile 0.99": "99.999",
		"-data data -o out.onnx -order bgr": "is for photos", "-data data -o empty": "not a file", "-data data -o data/0.npy": "would overwrite",
		"-data data -o data/../conv.onnx": "would overwrite conv.onnx", "-data data -o link.onnx": "would overwrite conv.onnx",
	} {
		exits(t, misused, "quantize conv.onnx "+flags, word)
	}
	for _, stage := range []string{"reading samples", "trying layers"} {
		ctx, cancel := context.WithCancel(t.Context())
		stderr := &interrupter{at: stage, cancel: cancel}
		if code := lanes(ctx, strings.Fields("quantize -data data -o out.onnx conv.onnx"), stderr, stderr); code != failed || !strings.HasSuffix(stderr.printed, ": interrupted\n") {
			t.Errorf("it exits with %d, and prints %q", code, stderr.printed)
		}
	}
	if listing(t) != before || string(contents(t, "out.onnx")) != "earlier" || !bytes.Equal(contents(t, "conv.onnx"), model) {
		t.Errorf("the files have changed: %s, were %s", listing(t), before)
	}
}

// An interrupter presses Ctrl-C when it is shown some words.
type interrupter struct {
	at, printed string
	cancel      func()
}

func (i *interrupter) Write(text []byte) (int, error) {
	if i.printed += string(text); strings.Contains(i.printed, i.at) {
		i.cancel()
	}
	return len(text), nil
}

func TestProgress(t *testing.T) {
	for terminal, want := range map[bool]string{
		true:  "\ra: 0 of 8\ra: 1 of 8\ra: 2 of 8\n\rb: 0 of 1\n",
		false: "a: 0 of 8\na: 2 of 8\nb: 0 of 1\n",
	} {
		var printed strings.Builder
		p := progress{out: &printed, terminal: terminal}
		for i := range 3 {
			p.show("a", i, 8)
		}
		p.show("b", 0, 1)
		if p.endLine(); printed.String() != want {
			t.Errorf("it prints %q, want %q", &printed, want)
		}
	}
}
