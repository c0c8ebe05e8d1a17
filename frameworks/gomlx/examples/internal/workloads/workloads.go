// Package workloads holds ordinary GoMLX programs, on which back ends are timed and compared.
package workloads

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
)

// Workload is a seeded program: set up twice, it starts from the same weights and sees the same data.
type Workload struct {
	Name   string
	Trains bool // whether a step changes the weights
	SetUp  func(compute.Backend, Options) (*Run, error)
}

// Options choose the form of a workload.
type Options struct {
	Small     bool // shrink the model and the batch, unless the model is a file
	Variables bool // in inference, leave the weights as variables instead of constants
}

// Run is a workload that is set up on a back end.
type Run struct {
	Store *model.Store
	Step  func() ([]float32, error) // returns the model's output or, in training, the loss
}

// ErrNoModel is wrapped by the error of a workload whose file is missing.
var ErrNoModel = errors.New("no model file")

// All lists the workloads.
var All = []Workload{
	{"bert-onnx", false, bertFromONNX},
	{"encoder", false, encoderFromLayers},
	{"yolox-onnx", false, yoloxFromONNX},
	{"train-mlp", true, trainMLP},
	{"train-cnn", true, trainCNN},
	{"train-cifar", true, trainCIFAR},
	{"train-transformer", true, trainTransformer},
}

// Agree returns an error unless got differs from want by at most tolerance times want's largest magnitude.
func Agree[T float32 | float64](got, want []T, tolerance float64) error {
	if len(got) != len(want) {
		return fmt.Errorf("%d results, want %d", len(got), len(want))
	}
	var largest float64
	for i, w := range want {
		if largest = max(largest, math.Abs(float64(w))); math.IsNaN(largest) || math.IsInf(largest, 0) {
			return fmt.Errorf("the expected result %d is %v", i, w)
		}
	}
	bound := tolerance * largest
	for i := range want {
		if off := math.Abs(float64(got[i] - want[i])); off > bound || math.IsNaN(off) {
			return fmt.Errorf("result %d of %d is %v, want %v within %.2g", i, len(want), got[i], want[i], bound)
		}
	}
	return nil
}

const seed = 1

func (o Options) size(full, small int) int {
	if o.Small {
		return small
	}
	return full
}

func seededStore() *model.Store {
	store := model.NewStore().WithRNGAlgorithm(compute.RNGPhilox) // the default may differ by back end
	store.SetParam(model.ParamInitialSeed, int64(seed))
	return store
}

func seededRand() *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func randomTokens(r *rand.Rand, n, vocabulary int) []int64 {
	tokens := make([]int64, n)
	for i := range tokens {
		tokens[i] = int64(r.IntN(vocabulary))
	}
	return tokens
}

// firstOf copies the first of a step's results, and frees them all.
func firstOf(results []*tensors.Tensor, err error) ([]float32, error) {
	if err != nil {
		return nil, err
	}
	first, err := tensors.CopyFlatData[float32](results[0])
	for _, t := range results {
		err = errors.Join(err, t.FinalizeAll())
	}
	return first, err
}
