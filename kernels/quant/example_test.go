package quant_test

import (
	"fmt"
	"log"

	"github.com/lanes/lanes/kernels/quant"
)

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleModel() {
	w, x := []float32{0.5, -0.25, 0.1}, []float32{1, 2, -4}
	config := quant.DefaultModelConfig()
	config.Activations.Rule = quant.RangeAbsMax
	model, err := quant.NewModel(config)
	exitOn(err)

	// In training, the framework's operator reads these in place of w and x.
	fakeW, fakeX := make([]float32, 3), make([]float32, 3)
	for step := range int64(10) {
		exitOn(model.TrainWeight(fakeW, w, "fc.w", step))
		exitOn(model.TrainActivation(fakeX, x, "fc.in", step))
	}
	fmt.Printf("training: %.6f\n", fakeW[0]*fakeX[0]+fakeW[1]*fakeX[1]+fakeW[2]*fakeX[2])

	exitOn(model.Freeze(map[string][]float32{"fc.w": w}))
	exitOn(model.ConvertToInt8())
	file, err := model.MarshalBinary()
	exitOn(err)

	// In the service:
	var served quant.Model
	exitOn(served.UnmarshalBinary(file))
	layer, err := served.Layer("fc.w", "fc.in", 3, quant.OutIn)
	exitOn(err)
	y := make([]float32, 1)
	exitOn(layer.Forward(y, x, nil, 1))
	fmt.Printf("int8:     %.6f\n", y[0])
	// Output:
	// training: -0.397669
	// int8:     -0.397669
}

func ExampleQuantizer() {
	quantizer, err := quant.NewQuantizer(quant.DefaultConfig())
	exitOn(err)
	x, q := []float32{0.5, -1, 0.25, 2}, make([]int8, 4)
	scale, err := quantizer.Observe(x)
	exitOn(err)
	exitOn(quant.Quantize(q, x, scale, 8))
	fmt.Println(scale, q)
	// Output: 2 [32 -64 16 127]
}

func ExampleMatMulDequantize() {
	w, scales := make([]int8, 4), []float32{0.5, 0.25} // a scale for each row
	exitOn(quant.QuantizeChannels(w, []float32{1, 2, -1, 0.5}, scales, nil, 2))
	matrix, err := quant.NewMatrix(w, 2, quant.OutIn)
	exitOn(err)

	const scale, zero = 0.5, 128
	x, y := make([]uint8, 2), make([]float32, 2)
	exitOn(quant.QuantizeAffine(x, []float32{3, -1}, scale, zero))
	exitOn(quant.MatMulDequantize(y, x, scale, zero, matrix, scales, nil, 1))
	fmt.Printf("%d %v\n", x, y)
	// Output: [134 126] [1 -3.5]
}
