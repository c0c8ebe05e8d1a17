package kernels_test

import (
	"math/rand/v2"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

type paddedAxis struct{ n, before, after int }

// sources returns what each output position reads, -1 for the fill; or false if the widths are not allowed.
func (a paddedAxis) sources(mode kernels.PadMode) ([]int, bool) {
	start := max(0, -a.before)
	kept, widest := a.n-start-max(0, -a.after), max(a.before, a.after)
	crops := a.before < 0 || a.after < 0
	if kept < 0 || kept == 0 && mode != kernels.PadConstant ||
		crops && (mode == kernels.PadReflect && widest >= a.n || mode == kernels.PadWrap && widest > kept) {
		return nil, false
	}
	return tabulate(a.n+a.before+a.after, func(j int) int {
		t := j - a.before
		switch mode {
		case kernels.PadConstant:
			return either(t >= 0 && t < a.n, t, -1)
		case kernels.PadWrap:
			return start + ((t-start)%kept+kept)%kept
		case kernels.PadReflect:
			for a.n > 1 && (t < 0 || t >= a.n) {
				t = either(t < 0, -t, 2*(a.n-1)-t)
			}
		}
		return min(max(t, 0), a.n-1)
	}), true
}

func randomAxis(r *rand.Rand, longest int) paddedAxis {
	width := func() int { return [...]int{0, 1, r.IntN(6) - 2, r.IntN(longest)}[r.IntN(4)] }
	return paddedAxis{1 + r.IntN(longest), width(), width()}
}

func padByRank[T kernels.Element](dst, x []T, a []paddedAxis, mode kernels.PadMode, fill T) error {
	switch len(a) {
	case 1:
		return kernels.Pad1D(dst, x, a[0].n, kernels.Padding1D{Left: a[0].before, Right: a[0].after}, mode, fill)
	case 2:
		pad := kernels.Padding2D{Top: a[0].before, Bottom: a[0].after, Left: a[1].before, Right: a[1].after}
		return kernels.Pad2D(dst, x, a[0].n, a[1].n, pad, mode, fill)
	}
	pad := kernels.Padding3D{Front: a[0].before, Back: a[0].after, Top: a[1].before, Bottom: a[1].after, Left: a[2].before, Right: a[2].after}
	return kernels.Pad3D(dst, x, a[0].n, a[1].n, a[2].n, pad, mode, fill)
}

func testPadding[T kernels.Number](t *testing.T) {
	r := testkit.Rand(9)
	for range testkit.Trials(150) {
		rank, mode, size, valid := 1+r.IntN(3), kernels.PadMode(r.IntN(4)), 1+r.IntN(5), true
		axes, from := make([]paddedAxis, rank), tabulate(size, func(i int) int { return i })
		for i := range axes {
			axes[i] = randomAxis(r, 2+r.IntN([]int{400, 80, 16}[rank-1]))
			sources, ok := axes[i].sources(mode)
			outer := from
			from = tabulate(len(outer)*len(sources), func(j int) int {
				o, s := outer[j/len(sources)], sources[j%len(sources)]
				return either(o < 0 || s < 0, -1, o*axes[i].n+s)
			})
			size, valid = size*axes[i].n, valid && ok
		}
		got := make([]T, len(from))
		if err := padByRank(got, tabulate(size, func(i int) T { return T(i + 1) }), axes, mode, 77); valid != (err == nil) {
			t.Fatalf("%+v in mode %d: the error is %v", axes, mode, err)
		}
		testkit.Equal(t, "padded", got, tabulate(len(from), func(j int) T { return either(from[j] < 0, 77, T(from[j]+1)) }))
	}
}

func testRepeating[T kernels.Number](t *testing.T) {
	r := testkit.Rand(10)
	for range testkit.Trials(60) {
		x := awkward[T](r, r.IntN(2<<r.IntN(8)))
		times := r.IntN(2 << r.IntN(8))
		got := make([]T, len(x)*times)
		testkit.Must(t, kernels.Repeat(got, x, times))
		testkit.Equal(t, "Repeat", got, tabulate(len(got), func(i int) T { return x[i/times] }))
		testkit.Must(t, kernels.Tile(got, x, times))
		testkit.Equal(t, "Tile", got, tabulate(len(got), func(i int) T { return x[i%len(x)] }))
		kernels.Fill(got, 5)
		testkit.Equal(t, "Fill", got, tabulate(len(got), func(int) T { return 5 }))
	}
}

func TestPadding(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for _, test := range []func(*testing.T){
			testPadding[float32], testPadding[uint8], testPadding[int16], testPadding[float64],
			testRepeating[float32], testRepeating[uint8], testRepeating[float64],
		} {
			test(t)
		}
	})
}

