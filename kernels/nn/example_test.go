package nn_test

import (
	"fmt"
	"log"

	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

func ExampleMatMul() {
	a, dst := tensor.Of([]float32{1, 2, 3, 4, 5, 6}, 2, 3), tensor.Of(make([]float32, 4), 2, 2)
	err := nn.MatMul(dst, a, a.Transpose(), nn.Epilogue[float32]{})
	fmt.Println(dst.Data(), err)
	fmt.Println(nn.MatMul(dst, a, a, nn.Epilogue[float32]{}))
	// Output:
	// [14 32 32 77] <nil>
	// nn.MatMul: wrong shape: a has the shape [2 3] and b [2 3], want as many columns in a as rows in b
}

func ExampleMatMulShape() {
	fmt.Println(nn.MatMulShape(nil, []int{8, 1, 128, 64}, []int{12, 64, 32}))
	// Output: [8 12 128 32] <nil>
}

// PyTorch's Linear and ReLU, with the weights packed once.
func ExamplePack() {
	const outputs, inputs = 3, 2
	weights, err := nn.Pack(tensor.Of([]float32{1, 0, 0, 1, -1, -1}, outputs, inputs).Transpose())
	if err != nil {
		log.Fatal(err)
	}
	layer := nn.Epilogue[float32]{Bias: tensor.Of([]float32{10, 20, 0}, outputs), Activation: nn.ReLU()}
	y := make([]float32, outputs)
	err = weights.MatMul(tensor.Of(y, 1, outputs), tensor.Of([]float32{3, 4}, 1, inputs), layer)
	fmt.Println(y, err)
	// Output: [13 24 0] <nil>
}

// BLAS's gemm: c = 2·a·b − c.
func ExampleEpilogue_Scaled() {
	a, b, c := tensor.Of([]float64{1, 2}, 2, 1), tensor.Of([]float64{3, 4}, 1, 2), tensor.Of([]float64{1, 1, 1, 1}, 2, 2)
	err := nn.MatMul(c, a, b, nn.Epilogue[float64]{Residual: c}.Scaled(2, -1))
	fmt.Println(c.Data(), err)
	// Output: [5 7 11 15] <nil>
}

func ExampleConv() {
	signal, difference := tensor.Of([]float32{1, 4, 9, 16}, 1, 1, 4), tensor.Of([]float32{-1, 1}, 1, 1, 2)
	options := nn.ConvOptions{Window: nn.Window{Before: []int{1}}}
	dst := make([]float32, 4)
	err := nn.Conv(tensor.Of(dst, 1, 1, 4), signal, difference, options, nn.Epilogue[float32]{})
	fmt.Println(dst, err)
	// Output: [1 3 5 7] <nil>
}

func ExampleConv_transposed() {
	signal, hat := tensor.Of([]float32{2, 4, 8}, 1, 1, 3), tensor.Of([]float32{0.5, 1, 0.5}, 1, 1, 3)
	options := nn.ConvOptions{Transposed: true, Window: nn.Window{Stride: []int{2}, Before: []int{1}, After: []int{1}}}
	dst := make([]float32, 5)
	err := nn.Conv(tensor.Of(dst, 1, 1, 5), signal, hat, options, nn.Epilogue[float32]{})
	fmt.Println(dst, err)
	// Output: [2 3 4 6 8] <nil>
}

func ExampleConvShape() {
	options := nn.ConvOptions{Window: nn.Window{Stride: []int{2, 2}, Before: []int{3, 3}, After: []int{3, 3}}}
	fmt.Println(nn.ConvShape(nil, []int{1, 3, 224, 224}, []int{64, 3, 7, 7}, options))
	// Output: [1 64 112 112] <nil>
}

// A pointwise layer that makes grey pixels of RGB ones, whose channels lie last.
func ExamplePackConv() {
	grey, err := nn.PackConv(tensor.Of([]float32{0.25, 0.5, 0.25}, 1, 3, 1, 1), nn.DefaultConvOptions())
	if err != nil {
		log.Fatal(err)
	}
	pixels, dst := []float32{8, 0, 0, 4, 4, 4}, make([]float32, 2)
	err = grey.Conv(nn.ChannelsLast(tensor.Of(dst, 1, 1, 2, 1)), nn.ChannelsLast(tensor.Of(pixels, 1, 1, 2, 3)), nn.Epilogue[float32]{})
	fmt.Println(dst, err)
	// Output: [2 4] <nil>
}

func ExampleActivate() {
	x := tensor.Of([]float32{-1, 0, 1}, 3)
	err := nn.Activate(x, x, nn.GELU())
	fmt.Printf("%.4f %v\n", x.Data(), err)
	// Output: [-0.1587 0.0000 0.8413] <nil>
}

func ExamplePReLU() {
	x := tensor.Of([]float32{-4, 4, -4, 4}, 1, 2, 2) // two channels
	err := nn.PReLU(x, x, tensor.Of([]float32{0.5, 0.25}, 2, 1))
	fmt.Println(x.Data(), err)
	// Output: [-2 4 -1 4] <nil>
}
