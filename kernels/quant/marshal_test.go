package quant_test

import (
	"bytes"
	"testing"

	"github.com/lanes/lanes/internal/test/storedtest"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/quant"
)

var (
	quantizerFiles = []string{"range_v1.bin", "moving_v1.bin"}
	modelFiles     = []string{"training_v1.bin", "frozen_v1.bin", "int8_v1.bin"}
)

func TestQuantizerVersion1(t *testing.T) {
	ranged, moving := newQuantizer(quant.RangeAbsMax), newQuantizer(quant.MovingAverageAbsMax)
	scalesFor(ranged, 4, 1, 2, 1)
	scalesFor(moving, 2, 4)
	moving.SetFrozen(true)
	storedtest.Holds(t, ranged, storedtest.File(t, "range_v1.bin"))
	storedtest.Holds(t, moving, storedtest.File(t, "moving_v1.bin"))

	var q quant.Quantizer
	testkit.Must(t, q.UnmarshalBinary(storedtest.File(t, "range_v1.bin")))
	testkit.Equal(t, "range", scalesFor(&q, .5, .25), []float32{2, 1})
	testkit.Must(t, q.UnmarshalBinary(storedtest.File(t, "moving_v1.bin")))
	testkit.Near(t, "moving", scalesFor(&q, 9), []float32{2.439114}, 1e-6, 0)
	if c := q.Config(); !q.Frozen() || c.Rule != quant.MovingAverageAbsMax || c.Bits != 8 || c.Rate != 0.9 {
		t.Errorf("loaded %+v, frozen: %t", c, q.Frozen())
	}
}

func TestModelVersion1(t *testing.T) {
	w, a := []float32{.5, -.25, .1}, []float32{1, 2, -4}
	m := newModel(config(quant.AbsMax, 8), config(quant.RangeAbsMax, 8))
	trainStep(t, m, a, w, 7)
	storedtest.Holds(t, m, storedtest.File(t, "training_v1.bin"))
	freeze(t, m, w, quant.Frozen)
	storedtest.Holds(t, m, storedtest.File(t, "frozen_v1.bin"))
	testkit.Must(t, m.ConvertToInt8())
	storedtest.Holds(t, m, storedtest.File(t, "int8_v1.bin"))

	for _, name := range modelFiles {
		var loaded quant.Model
		testkit.Must(t, loaded.UnmarshalBinary(storedtest.File(t, name)))
		if loaded.Stage() == quant.Training {
			freeze(t, &loaded, w, quant.Frozen)
		}
		testkit.Must(t, loaded.ConvertToInt8())
		layer := must(loaded.Layer("w", "a", 3, quant.OutIn))
		testkit.Near(t, name, output(t, 1, func(dst []float32) error { return layer.Forward(dst, a, nil, 1) }), []float64{-0.397669}, 1e-6, 0)
	}
}

func TestResumedRunHasTheSameBits(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for i, rule := range rules {
			weights, activations := config(rules[(i+1)%len(rules)], 5), config(rule, 11)
			straight, resumed := newModel(weights, activations), newModel(weights, activations)
			straightOne, resumedOne := newQuantizer(rule), newQuantizer(rule)
			for call := range 4 + testkit.Trials(16) {
				step := call / 2 // so that some saves fall within a step
				a, w := normal(step, 9), normal(-step, 5)
				wantA, wantW := trainStep(t, straight, a, w, int64(step))
				gotA, gotW := trainStep(t, resumed, a, w, int64(step))
				testkit.Equal(t, "outputs", append(gotA, gotW...), append(wantA, wantW...))
				testkit.Equal(t, "scale", scalesFor(resumedOne, a[call%2]), scalesFor(straightOne, a[call%2]))

				saved, savedOne := storedtest.Save(t, resumed), storedtest.Save(t, resumedOne)
				resumed, resumedOne = new(quant.Model), new(quant.Quantizer)
				testkit.Must(t, resumed.UnmarshalBinary(saved))
				testkit.Must(t, resumedOne.UnmarshalBinary(savedOne))
			}
			storedtest.Holds(t, resumed, storedtest.Save(t, straight))
		}
	})
}

func TestDamagedRecords(t *testing.T) {
	check := func(s storedtest.State, files []string) {
		for _, name := range files {
			storedtest.RefusesDamage(t, s, storedtest.File(t, name))
			if !testing.Short() {
				storedtest.AllocatesLittle(t, s, storedtest.File(t, name))
			}
		}
	}
	check(newQuantizer(quant.AbsMax), quantizerFiles)
	check(must(quant.NewModel(quant.DefaultModelConfig())), modelFiles)
}

func TestImpossibleStates(t *testing.T) {
	patched := func(name string, at int, patch ...byte) []byte {
		return storedtest.Patched(storedtest.File(t, name), storedtest.PayloadAt+at, patch...)
	}
	q := newQuantizer(quant.AbsMax)
	for word, record := range map[string][]byte{
		"unknown rule 3":        patched("range_v1.bin", 0, 3),
		"Bits is 17":            patched("range_v1.bin", 1, 17),
		"3 slots, want 4":       patched("range_v1.bin", 2, 4),
		"frozen flag is 2":      patched("range_v1.bin", 10, 2),
		"a scale is +Inf":       patched("range_v1.bin", 11, 0, 0, 0x80, 0x7f),
		"step counter is -":     patched("range_v1.bin", 22, 0x80),
		"slot of a ring is -2":  patched("range_v1.bin", 34, 0xc0),
		"a moving sum is NaN":   patched("moving_v1.bin", 25, 0xff, 0xff),
		"holds a quant.Model, ": storedtest.File(t, "int8_v1.bin"),
	} {
		storedtest.Refuses(t, q, record, word)
	}
	m := must(quant.NewModel(quant.DefaultModelConfig()))
	for word, record := range map[string][]byte{
		"int8 weights have 9 bits":      patched("int8_v1.bin", 1, 9),
		"a weight is 127, want -7 to 7": patched("frozen_v1.bin", 1, 4),
		"the stage is 3":                patched("int8_v1.bin", 20, 3),
		"role is 2":                     patched("int8_v1.bin", 38, 2),
		"rising order":                  storedtest.Resealed(bytes.Replace(storedtest.File(t, "int8_v1.bin"), []byte("w"), []byte("a"), 1)),
	} {
		storedtest.Refuses(t, m, record, word)
	}
}
