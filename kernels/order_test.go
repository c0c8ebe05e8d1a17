package kernels_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func stableOrder[T kernels.Number](row []T, order kernels.Order) []int {
	positions := tabulate(len(row), func(i int) int { return i })
	sort.SliceStable(positions, func(i, j int) bool {
		a, b := row[positions[i]], row[positions[j]]
		if order == kernels.Descending {
			a, b = b, a
		}
		return a < b || math.IsNaN(float64(b)) && !math.IsNaN(float64(a))
	})
	return positions
}

func checkOrdering[T kernels.Number](t *testing.T, x []T, cols, k int, order kernels.Order) {
	t.Helper()
	rows := len(x) / cols
	sorted, ranks, top, values, best := make([]int, len(x)), make([]int32, len(x)), make([]int, rows*k), make([]T, rows*k), make([]int, rows)
	testkit.Must(t, kernels.ArgSort(sorted, x, cols, order))
	testkit.Must(t, kernels.Rank(ranks, x, cols, order))
	testkit.Must(t, kernels.TopK(values, top, x, cols, k, order))
	testkit.Must(t, kernels.ArgMax(best, x, cols))
	for r := range rows {
		row := x[r*cols:][:cols]
		want := stableOrder(row, order)
		testkit.Equal(t, "ArgSort", sorted[r*cols:][:cols], want)
		testkit.Equal(t, "ranks in sorted order", tabulate(cols, func(i int) int32 { return ranks[r*cols+want[i]] }), tabulate(cols, func(i int) int32 { return int32(i) }))
		testkit.Equal(t, "TopK's indices", top[r*k:][:k], want[:k])
		testkit.Equal(t, "TopK's values", values[r*k:][:k], tabulate(k, func(i int) T { return row[want[i]] }))
		if order == kernels.Descending {
			testkit.Equal(t, "ArgMax", best[r:r+1], want[:1])
		}
	}
}

func testOrdering[T kernels.Number](t *testing.T) {
	r := testkit.Rand(6)
	for range testkit.Trials(40) {
		cols := 1 + r.IntN(2<<r.IntN(11))
		checkOrdering(t, awkward[T](r, cols*(1+r.IntN(1+1000/cols))), cols, r.IntN(1+cols>>r.IntN(9)), kernels.Order(r.IntN(2)))
	}
}

func TestOrdering(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, test := range []func(*testing.T){
			testOrdering[float32], testOrdering[float64], testOrdering[int8], testOrdering[uint8], testOrdering[int16], testOrdering[uint16],
			testOrdering[int32], testOrdering[uint32], testOrdering[int64], testOrdering[uint64],
		} {
			test(t)
		}
	})
}

func TestOrderingOfPatternedRows(t *testing.T) {
	sizes := []int{50, 700}
	if !testing.Short() {
		sizes = append(sizes, 8732, 30_000, 70_001)
	}
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(7)
		for _, n := range sizes {
			for i, value := range []func(i int) float64{
				func(int) float64 { return r.NormFloat64() },
				func(int) float64 { return math.Exp(20 * r.NormFloat64()) },
				func(int) float64 { return max(0, r.NormFloat64()) },
				func(int) float64 { return float64(r.IntN(2)) + 1e-6*r.Float64() },
				func(int) float64 { return either(r.IntN(3) == 0, math.NaN(), r.Float64()) },
				func(int) float64 { return either(r.IntN(20) == 0, 1+1e-5*r.Float64(), r.NormFloat64()) }, // a crowd that samples miss
				func(int) float64 { return either(r.IntN(100) == 0, r.NormFloat64(), 0) },
				func(int) float64 { return min(max(-1, r.NormFloat64()), 1) },
				func(int) float64 { return float64(r.IntN(n / 8)) },
				func(int) float64 { return float64(r.IntN(n/8)) + 1e-12*r.Float64() }, // as float64, ties in all but the low bits
				func(int) float64 { return 7 },
				func(i int) float64 { return float64(i) },
				func(i int) float64 { return float64(-i) },
				func(i int) float64 { return float64(i / 3) },
				func(i int) float64 { return float64(-i / 3) },
				func(i int) float64 { return float64(either(i == n/2+1, n, -i/3)) }, // falling but for one
			} {
				x := tabulate(n, value)
				checkOrdering(t, tabulate(n, func(i int) float32 { return float32(x[i]) }), n, min(200, n/3), kernels.Order(i%2))
				if n < 1000 {
					checkOrdering(t, tabulate(n, func(i int) float32 { return float32(x[i]) }), n, 5, kernels.Order(1-i%2))
				}
				if n < 50_000 {
					checkOrdering(t, x, n, n/2, kernels.Order(1-i%2))
				}
			}
		}
	})
}

