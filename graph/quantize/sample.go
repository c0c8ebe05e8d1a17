package quantize

import (
	"fmt"
	"math"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// hold checks a sample, and starts a run with it.
func (net *network) hold(sample []graph.Tensor) (held, error) {
	inputs := net.graph.Inputs
	if len(sample) != len(inputs) {
		return nil, refusal("it has %d tensors, want one for each of %d inputs", len(sample), len(inputs))
	}
	for i, v := range inputs {
		if err := checkInput(v.Declared, sample[i]); err != nil {
			return nil, fmt.Errorf("the input %.80q: %w", v.Name, err)
		}
	}
	return held{}.put(inputs, sample), nil
}

func checkInput(want *graph.Declaration, x graph.Tensor) error {
	fits := func(want, got int) bool { return want < 0 || want == got }
	switch {
	case x.Err() != nil:
		return x.Err()
	case x.IsAbsent():
		return refusal("it is absent")
	case x.Type() != want.Type:
		return refusal("it has the type %v, want %v", x.Type(), want.Type)
	case !want.AnyRank && !slices.EqualFunc(want.Shape, x.Shape(), fits):
		return fmt.Errorf("%w: it has the shape %v, want %v", check.ErrShape, x.Shape(), want.Shape)
	}
	// An infinity may be a mask. It is refused only if it reaches a layer.
	x, err := cast(x, tensor.TypeFloat32)
	if err == nil && math.IsNaN(float64(kernels.AbsMax(floats(x)))) {
		return refusal("it holds NaN, want numbers")
	}
	return err
}

// clone copies a sample, whose memory its source may reuse.
func clone(sample []graph.Tensor) []graph.Tensor {
	copies := make([]graph.Tensor, len(sample))
	for i, x := range sample {
		copies[i] = graph.Zeros(x.Type(), x.Shape()...)
		copy(copies[i].Bytes(), x.Bytes())
	}
	return copies
}
