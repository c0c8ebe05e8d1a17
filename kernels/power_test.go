package kernels_test

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/files/npy"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func TestPowersAndRemaindersAreNumPys(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testPairs[float32](t, "float32", 0x1p-23)
		testPairs[float64](t, "float64", 0x1p-52)
		testPairs[int8](t, "int8", 0)
		testPairs[uint8](t, "uint8", 0)
		testPairs[int16](t, "int16", 0)
		testPairs[uint16](t, "uint16", 0)
		testPairs[int32](t, "int32", 0)
		testPairs[int64](t, "int64", 0)
	})
}

func testPairs[T npy.Element](t *testing.T, name string, ulp float64) {
	rows := goldenRows[T](t, "pairs_"+name)
	a, b, want := rows[0], rows[1], rows[4]
	testkit.Equal(t, "Mod of "+name, bothForms(t, kernels.Mod[T], kernels.ModScalar[T], a, b), rows[2])
	testkit.Equal(t, "FMod of "+name, bothForms(t, kernels.FMod[T], kernels.FModScalar[T], a, b), rows[3])
	got := bothForms(t, kernels.Pow[T], kernels.PowScalar[T], a, b)
	testkit.Near(t, "Pow of "+name, got, want, 0, ulp)
	for i := range want {
		if ulp == 0 || want[i] == 0 { // Near sees neither the last bits of an int64 nor the sign of a zero
			testkit.Equal(t, "Pow of "+name, got[i:i+1], want[i:i+1])
		}
	}
}

// bothForms returns the results of an operator, after checking that its scalar form gives the same bits.
func bothForms[T kernels.Number](t *testing.T, op func(dst, a, b []T) error, scalar func(dst, a []T, b T) error, a, b []T) []T {
	t.Helper()
	got, singly := make([]T, len(a)), make([]T, len(a))
	testkit.Must(t, op(got, a, b))
	for i := range a {
		testkit.Must(t, scalar(singly[i:i+1], a[i:i+1], b[i]))
	}
	testkit.Equal(t, "the scalar form", singly, got)
	return got
}

func TestPowWithLargeExponents(t *testing.T) {
	r, golden := testkit.Rand(31), goldenRows[float64](t, "pow")
	x := tabulate(testkit.Trials(20_000), func(i int) float32 {
		return float32([]float64{0.6 + r.Float64(), 1 + r.NormFloat64()/1e4, math.Exp(190*r.Float64() - 102)}[i%3])
	})
	y := tabulate(len(x), func(i int) float32 { return float32((192*r.Float64() - 104) / math.Log(float64(x[i]))) })
	exact := tabulate(len(x), func(i int) float64 { return math.Pow(float64(x[i]), float64(y[i])) })
	testkit.EachLevel(t, func(t *testing.T) {
		expectWithinULPs(t, "Pow", bothForms(t, kernels.Pow[float64], kernels.PowScalar[float64], golden[0], golden[1]), golden, 1)
		if worst := measure(x, bothForms(t, kernels.Pow[float32], kernels.PowScalar[float32], x, y), exact); worst.ulps > 1 {
			t.Errorf("a power of %v is off by %.2f ULP", worst.at, worst.ulps)
		}
	})
}

func TestPowersThatAreFloatsAreExact(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testExactPowers[float32](t, 1<<24)
		testExactPowers[float64](t, 1<<53)
	})
}

func testExactPowers[T kernels.Float](t *testing.T, limit T) {
	var a, b, want []T
	for base := T(2); base < T(testkit.Trials(200)); base++ {
		for n, power := T(0), T(1); power < limit; n, power = n+1, power*base {
			a, b = append(a, base, base*base, -base), append(b, n, n/2, n)
			want = append(want, power, power, power*T(1-int(n)%2*2))
		}
	}
	testkit.Equal(t, "Pow", bothForms(t, kernels.Pow[T], kernels.PowScalar[T], a, b), want)
}

func TestPowScalarIsPow(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testPowScalar[float32](t)
		testPowScalar[float64](t)
	})
}

func testPowScalar[T kernels.Float](t *testing.T) {
	r := testkit.Rand(32)
	a := append(tabulate(100, func(int) T { return T(r.ExpFloat64()) }), awkward[T](r, 100)...)
	got, want := make([]T, len(a)), make([]T, len(a))
	for _, b := range []T{2, 3, 0.5, -0.5, -1, 1, 0, 4, -2, 1.5, 2.2, T(nan32), T(inf32)} {
		testkit.Must(t, kernels.Pow(want, a, slices.Repeat([]T{b}, len(a))))
		testkit.Must(t, kernels.PowScalar(got, a, b))
		testkit.Equal(t, "PowScalar", got, want)
	}
}

func TestRemaindersOfAnySize(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testRemainders[float32](t)
		testRemainders[float64](t)
		testRemainders[int32](t)
		testRemainders[uint32](t)
		testRemainders[int](t)
		testRemainders[int64](t)
		testRemainders[uint64](t)
	})
}

// rational returns nil for NaN and ±Inf.
func rational[T kernels.Number](x T) *big.Rat {
	switch {
	case elem.IsFloat[T]():
		return new(big.Rat).SetFloat64(float64(x))
	case x < 0:
		return big.NewRat(int64(x), 1)
	}
	return new(big.Rat).SetUint64(uint64(x))
}

func testRemainders[T kernels.Number](t *testing.T) {
	r, n := testkit.Rand(33), testkit.Trials(600)
	draw := func(i int) T {
		if elem.IsFloat[T]() {
			return elem.Slice[T]([]uint64{r.Uint64()})[0]
		}
		return T(int64(r.Uint64()) >> (i / 20 % 2 * 12) >> r.IntN(1+i%64)) // 64-bit stretches within 2^51 go a shorter way
	}
	b := tabulate(n, func(i int) T { return testkit.SafeDivisor(draw(i)) })
	a := tabulate(n, func(i int) T { return []T{b[i]*T(r.IntN(1<<22)) - 1, draw(i)}[2*i/n] }) // near a multiple, or anywhere
	for i, got := range bothForms(t, kernels.FMod[T], kernels.FModScalar[T], a, b) {
		x, y := rational(a[i]), rational(b[i])
		if x == nil || y == nil || b[i] == 0 {
			continue
		}
		quotient := new(big.Rat).Quo(x, y)
		quotient.SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
		if want := x.Sub(x, y.Mul(y, quotient)); got != got || rational(got).Cmp(want) != 0 {
			t.Fatalf("FMod(%v, %v) is %v, want %v", a[i], b[i], got, want)
		}
	}
}
