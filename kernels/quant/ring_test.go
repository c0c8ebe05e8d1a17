package quant_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/lanes/lanes/internal/test/storedtest"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/quant"
)

func ranged(window int) quant.Config {
	return quant.Config{Rule: quant.RangeAbsMax, Bits: 8, Window: window}
}

// TestRangeFollowsItsDefinition searches a whole ring, as Paddle does. Values near
// 0.001 and within 1e-6 of each other are where the scale is not simply the largest.
func TestRangeFollowsItsDefinition(t *testing.T) {
	r := testkit.Rand(1)
	for name, next := range map[string]func(step int) float32{
		"steady":  func(int) float32 { return 2 },
		"falling": func(step int) float32 { return 1 / float32(step) },
		"zero":    func(step int) float32 { return float32(max(0, 2-step%97)) },
		"close":   func(int) float32 { return 0.001 + float32(r.IntN(12)-10)*4e-7 },
		"sparse":  func(int) float32 { return float32(max(0, r.IntN(40)-35)) },
	} {
		for _, window := range []int{1, 2, 7, testkit.Trials(600)} {
			q, ring, scale := must(quant.NewQuantizer(ranged(window))), make([]float32, window), float32(0.001)
			for step := 1; step < 3*window+20; step++ {
				a, evicted := next(step), ring[step%window]
				if ring[step%window] = a; scale < a {
					scale = a
				} else if math.Abs(float64(evicted-scale)) < 1e-6 {
					scale = slices.Max(ring)
				}
				if got := must(q.Observe([]float32{a})); got != scale {
					t.Fatalf("%s, in a window of %d: the scale at step %d is %v, want %v", name, window, step, got, scale)
				}
				if r.IntN(window) < 2 {
					record := storedtest.Save(t, q)
					testkit.Equal(t, "the stored ring", record[len(record)-4-4*window:][:4*window], must(binary.Append(nil, binary.LittleEndian, ring)))
					testkit.Must(t, q.UnmarshalBinary(record))
				}
			}
		}
	}
}

func trainedUnderNames(t *testing.T, window, names int) *quant.Model {
	t.Helper()
	var m quant.Model
	testkit.Must(t, m.UnmarshalBinary(storedtest.Save(t, newModel(ranged(window), ranged(window)))))
	for i := range names {
		testkit.Must(t, m.TrainActivation(make([]float32, 1), []float32{3}, fmt.Sprint(i), 0))
	}
	return &m
}

func TestLongWindowsTakeMemoryAsNeeded(t *testing.T) {
	var m *quant.Model
	testkit.ScratchWithin(t, "training", 2<<20, func() error {
		m = trainedUnderNames(t, 1<<24, 200)
		return nil
	})
	testkit.Refused(t, errorOf(m.MarshalBinary()), kernels.ErrArgument, "unused slots", "freeze")
	testkit.Refused(t, errorOf(trainedUnderNames(t, 1<<24, 33).MarshalBinary()), kernels.ErrArgument, fmt.Sprint("at most ", 1<<27*(strconv.IntSize/16)))
	testkit.Must(t, m.Freeze(nil))
	storedtest.Save(t, m)

	const window, names = 1 << 15, 4
	var record []byte
	m = trainedUnderNames(t, window, names)
	testkit.ScratchWithin(t, "saving", 5*window*names, func() (err error) {
		record, err = m.MarshalBinary()
		return err
	})
	testkit.ScratchWithin(t, "loading", window, func() error { return m.UnmarshalBinary(record) })
	storedtest.Holds(t, m, record)
}
