package detect_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

// One narrow axis beside a long one takes paths of its own.
func TestNarrowAxesAgreeWithPlainLoops(t *testing.T) {
	for _, workers := range []int{1, 3} {
		testkit.UseWorkers(t, workers)
		eachTrial(t, 20, func(t *testing.T, r *rand.Rand) {
			few, many := 1+r.IntN(13), 100+r.IntN(testkit.Trials(2200))
			checkDecodeClasses(t, r, many, 2+r.IntN(5), few)
			checkDecodeClasses(t, r, 1+r.IntN(3), many, few)
			checkIoU(t, r, 2, many, few)
			checkIoU(t, r, 2, few, many)
			checkMatch(t, r, 1, 100+many/8, few)
		})
	}
}

func TestManyNarrowRowsAgreeWithOneAtATime(t *testing.T) {
	eachTrial(t, 10, func(t *testing.T, r *rand.Rand) {
		n, k, coder := 1100, 1+r.IntN(7), detect.DefaultCoder()
		values := spoil(r, testkit.Normal[float32](r, n*4*k))
		scores, deltas := tensor.Of(values[:n*(k+1)], n, k+1), tensor.Of(values, n, k, 4)
		boxes, anchors := boxList(randomBoxes(r, n, 20)...), boxList(randomBoxes(r, k, 20)...)
		type results struct {
			ids                    ints
			kept, decoded, refined floats
		}
		inSteps := func(step int) results {
			all := results{room[int32](n, k), room[float32](n, k), room[float32](n, k, 4), room[float32](n, 4, k)}
			for at := 0; at < n; at += step {
				part := func(v floats) floats { return v.Slice(0, at, at+step) }
				testkit.Must(t, detect.DecodePerClass(all.ids.Slice(0, at, at+step), part(all.kept), part(scores), 0.1))
				testkit.Must(t, coder.Decode(part(all.decoded), part(deltas), anchors))
			}
			return all
		}
		got, want := inSteps(n), inSteps(1)
		testkit.Must(t, coder.Refine(got.refined, boxes, deltas.Reshape(n, 4*k), 20, 20))
		for set := range k {
			testkit.Must(t, coder.Refine(want.refined.Slice(2, set, set+1), boxes, deltas.Select(1, set), 20, 20))
		}
		testkit.Equal(t, "ids", got.ids.Data(), want.ids.Data())
		testkit.Equal(t, "kept", got.kept.Data(), want.kept.Data())
		testkit.Equal(t, "decoded", got.decoded.Data(), want.decoded.Data())
		testkit.Equal(t, "refined", got.refined.Data(), want.refined.Data())
	})
}

// The way to search goes by the number of positions, and so of workers. The sign of a zero must not.
func TestTheSignOfABestZero(t *testing.T) {
	zero := tensor.Scalar(float32(math.Copysign(0, -1)))
	testkit.EachLevel(t, func(t *testing.T) {
		for inner, negative := range map[int]bool{1: false, 2: true} {
			for _, size := range [][2]int{{1, 3}, {40, 3}, {1, 200}} {
				best := room[float32](size[0], inner)
				testkit.Must(t, detect.DecodeClasses(room[int32](size[0], inner), best, zero.Expand(size[0], size[1], inner), 1, -1))
				if got := best.Data()[0]; got != 0 || math.Signbit(float64(got)) != negative {
					t.Errorf("the best of %v by %d negative zeros is %v", size, inner, got)
				}
			}
		}
	})
}
