package nn_test

import (
	"cmp"
	"encoding/json"
	"os"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

// arrays is the operands and results of a case that a script in testdata computed, by name.
type arrays map[string]struct {
	Shape []int
	Data  []float64
}

// eachGolden runs test at each level on each case of testdata/name.json.
func eachGolden[Options any](t *testing.T, name string, test func(*testing.T, Options, arrays)) {
	t.Helper()
	var cases []struct {
		Name    string
		Options Options
		Arrays  arrays
	}
	text, err := os.ReadFile("testdata/" + name + ".json")
	testkit.Must(t, cmp.Or(err, json.Unmarshal(text, &cases)))
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	testkit.EachLevel(t, func(t *testing.T) {
		for _, c := range cases {
			t.Run(c.Name, func(t *testing.T) { test(t, c.Options, c.Arrays) })
		}
	})
}

// golden returns an array of a case, or an absent view if it has none of that name.
func golden[T nn.Float](all arrays, name string) tensor.View[T] {
	array, ok := all[name]
	if !ok {
		return tensor.View[T]{}
	}
	data := make([]T, len(array.Data))
	for i, value := range array.Data {
		data[i] = T(value)
	}
	return tensor.Of(data, array.Shape...)
}
