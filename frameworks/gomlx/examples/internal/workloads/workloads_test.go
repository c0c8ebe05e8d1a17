package workloads_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"github.com/lanes/lanes/frameworks/gomlx/examples/internal/workloads"
	"github.com/lanes/lanes/internal/test/testkit"
)

// The configurations of the back end under test and of its reference.
const lanes, stock = "lanes", "go"

func agree[T float32 | float64](t *testing.T, what string, got, want []T, tolerance float64) {
	t.Helper()
	if err := workloads.Agree(got, want, tolerance); err != nil {
		t.Errorf("%s: %v", what, err)
	}
}

func TestInferenceAgreesWithStock(t *testing.T) {
	for _, w := range workloads.All {
		if w.Trains {
			continue
		}
		t.Run(w.Name, func(t *testing.T) {
			want := step(t, setUp(t, w, stock, workloads.Options{Small: true}))
			for form, variables := range map[string]bool{"constants": false, "variables": true} {
				run := setUp(t, w, lanes, workloads.Options{Small: true, Variables: variables})
				agree(t, "first step with "+form, step(t, run), want, 1e-4)
				agree(t, "second step with "+form, step(t, run), want, 1e-4)
			}
		})
	}
}

func TestTrainingAgreesWithStock(t *testing.T) {
	for _, w := range workloads.All {
		if !w.Trains {
			continue
		}
		t.Run(w.Name, func(t *testing.T) {
			o := workloads.Options{Small: true}
			got, want := setUp(t, w, lanes, o), setUp(t, w, stock, o)
			for range 5 {
				agree(t, "loss", step(t, got), step(t, want), 1e-4)
			}
			// One step of Adam moves a weight by about 1e-3.
			agree(t, "weights", values(t, got.Store, true), values(t, want.Store, true), 5e-5)
			agree(t, "moments and averages", values(t, got.Store, false), values(t, want.Store, false), 1e-4)
		})
	}
}

func sortedVariables(store *model.Store) []*model.Variable {
	return slices.SortedFunc(store.IterVariables(), func(a, b *model.Variable) int { return strings.Compare(a.Path(), b.Path()) })
}

// values joins the float32 variables that are trainable, or those that are not.
func values(t *testing.T, store *model.Store, trainable bool) []float32 {
	var all []float32
	for _, v := range sortedVariables(store) {
		// Softmax cancels the bias of attention's keys. Its gradient is rounding noise, which Adam scales up to whole steps.
		if strings.HasSuffix(v.Path(), "/key/dense/biases") {
			continue
		}
		if v.Trainable == trainable && v.DType() == dtypes.Float32 && !v.Shape().IsScalar() {
			value, err := v.Value()
			testkit.Must(t, err)
			all = append(all, tensors.MustCopyFlatData[float32](value)...)
		}
	}
	return all
}

func TestAgreeRefuses(t *testing.T) {
	want := []float64{100, 1}
	testkit.Must(t, workloads.Agree([]float64{100, 1.5}, want, 0.01))
	for _, got := range [][]float64{{100}, {100, 2.5}, {100, math.NaN()}, {math.Inf(1), 1}} {
		if workloads.Agree(got, want, 0.01) == nil || workloads.Agree(want, got, 0.01) == nil {
			t.Errorf("%v agrees with %v", got, want)
		}
	}
}
