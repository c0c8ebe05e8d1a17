package main

import (
	"image"
	"math/rand/v2"
	"slices"

	"github.com/lanes/lanes/kernels/detect"
)

const (
	side       = 32 // of a scene, in pixels
	classes    = 2  // an object is bright in the colour channel of its class
	maxObjects = 3

	step     = 4 // between the cells of the feature map, in pixels
	cells    = side / step
	window   = 5                         // cells that each cell sees, along one axis
	features = classes*window*window + 1 // the last is 1, for the bias
)

type object struct {
	bounds image.Rectangle
	class  int
}

func (o object) box() detect.Box {
	r := o.bounds
	return detect.Box{X0: float32(r.Min.X), Y0: float32(r.Min.Y), X1: float32(r.Max.X), Y1: float32(r.Max.Y)}
}

// scene is a few coloured rectangles on noise.
type scene struct {
	objects []object
	pixels  [classes][side][side]float32
}

func newScene(r *rand.Rand) *scene {
	const smallest, largest, gap, noise = 8, 12, 5, 0.2
	s := new(scene)
	for range maxObjects {
		w, h := smallest+r.IntN(largest-smallest+1), smallest+r.IntN(largest-smallest+1)
		bounds := image.Rect(0, 0, w, h).Add(image.Pt(r.IntN(side-w+1), r.IntN(side-h+1)))
		if !slices.ContainsFunc(s.objects, func(o object) bool { return o.bounds.Inset(-gap).Overlaps(bounds) }) {
			s.objects = append(s.objects, object{bounds, r.IntN(classes)})
		}
	}
	for c := range classes {
		for y := range side {
			for x := range side {
				s.pixels[c][y][x] = noise * (r.Float32() - 0.5)
			}
		}
	}
	for _, o := range s.objects {
		for y := o.bounds.Min.Y; y < o.bounds.Max.Y; y++ {
			for x := o.bounds.Min.X; x < o.bounds.Max.X; x++ {
				s.pixels[o.class][y][x]++
			}
		}
	}
	return s
}

// appendFeatures stands in for a backbone: a cell's features are the mean
// colours of the cells around it.
func (s *scene) appendFeatures(dst []float32) []float32 {
	const margin = window / 2
	var pooled [classes][cells + 2*margin][cells + 2*margin]float32
	for c := range classes {
		for y := range side {
			for x := range side {
				pooled[c][margin+y/step][margin+x/step] += s.pixels[c][y][x] / (step * step)
			}
		}
	}
	for cell := range cells * cells {
		for c := range classes {
			for dy := range window {
				dst = append(dst, pooled[c][cell/cells+dy][cell%cells:][:window]...)
			}
		}
		dst = append(dst, 1)
	}
	return dst
}
