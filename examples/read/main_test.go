package main

import (
	"image"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestReadsTheLine(t *testing.T) {
	model := testkit.DataPath(t, "models/ppocr/en_number_mobile_v2.0_rec_infer.onnx")
	dictionary, picture := testkit.DataPath(t, "models/ppocr/en_dict.txt"), testkit.DataPath(t, "photos/text.png")
	got, err := run(t.Context(), model, dictionary, picture, image.Rect(12, 26, 330, 76))
	testkit.Must(t, err)
	if want := "Invoice 20417 paid"; got != want {
		t.Errorf("it reads %q, want %q", got, want)
	}
}

func TestOnlyABlankPartsEqualLetters(t *testing.T) {
	scores := tensor.Of([]float32{0, 1, 0, 0, 1, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1}, 1, 5, 3)
	got, err := spell(scores, []string{"", "a", "b"})
	testkit.Must(t, err)
	if got != "aab" {
		t.Errorf("a, a, blank, a, b spell %q, want aab", got)
	}
	if _, err := spell(scores, []string{"", "a"}); err == nil {
		t.Error("a dictionary that is too short was accepted")
	}
}
