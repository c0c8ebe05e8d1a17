package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestInputsByPlaceOrName(t *testing.T) {
	inFolder(t)
	saveArray(t, "-c=.npy", "float32", []float32{1, 2}, 1, 2)
	for _, line := range []string{
		"sub.onnx a.npy b.npy -o y.npy", "-o y.npy sub.onnx b==b.npy a=a.npy", "sub.onnx -o y.npy b.npy a=a.npy", "-o y.npy -- sub.onnx a.npy -c=.npy",
	} {
		exits(t, succeeded, "run "+line, "y.npy float32 [1, 2]")
		holds(t, "y.npy", []float32{9, 18}, 1, 2)
		testkit.Must(t, os.Remove("y.npy"))
	}
	exits(t, succeeded, "run sub.onnx b.npy a.npy")
	holds(t, "outputs/difference.npy", []float32{-9, -18}, 1, 2)
}

func TestWrongInputs(t *testing.T) {
	inFolder(t)
	saveArray(t, "wide.npy", "uint16", []uint16{1, 2}, 1, 2)
	saveArray(t, "levels.npy", "uint8", []uint8{1, 2}, 1, 2)
	saveArray(t, "large.npy", "int64", []int64{1, 1<<24 + 1}, 1, 2)
	saveArray(t, "flat.npy", "float32", []float32{1, 2, 3}, 3)
	savePhoto(t)
	for args, word := range map[string]string{
		"a.npy":                `"b=" (float32 [?, ?]) needs`,
		"a.npy a.npy a.npy":    "got 3 input files",
		"a=a.npy a=b.npy":      "two files",
		"c=a.npy b.npy":        `no input "c"`,
		"a= b.npy":             "names no file",
		"a.npy b.npy -scale 2": "-scale is for photos",
	} {
		exits(t, misused, "run sub.onnx "+args, word)
	}
	for file, word := range map[string]string{
		"wide.npy":   `holds uint16, but the input is "a" (float32 [?, 2]), and that type is not converted: save it after astype("float32")`,
		"levels.npy": "the model's own scale",
		"large.npy":  "would change some values",
		"flat.npy":   "has the shape [3]",
		"absent.npy": "open",
		"sub.onnx":   "not a .npy file, and not a JPEG or PNG",
		"photo.png":  "is not one image",
	} {
		exits(t, failed, "run sub.onnx "+file+" b.npy", file, word)
	}
}

func TestArraysAsNumPyMakesThem(t *testing.T) {
	inFolder(t)
	saveArray(t, "double.npy", "float64", []float64{0.1, 2}, 2)
	saveArray(t, "whole.npy", "int64", []int64{1, -3}, 1, 2)
	exits(t, succeeded, "run sub.onnx double.npy whole.npy -o y.npy", "read double.npy float32 [1, 2]")
	holds(t, "y.npy", []float32{-0.9, 5}, 1, 2)

	saveEcho(t, tensor.TypeInt64, tensor.TypeInt32, 1, 2)
	exits(t, succeeded, "run echo.onnx a.npy -o y.npy")
	holds(t, "y.npy", []int32{10, 20}, 1, 2)
	exits(t, failed, "run echo.onnx double.npy", "would change some values")
	saveEcho(t, tensor.TypeUint8, tensor.TypeUint8, 1, 2)
	saveArray(t, "signed.npy", "int8", []int8{1, -3}, 1, 2)
	exits(t, failed, "run echo.onnx signed.npy", "would change some values")
}

func TestEveryTypeComesBack(t *testing.T) {
	inFolder(t)
	for elementType := range tensor.TypeUint8 + 1 {
		saveArray(t, "x.npy", "int64", []int64{0, 1, 1}, 3)
		saveEcho(t, tensor.TypeInt64, elementType, open)
		exits(t, succeeded, "run echo.onnx x.npy -o typed.npy", numPyType(elementType).String()+" [3]")
		saveEcho(t, elementType, tensor.TypeInt64, open)
		exits(t, succeeded, "run echo.onnx typed.npy -o y.npy")
		holds(t, "y.npy", []int64{0, 1, 1}, 3)
	}
}

func TestOutputNamesStayInTheFolder(t *testing.T) {
	inFolder(t)
	names := []string{"../../up", "/head/Conv.0", "head_conv_0", "..", "output", `C:\x`, "-rf", strings.Repeat("n", 300)}
	files := []string{"up", "head_Conv_0", "head_conv_0.2", "output", "output.4", "C_x", "rf", strings.Repeat("n", 100)}
	var g graph.Graph
	x := g.Input("x", tensor.TypeFloat32, 1, 2)
	for i, name := range names {
		g.Output(name, g.Add("Add", nil, x, graph.Constant(graph.Of(tensor.Scalar(float32(i))))))
	}
	testkit.Must(t, onnx.WriteFile("many.onnx", &g))
	exits(t, misused, "run many.onnx b.npy -o y.npy", "has 8 outputs")
	exits(t, succeeded, "run many.onnx b.npy -o new/folder")
	for i, file := range files {
		holds(t, "new/folder/"+file+".npy", []float32{float32(i + 1), float32(i + 2)}, 1, 2)
	}
	if entries, err := os.ReadDir("new/folder"); len(entries) != len(files) {
		t.Errorf("the folder has %v (%v), want only the outputs", entries, err)
	}
}

func TestOutputsReplaceNoSource(t *testing.T) {
	inFolder(t)
	testkit.Must(t, os.Link("a.npy", "difference.npy"))
	testkit.Must(t, os.Link("sub.onnx", "model.npy"))
	testkit.Must(t, os.Mkdir("folder.npy", 0o700))
	for out, word := range map[string]string{"./b.npy": "overwrite b.npy", ".": "overwrite a.npy", "model.npy": "overwrite sub.onnx", "folder.npy": "not a file"} {
		exits(t, misused, "run sub.onnx a.npy b.npy -o "+out, word)
	}
	holds(t, "a.npy", []float32{10, 20}, 1, 2)
}

