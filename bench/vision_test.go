package main

import (
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/vision"
)

func noisyBytes(n int) []uint8 {
	pix := make([]uint8, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(pix) // it cannot fail
	return pix
}

func noisyYCbCr(w, h int) *image.YCbCr {
	img := image.NewYCbCr(image.Rect(0, 0, w, h), image.YCbCrSubsampleRatio420)
	img.Y, img.Cb, img.Cr = noisyBytes(len(img.Y)), noisyBytes(len(img.Cb)), noisyBytes(len(img.Cr))
	return img
}

func noisyBGR(w, h int) *vision.Packed {
	return &vision.Packed{Pix: noisyBytes(3 * w * h), Width: w, Height: h, Order: vision.BGR}
}

// BenchmarkLetterbox fills a tensor of 640×640 on one worker. From 1080p the
// ratio is exactly 3, so that one row of the image in three is read; other sizes need two.
func BenchmarkLetterbox(b *testing.B) {
	const w, h = 1920, 1080
	planar := vision.DefaultOptions(640, 640)
	for _, c := range []struct {
		name string
		src  image.Image
	}{
		{"BGR_1920x1080", noisyBGR(w, h)},
		{"BGR_2048x1152", noisyBGR(2048, 1152)},
		{"BGR_1280x720", noisyBGR(1280, 720)},
		{"BGR_1000x1000", noisyBGR(1000, 1000)},
		{"BGR_640x480", noisyBGR(640, 480)},
		{"BGR_320x240", noisyBGR(320, 240)},
		{"BGR_3840x2160", noisyBGR(3840, 2160)},
		{"YCbCr_1920x1080", noisyYCbCr(w, h)},
		{"YCbCr_2048x1152", noisyYCbCr(2048, 1152)},
		{"YCbCr_4032x3024", noisyYCbCr(4032, 3024)},
		{"NV12_1920x1080", &vision.NV12{Y: noisyBytes(w * h), CbCr: noisyBytes(w * h / 2), Width: w, Height: h}},
	} {
		timeLetterbox[float32](b, c.name, c.src, planar)
	}
	interleaved := vision.Options{Width: 640, Height: 640, Layout: vision.Interleaved}
	timeLetterbox[float32](b, "BGR_1920x1080_interleaved", noisyBGR(w, h), interleaved)
	timeLetterbox[uint8](b, "BGR_1920x1080_interleaved_uint8", noisyBGR(w, h), interleaved)
}

// BenchmarkImageTypes has every type of package image, shrunk a little and a lot.
func BenchmarkImageTypes(b *testing.B) {
	const w, h = 2048, 1152
	full, pix := image.Rect(0, 0, w, h), noisyBytes(8*w*h)
	yCbCr := func(ratio image.YCbCrSubsampleRatio) *image.YCbCr {
		return &image.YCbCr{Y: pix, Cb: pix[w*h:], Cr: pix[2*w*h:], YStride: w, CStride: w, SubsampleRatio: ratio, Rect: full}
	}
	images := map[string]image.Image{
		"RGBA":     &image.RGBA{Pix: pix, Stride: 4 * w, Rect: full},
		"NRGBA":    &image.NRGBA{Pix: pix, Stride: 4 * w, Rect: full},
		"CMYK":     &image.CMYK{Pix: pix, Stride: 4 * w, Rect: full},
		"RGBA64":   &image.RGBA64{Pix: pix, Stride: 8 * w, Rect: full},
		"NRGBA64":  &image.NRGBA64{Pix: pix, Stride: 8 * w, Rect: full},
		"Gray":     &image.Gray{Pix: pix, Stride: w, Rect: full},
		"Gray16":   &image.Gray16{Pix: pix, Stride: 2 * w, Rect: full},
		"Alpha":    &image.Alpha{Pix: pix, Stride: w, Rect: full},
		"Alpha16":  &image.Alpha16{Pix: pix, Stride: 2 * w, Rect: full},
		"Paletted": &image.Paletted{Pix: pix, Stride: w, Rect: full, Palette: palette.Plan9},
		"NYCbCrA":  &image.NYCbCrA{YCbCr: *yCbCr(image.YCbCrSubsampleRatio420), A: pix[3*w*h:], AStride: w},
	}
	for ratio := range image.YCbCrSubsampleRatio410 + 1 {
		images[strings.Replace(ratio.String(), "SubsampleRatio", "", 1)] = yCbCr(ratio)
	}
	for _, side := range []int{640, 224, 48} {
		for _, name := range slices.Sorted(maps.Keys(images)) {
			timeLetterbox[float32](b, fmt.Sprintf("%s_to_%d", name, side), images[name], vision.DefaultOptions(side, side))
		}
	}
}

func timeLetterbox[T float32 | uint8](b *testing.B, name string, src image.Image, o vision.Options) {
	dispatch.SetWorkers(1)
	defer dispatch.SetWorkers(0)
	dst := make([]T, 3*o.Width*o.Height)
	for _, level := range testkit.Levels(b) {
		b.Run(name+"/isa="+level.String(), func(b *testing.B) {
			testkit.Use(b, level)
			b.SetBytes(int64(len(dst) * elem.Size[T]()))
			for b.Loop() {
				_, err := vision.Letterbox(dst, src, o)
				testkit.Must(b, err)
			}
		})
	}
}

// BenchmarkLetterboxByHand is the single pass that a service would write for
// itself: it interpolates Y, takes the nearest chroma, and converts once a pixel.
func BenchmarkLetterboxByHand(b *testing.B) {
	const side, top, rows, ratio = 640, 140, 360, 3
	src, dst := noisyYCbCr(1920, 1080), make([]float32, 3*side*side)
	b.SetBytes(int64(4 * len(dst)))
	for b.Loop() {
		for y := range side {
			sy := (float32(y-top)+0.5)*ratio - 0.5
			for x := range side {
				r, g, bl := uint8(114), uint8(114), uint8(114)
				if y >= top && y < top+rows {
					sx := (float32(x)+0.5)*ratio - 0.5
					at, chroma := src.YOffset(int(sx), int(sy)), src.COffset(int(sx), int(sy))
					tx, ty := sx-float32(int(sx)), sy-float32(int(sy))
					upper := float32(src.Y[at])*(1-tx) + float32(src.Y[at+1])*tx
					lower := float32(src.Y[at+src.YStride])*(1-tx) + float32(src.Y[at+src.YStride+1])*tx
					r, g, bl = color.YCbCrToRGB(uint8(upper*(1-ty)+lower*ty+0.5), src.Cb[chroma], src.Cr[chroma])
				}
				i := y*side + x
				dst[i], dst[side*side+i], dst[2*side*side+i] = float32(r)/255, float32(g)/255, float32(bl)/255
			}
		}
	}
}
