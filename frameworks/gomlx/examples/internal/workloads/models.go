package workloads

import (
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/layers/attention"
	"github.com/gomlx/gomlx/ml/layers/norm"
	"github.com/gomlx/gomlx/ml/model"
)

const classes = 10

func hidden(scope *model.Scope, x *graph.Node, width int, f activation.Type) *graph.Node {
	return layers.NewDense(scope, x, width).WithActivation(f).Done()
}

func conv3x3(scope *model.Scope, x *graph.Node, channels int) *layers.ConvBuilder {
	return layers.Convolution(scope, x).Channels(channels).KernelSize(3).PadSame()
}

func flatten(x *graph.Node) *graph.Node { return graph.Reshape(x, x.Shape().Dim(0), -1) }

type mlp struct{ first, second int }

func (m mlp) logits(scope *model.Scope, x *graph.Node) *graph.Node {
	x = hidden(scope.In("first"), x, m.first, activation.TypeRelu)
	x = hidden(scope.In("second"), x, m.second, activation.TypeRelu)
	return layers.NewDense(scope.In("logits"), x, classes).Done()
}

// cnn is the usual network for MNIST.
type cnn struct{ channels, dense int }

func (m cnn) logits(scope *model.Scope, x *graph.Node) *graph.Node {
	for i, channels := range []int{m.channels, 2 * m.channels} {
		x = activation.Relu(conv3x3(scope.In("conv%d", i), x, channels).Done())
		x = graph.MaxPool(x).Window(2).Done()
	}
	x = hidden(scope.In("hidden"), flatten(x), m.dense, activation.TypeRelu)
	return layers.NewDense(scope.In("logits"), x, classes).Done()
}

// normalizedCNN is a network of the kind used for CIFAR-10.
type normalizedCNN struct{ channels int }

func (m normalizedCNN) logits(scope *model.Scope, x *graph.Node) *graph.Node {
	block := func(scope *model.Scope, x *graph.Node, channels, stride int) *graph.Node {
		x = conv3x3(scope, x, channels).Strides(stride).UseBias(false).Done()
		// The stock back end has no operator for batch normalisation.
		return activation.Relu(norm.BatchNorm(scope, x, -1).UseBackendInference(false).Done())
	}
	x = block(scope.In("stem"), x, m.channels, 1)
	x = block(scope.In("down"), x, 2*m.channels, 2)
	x = block(scope.In("top"), x, 2*m.channels, 1)
	x = graph.MeanPool(x).Window(4).Done()
	x = layers.DropoutStatic(scope, flatten(x), 0.25)
	return layers.NewDense(scope.In("logits"), x, classes).Done()
}

// transformer is an encoder in the manner of BERT.
type transformer struct{ vocabulary, depth, width, heads int }

// encode takes tokens of shape [batch, length], and a mask of that shape or nil.
func (m transformer) encode(scope *model.Scope, tokens, mask *graph.Node) *graph.Node {
	positions := scope.VariableWithShape("positions", shapes.Make(dtypes.Float32, tokens.Shape().Dim(1), m.width))
	x := layers.Embedding(scope.In("words"), tokens, dtypes.Float32, m.vocabulary, m.width)
	x = graph.Add(x, graph.InsertAxes(positions.NodeValue(x), 0))
	x = norm.LayerNorm(scope, x, -1).Done()
	for i := range m.depth {
		x = m.layer(scope.In("layer%d", i), x, mask)
	}
	return x
}

func (m transformer) layer(scope *model.Scope, x, mask *graph.Node) *graph.Node {
	attend := attention.SelfAttention(scope.In("attention"), x, m.heads, m.width/m.heads)
	if mask != nil {
		attend.WithKeyMask(mask)
	}
	x = norm.LayerNorm(scope.In("attention_norm"), graph.Add(x, attend.Done()), -1).Done()
	y := hidden(scope.In("up"), x, 4*m.width, activation.TypeGelu)
	y = layers.NewDense(scope.In("down"), y, m.width).Done()
	return norm.LayerNorm(scope.In("output_norm"), graph.Add(x, y), -1).Done()
}

func (m transformer) logits(scope *model.Scope, tokens *graph.Node) *graph.Node {
	x := graph.ReduceMean(m.encode(scope, tokens, nil), 1)
	return layers.NewDense(scope.In("logits"), x, classes).Done()
}
