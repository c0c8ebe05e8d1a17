// Package photo decodes JPEG and PNG files, and finds their EXIF orientation.
package photo

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"strings"
)

// maxFileBytes keeps a file that is huge, or has no end, from exhausting memory.
const maxFileBytes = 1 << 30

// ErrFormat is the error for a file of another kind.
var ErrFormat = errors.New("not a JPEG or PNG file")

// Read returns the pixels of a file as they are stored, on white where they are transparent, and their orientation, from 1 to 8.
func Read(r io.Reader, maxPixels int) (image.Image, int, error) {
	limited := &io.LimitedReader{R: r, N: maxFileBytes + 1}
	buffered := bufio.NewReader(limited)
	start, err := buffered.Peek(signatureBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, err
	}
	format, decodeConfig, decode := formatOf(start), jpeg.DecodeConfig, jpeg.Decode
	switch format {
	case "JPEG":
	case "PNG":
		decodeConfig, decode = png.DecodeConfig, png.Decode
	case "":
		return nil, 0, ErrFormat
	default:
		return nil, 0, fmt.Errorf("%w, but %s: convert it first", ErrFormat, format)
	}
	damaged := func(err error) error {
		return fmt.Errorf("the %s file is cut short, damaged or of a rare kind: %w", strings.ToLower(format), err)
	}

	var file bytes.Buffer
	config, err := decodeConfig(io.TeeReader(buffered, &file))
	if err != nil {
		return nil, 0, damaged(err)
	}
	if int64(config.Width)*int64(config.Height) > int64(maxPixels) {
		return nil, 0, fmt.Errorf("the picture is %d×%d, want at most %d pixels", config.Width, config.Height, maxPixels)
	}
	if _, err := file.ReadFrom(buffered); err != nil {
		return nil, 0, err
	}
	if limited.N == 0 {
		return nil, 0, fmt.Errorf("the file has more than %d bytes", maxFileBytes)
	}
	photo, err := decode(bytes.NewReader(file.Bytes()))
	if err != nil {
		return nil, 0, damaged(err)
	}
	if p, ok := photo.(interface{ Opaque() bool }); ok && !p.Opaque() {
		photo = onWhite(photo)
	}
	return photo, orientation(file.Bytes()), nil
}

const signatureBytes = 12

var signatures = []struct {
	format string
	at     int
	text   string
}{
	{"JPEG", 0, jpegSignature}, {"PNG", 0, pngSignature},
	{"HEIC", 4, "ftyphe"}, {"HEIF", 4, "ftypmif1"}, {"AVIF", 4, "ftypavi"}, {"WebP", 8, "WEBP"}, {"GIF", 0, "GIF8"}, {"BMP", 0, "BM"},
	{"TIFF or a camera's raw format", 0, "II*\x00"}, {"TIFF or a camera's raw format", 0, "MM\x00*"}, {"a camera's raw format", 4, "ftypcrx"},
	{"JPEG XL", 0, "\xff\x0a"}, {"JPEG XL", 4, "JXL "}, {"JPEG 2000", 4, "jP  "}, {"PDF", 0, "%PDF"},
}

// formatOf names the format of a file that starts so, or returns "".
func formatOf(start []byte) string {
	for _, s := range signatures {
		if len(start) > s.at && bytes.HasPrefix(start[s.at:], []byte(s.text)) {
			return s.format
		}
	}
	return ""
}

func onWhite(photo image.Image) *image.RGBA {
	canvas := image.NewRGBA(image.Rectangle{Max: photo.Bounds().Size()})
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(canvas, canvas.Rect, photo, photo.Bounds().Min, draw.Over)
	return canvas
}
