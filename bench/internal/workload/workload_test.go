package workload

import (
	"math"
	"testing"
)

func TestAgree(t *testing.T) {
	floats := func(x ...float64) []Array { return []Array{Of(x)} }
	nan, inf := math.NaN(), math.Inf(1)
	for name, c := range map[string]struct {
		got, want []Array
		tolerance float64
		agree     bool
	}{
		"any NaN":          {floats(-nan, 1), floats(nan, 1), 0, true},
		"within tolerance": {floats(0.05, 105, inf), floats(0, 100, inf), 0.1, true},
		"beyond tolerance": {floats(0.2), floats(0), 0.1, false},
		"sign of zero":     {floats(math.Copysign(0, -1)), floats(0), 0, false},
		"stray NaN":        {floats(nan), floats(1), 0.1, false},
		"lost NaN":         {floats(1), floats(nan), 0.1, false},
		"lost infinity":    {floats(1), floats(inf), 0.1, false},
		"length":           {floats(1), floats(1, 1), 0, false},
		"count":            {nil, floats(1), 0, false},
		"type":             {[]Array{Of([]int64{0})}, floats(0), 0, false},
		"integers":         {[]Array{Of([]int64{100})}, []Array{Of([]int64{101})}, 0.1, false},
		"masks":            {[]Array{Of([]bool{true})}, []Array{Of([]bool{false})}, 0, false},
	} {
		if err := Agree(c.got, c.want, c.tolerance); (err == nil) != c.agree {
			t.Errorf("%s: the verdict is %v, want agreement to be %v", name, err, c.agree)
		}
	}
}

func TestFilter(t *testing.T) {
	all := []Workload{{Name: "Pick " + Size(8732, 21)}, {Name: "Clip " + Size(32*Ki)}, {Name: "Clip " + Size(16*Mi)}}
	for pattern, want := range map[string]int{"": 3, "clip": 2, "8732x21": 1, "8732×21": 1, "32 Ki|16 Mi": 2, "x81": 0, "(": 0} {
		if got, err := Filter(all, pattern); len(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%q matches %d, with the error %v; want %d", pattern, len(got), err, want)
		}
	}
}
