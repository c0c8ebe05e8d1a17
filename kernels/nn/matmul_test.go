package nn_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

type productCase struct {
	Activation  string
	Alpha, Beta float64
}

func TestMatMulAgreesWithPyTorch(t *testing.T) {
	eachGolden(t, "matmul", func(t *testing.T, c productCase, all arrays) {
		multiplyGolden[float32](t, c, all)
		multiplyGolden[float64](t, c, all)
	})
}

func multiplyGolden[T nn.Float](t *testing.T, c productCase, all arrays) {
	a, b := golden[T](all, "a"), golden[T](all, "b")
	e := nn.Epilogue[T]{Bias: golden[T](all, "bias"), Residual: golden[T](all, "residual"), Activation: activations[c.Activation]}
	shape, err := nn.MatMulShape(nil, a.Shape(), b.Shape())
	testkit.Must(t, err)
	testkit.Equal(t, "the shape", shape, all["want"].Shape)
	dst := blank[T](shape...)
	testkit.Must(t, nn.MatMul(dst, a, b, e.Scaled(T(c.Alpha), T(c.Beta))))
	nearActivated(t, dst, all["want"].Data)
}

// plainProduct multiplies batches of matrices, which are dense and have one shape of batch.
func plainProduct[T nn.Float](a, b []T, count, rows, depth, cols int) []float64 {
	sums := make([]float64, count*rows*cols)
	for at := range sums {
		row, col := at/cols, at%cols
		for k := range depth {
			sums[at] += float64(a[row*depth+k]) * float64(b[(row/rows*depth+k)*cols+col])
		}
	}
	return sums
}

// asAnyMatrix returns a copy of v that is row-major, transposed or scattered.
func asAnyMatrix[T tensor.Number](t *testing.T, r *rand.Rand, v tensor.View[T]) tensor.View[T] {
	switch r.IntN(4) {
	case 0:
		return scattered(t, r, v)
	case 1:
		order := []int{0, 1, 2, 3, 4, 5, 6, 7}[:v.Rank()]
		slices.Reverse(order[v.Rank()-2:])
		turned := v.Transpose(order...)
		return tensor.Of(elements(t, turned), turned.Shape()...).Transpose(order...)
	}
	return v
}

var randomProducts = randomChecks{multiplyAtRandom[float32], multiplyAtRandom[float64]}

func TestMatMulOfAnyShapeAndLayout(t *testing.T) { randomProducts.repeat(t, 300) }

func FuzzMatMul(f *testing.F) { randomProducts.fuzz(f) }

// drawProduct returns the sizes of one that is quick.
func drawProduct(r *rand.Rand) (rows, depth, cols int, batch []int) {
	rows, depth, cols, batch = math.MaxInt16, 1, 1, []int{100}
	for product(batch)*rows*(depth+9)*cols > testkit.Trials(300_000) {
		rows, cols = oneOf(r, 1, 1, r.IntN(8), r.IntN(30), r.IntN(300)), oneOf(r, r.IntN(6), r.IntN(40), r.IntN(300), 64+r.IntN(1200))
		depth, batch = oneOf(r, r.IntN(9), r.IntN(100), 500+r.IntN(600), r.IntN(5000)), []int{1 + r.IntN(3), r.IntN(4)}[:r.IntN(3)]
	}
	return rows, depth, cols, batch
}

func multiplyAtRandom[T nn.Float](t *testing.T, r *rand.Rand) {
	rows, depth, cols, batch := drawProduct(r)
	packed := r.IntN(3) == 0
	operand := func(rows, cols int, rank int) tensor.View[T] {
		shape := slices.Clone(batch[len(batch)-rank:])
		for i := range shape {
			shape[i] = oneOf(r, 1, shape[i], shape[i])
		}
		return asAnyMatrix(t, r, quarters[T](r, append(shape, rows, cols)...))
	}
	a, b := operand(rows, depth, len(batch)), operand(depth, cols, map[bool]int{false: r.IntN(len(batch) + 1)}[packed])
	shape, err := nn.MatMulShape(nil, a.Shape(), b.Shape())
	testkit.Must(t, err)
	batch = slices.Clip(shape[:len(batch)])
	want := plainProduct(elements(t, a.Expand(append(batch, rows, depth)...)), elements(t, b.Expand(append(batch, depth, cols)...)), product(batch), rows, depth, cols)
	dst := asAnyMatrix(t, r, blank[T](shape...))
	e := drawEpilogue(t, r, dst, len(shape)-1, want, func(v tensor.View[T]) tensor.View[T] { return asAnyMatrix(t, r, v) })
	drawMachine(t, r)
	if packed {
		weights, err := nn.Pack(b)
		testkit.Must(t, err)
		testkit.Must(t, weights.MatMul(dst, a, e))
	} else {
		testkit.Must(t, nn.MatMul(dst, a, b, e))
	}
	testkit.Near(t, fmt.Sprint("the product of ", a.Shape(), b.Shape()), elements(t, dst), want, 0, 0)
}

