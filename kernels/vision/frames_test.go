package vision_test

import (
	"image"
	"image/color"
	"math"
	"testing"

	"github.com/lanes/lanes/kernels/vision"
)

func TestMalformedFramesAreTransparent(t *testing.T) {
	room := make([]uint8, 12)
	for name, frame := range map[string]image.Image{
		"short Pix":       &vision.Packed{Pix: room[:11], Height: 2, Width: 2},
		"negative stride": &vision.Packed{Pix: room, Stride: -6, Height: 2, Width: 2},
		"huge width":      &vision.Packed{Pix: room, Height: 2, Width: math.MaxUint/3 + 1},
		"short Y":         &vision.NV12{Y: room[:3], CbCr: room, Height: 2, Width: 2},
		"short CbCr":      &vision.NV12{Y: room, CbCr: room[:1], Height: 2, Width: 2},
		"colour space":    &vision.NV12{Y: room, CbCr: room, Height: 2, Width: 2, ColorSpace: 9},
	} {
		if got := frame.At(1, 1); got != (color.RGBA{}) {
			t.Errorf("%s: the pixel is %v, want a transparent one", name, got)
		}
	}
}