func TestOutputsReplaceNoExternalData(t *testing.T) {
	model, err := os.ReadFile("testdata/external.onnx")
	testkit.Must(t, err)
	inFolder(t)
	testkit.Must(t, os.WriteFile("external.onnx", model, 0o600))
	saveArray(t, "y.npy", "float32", []float32{3, 4}, 2)
	exits(t, misused, "run external.onnx a.npy -o .", "overwrite y.npy")
	exits(t, succeeded, "run external.onnx a.npy")
	holds(t, "outputs/y.npy", []float32{13, 24}, 1, 2)
}

func TestAFailedWriteLeavesTheOldFiles(t *testing.T) {
	inFolder(t)
	y := graph.Of(tensor.Of([]float32{7}, 1))
	if err := writeOutputs(t.Context(), []string{"a.npy", "b.npy/under.npy"}, []graph.Tensor{y, y}); err == nil {
		t.Fatal("a file was taken for a folder")
	}
	holds(t, "a.npy", []float32{10, 20}, 1, 2)
	if drafts, _ := filepath.Glob(".lanes-*"); len(drafts) > 0 {
		t.Errorf("it has left %v", drafts)
	}
}

// savePhoto writes photo.png, of two pixels side by side.
func savePhoto(t *testing.T) {
	t.Helper()
	img := image.NewRGBA(image.Rect(0, 0, 2, 1))
	img.Set(0, 0, color.RGBA{255, 0, 51, 255})
	img.Set(1, 0, color.RGBA{102, 102, 102, 255})
	var file bytes.Buffer
	testkit.Must(t, png.Encode(&file, img))
	testkit.Must(t, os.WriteFile("photo.png", file.Bytes(), 0o600))
}

func TestPhotos(t *testing.T) {
	inFolder(t)
	savePhoto(t)
	planar, interleaved := []float32{255, 102, 0, 102, 51, 102}, []float32{255, 0, 51, 102, 102, 102}
	for _, c := range []struct {
		elementType     tensor.Type
		declared, shape []int
		flags           string
		want            []float32
	}{
		{tensor.TypeFloat32, []int{open, 3, open, open}, []int{1, 3, 1, 2}, "-size 2x1", []float32{1, 0.4, 0, 0.4, 0.2, 0.4}},
		{tensor.TypeFloat32, []int{3, 1, 2}, []int{3, 1, 2}, "-order bgr -scale 1/51 -mean 1,0,2 -std 0.5", []float32{0, 2, 0, 4, 6, 0}},
		{tensor.TypeFloat16, []int{1, 1, 2, 3}, []int{1, 1, 2, 3}, "-scale 1", interleaved},
		{tensor.TypeFloat64, []int{open, open, open, open}, []int{1, 3, 1, 2}, "-scale 1 -size 2x1", planar},
		{tensor.TypeUint8, []int{1, open, open, 3}, []int{1, 1, 2, 3}, "-size 2x1", interleaved},
		{tensor.TypeUint8, []int{1, 1, open, 3}, []int{1, 1, 2, 3}, "", interleaved},
		{tensor.TypeUint8, []int{1, open, open, 3}, []int{1, 2, 2, 3}, "-size 2 -fit top-left -fill 9", slices.Concat(interleaved, slices.Repeat([]float32{9}, 6))},
		{tensor.TypeUint8, []int{1, open, 2, 3}, []int{1, 2, 2, 3}, "-size 2x2 -fit stretch", slices.Repeat(interleaved, 2)},
		{tensor.TypeUint8, []int{1, 1, 1, 3}, []int{1, 1, 1, 3}, "-fit center-crop -resample smooth-cubic", interleaved[:3]},
		{tensor.TypeUint8, []int{1, 1, 2, 3}, []int{1, 1, 2, 3}, "-fit center-crop -short-side 3 -resample nearest", interleaved},
		{tensor.TypeUint8, []int{1, 1, open, open}, []int{1, 1, 3, 2}, "-size 2x3", []float32{114, 114, 82, 102, 114, 114}}, // 0.299·255 + 0.114·51
	} {
		saveEcho(t, c.elementType, tensor.TypeFloat32, c.declared...)
		exits(t, succeeded, "run echo.onnx photo.png -o y.npy "+c.flags)
		holds(t, "y.npy", c.want, c.shape...)
	}

	saveEcho(t, tensor.TypeUint8, tensor.TypeUint8, 1, 3, open, open)
	exits(t, succeeded, "run echo.onnx photo.png", "read photo.png uint8 [1, 3, 32, 32]")
	saveEcho(t, tensor.TypeUint8, tensor.TypeUint8, 1, 3, 8, open)
	exits(t, succeeded, "run echo.onnx photo.png", "[1, 3, 8, 16]")
	exits(t, misused, "run echo.onnx photo.png -size 9", "[1, 3, 9, 9], which does not fit")
	exits(t, misused, "run echo.onnx photo.png -short-side 9", "needs -fit center-crop")
	exits(t, misused, "run echo.onnx photo.png -resample lanczos", "smooth-cubic")
	exits(t, misused, "run echo.onnx photo.png -mean 1", "plain levels")
	exits(t, failed, "run echo.onnx photo.png -size 2000000000x8", "[3 8 2000000000]")
	saveEcho(t, tensor.TypeInt64, tensor.TypeInt64, 1, 3, 8, 8)
	exits(t, failed, "run echo.onnx photo.png", "needs a .npy file")
}
