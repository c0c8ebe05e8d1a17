package kernels_test

import (
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

// The examples here were worked out with NumPy and PyTorch.

func TestWorkedSelection(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		cond, got := make([]bool, 4), make([]float32, 4)
		testkit.Must(t, kernels.CompareScalar(cond, []float32{2, 0, nan32, minusZero}, 0, kernels.NotEqual))
		testkit.Must(t, kernels.Where(got, cond, []float32{1, 2, 3, 4}, []float32{5, 6, 7, 8}))
		testkit.Equal(t, "where", got, []float32{1, 6, 3, 8})

		rows, idx := []float32{10, 20, 30, 10, 20, 30, 10, 20, 30, 10, 20, 30}, []int{-1, 1, 0, 4}
		for mode, want := range map[kernels.IndexMode][]float32{kernels.Clamp: {10, 20, 10, 30}, kernels.Wrap: {30, 20, 10, 20}} {
			testkit.Must(t, kernels.Pick(got, rows, 3, idx, mode))
			testkit.Equal(t, "pick", got, want)
			testkit.Must(t, kernels.Gather(got, rows[:3], idx, mode))
			testkit.Equal(t, "gather", got, want)
		}
		testkit.Must(t, kernels.GatherRows(got, []float32{1, 2, 3, 4, 5, 6}, 2, []int32{2, -1}, kernels.Clamp))
		testkit.Equal(t, "take", got, []float32{5, 6, 1, 2})
	})
}

func TestWorkedClipping(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		got, x := make([]float32, 4), []float32{nan32, 5, -1, minusZero}
		for _, c := range []struct {
			lo, hi float32
			want   []float32
		}{
			{0, 1, []float32{nan32, 1, 0, minusZero}},
			{3, 2, []float32{nan32, 2, 2, 2}},
			{nan32, 1, []float32{nan32, nan32, nan32, nan32}},
			{0, nan32, []float32{nan32, nan32, nan32, nan32}},
		} {
			testkit.Must(t, kernels.Clip(got, x, c.lo, c.hi))
			testkit.Equal(t, "clip", got, c.want)
		}
		a, b := []float32{0, minusZero, nan32, 1}, []float32{minusZero, 0, 1, nan32}
		testkit.Must(t, kernels.Maximum(got, a, b))
		testkit.Equal(t, "maximum", got, []float32{minusZero, 0, nan32, nan32})
		testkit.Must(t, kernels.Minimum(got, a, b))
		testkit.Equal(t, "minimum", got, []float32{minusZero, 0, nan32, nan32})
	})
}

func TestWorkedOrdering(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		got, x := make([]int, 4), []float32{2, nan32, 1, 2}
		testkit.Must(t, kernels.ArgSort(got, x, 4, kernels.Ascending))
		testkit.Equal(t, "ascending", got, []int{2, 0, 3, 1})
		testkit.Must(t, kernels.Rank(got, x, 4, kernels.Ascending))
		testkit.Equal(t, "ranks", got, []int{1, 3, 0, 2})
		testkit.Must(t, kernels.ArgSort(got, x, 4, kernels.Descending))
		testkit.Equal(t, "descending", got, []int{1, 0, 3, 2})

		testkit.Must(t, kernels.ArgMax(got, []float32{1, 3, 3, 0, 1, nan32, 3, nan32, -inf32, -inf32, -inf32, -inf32, minusZero, 0, 0, -1}, 4))
		testkit.Equal(t, "argmax", got, []int{1, 1, 0, 0})

		marked, loss := make([]bool, 5), []float32{0.313262, 0.693147, 2.126928, 0.693147, 3.048587}
		for ratio, want := range map[float32][]bool{1.5: {false, true, true, false, false}, 10: {false, true, true, true, false}} {
			testkit.Must(t, kernels.HardNegatives(marked, loss, []int32{1, 0, 0, 0, -1}, 5, ratio, 0))
			testkit.Equal(t, "hard negatives", marked, want)
		}
	})
}

func TestWorkedSoftmax(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		x := []float32{1, 2, 3, 0, -inf32, 0, 1, nan32, 2, 1, inf32, 2, -inf32, -inf32, -inf32}
		got, undefined := make([]float32, len(x)), tabulate(9, func(int) float32 { return nan32 })
		testkit.Must(t, kernels.LogSoftmax(got, x, 3))
		testkit.Near(t, "log-softmax", got, append([]float32{-2.407606, -1.407606, -0.407606, -0.693147, -inf32, -0.693147}, undefined...), 1e-6, 0)
		testkit.Must(t, kernels.Softmax(got, x, 3))
		testkit.Equal(t, "softmax", got[3:], append([]float32{0.5, 0, 0.5}, undefined...))
	})
}

func TestWorkedPadding(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		x := []float32{1, 2, 3, 4}
		for _, c := range []struct {
			width, left, right int
			mode               kernels.PadMode
			want               []float32
		}{
			{4, 2, 1, kernels.PadConstant, []float32{0, 0, 1, 2, 3, 4, 0}},
			{4, 2, 1, kernels.PadEdge, []float32{1, 1, 1, 2, 3, 4, 4}},
			{4, 2, 1, kernels.PadReflect, []float32{3, 2, 1, 2, 3, 4, 3}},
			{4, 2, 1, kernels.PadWrap, []float32{3, 4, 1, 2, 3, 4, 1}},
			{4, -1, 2, kernels.PadEdge, []float32{2, 3, 4, 4, 4}},
			{4, -1, 2, kernels.PadReflect, []float32{2, 3, 4, 3, 2}},
			{4, -1, 2, kernels.PadWrap, []float32{2, 3, 4, 2, 3}},
			{2, 2, 0, kernels.PadReflect, []float32{1, 2, 1, 2}},
		} {
			got := make([]float32, len(c.want))
			testkit.Must(t, kernels.Pad1D(got, x[:c.width], c.width, kernels.Padding1D{Left: c.left, Right: c.right}, c.mode, 0))
			testkit.Equal(t, "padded row", got, c.want)
		}
		got := make([]float32, 15)
		testkit.Must(t, kernels.Pad2D(got, x, 2, 2, kernels.Padding2D{Left: 1, Right: 2, Top: 1}, kernels.PadEdge, 0))
		testkit.Equal(t, "padded plane", got, []float32{1, 1, 2, 2, 2, 1, 1, 2, 2, 2, 3, 3, 4, 4, 4})

		// Two planes, with two rows above: replication must not mix them up.
		testkit.Must(t, kernels.Pad2D(got[:12], x, 1, 2, kernels.Padding2D{Top: 2}, kernels.PadEdge, 0))
		testkit.Equal(t, "padded planes", got[:12], []float32{1, 2, 1, 2, 1, 2, 3, 4, 3, 4, 3, 4})

		testkit.Must(t, kernels.Repeat(got[:4], x[:2], 2))
		testkit.Equal(t, "repeat", got[:4], []float32{1, 1, 2, 2})
		testkit.Must(t, kernels.Tile(got[:4], x[:2], 2))
		testkit.Equal(t, "tile", got[:4], []float32{1, 2, 1, 2})
	})
}
