// Train teaches a small convolutional network to tell bars, crosses and rings apart, with GoMLX on lanes.
//
//	go run -C frameworks/gomlx/examples ./train
//
// It fails unless the loss on images that it has not seen is under 0.1. Guessing gives 1.1.
package main

import (
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/layers"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/train"
	"github.com/gomlx/gomlx/ml/train/loss"
	"github.com/gomlx/gomlx/ml/train/metric"
	"github.com/gomlx/gomlx/ml/train/optimizer"

	_ "github.com/lanes/lanes/frameworks/gomlx" // the only line that knows of lanes
)

const (
	steps     = 200
	batchSize = 32
	heldOut   = 512
	lossBound = 0.1
)

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// network turns images [batch, side, side, 1] into a score for each figure.
func network(scope *model.Scope, x *graph.Node) *graph.Node {
	for i, channels := range []int{8, 16} {
		x = layers.Convolution(scope.In("conv%d", i), x).Channels(channels).KernelSize(3).PadSame().Done()
		x = graph.MaxPool(activation.Relu(x)).Window(2).Done()
	}
	x = graph.Reshape(x, x.Shape().Dim(0), -1)
	x = layers.NewDense(scope.In("hidden"), x, 32).WithActivation(activation.TypeRelu).Done()
	return layers.NewDense(scope.In("scores"), x, len(figures)).Done()
}

func run(out io.Writer) error {
	backend, err := compute.New()
	if err != nil {
		return err
	}
	defer backend.Finalize()
	fmt.Fprintln(out, "back end:", backend.Name())

	store := model.NewStore()
	store.SetParam(model.ParamInitialSeed, int64(1))
	adam := optimizer.Adam().LearningRate(0.005).Done()
	accuracy := metric.NewSparseCategoricalAccuracy("accuracy", "acc")
	trainer := train.NewTrainer(backend, store, network, loss.SparseCategoricalCrossEntropyLogits, adam,
		nil, []metric.Interface{accuracy})

	r := rand.New(rand.NewPCG(1, 2))
	for step := range steps {
		metrics, err := trainer.TrainStep(drawBatch(r, batchSize))
		if err != nil {
			return err
		}
		if step%25 == 0 {
			fmt.Fprintf(out, "step %3d: loss %.3f\n", step, tensors.ToScalar[float32](metrics[0]))
		}
	}

	metrics, err := trainer.EvalStep(drawBatch(r, heldOut))
	if err != nil {
		return err
	}
	finalLoss, right := tensors.ToScalar[float32](metrics[0]), tensors.ToScalar[float32](metrics[len(metrics)-1])
	fmt.Fprintf(out, "%d held-out images: loss %.3f, accuracy %.1f%%\n", heldOut, finalLoss, 100*right)
	if finalLoss < lossBound {
		return nil
	}
	return fmt.Errorf("the held-out loss is %.3f, want under %v", finalLoss, lossBound)
}
