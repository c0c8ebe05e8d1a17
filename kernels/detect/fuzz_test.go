package detect_test

import (
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

// caller draws the arguments of one call. They are valid, except where faults says otherwise.
type caller struct {
	r          *rand.Rand
	faults     []byte // one for each argument and option in turn
	strided    bool
	b, n, m, c int // images, anchors, boxes and classes

	memory  [][]float32        // under every view
	outputs []func() []float32 // each returns the bits of a result
}

func (g *caller) fault() int {
	if len(g.faults) == 0 {
		return 0
	}
	fault := g.faults[0]
	g.faults = g.faults[1:]
	return int(fault)
}

func (g *caller) option(usual float32) float32 {
	return []float32{usual, nan, inf, -inf, 0, -1, 1e30, usual}[g.fault()%8]
}

func (g *caller) count(usual int) int {
	return []int{usual, 0, -1, usual + 1, math.MaxInt, math.MinInt, 1, usual}[g.fault()%8]
}

func drawView[T float32 | int32](g *caller, value func() T, shape ...int) tensor.View[T] {
	fault := g.fault()
	axis := fault / 16 % len(shape)
	switch fault % 16 {
	case 1:
		return tensor.View[T]{}
	case 2:
		return tensor.Of([]T{}, 1)
	case 3:
		shape[axis]++
	case 4:
		shape[axis] = 0
	case 5:
		shape = slices.Delete(shape, axis, axis+1)
	case 6:
		shape = slices.Insert(shape, axis, 1)
	case 7:
		shape[axis], shape[(axis+1)%len(shape)] = math.MaxInt32/512, 0
	}
	v := room[T](shape...)
	if g.strided {
		v = room[T](append(shape, 2)...).Select(-1, 1)
	}
	if err := tensor.Copy(v, tensor.Of(randomOf(v.Len(), value), shape...)); err != nil {
		panic(err)
	}
	if v.Len() > 0 && fault%16 == 8 {
		v.Data()[0] = []T{-2, math.MaxInt32, 100}[fault/16%3]
	}
	g.memory = append(g.memory, elem.Slice[float32](v.Data()))
	return v
}

func (g *caller) in(shape ...int) floats {
	return drawView(g, func() float32 { return float32(g.r.IntN(24)-4) / 16 }, shape...)
}

func (g *caller) indices(lo, hi int, shape ...int) ints {
	return drawView(g, func() int32 { return int32(lo + g.r.IntN(hi-lo+1)) }, shape...)
}

func out[T float32 | int32](g *caller, shape ...int) tensor.View[T] {
	v := drawView(g, func() T { return garbage }, shape...)
	g.outputs = append(g.outputs, func() []float32 {
		packed := make([]T, v.Len())
		_ = tensor.Copy(tensor.Of(packed, v.Shape()...), v) // an absent view has no elements
		return elem.Slice[float32](packed)
	})
	return v
}

func (g *caller) out(shape ...int) floats { return out[float32](g, shape...) }

func (g *caller) detections(decode func([]detect.Detection) ([]detect.Detection, error)) func() error {
	var found []detect.Detection
	g.outputs = append(g.outputs, func() []float32 { return slices.Concat(tabulate(found).boxes, tabulate(found).scores) })
	return func() (err error) {
		found, err = decode(found[:0])
		return err
	}
}

func (g *caller) filter() detect.Filter {
	return detect.Filter{Score: g.option(0.2), IoU: g.option(0.3), Limit: g.count(0), Candidates: g.count(20)}
}

func (g *caller) coder() detect.Coder {
	return detect.Coder{Mean: [4]float32{g.option(0)}, Std: [4]float32{2: g.option(0.2)}, MaxLogSize: g.option(4), CornerAnchors: g.r.IntN(2) == 0}
}

func (g *caller) matchers() []detect.Matcher {
	return []detect.Matcher{
		{Rule: detect.Bipartite, Threshold: g.option(0), Eps: g.option(0.1), ShareMax: true},
		{Rule: detect.MatchRule(g.count(0)), Threshold: g.option(0.5)},
	}
}

func (g *caller) ohem() detect.OHEMSampler {
	return detect.OHEMSampler{NegativeRatio: g.option(3), MinNegatives: g.count(1), Below: g.option(0.5)}
}

func (g *caller) truth() detect.Truth {
	return detect.Truth{Boxes: g.in(g.b, g.m, 4), Labels: g.indices(0, g.c-1, g.b, g.m)}
}

func (g *caller) matches() ints { return g.indices(-1, g.m-1, g.b, g.n) }

func (g *caller) assignment() detect.Assignment {
	return detect.Assignment{Samples: g.in(g.b, g.n), Matches: g.matches()}
}

func (g *caller) candidates() (boxes, scores []float32, classes []int32) {
	return randomBoxes(g.r, g.n+g.fault()%2, 9), randomOf(g.n, g.r.Float32), make([]int32, g.n+g.fault()%2)
}

// frame has a photo of n+1 by m pixels.
func (g *caller) frame() detect.Frame {
	content := image.Rectangle{image.Pt(g.count(1), g.count(-2)), image.Pt(g.count(7), g.count(9))}
	return detect.Frame{InputWidth: g.count(8), InputHeight: g.count(8), Source: image.Rect(0, 0, g.count(g.n+1), g.count(g.m)), Content: content}
}

// checkCall wants an error that changed nothing, or the same result from packed and strided views.
func checkCall(t *testing.T, name string, seed int, faults []byte) {
	t.Helper()
	var results [2][]float32
	for i, strided := range []bool{false, true} {
		r := testkit.Rand(seed)
		g := &caller{r: r, faults: faults, strided: strided, b: r.IntN(3), n: r.IntN(20), m: 1 + r.IntN(4), c: 1 + r.IntN(3)}
		call := operators[name](g)
		before := slices.Concat(g.memory...)
		if err := call(); err != nil {
			known := slices.ContainsFunc([]error{kernels.ErrShape, kernels.ErrIndex, kernels.ErrArgument}, func(kind error) bool { return errors.Is(err, kind) })
			if !known || len(faults) == 0 {
				t.Fatalf("%s with seed %d and faults %v: %v", name, seed, faults, err)
			}
			testkit.Equal(t, name+": memory after an error", slices.Concat(g.memory...), before)
		}
		for _, output := range g.outputs {
			results[i] = append(results[i], output()...)
		}
	}
	testkit.Equal(t, name+": result from strided views", elem.Slice[int32](results[1]), elem.Slice[int32](results[0]))
}

func TestEveryOperatorSurvivesFaults(t *testing.T) {
	eachTrial(t, 1500, func(t *testing.T, r *rand.Rand) {
		faults := make([]byte, r.IntN(12))
		for range min(len(faults), 1+r.IntN(2)) {
			faults[r.IntN(len(faults))] = byte(r.Uint32())
		}
		checkCall(t, operatorNames[r.IntN(len(operatorNames))], int(r.Int32()), faults)
	})
}

func TestNothingAllocatesOnceWarm(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, name := range operatorNames {
			for _, strided := range []bool{false, true} {
				testkit.NoAllocations(t, name, operators[name](&caller{r: testkit.Rand(1), strided: strided, b: 2, n: 17, m: 3, c: 2}))
			}
		}
	})
}

func FuzzAPI(f *testing.F) {
	for i := range operatorNames {
		f.Add(uint8(i), i, []byte{})
	}
	f.Fuzz(func(t *testing.T, operator uint8, seed int, faults []byte) {
		checkCall(t, operatorNames[int(operator)%len(operatorNames)], seed, faults)
	})
}

func FuzzAgainstPlainLoops(f *testing.F) {
	f.Add(1, uint8(19), uint8(3))
	f.Fuzz(func(t *testing.T, seed int, many, few uint8) {
		n, m := int(many), int(few%20)
		for _, level := range testkit.Levels(t) {
			testkit.Use(t, level)
			r := testkit.Rand(seed)
			checkNMS(t, randomCandidates(r, n, 1+m), randomFilter(r))
			checkYOLO(t, r, n, 1+m)
			checkIoU(t, r, 2, n, m)
			checkDecodeClasses(t, r, n, 2+m, 1+r.IntN(3))
			checkMatch(t, r, 2, n, m)
			checkSSDTargets(t, r, 2, n, m)
		}
	})
}
