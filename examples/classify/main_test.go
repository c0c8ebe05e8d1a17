package main

import (
	"io"
	"strings"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
)

func TestClassifies(t *testing.T) {
	model, labels := testkit.DataPath(t, "models/mobilenet_v1/mobilenet_v1_0.25_224.onnx"), testkit.DataPath(t, "models/mobilenet_v1/labels.txt")
	// The classes are ONNX Runtime's, on the photos as Pillow decodes them.
	for name, want := range map[string]string{"226111": "street sign", "500663": "viaduct", "565778": "electric locomotive"} {
		var printed strings.Builder
		testkit.Must(t, run(t.Context(), model, labels, testkit.DataPath(t, "photos/validation/"+name+".jpg"), &printed))
		if lines := strings.Split(strings.TrimSpace(printed.String()), "\n"); len(lines) != 5 || !strings.HasSuffix(lines[0], "%  "+want) {
			t.Errorf("%s.jpg gives\n%swant five classes, with %s first", name, &printed, want)
		}
	}
	err := run(t.Context(), model, "main.go", testkit.DataPath(t, "photos/text.png"), io.Discard)
	if err == nil || !strings.Contains(err.Error(), "1001 classes") {
		t.Errorf("the wrong labels give the error %v, want one with the number of classes", err)
	}
}
