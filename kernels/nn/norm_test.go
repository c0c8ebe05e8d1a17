package nn_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

var normKinds = []string{"LayerNorm", "RMSNorm", "GroupNorm", "InstanceNorm", "BatchNorm"}

type normSettings struct {
	Kind         string
	Axis, Groups int
	Epsilon      float64
}

// normCall is a call of any of the normalisations.
type normCall[T nn.Float] struct {
	normSettings
	x, scale, bias, mean, variance tensor.View[T]
}

func (c normCall[T]) into(dst tensor.View[T]) error {
	switch c.Kind {
	case "LayerNorm":
		return nn.LayerNorm(dst, c.x, c.scale, c.bias, c.Axis, c.Epsilon)
	case "RMSNorm":
		return nn.RMSNorm(dst, c.x, c.scale, c.bias, c.Axis, c.Epsilon)
	case "GroupNorm":
		return nn.GroupNorm(dst, c.x, c.scale, c.bias, c.Groups, c.Epsilon)
	case "InstanceNorm":
		return nn.InstanceNorm(dst, c.x, c.scale, c.bias, c.Epsilon)
	}
	return nn.BatchNorm(dst, c.x, c.scale, c.bias, c.mean, c.variance, c.Epsilon)
}

func (c normCall[T]) overRows() bool { return c.Kind == "LayerNorm" || c.Kind == "RMSNorm" }

// drawNorm returns a call on elements that spread by 1 around centre.
func drawNorm[T nn.Float](r *rand.Rand, s normSettings, centre T, shape ...int) normCall[T] {
	c := normCall[T]{normSettings: s, x: normal[T](r, shape...), mean: normal[T](r, shape[1]), variance: normal[T](r, shape[1])}
	for i := range c.x.Data() {
		c.x.Data()[i] += centre
	}
	for i, v := range c.variance.Data() {
		c.mean.Data()[i] += centre
		c.variance.Data()[i] = 0.5 + v*v
	}
	parameters := shape[1:2]
	if c.overRows() {
		parameters = shape[s.Axis:]
	}
	if r.IntN(3) > 0 {
		c.scale = normal[T](r, parameters...)
	}
	if r.IntN(3) > 0 {
		c.bias = normal[T](r, parameters...)
	}
	return c
}

// compensatedMean is Neumaier's sum of term(v) over values, divided by their number.
func compensatedMean[T nn.Float](values []T, term func(float64) float64) float64 {
	var sum, lost float64
	for _, v := range values {
		t := term(float64(v))
		next := sum + t
		if math.Abs(sum) >= math.Abs(t) {
			lost += (sum - next) + t
		} else {
			lost += (t - next) + sum
		}
		sum = next
	}
	return (sum + lost) / float64(len(values))
}

// plain computes the call by its definition. Its views are contiguous.
func (c normCall[T]) plain() []float64 {
	shape, want := c.x.Shape(), make([]float64, 0, c.x.Len())
	size, perParameter := product(shape[2:]), product(shape[2:])
	if c.overRows() {
		size, perParameter = product(shape[c.Axis:]), 1
	} else if c.Kind == "GroupNorm" {
		size *= shape[1] / c.Groups
	}
	parameter := func(v tensor.View[T], absent float64) float64 {
		if v.IsAbsent() {
			return absent
		}
		return float64(v.Data()[len(want)/perParameter%v.Len()])
	}
	for set := range slices.Chunk(c.x.Data(), size) {
		var rough, rest float64 // the mean is their sum
		if c.Kind != "RMSNorm" {
			rough = compensatedMean(set, func(v float64) float64 { return v })
			rest = compensatedMean(set, func(v float64) float64 { return v - rough })
		}
		variance := compensatedMean(set, func(v float64) float64 { return (v - rough - rest) * (v - rough - rest) })
		if c.Kind == "BatchNorm" {
			rough, rest, variance = parameter(c.mean, 0), 0, parameter(c.variance, 0)
		}
		for _, v := range set {
			want = append(want, (float64(v)-rough-rest)/math.Sqrt(variance+c.Epsilon)*parameter(c.scale, 1)+parameter(c.bias, 0))
		}
	}
	return want
}