func TestPaddingPastTheCaches(t *testing.T) {
	testkit.StreamEverything(t)
	testkit.EachLevel(t, func(t *testing.T) {
		testPadding[float32](t)
		testPadding[uint8](t)

		// Planes of many stages, rows that just fill one, and rows that are too long for one.
		for _, shape := range [][2]int{{150, 100}, {2, 4091}, {2, 4092}} {
			const planes = 2
			axes := []paddedAxis{{shape[0], 1, 1}, {shape[1], 3, 2}}
			rows, _ := axes[0].sources(kernels.PadReflect)
			cols, _ := axes[1].sources(kernels.PadReflect)
			want := tabulate(planes*len(rows)*len(cols), func(j int) int32 {
				plane, row := j/len(cols)/len(rows), rows[j/len(cols)%len(rows)]
				return int32((plane*shape[0]+row)*shape[1] + cols[j%len(cols)])
			})
			got, x := make([]int32, len(want)), tabulate(planes*shape[0]*shape[1], func(i int) int32 { return int32(i) })
			testkit.Must(t, padByRank(got, x, axes, kernels.PadReflect, -1))
			testkit.Equal(t, "padded", got, want)
		}
	})
}

func TestPaddingLongRows(t *testing.T) {
	if testing.Short() {
		t.Skip("needs long rows")
	}
	axis := paddedAxis{100_000, 70_000, 150_000}
	x := tabulate(axis.n, func(i int) int32 { return int32(i) })
	testkit.EachLevel(t, func(t *testing.T) {
		for mode := kernels.PadConstant; mode <= kernels.PadWrap; mode++ {
			want, _ := axis.sources(mode)
			got := make([]int32, len(want))
			testkit.Must(t, padByRank(got, x, []paddedAxis{axis}, mode, -1))
			testkit.Near(t, "padded", got, want, 0, 0)
		}
	})
}

func TestPaddingAShortPeriodFar(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for mode := kernels.PadEdge; mode <= kernels.PadWrap; mode++ {
			for n := 1; n <= 4; n++ {
				axis := paddedAxis{n, 200 + n, testkit.Trials(5000)}
				// The reference is slow far from the data, so it only gives the start. 24 is a multiple of every period.
				want, _ := paddedAxis{n, axis.before, 24}.sources(mode)
				for len(want) < axis.before+n+axis.after {
					want = append(want, want[len(want)-either(mode == kernels.PadEdge, 1, 24)])
				}
				got := make([]int64, len(want))
				testkit.Must(t, padByRank(got, tabulate(n, func(i int) int64 { return int64(i) }), []paddedAxis{axis}, mode, -1))
				testkit.Near(t, "padded", got, want, 0, 0)
			}
		}
	})
}

func TestPaddingNothing(t *testing.T) {
	got := make([]float32, 8)
	testkit.Must(t, kernels.Pad2D(got, nil, 0, 0, kernels.Uniform2D(1), kernels.PadConstant, 3))
	testkit.Equal(t, "two empty planes", got, []float32{3, 3, 3, 3, 3, 3, 3, 3})
	testkit.Must(t, kernels.Pad3D[float32](nil, nil, 2, 2, 2, kernels.Uniform3D(1), kernels.PadEdge, 0))
	testkit.Refused(t, kernels.Pad1D(got, nil, 0, kernels.Uniform1D(1), kernels.PadEdge, 0), kernels.ErrShape, "no element")
}
