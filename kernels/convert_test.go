package kernels_test

import (
	"math"
	"math/big"
	"testing"

	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

func convertsTo[D, S kernels.Number](t *testing.T, x []S, want ...D) {
	t.Helper()
	got := make([]D, len(x))
	testkit.Must(t, kernels.Convert(got, x))
	testkit.Equal(t, "Convert", got, want)
}

func TestConvertTruncatesAndSaturates(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		x := []float32{nan32, -inf32, inf32, -1.9, -0.9, 2.5, 255.9, -40000.5, 1 << 31, 1<<32 + 512, -0x1.8p62, 1 << 63}
		const i32, i64 = math.MaxInt32, math.MaxInt64
		convertsTo[int8](t, x, 0, -128, 127, -1, 0, 2, 127, -128, 127, 127, -128, 127)
		convertsTo[uint8](t, x, 0, 0, 255, 0, 0, 2, 255, 0, 255, 255, 0, 255)
		convertsTo[int16](t, x, 0, -32768, 32767, -1, 0, 2, 255, -32768, 32767, 32767, -32768, 32767)
		convertsTo[uint16](t, x, 0, 0, 65535, 0, 0, 2, 255, 0, 65535, 65535, 0, 65535)
		convertsTo[int32](t, x, 0, -i32-1, i32, -1, 0, 2, 255, -40000, i32, i32, -i32-1, i32)
		convertsTo[uint32](t, x, 0, 0, 2*i32+1, 0, 0, 2, 255, 0, 1<<31, 2*i32+1, 0, 2*i32+1)
		convertsTo[int64](t, x, 0, -i64-1, i64, -1, 0, 2, 255, -40000, 1<<31, 1<<32+512, -3<<61, i64)
		convertsTo[uint64](t, x, 0, 0, 2*i64+1, 0, 0, 2, 255, 0, 1<<31, 1<<32+512, 0, 1<<63)

		convertsTo[float32](t, []float64{1e39, -1e-46, 1 + 0x1p-24, 1 + 0x3p-24}, inf32, minusZero, 1, 1+0x1p-22)
		convertsTo[float64](t, []celsius{0.1, 0x1p-149}, 0x1.99999ap-4, 0x1p-149)
		convertsTo[float32](t, []celsius{0.1}, 0.1)
		convertsTo[int8](t, []uint64{1 << 63, 5}, 127, 5)
		convertsTo[uint32](t, []int64{-1, 1 << 40, 5}, 0, 2*i32+1, 5)
		convertsTo[int64](t, []float64{math.NaN(), 0x1p63, -1e300, -7.9}, 0, i64, -i64-1, -7)
	})
}

// Each source has a kernel of its own, which the fuzz tests compare with plain Go for every destination.
func TestConvertSaturatesFromEveryType(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		const i32, i64 = math.MaxInt32, math.MaxInt64
		convertsTo[uint64](t, []int8{-128, -1, 127}, 0, 0, 127)
		convertsTo[int8](t, []uint8{127, 128, 255}, 127, 127, 127)
		convertsTo[uint8](t, []int16{-1, 255, 256}, 0, 255, 255)
		convertsTo[int32](t, []uint16{65535, 1}, 65535, 1)
		convertsTo[int8](t, []int32{-129, -128, 1 << 16}, -128, -128, 127)
		convertsTo[int32](t, []uint32{1 << 31, 7}, i32, 7)
		convertsTo[int32](t, []int64{-i32 - 2, 1 << 32, -5}, -i32-1, i32, -5)
		convertsTo[int32](t, []float64{math.NaN(), i32 - 0.5, i32 + 1, -1e300}, 0, i32-1, i32, -i32-1)
		convertsTo[uint64](t, []float64{-0.9, 0x1p64, 0x1p64 - 2048}, 0, 2*i64+1, 1<<64-2048)
		convertsTo[float64](t, []int64{1<<53 + 1, 1<<53 + 3, -i64}, 1<<53, 1<<53+4, -0x1p63)
		convertsTo[float64](t, []uint64{1<<63 + 1024, 1<<63 + 1025, 2*i64 + 1}, 0x1p63, 0x1p63+2048, 0x1p64)
	})
}

// Going through float64 would round some of these twice.
func TestConvertRoundsIntegersOnce(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testIntegerRounding[int32](t)
		testIntegerRounding[uint32](t)
		testIntegerRounding[int64](t)
		testIntegerRounding[uint64](t)
	})
}

func testIntegerRounding[T elem.Integer](t *testing.T) {
	r := testkit.Rand(15)
	x := tabulate(testkit.Trials(2000), func(int) T {
		nearTie := (r.Uint64N(1<<24)|1<<23)<<40 | 1<<39
		return T(nearTie>>r.IntN(40)+r.Uint64N(3)-1) * T(1-2*r.IntN(2))
	})
	convertsTo(t, x, tabulate(len(x), func(i int) float32 {
		exact := new(big.Float).SetUint64(uint64(x[i]))
		if x[i] < 0 {
			exact.SetInt64(int64(x[i]))
		}
		nearest, _ := exact.Float32()
		return nearest
	})...)
}

func TestHalvesAgreeWithNumPyAndPyTorch(t *testing.T) {
	floats, shape := testkit.Array[float32](t, "testdata/arithmetic/halves_float32.npy")
	bits, _ := testkit.Array[uint16](t, "testdata/arithmetic/halves.npy")
	n := shape[1]
	x, halves, brains := floats[:n], elem.Slice[kernels.Float16](bits[:n]), elem.Slice[kernels.BFloat16](bits[n:])
	testkit.EachLevel(t, func(t *testing.T) {
		gotHalves, gotBrains, got := make([]kernels.Float16, n), make([]kernels.BFloat16, n), make([]float32, n)
		testkit.Must(t, kernels.ToFloat16(gotHalves, x))
		for i := range x {
			if gotHalves[i] != halves[i] && !testkit.MisroundsToFloat16(x[i]) {
				t.Errorf("ToFloat16(%x) is %#x, want %#x", x[i], gotHalves[i].Bits, halves[i].Bits)
			}
		}
		testkit.Must(t, kernels.ToBFloat16(gotBrains, x))
		testkit.Equal(t, "ToBFloat16", gotBrains, brains)
		testkit.Must(t, kernels.FromFloat16(got, halves))
		testkit.Equal(t, "FromFloat16", got, floats[n:2*n])
		testkit.Must(t, kernels.FromBFloat16(got, brains))
		testkit.Equal(t, "FromBFloat16", got, floats[2*n:])
	})
}

func TestEveryHalfComesBack(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		testRoundTrip(t, kernels.FromFloat16, kernels.ToFloat16, 0x7c00, 0x200)
		testRoundTrip(t, kernels.FromBFloat16, kernels.ToBFloat16, 0x7f80, 0x40)
	})
}

func testRoundTrip[H kernels.Element](t *testing.T, widen func([]float32, []H) error, narrow func([]H, []float32) error, infinity, quiet uint16) {
	bits := tabulate(testkit.Trials(1<<16), func(i int) uint16 { return uint16(i * 40503) }) // odd, so it visits each once
	wide, back := make([]float32, len(bits)), make([]uint16, len(bits))
	testkit.Must(t, widen(wide, elem.Slice[H](bits)))
	testkit.Must(t, narrow(elem.Slice[H](back), wide))
	for i, want := range bits {
		if want&0x7fff > infinity {
			want |= quiet
		}
		if back[i] != want {
			t.Fatalf("%#x comes back as %#x, want %#x", bits[i], back[i], want)
		}
	}
}
