package kernels_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

type celsius float32

func TestMasksAndClipping(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, test := range []func(*testing.T){
			testSelecting[float32], testSelecting[celsius], testSelecting[float64], testSelecting[int8], testSelecting[uint16],
			testSelecting[int32], testSelecting[uint32], testSelecting[int], testSelecting[uint64],
		} {
			test(t)
		}
	})
}

func either[T kernels.Element](cond bool, a, b T) T {
	if cond {
		return a
	}
	return b
}

func testSelecting[T kernels.Number](t *testing.T) {
	r := testkit.Rand(1)
	for range testkit.Trials(20) {
		cols := []int{1 + r.IntN(9), 4, 16}[r.IntN(3)]
		n := cols * r.IntN(1000/cols)
		a, b, mask, scalar := awkward[T](r, n), awkward[T](r, n), randomMask(r, n), awkward[T](r, 2)
		got, bools := make([]T, n), make([]bool, n)
		expect := func(name string, err error, want func(i int) T) {
			t.Helper()
			testkit.Must(t, err)
			testkit.Equal(t, name, got, tabulate(n, want))
		}
		minimum := func(a, b T) T { return either(a < b || math.IsNaN(float64(a)), a, b) }
		maximum := func(a, b T) T { return either(a > b || math.IsNaN(float64(a)), a, b) }
		clip := func(x, lo, hi T) T {
			x = either(x < lo || math.IsNaN(float64(lo)), lo, x)
			return either(x > hi || math.IsNaN(float64(hi)), hi, x)
		}
		lo, hi := awkward[T](r, cols), awkward[T](r, cols)
		expect("Where", kernels.Where(got, mask, a, b), func(i int) T { return either(mask[i], a[i], b[i]) })
		expect("MaskedFill", kernels.MaskedFill(got, a, mask, scalar[0]), func(i int) T { return either(mask[i], scalar[0], a[i]) })
		expect("Minimum", kernels.Minimum(got, a, b), func(i int) T { return minimum(a[i], b[i]) })
		expect("Maximum", kernels.Maximum(got, a, b), func(i int) T { return maximum(a[i], b[i]) })
		expect("MinimumScalar", kernels.MinimumScalar(got, a, scalar[0]), func(i int) T { return minimum(a[i], scalar[0]) })
		expect("MaximumScalar", kernels.MaximumScalar(got, a, scalar[0]), func(i int) T { return maximum(a[i], scalar[0]) })
		expect("Clip", kernels.Clip(got, a, scalar[0], scalar[1]), func(i int) T { return clip(a[i], scalar[0], scalar[1]) })
		expect("ClipColumns", kernels.ClipColumns(got, a, lo, hi), func(i int) T { return clip(a[i], lo[i%cols], hi[i%cols]) })

		for relation := kernels.Equal; relation <= kernels.GreaterEqual; relation++ {
			holds := func(a, b T) bool { return [...]bool{a == b, a != b, a < b, a <= b, a > b, a >= b}[relation] }
			testkit.Must(t, kernels.Compare(bools, a, b, relation))
			testkit.Equal(t, "Compare", bools, tabulate(n, func(i int) bool { return holds(a[i], b[i]) }))
			testkit.Must(t, kernels.CompareScalar(bools, a, scalar[0], relation))
			testkit.Equal(t, "CompareScalar", bools, tabulate(n, func(i int) bool { return holds(a[i], scalar[0]) }))
		}

		positions := slices.DeleteFunc(tabulate(n, func(i int) int32 { return int32(i) }), func(i int32) bool { return !mask[i] })
		indices, err := kernels.CompactIndices([]int32{-1}, mask)
		testkit.Must(t, err)
		testkit.Equal(t, "CompactIndices", indices, append([]int32{-1}, positions...))
		copy(got, b)
		values, err := kernels.Compact(got[:0], a, mask)
		testkit.Must(t, err)
		testkit.Equal(t, "Compact", values, tabulate(len(positions), func(i int) T { return a[positions[i]] }))
		testkit.Equal(t, "capacity beyond Compact's result", got[len(values):], b[len(values):])
	}
}

func TestMaskLogic(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		const n = 333
		r := testkit.Rand(2)
		a, b, got := randomMask(r, n), randomMask(r, n), make([]bool, n)
		testkit.Must(t, kernels.And(got, a, b))
		testkit.Equal(t, "And", got, tabulate(n, func(i int) bool { return a[i] && b[i] }))
		testkit.Must(t, kernels.Or(got, a, b))
		testkit.Equal(t, "Or", got, tabulate(n, func(i int) bool { return a[i] || b[i] }))
		testkit.Must(t, kernels.Not(got, a))
		testkit.Equal(t, "Not", got, tabulate(n, func(i int) bool { return !a[i] }))
		if got, want := kernels.Count(a), len(slices.DeleteFunc(slices.Clone(a), func(set bool) bool { return !set })); got != want {
			t.Errorf("Count is %d, want %d", got, want)
		}
	})
}

// Bounds are repeated to whole vectors, used as they are, or for the longest rows cut into runs.
func TestClipColumnsOfManyWidths(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, shape := range [][2]int{{70, 12}, {700, 3}, {300, 4}, {41, 34}, {37, 64}, {35, 129}, {33, 255}, {3, 256}, {2, 70_000}} {
			testClipColumns[int32](t, shape[0], shape[1])
			testClipColumns[int16](t, shape[0], shape[1])
			testClipColumns[uint8](t, shape[0], shape[1])
		}
	})
}

func testClipColumns[T kernels.Number](t *testing.T, rows, cols int) {
	x, got := tabulate(rows*cols, func(i int) T { return T(i * 7919 % (cols + 9)) }), make([]T, rows*cols)
	lo, hi := tabulate(cols, func(c int) T { return T(c) }), tabulate(cols, func(c int) T { return T(c + 3) })
	testkit.Must(t, kernels.ClipColumns(got, x, lo, hi))
	testkit.Equal(t, "ClipColumns", got, tabulate(len(x), func(i int) T { return min(max(x[i], lo[i%cols]), hi[i%cols]) }))
}

func TestPredicatesAndXor(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r, got := testkit.Rand(34), make([]bool, 300)
		x, y, expect := awkward[float32](r, len(got)), awkward[float64](r, len(got)), expecter(t, got)
		x[0], y[0] = math.MaxFloat32, -math.MaxFloat64
		expect("IsNaN", kernels.IsNaN(got, x), func(i int) bool { return math.IsNaN(float64(x[i])) })
		expect("IsNaN", kernels.IsNaN(got, y), func(i int) bool { return math.IsNaN(y[i]) })
		expect("IsInf", kernels.IsInf(got, x), func(i int) bool { return math.IsInf(float64(x[i]), 0) })
		expect("IsInf", kernels.IsInf(got, y), func(i int) bool { return math.IsInf(y[i], 0) })
		a, b := randomMask(r, len(got)), randomMask(r, len(got))
		expect("Xor", kernels.Xor(got, a, b), func(i int) bool { return a[i] != b[i] })
	})
}
