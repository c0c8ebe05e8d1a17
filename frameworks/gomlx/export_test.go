package gomlx

import (
	"context"

	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
)

// Profile runs an executable of this back end on inputs of zeros.
func Profile(ctx context.Context, compiled compute.Executable) (graph.Profile, error) {
	e, _ := compiled.(*executable)
	var zeros []graph.Tensor
	for _, shape := range e.inputs {
		zeros = append(zeros, tensorOf(shape, make([]byte, shape.ByteSize())))
	}
	return e.program.Load().Profile(ctx, zeros...)
}