// roundoff returns the distance from 1 to the next T.
func roundoff[T nn.Float]() float64 {
	if T(1)+0x1p-30 == 1 {
		return 0x1p-23
	}
	return 0x1p-52
}

// checkNorm compares the call with its definition, in place or not, and its bits on one worker and on three.
func checkNorm[T nn.Float](t *testing.T, r *rand.Rand, c normCall[T], layout func(tensor.View[T]) tensor.View[T]) {
	t.Helper()
	name, want := fmt.Sprintf("%+v of %v", c.normSettings, c.x.Shape()), c.plain()
	c.x, c.scale, c.bias, c.mean = layout(c.x), scattered(t, r, c.scale), scattered(t, r, c.bias), scattered(t, r, c.mean)
	dst := layout(blank[T](c.x.Shape()...))
	testkit.UseWorkers(t, 1)
	testkit.Must(t, c.into(dst))
	alone := elements(t, dst)
	testkit.Near(t, name, alone, want, 8*roundoff[T](), 8*roundoff[T]())

	testkit.UseWorkers(t, 3)
	testkit.Must(t, tensor.Copy(dst, c.x))
	c.x = dst
	testkit.Must(t, c.into(dst))
	testkit.Equal(t, name+" in place on 3 workers", elements(t, dst), alone)
}

func TestNormsMatchPyTorch(t *testing.T) {
	eachGolden(t, "norm", func(t *testing.T, s normSettings, a arrays) {
		goldenNorm[float32](t, s, a, 1e-6)
		goldenNorm[float64](t, s, a, 1e-9)
	})
}

func goldenNorm[T nn.Float](t *testing.T, s normSettings, a arrays, tolerance float64) {
	c := normCall[T]{s, golden[T](a, "x"), golden[T](a, "scale"), golden[T](a, "bias"), golden[T](a, "mean"), golden[T](a, "variance")}
	for _, dst := range []tensor.View[T]{blank[T](c.x.Shape()...), channelsLast(t, blank[T](c.x.Shape()...))} {
		testkit.Must(t, c.into(dst))
		testkit.Near(t, "dst", elements(t, dst), a["want"].Data, tolerance, tolerance)
	}
}

var randomNorms = randomChecks{normalizeAtRandom[float32], normalizeAtRandom[float64]}

func TestNormsInAnyLayout(t *testing.T) { randomNorms.repeat(t, 100) }

func FuzzNorms(f *testing.F) { randomNorms.fuzz(f) }

func normalizeAtRandom[T nn.Float](t *testing.T, r *rand.Rand) {
	groups, largeMean := 1+r.IntN(4), T(1e6)
	if roundoff[T]() < 0x1p-23 {
		largeMean = 1e14
	}
	shape := []int{1 + r.IntN(3), groups * (1 + r.IntN(9)), 1 + r.IntN(20), 1 + r.IntN(9)}[:2+r.IntN(3)]
	s := normSettings{normKinds[r.IntN(len(normKinds))], r.IntN(len(shape)), groups, 1e-5}
	c := drawNorm(r, s, T(r.IntN(2))*largeMean, shape...)
	checkNorm(t, r, c, func(v tensor.View[T]) tensor.View[T] { return inAnyLayout(t, r, v) })
}

