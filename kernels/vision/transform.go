package vision

import (
	"math"

	"github.com/lanes/lanes/internal/ground/check"
)

// Transform is the matrix that OpenCV's warpPerspective takes. It moves (x, y) to (X/W, Y/W), where
// (X, Y, W) is its product with (x, y, 1). The matrix of warpAffine is one with the last row {0, 0, 1}.
//
// As in OpenCV, and unlike in a [Mapping], whole coordinates are the centres of pixels.
type Transform [3][3]float64

// Point is a place in a picture or a tensor.
type Point struct{ X, Y float32 }

// Point returns where t moves a point.
func (t Transform) Point(x, y float32) (toX, toY float32) {
	u, v, w := t.apply(float64(x), float64(y))
	return float32(u / w), float32(v / w)
}

// Inverse returns the way back. If there is none its elements are not finite, and [Warp] refuses t.
func (t Transform) Inverse() Transform {
	inverse := t.adjugate()
	determinant := dot(t[0], inverse[0][0], inverse[1][0], inverse[2][0])
	for i := range 9 {
		inverse[i/3][i%3] /= determinant
	}
	return inverse
}

// Crop returns the transform that takes a rectangle of a picture, given by its centre and its
// size, to a tensor of height by width pixels, as top-down pose models want. Each axis has its own scale:
//
//	x = width/2 + (X − center.X)·width/size.X
//	y = height/2 + (Y − center.Y)·height/size.Y
//
// pose.PeaksInWarpedCrops is the way back from heatmaps.
func Crop(center, size Point, height, width int) (Transform, error) {
	w, h := float64(width), float64(height)
	scale := Transform{{w / float64(size.X), 0, w / 2}, {0, h / float64(size.Y), h / 2}, {0, 0, 1}}
	t := scale.after(shift(-float64(center.X), -float64(center.Y)))
	if !(size.X > 0 && size.Y > 0 && height > 0 && width > 0 && t.Inverse().isFinite()) {
		return Transform{}, check.Errorf(check.ErrArgument, "vision.Crop",
			"center is %v, size is %v, height is %d and width is %d, want all finite and the last three above 0", center, size, height, width)
	}
	return t, nil
}

// Similarity returns the turn, scale and shift that bring each point of from closest to that of to,
// by least squares and without mirroring, like scikit-image's SimilarityTransform. It aligns a face,
// given its landmarks and their places in the tensor.
func Similarity(from, to []Point) (Transform, error) {
	const fn = "vision.Similarity"
	if err := check.Length(fn, "to", len(to), "len(from)", len(from)); err != nil {
		return Transform{}, err
	}
	fromX, fromY := mean(from)
	toX, toY := mean(to)
	var cos, sin, spread float64
	for i := range from {
		x, y, u, v := float64(from[i].X)-fromX, float64(from[i].Y)-fromY, float64(to[i].X)-toX, float64(to[i].Y)-toY
		cos += determinant(x, -y, v, u)
		sin += determinant(x, y, u, v)
		spread += determinant(x, -y, y, x)
	}
	cos, sin = cos/spread, sin/spread
	t := Transform{{cos, -sin, toX}, {sin, cos, toY}, {0, 0, 1}}.after(shift(-fromX, -fromY))
	if !t.Inverse().isFinite() {
		return Transform{}, check.Errorf(check.ErrArgument, fn, "from and to give no transform, want finite points, two or more of each that differ")
	}
	return t, nil
}

func mean(points []Point) (x, y float64) {
	for _, p := range points {
		x, y = x+float64(p.X), y+float64(p.Y)
	}
	return x / float64(len(points)), y / float64(len(points))
}

// Perspective returns the transform that takes each point of from to that of to, like OpenCV's
// getPerspectiveTransform. It straightens a line of text or a page, given its corners and the tensor's.
func Perspective(from, to [4]Point) (Transform, error) {
	source, target := fromBasis(from), fromBasis(to)
	t := target.after(source.adjugate())
	if last := t[2][2]; last != 0 {
		for i := range 9 {
			t[i/3][i%3] /= last
		}
	}
	if !source.Inverse().isFinite() || !target.Inverse().isFinite() || !t.Inverse().isFinite() {
		return Transform{}, check.Errorf(check.ErrArgument, "vision.Perspective",
			"from is %v and to is %v, want finite points, no three of either on a line", from, to)
	}
	return t, nil
}

// fromBasis takes the three unit vectors and their sum to four points. If three are on a line, it has no inverse.
func fromBasis(p [4]Point) (t Transform) {
	area := func(a, b, c Point) float64 {
		x, y := float64(a.X), float64(a.Y)
		return determinant(float64(b.X)-x, float64(b.Y)-y, float64(c.X)-x, float64(c.Y)-y)
	}
	if area(p[0], p[1], p[2]) == 0 {
		return t
	}
	for i := range 3 {
		weight := area(p[3], p[(i+1)%3], p[(i+2)%3])
		t[0][i], t[1][i], t[2][i] = weight*float64(p[i].X), weight*float64(p[i].Y), weight
	}
	return t
}

func shift(x, y float64) Transform { return Transform{{1, 0, x}, {0, 1, y}, {0, 0, 1}} }

func (t Transform) apply(x, y float64) (u, v, w float64) {
	return dot(t[0], x, y, 1), dot(t[1], x, y, 1), dot(t[2], x, y, 1)
}

// after returns the transform that applies first, and then t.
func (t Transform) after(first Transform) (both Transform) {
	for i, row := range t {
		for j := range row {
			both[i][j] = dot(row, first[0][j], first[1][j], first[2][j])
		}
	}
	return both
}

func (t Transform) adjugate() (a Transform) {
	for i := range 3 {
		for j := range 3 {
			near, far := t[(j+1)%3], t[(j+2)%3]
			a[i][j] = determinant(near[(i+1)%3], near[(i+2)%3], far[(i+1)%3], far[(i+2)%3])
		}
	}
	return a
}

func (t Transform) isFinite() bool {
	for i := range 9 {
		if !(math.Abs(t[i/3][i%3]) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}

// dot and determinant convert each product, so that no CPU fuses it.
func dot(row [3]float64, x, y, w float64) float64 {
	return float64(row[0]*x) + float64(row[1]*y) + float64(row[2]*w)
}

func determinant(a, b, c, d float64) float64 { return float64(a*d) - float64(b*c) }
