// Package picture draws detections.
package picture

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"os"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/vision"
)

// classColors are dark enough for white text.
var classColors = []color.RGBA{
	{200, 30, 45, 255}, {0, 130, 70, 255}, {0, 105, 200, 255}, {190, 85, 0, 255},
	{125, 55, 190, 255}, {0, 120, 135, 255}, {190, 30, 130, 255},
}

// Write saves img upright as a PNG file, with a labelled box around each detection.
func Write(path string, img image.Image, orientation vision.Orientation, found []detect.Detection, labels []string) error {
	canvas, err := upright(img, orientation)
	if err != nil {
		return err
	}
	side := max(canvas.Rect.Dx(), canvas.Rect.Dy())
	typeface, err := opentype.Parse(gomedium.TTF)
	if err != nil {
		return err
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: float64(max(12, side/60)), DPI: 72})
	if err != nil {
		return err
	}
	p := pen{canvas, face, max(2, side/400)}
	for _, d := range found {
		p.outline(pixels(d.Box), colorOf(d))
	}
	for _, d := range slices.Backward(found) { // over all outlines, the best on top
		p.label(pixels(d.Box).Min, fmt.Sprintf("%s %.2f", labels[d.Class], d.Score), colorOf(d))
	}

	file, err := os.Create(path)
	if err != nil {
		return err
	}
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	return errors.Join(encoder.Encode(file, canvas), file.Close())
}

func upright(img image.Image, orientation vision.Orientation) (*image.RGBA, error) {
	canvas := image.NewRGBA(image.Rectangle{Max: orientation.Bounds(img.Bounds()).Size()})
	width, height := canvas.Rect.Dx(), canvas.Rect.Dy()
	rgb := make([]uint8, 3*width*height)
	_, err := vision.Letterbox(rgb, img, vision.Options{Height: height, Width: width, Layout: vision.Interleaved, Orientation: orientation})
	for i := range width * height {
		copy(canvas.Pix[4*i:], []uint8{rgb[3*i], rgb[3*i+1], rgb[3*i+2], 0xff})
	}
	return canvas, err
}

// Color returns that of a class's boxes.
func Color(class int) color.RGBA { return classColors[class%len(classColors)] }

func colorOf(d detect.Detection) image.Image { return image.NewUniform(Color(d.Class)) }

func pixels(b detect.Box) image.Rectangle {
	round := func(v float32) int { return int(math.Round(float64(v))) }
	return image.Rect(round(b.X0), round(b.Y0), round(b.X1), round(b.Y1))
}

type pen struct {
	canvas *image.RGBA
	face   font.Face
	width  int
}

func (p pen) outline(box image.Rectangle, ink image.Image) {
	inner := box.Inset(p.width)
	for _, edge := range []image.Rectangle{
		image.Rect(box.Min.X, box.Min.Y, box.Max.X, inner.Min.Y),
		image.Rect(box.Min.X, inner.Max.Y, box.Max.X, box.Max.Y),
		image.Rect(box.Min.X, box.Min.Y, inner.Min.X, box.Max.Y),
		image.Rect(inner.Max.X, box.Min.Y, box.Max.X, box.Max.Y),
	} {
		draw.Draw(p.canvas, edge, ink, image.Point{}, draw.Src)
	}
}

// label writes text above a corner, or as near as the picture allows.
func (p pen) label(corner image.Point, text string, ink image.Image) {
	metrics := p.face.Metrics()
	size := image.Pt(font.MeasureString(p.face, text).Ceil()+2*p.width, (metrics.Ascent + metrics.Descent).Ceil())
	at := image.Pt(max(0, min(corner.X, p.canvas.Rect.Dx()-size.X)), max(0, corner.Y-size.Y))
	draw.Draw(p.canvas, image.Rectangle{at, at.Add(size)}, ink, image.Point{}, draw.Src)
	drawer := font.Drawer{Dst: p.canvas, Src: image.White, Face: p.face, Dot: fixed.P(at.X+p.width, at.Y+metrics.Ascent.Round())}
	drawer.DrawString(text)
}
