package main

import (
	"image"
	"image/color"
	"math"
)

// shape is the points of its box with |x|^power + |y|^power ≤ 1: a diamond at 1, an ellipse at 2, then ever more square.
type shape struct {
	class int
	box   image.Rectangle
	power float64
}

var scene = []shape{
	{0, image.Rect(60, 70, 190, 200), 2},
	{1, image.Rect(290, 50, 430, 140), 8},
	{2, image.Rect(470, 230, 590, 370), 1.5},
	{0, image.Rect(230, 300, 340, 420), 4},
}

var paints = []color.RGBA{{230, 80, 70, 255}, {70, 210, 90, 255}, {70, 110, 240, 255}}

// paint draws shapes on a grey gradient.
func paint(shapes []shape) image.Image {
	canvas := image.NewRGBA(image.Rect(0, 0, 640, 480))
	for y := range canvas.Rect.Dy() {
		for x := range canvas.Rect.Dx() {
			canvas.Set(x, y, color.Gray{Y: uint8(245 - y/8)})
			for _, s := range shapes {
				if s.covers(x, y) {
					canvas.Set(x, y, paints[s.class])
				}
			}
		}
	}
	return canvas
}

func (s shape) covers(x, y int) bool {
	term := func(at, from, to int) float64 {
		return math.Pow(math.Abs(float64(2*at+1-from-to)/float64(to-from)), s.power)
	}
	return image.Pt(x, y).In(s.box) && term(x, s.box.Min.X, s.box.Max.X)+term(y, s.box.Min.Y, s.box.Max.Y) <= 1
}
