package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg"
	_ "image/png"
	"os"
)

// maxPixels keeps a small file that claims a huge size from exhausting memory.
const maxPixels = 250_000_000

// readPhoto returns the picture as a viewer shows it: upright, and on white where it is transparent.
func readPhoto(path string) (image.Image, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	photo, err := decodePhoto(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return photo, nil
}

func decodePhoto(file []byte) (image.Image, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(file))
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, errors.New("not a JPEG or PNG file; convert HEIC, WebP and other formats first")
	case err == nil && int64(config.Width)*int64(config.Height) > maxPixels:
		return nil, fmt.Errorf("the picture is %d×%d, want at most %d pixels", config.Width, config.Height, maxPixels)
	}
	photo, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("the %s file is cut short, damaged or of a rare kind: %w", format, err)
	}
	if p, ok := photo.(interface{ Opaque() bool }); ok && !p.Opaque() {
		photo = onWhite(photo)
	}
	return upright(photo, orientation(file)), nil
}

// onWhite returns an opaque copy.
func onWhite(photo image.Image) *image.RGBA {
	canvas := image.NewRGBA(image.Rectangle{Max: photo.Bounds().Size()})
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(canvas, canvas.Rect, photo, photo.Bounds().Min, draw.Over)
	return canvas
}

// turns says how each EXIF orientation is undone: mirror the stored picture, then swap its axes.
var turns = map[int]struct{ mirrorX, mirrorY, swap bool }{
	2: {true, false, false},
	3: {true, true, false},
	4: {false, true, false},
	5: {false, false, true},
	6: {false, true, true},
	7: {true, true, true},
	8: {true, false, true},
}

func upright(photo image.Image, orientation int) image.Image {
	turn, needed := turns[orientation]
	if !needed {
		return photo
	}
	stored := onWhite(photo)
	width, height := stored.Rect.Dx(), stored.Rect.Dy()
	bounds := stored.Rect
	if turn.swap {
		bounds = image.Rect(0, 0, height, width)
	}
	turned := image.NewRGBA(bounds)
	for y := range height {
		for x := range width {
			toX, toY := x, y
			if turn.mirrorX {
				toX = width - 1 - x
			}
			if turn.mirrorY {
				toY = height - 1 - y
			}
			if turn.swap {
				toX, toY = toY, toX
			}
			turned.SetRGBA(toX, toY, stored.RGBAAt(x, y))
		}
	}
	return turned
}