// These shapes have long rows, several bands, several rounds of images, and more channels than one call maps.
func TestNormsOfLargeSets(t *testing.T) {
	shapes := [][]int{{1, 2, 17001}, {2, 130, 263}, {3, 6, 19001}, {1, 16500, 2}}
	if testing.Short() {
		shapes = shapes[:1]
	}
	r := testkit.Rand(2)
	for _, shape := range shapes {
		for _, kind := range []string{"LayerNorm", "GroupNorm", "BatchNorm"} {
			s := normSettings{kind, 1, 2, 1e-5}
			checkNorm(t, r, drawNorm[float32](r, s, -3e4, shape...), func(v tensor.View[float32]) tensor.View[float32] { return v })
			checkNorm(t, r, drawNorm[float32](r, s, 3e4, shape...), func(v tensor.View[float32]) tensor.View[float32] { return channelsLast(t, v) })
		}
	}
}

func TestLayerNormOfSpecialRows(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	x := tensor.Of([]float32{1e7 / 3, 1e7 / 3, 1e7 / 3, 1, nan, 2, 1, inf, 2}, 3, 3)
	testkit.EachLevel(t, func(t *testing.T) {
		dst := blank[float32](3, 3)
		testkit.Must(t, nn.LayerNorm(dst, x, tensor.Of([]float32{2}, 1, 1), tensor.Scalar[float32](5), -1, 1e-12))
		testkit.Equal(t, "dst", dst.Data(), []float32{5, 5, 5, nan, nan, nan, nan, nan, nan})
	})
}

func TestNormsKeepTheContract(t *testing.T) {
	type call = normCall[float32]
	r := testkit.Rand(3)
	for _, kind := range normKinds {
		s := normSettings{kind, 1, 2, 1e-5}
		good, dst := drawNorm[float32](r, s, 0, 2, 4, 4), blank[float32](2, 4, 4)
		refused := func(want error, word string, spoil func(*call)) {
			t.Helper()
			bad := good
			spoil(&bad)
			testkit.Refused(t, bad.into(dst), want, "nn."+kind, word)
			untouched(t, dst)
		}
		inDst := tensor.Of(dst.Data()[:4], 4)
		refused(kernels.ErrArgument, "x", func(c *call) { c.x = tensor.View[float32]{} })
		refused(kernels.ErrShape, "dst", func(c *call) { c.x = c.x.Slice(0, 0, 1) })
		refused(kernels.ErrOverlap, "x", func(c *call) { c.x = dst.Reverse(2) })
		refused(kernels.ErrShape, "scale", func(c *call) { c.scale = blank[float32](3) })
		refused(kernels.ErrShape, "bias", func(c *call) { c.bias = blank[float32](2, 4, 4) })
		refused(kernels.ErrShape, "bias", func(c *call) { c.bias = tensor.Of([]float32{1}, 4) })
		refused(kernels.ErrOverlap, "scale", func(c *call) { c.scale = inDst })
		refused(kernels.ErrOverlap, "bias", func(c *call) { c.bias = inDst })
		refused(kernels.ErrArgument, "epsilon", func(c *call) { c.Epsilon = -1 })
		switch kind {
		case "LayerNorm", "RMSNorm":
			refused(kernels.ErrShape, "axis", func(c *call) { c.Axis = 3 })
		case "GroupNorm":
			refused(kernels.ErrArgument, "groups", func(c *call) { c.Groups = 3 })
			refused(kernels.ErrArgument, "groups", func(c *call) { c.Groups = 0 })
		case "InstanceNorm":
			testkit.Refused(t, call{normSettings: s, x: inDst}.into(inDst), kernels.ErrShape, "channels")
		case "BatchNorm":
			refused(kernels.ErrArgument, "mean", func(c *call) { c.mean = tensor.View[float32]{} })
			refused(kernels.ErrOverlap, "variance", func(c *call) { c.variance = inDst })
		}
		for _, shape := range [][]int{{0, 4, 4}, {2, 0, 4}, {2, 4, 0}} {
			testkit.Must(t, drawNorm[float32](r, s, 0, shape...).into(blank[float32](shape...)))
		}
		for _, dst := range []tensor.View[float32]{dst, channelsLast(t, dst), scattered(t, r, dst)} {
			testkit.NoAllocations(t, kind, func() error { return good.into(dst) })
		}
	}
}
