package gomlx_test

import (
	"fmt"
	"log"

	_ "github.com/lanes/lanes/frameworks/gomlx"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

// GoMLX does this under its layers: it builds a function on a back end, compiles it, and executes it.
func Example() {
	backend := must(compute.NewWithConfig("lanes"))
	defer backend.Finalize()

	builder := backend.Builder("layer")
	f, row := builder.Main(), shapes.Make(dtypes.Float32, 1, 2)
	weights, bias := must(f.Constant([]float32{1, -1, 2, -2}, 2, 2)), must(f.Constant([]float32{0.5, 0.5}, 2))
	relu := compute.DenseConfig{Activation: compute.ActivationConfig{Type: compute.ActivationRelu}}
	y := must(f.FusedDense(must(f.Parameter("x", row, nil)), weights, bias, relu))
	if err := f.Return([]compute.Value{y}, nil); err != nil {
		log.Print(err)
		return
	}

	x := must(backend.BufferFromFlatData(0, []float32{3, 4}, row))
	results := must(must(builder.Compile()).Execute([]compute.Buffer{x}, nil, 0))
	fmt.Println(backend, must(results[0].Data()))
	// Output: lanes [11.5 0]
}
