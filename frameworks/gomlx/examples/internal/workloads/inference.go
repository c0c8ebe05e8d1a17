package workloads

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/onnx-gomlx/onnx/parser"

	"github.com/lanes/lanes/kernels/vision"
)

func bertFromONNX(backend compute.Backend, o Options) (*Run, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoModel, err)
	}
	file := filepath.Join(cache, "lanes", "models", "bert.onnx")
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: `go run -C bench/peers . -models -run BERT` exports %s", ErrNoModel, file)
	}
	tokens, mask := sentence(o.size(128, 16), 1000)
	return fromONNX(backend, o, file, tokens, mask)
}

func yoloxFromONNX(backend compute.Backend, o Options) (*Run, error) {
	data := os.Getenv("LANES_DATA")
	if data == "" {
		return nil, fmt.Errorf("%w: set LANES_DATA to the folder that holds end_to_end/yolox_nano.onnx", ErrNoModel)
	}
	// On noise, a detector's scores are all but zero.
	picture, _, err := vision.ReadPhotoFile(filepath.Join(data, "end_to_end", "bathroom.jpg"), 0)
	if err != nil {
		return nil, err
	}
	const side = 416
	pixels := make([]float32, 3*side*side)
	levels := vision.Options{Height: side, Width: side, Order: vision.BGR, Std: [3]float32{1, 1, 1}}
	if _, err := vision.Letterbox(pixels, picture, levels); err != nil {
		return nil, err
	}
	file := filepath.Join(data, "end_to_end", "yolox_nano.onnx")
	return fromONNX(backend, o, file, tensors.FromFlatDataAndDimensions(pixels, 1, 3, side, side))
}

func encoderFromLayers(backend compute.Backend, o Options) (*Run, error) {
	m := transformer{vocabulary: 1000, depth: o.size(6, 2), width: o.size(384, 48), heads: o.size(12, 3)}
	forward := func(scope *model.Scope, inputs []*graph.Node) *graph.Node {
		return m.encode(scope, inputs[0], graph.IsPositive(inputs[1]))
	}
	tokens, mask := sentence(o.size(128, 20), m.vocabulary)
	store := seededStore()
	// Only weights that have a value become constants. A first call stands in for a checkpoint.
	if _, err := model.CallOnce(backend, store, forward, tokens, mask); err != nil {
		return nil, err
	}
	return inference(backend, o, store, forward, tokens, mask)
}

// sentence ends in padding, so that the mask has an effect.
func sentence(length, vocabulary int) (tokens, mask *tensors.Tensor) {
	present := slices.Repeat([]int64{1}, length)
	clear(present[length-length/16:])
	return tensors.FromFlatDataAndDimensions(randomTokens(seededRand(), length, vocabulary), 1, length),
		tensors.FromFlatDataAndDimensions(present, 1, length)
}

func fromONNX(backend compute.Backend, o Options, file string, inputs ...any) (*Run, error) {
	parsed, err := parser.ParseFile(file)
	if err != nil {
		return nil, err
	}
	store := seededStore()
	if err := parsed.VariablesToScope(store.RootScope()); err != nil {
		return nil, err
	}
	names, _ := parsed.Inputs()
	forward := func(scope *model.Scope, inputs []*graph.Node) *graph.Node {
		named := map[string]*graph.Node{}
		for i, name := range names {
			named[name] = inputs[i]
		}
		return parsed.CallGraph(scope, inputs[0].Graph(), named)[0]
	}
	return inference(backend, o, store, forward, inputs...)
}

type forwardFunc = func(scope *model.Scope, inputs []*graph.Node) *graph.Node

func inference(backend compute.Backend, o Options, store *model.Store, forward forwardFunc, inputs ...any) (*Run, error) {
	exec, err := model.NewExec(backend, store, forward)
	if err != nil {
		return nil, err
	}
	if !o.Variables {
		exec.DonateStore()
	}
	return &Run{store, func() ([]float32, error) { return firstOf(exec.Call(inputs...)) }}, nil
}