// A long row is cut into pieces in place, a block at a time.
func TestOrderingOfLongRows(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(8)
		for range testkit.Trials(3) {
			n := 16<<10 + 1 + r.IntN(2000)
			checkOrdering(t, tabulate(n, func(int) int64 { return int64(r.Uint64()) }), n, n, kernels.Order(r.IntN(2)))
			if !testing.Short() {
				checkOrdering(t, awkward[uint64](r, 2*n), n, n-1, kernels.Order(r.IntN(2)))
				checkOrdering(t, awkward[int16](r, 2*n), n, n-1, kernels.Order(r.IntN(2)))
			}
		}
	})
}

// Long rows of one or two bytes are sorted by counting, unless they are in order already.
func TestOrderingOfLongRowsOfSmallIntegers(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testCounting[uint8](t, 1027)
		testCounting[int8](t, 2050)
		if !testing.Short() {
			testCounting[uint16](t, 17_001)
			testCounting[int16](t, 17_002)
		}
	})
}

func testCounting[T kernels.Number](t *testing.T, cols int) {
	r := testkit.Rand(9)
	x := tabulate(3*cols, func(int) T { return T(r.Uint64()) })
	slices.Sort(x[cols : 2*cols])
	slices.Sort(x[2*cols : 3*cols-1]) // in order but for its last
	checkOrdering(t, x, cols, cols, kernels.Ascending)
	checkOrdering(t, x, cols, 9, kernels.Descending)
}

// hardRows are values that keep every element a candidate, or none, in one order or the other.
var hardRows = map[string]func(i int) float32{
	"scattered":  func(i int) float32 { return float32(uint32(i) * 2654435761 >> 12) },
	"rising":     func(i int) float32 { return float32(i) },
	"falling":    func(i int) float32 { return float32(-i / 3) },
	"constant":   func(int) float32 { return 7 },
	"mostly NaN": func(i int) float32 { return either(i%100 == 0, float32(i), nan32) },
}

// A row beyond a block is read in pieces.
func TestTopKOfLongRows(t *testing.T) {
	const n = 50_000
	for name, value := range hardRows {
		if testing.Short() && name != "rising" {
			continue
		}
		x := tabulate(n, value)
		for order := range kernels.Descending + 1 {
			want := stableOrder(x, order)
			testkit.EachLevel(t, func(t *testing.T) {
				for _, k := range []int{2, 900, 9000} {
					indices := make([]int, k)
					testkit.Must(t, kernels.TopK(make([]float32, k), indices, x, n, k, order))
					testkit.Equal(t, "TopK of "+name, indices, want[:k])
				}
			})
		}
	}
}

func TestSelectionTakesMemoryInProportionToK(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a row far longer than a block")
	}
	const n = 1 << 19
	marks, labels := make([]bool, n), make([]int32, n)
	for name, value := range hardRows {
		x := tabulate(n, value)
		testkit.EachLevel(t, func(t *testing.T) {
			for _, k := range []int{5, n / 100} {
				values, indices, limit := make([]float32, k), make([]int, k), 128<<10+256*k
				testkit.ScratchWithin(t, "TopK of "+name, limit, func() error { return kernels.TopK(values, indices, x, n, k, kernels.Descending) })
				testkit.ScratchWithin(t, "HardNegatives of "+name, limit, func() error { return kernels.HardNegatives(marks, x, labels, n, 3, k) })
			}
		})
	}
}

func checkHardNegatives[T kernels.Float](t *testing.T, r *rand.Rand, rows, cols int) {
	rarity, ratio, atLeast := 3+r.IntN(50), 4*r.Float32(), r.IntN(4)
	loss, got := awkward[T](r, rows*cols), randomMask(r, rows*cols)
	labels := tabulate(rows*cols, func(int) int64 { return []int64{-1, 3, 0}[min(2, r.IntN(rarity))] })
	testkit.Must(t, kernels.HardNegatives(got, loss, labels, cols, ratio, atLeast))
	for at := 0; at < len(loss); at += cols {
		labels, want := labels[at:at+cols], make([]bool, cols)
		positives := len(slices.DeleteFunc(slices.Clone(labels), func(l int64) bool { return l <= 0 }))
		quota := max(float32(atLeast), ratio*float32(positives))
		negatives := slices.DeleteFunc(stableOrder(loss[at:at+cols], kernels.Descending), func(i int) bool { return labels[i] != 0 })
		for rank, i := range negatives {
			want[i] = float32(rank) < quota
		}
		testkit.Equal(t, "marks", got[at:at+cols], want)
	}
}

func TestHardNegatives(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(8)
		for range testkit.Trials(100) {
			checkHardNegatives[float32](t, r, 2, 1+r.IntN(2<<r.IntN(11)))
		}
		if !testing.Short() { // rows whose keys are not all held
			checkHardNegatives[float32](t, r, 1, 131_100)
			checkHardNegatives[float64](t, r, 1, 131_200)
		}
	})
}
