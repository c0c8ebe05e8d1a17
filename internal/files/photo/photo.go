// Package photo reads JPEG and PNG files as a viewer shows them: upright, and on white where they are transparent.
package photo

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg" // for image.Decode
	_ "image/png"
	"io"
	"os"
)

// The limits keep a file that is huge, or claims to be, from exhausting memory.
const (
	maxPixels    = 250_000_000
	maxFileBytes = 1 << 30
)

// ErrFormat is the error for a file of another kind.
var ErrFormat = errors.New("not a JPEG or PNG file; convert HEIC, WebP and other formats first")

// ReadFile is Read for a path, which its errors name.
func ReadFile(path string) (image.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	photo, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return photo, nil
}

// Read returns the picture in a file.
func Read(r io.Reader) (image.Image, error) {
	var file bytes.Buffer
	r = io.LimitReader(r, maxFileBytes)
	config, format, err := image.DecodeConfig(io.TeeReader(r, &file))
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, ErrFormat
	case err == nil && int64(config.Width)*int64(config.Height) > maxPixels:
		return nil, fmt.Errorf("the picture is %d×%d, want at most %d pixels", config.Width, config.Height, maxPixels)
	}
	if _, err := file.ReadFrom(r); err != nil {
		return nil, err
	}
	photo, _, err := image.Decode(bytes.NewReader(file.Bytes()))
	if err != nil {
		return nil, fmt.Errorf("the %s file is cut short, damaged or of a rare kind: %w", format, err)
	}
	if p, ok := photo.(interface{ Opaque() bool }); ok && !p.Opaque() {
		photo = OnWhite(photo)
	}
	return upright(photo, orientation(file.Bytes())), nil
}

// OnWhite returns an opaque copy.
func OnWhite(photo image.Image) *image.RGBA {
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
	stored := OnWhite(photo)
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