func TestMatMulIsTheSameOnAnyMachine(t *testing.T) {
	r := testkit.Rand(0)
	testkit.EachLevel(t, func(t *testing.T) {
		for _, size := range [][3]int{{testkit.Trials(70), 520, testkit.Trials(200)}, {1, 70, 300}, {70, 40, 3}, {3, 40, 200}} {
			rows, depth, cols := size[0], size[1], size[2]
			dst, a := blank[float32](rows, cols), normal[float32](r, rows, depth)
			for _, b := range []tensor.View[float32]{normal[float32](r, depth, cols), normal[float32](r, cols, depth).Transpose()} {
				call := func() error { return nn.MatMul(dst, a, b, nn.Epilogue[float32]{Activation: nn.SiLU()}) }
				sameOnAnyMachine(t, dst, call)
				testkit.NoAllocations(t, "MatMul", call)
			}
		}
	})
}

func TestMatMulOfScalarsAndUnreadResiduals(t *testing.T) {
	dst := blank[float32](2, 5)
	e := nn.Epilogue[float32]{Residual: dst}.Scaled(2, 0)
	testkit.Must(t, nn.MatMul(dst, tensor.Scalar[float32](3).Expand(2, 7), tensor.Scalar[float32](0.5).Expand(7, 5), e))
	testkit.Equal(t, "dst", dst.Data(), slices.Repeat([]float32{21}, 10))
}

func TestPackedWeightsAreACopyForAnyLevel(t *testing.T) {
	r := testkit.Rand(0)
	for _, cols := range []int{2, 150} {
		a, b := quarters[float32](r, 1, 40), quarters[float32](r, 40, cols)
		want, dst := plainProduct(a.Data(), b.Data(), 1, 1, 40, cols), blank[float32](1, cols)
		weights, err := nn.Pack(b)
		testkit.Must(t, err)
		clear(b.Data())
		testkit.EachLevel(t, func(t *testing.T) {
			testkit.NoAllocations(t, "Weights.MatMul", func() error { return weights.MatMul(dst, a, nn.Epilogue[float32]{}) })
			testkit.Near(t, "dst", dst.Data(), want, 0, 0)
		})
	}
}

func TestMatMulOfFewRowsAndManyColumns(t *testing.T) {
	const rows, depth, cols = 2, 33, 4100
	r := testkit.Rand(0)
	a, b := quarters[float32](r, rows, depth), quarters[float32](r, depth, cols)
	testkit.UseWorkers(t, 1)
	testkit.EachLevel(t, func(t *testing.T) {
		dst := blank[float32](rows, cols)
		testkit.Must(t, nn.MatMul(dst, a, b, nn.Epilogue[float32]{}))
		testkit.Near(t, "dst", dst.Data(), plainProduct(a.Data(), b.Data(), 1, rows, depth, cols), 0, 0)
	})
}

func TestPackOfAnEmptyMatrixIsCheap(t *testing.T) {
	for _, shape := range [][]int{{0, math.MaxInt}, {math.MaxInt, 0}} {
		_, err := nn.Pack(blank[float32](shape...))
		testkit.Must(t, err)
	}
}

func TestMatMulRefusals(t *testing.T) {
	type epilogue = nn.Epilogue[float32]
	r := testkit.Rand(0)
	dst, a, b := blank[float32](3, 3), normal[float32](r, 3, 4), normal[float32](r, 4, 3)
	testkit.Refused(t, nn.MatMul(dst, a, a, epilogue{}), kernels.ErrShape, "nn.MatMul", "[3 4]", "as many columns")
	testkit.Refused(t, nn.MatMul(dst, b, a, epilogue{}), kernels.ErrShape, "dst", "[3 3]", "[4 4]")
	testkit.Refused(t, nn.MatMul(dst, a.Expand(2, 3, 4), b.Expand(3, 4, 3), epilogue{}), kernels.ErrShape, "equal or 1")
	testkit.Refused(t, nn.MatMul(dst, tensor.Scalar[float32](1), b, epilogue{}), kernels.ErrShape, "at least one axis")
	testkit.Refused(t, nn.MatMul(dst, a, tensor.View[float32]{}, epilogue{}), kernels.ErrArgument, "b is absent")
	testkit.Refused(t, nn.MatMul(dst, dst, b.Slice(0, 0, 3), epilogue{}), kernels.ErrOverlap, "dst and a")
	testkit.Refused(t, nn.MatMul(dst, a, b, epilogue{Bias: a.Select(0, 0)}), kernels.ErrShape, "Bias", "[4]", "[3]")
	testkit.Refused(t, nn.MatMul(dst, a, b, epilogue{Bias: dst.Select(0, 0)}), kernels.ErrOverlap, "Bias")
	testkit.Refused(t, nn.MatMul(dst, a, b, epilogue{Residual: a}), kernels.ErrShape, "Residual")
	testkit.Refused(t, nn.MatMul(dst, a, b, epilogue{Residual: dst.Transpose()}), kernels.ErrOverlap, "Residual")
	testkit.Refused(t, new(nn.Weights[float32]).MatMul(dst, a, epilogue{}), kernels.ErrArgument, "Pack")
	_, err := nn.Pack(b.Unsqueeze(0))
	testkit.Refused(t, err, kernels.ErrShape, "nn.Pack", "[1 4 3]")
	_, err = nn.Pack(tensor.Scalar[float32](1).Expand(1<<26+1, 2))
	testkit.Refused(t, err, kernels.ErrShape, "nn.Pack", "rounded up")
	untouched(t, dst)
}
