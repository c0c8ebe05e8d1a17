package workloads

import (
	"math/rand/v2"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/train"
	"github.com/gomlx/gomlx/ml/train/loss"
	"github.com/gomlx/gomlx/ml/train/optimizer"
)

func trainMLP(backend compute.Backend, o Options) (*Run, error) {
	m := mlp{first: o.size(512, 40), second: o.size(256, 24)}
	return training(backend, m.logits, optimizer.Adam().Done(), image, o.size(128, 12), o.size(784, 50)), nil
}

func trainCNN(backend compute.Backend, o Options) (*Run, error) {
	m, side := cnn{channels: o.size(32, 6), dense: o.size(128, 20)}, o.size(28, 12)
	return training(backend, m.logits, optimizer.Adam().Done(), image, o.size(64, 6), side, side, 1), nil
}

func trainCIFAR(backend compute.Backend, o Options) (*Run, error) {
	m, side := normalizedCNN{channels: o.size(32, 6)}, o.size(32, 16)
	sgd := optimizer.StochasticGradientDescent().WithLearningRate(0.01).Done()
	return training(backend, m.logits, sgd, image, o.size(32, 4), side, side, 3), nil
}

func trainTransformer(backend compute.Backend, o Options) (*Run, error) {
	m := transformer{vocabulary: o.size(1000, 50), depth: 2, width: o.size(128, 24), heads: 4}
	text := func(r *rand.Rand, class, length int) []int64 {
		tokens := randomTokens(r, length, m.vocabulary)
		tokens[r.IntN(length)] = int64(class)
		return tokens
	}
	return training(backend, m.logits, optimizer.Adam().Done(), text, o.size(16, 3), o.size(64, 10)), nil
}

// image returns noise in which the class says which pixels are brighter.
func image(r *rand.Rand, class, size int) []float32 {
	pixels := make([]float32, size)
	for i := range pixels {
		pixels[i] = r.Float32() - 0.5
	}
	for i := class; i < size; i += classes {
		pixels[i] += 0.5
	}
	return pixels
}

// training returns a classifier's training on batches of the given shape.
func training[T float32 | int64](
	backend compute.Backend, logits func(*model.Scope, *graph.Node) *graph.Node, update optimizer.Interface,
	example func(r *rand.Rand, class, size int) []T, shape ...int,
) *Run {
	const batches = 8
	r, batchSize, size := seededRand(), shape[0], 1
	for _, n := range shape[1:] {
		size *= n
	}
	var inputs [batches][]T
	for b := range inputs {
		for i := range batchSize {
			inputs[b] = append(inputs[b], example(r, (b+i)%classes, size)...)
		}
	}

	store := seededStore()
	trainer := train.NewTrainer(backend, store, logits, loss.SparseCategoricalCrossEntropyLogits, update, nil, nil)
	b, labels := 0, make([]int32, batchSize)
	return &Run{store, func() ([]float32, error) {
		b = (b + 1) % batches
		for i := range labels {
			labels[i] = int32((b + i) % classes)
			// Some wrong labels keep the gradients of a long benchmark from vanishing.
			if r.IntN(5) == 0 {
				labels[i] = r.Int32N(classes)
			}
		}
		return firstOf(trainer.TrainStep(train.Batch{
			Inputs: []*tensors.Tensor{tensors.FromFlatDataAndDimensions(inputs[b], shape...)},
			Labels: []*tensors.Tensor{tensors.FromFlatDataAndDimensions(labels, batchSize, 1)},
		}))
	}}
}
