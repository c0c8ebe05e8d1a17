package detect_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

type (
	floats = tensor.View[float32]
	ints   = tensor.View[int32]
)

var (
	nan    = float32(math.NaN())
	inf    = float32(math.Inf(1))
	absent floats
)

// garbage is what outputs hold before a call.
const garbage = 77

// room returns an output that is full of garbage.
func room[T float32 | int32](shape ...int) tensor.View[T] {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return tensor.Of(slices.Repeat([]T{garbage}, n), shape...)
}

func boxList(values ...float32) floats { return tensor.Of(values, len(values)/4, 4) }

func list[T float32 | int32](values ...T) tensor.View[T] { return tensor.Of(values, len(values)) }

// elements returns a copy of a view's elements in row-major order.
func elements[T float32 | int32](t testing.TB, v tensor.View[T]) []T {
	t.Helper()
	packed := room[T](v.Shape()...)
	testkit.Must(t, tensor.Copy(packed, v))
	return packed.Data()
}

// randomBoxes lie on a coarse grid, so that equal IoUs are common.
func randomBoxes(r *rand.Rand, n, field int) []float32 {
	boxes := make([]float32, 0, 4*n)
	for range n {
		x, y := float32(r.IntN(field)), float32(r.IntN(field))
		boxes = append(boxes, x, y, x+float32(1+r.IntN(8)), y+float32(1+r.IntN(8)))
	}
	return boxes
}

// spoil puts a few special values into x, in one case of three.
func spoil(r *rand.Rand, x []float32) []float32 {
	if r.IntN(3) == 0 && len(x) > 0 {
		for range 1 + len(x)/20 {
			x[r.IntN(len(x))] = []float32{nan, inf, -inf, 0, -3}[r.IntN(5)]
		}
	}
	return x
}

func randomOf[T any](n int, value func() T) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = value()
	}
	return x
}

// eachTrial runs seeded random cases on each level.
func eachTrial(t *testing.T, n int, trial func(t *testing.T, r *rand.Rand)) {
	t.Helper()
	testkit.EachLevel(t, func(t *testing.T) {
		for seed := range testkit.Trials(n) {
			trial(t, testkit.Rand(seed))
		}
	})
}

// table is detections as columns.
type table struct {
	boxes, scores    []float32
	classes, anchors []int32
}

func tabulate(found []detect.Detection) (t table) {
	for _, d := range found {
		t.boxes = append(t.boxes, d.Box.X0, d.Box.Y0, d.Box.X1, d.Box.Y1)
		t.scores, t.classes, t.anchors = append(t.scores, d.Score), append(t.classes, int32(d.Class)), append(t.anchors, int32(d.Anchor))
	}
	return t
}

func (c table) check(t testing.TB, found []detect.Detection, boxError, scoreError float64) {
	t.Helper()
	got := tabulate(found)
	testkit.Equal(t, "anchors", got.anchors, c.anchors)
	testkit.Equal(t, "classes", got.classes, c.classes)
	testkit.Near(t, "scores", got.scores, c.scores, scoreError, 0)
	testkit.Near(t, "boxes", got.boxes, c.boxes, boxError, 0)
}
