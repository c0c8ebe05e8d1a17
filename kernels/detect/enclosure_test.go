package detect_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/tensor"
)

// checkAgainstLosses compares each measure with 1 less the loss of its name, which shares no code with it.
func checkAgainstLosses(t *testing.T, a, b []float32) {
	t.Helper()
	n, m := len(a)/4, len(b)/4
	for name, lossOf := range map[string]func(loss.Result[float32], floats, floats, tensor.View[bool], loss.IoUOptions) (loss.Total, error){
		"GIoU": loss.GIoU[float32], "DIoU": loss.DIoU[float32], "CIoU": loss.CIoU[float32],
	} {
		got, want := room[float32](n, m), room[float32](n, m)
		testkit.Must(t, errorOf(lossOf(loss.Result[float32]{Terms: want}, tensor.Of(a, n, 1, 4).Expand(n, m, 4), boxList(b...), tensor.View[bool]{}, loss.DefaultIoU())))
		for i, term := range want.Data() {
			want.Data()[i] = 1 - term
		}
		testkit.Must(t, measures[name](got, boxList(a...), boxList(b...)))
		testkit.Near(t, name, got.Data(), want.Data(), 1e-6, 0)
	}
}

func TestMeasuresOfShortAndLongLists(t *testing.T) {
	testkit.UseWorkers(t, 3)
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(1)
		for _, sizes := range [][2]int{{1, 1}, {0, 3}, {300, 2}, {2, 1030}, {13, 19}} {
			checkAgainstLosses(t, randomBoxes(r, sizes[0], 12), randomBoxes(r, sizes[1], 12))
		}
	})
}

func TestMeasuresOfPointsAndNaN(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for name, measure := range measures {
			got, a, b := room[float32](1, 2), boxList(1, 1, 1, 1), boxList(1, 1, 1, 1, 0, nan, 2, 2)
			testkit.NoAllocations(t, name, func() error { return measure(got, a, b) })
			testkit.Near(t, name, got.Data(), []float64{0, math.NaN()}, 0, 0)
		}
	})
}
