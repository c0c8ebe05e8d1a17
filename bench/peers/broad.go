package main

import (
	"slices"

	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// broadRows returns calls such as frameworks make, in their types and layouts.
func broadRows() []workload.Workload {
	return slices.Concat(broadcastRows(), elementwiseRows(), layoutRows(), reductionRows(), indexingRows())
}

func broadcastRows() []workload.Workload {
	return []workload.Workload{
		binary("add", tensor.Add[float32], dims{65536, 2}, dims{2}),
		binary("subtract", tensor.Subtract[float32], dims{224, 224, 3}, dims{3}),
		binary("multiply", tensor.Multiply[float32], dims{8732, 4}, dims{8732, 1}),
		binary("add", tensor.Add[float32], dims{4, 512, 49}, dims{512, 1}),
		binary("multiply", tensor.Multiply[float32], dims{2048, 49}, dims{49}),
		binary("add", tensor.Add[float32], dims{64, 56, 56}, dims{64, 1, 1}),
		binary("multiply", tensor.Multiply[float32], dims{480, 14, 14}, dims{480, 1, 1}),
		binary("add", tensor.Add[float32], dims{128, 768}, dims{768}),
		binary("subtract", tensor.Subtract[float32], dims{128, 384}, dims{128, 1}),
		binary("divide", tensor.Divide[float32], dims{1536, 128}, dims{1536, 1}),
		binary("add", tensor.Add[float32], dims{512, 1}, dims{512}),
		binary("add", tensor.Add[float32], dims{2, 12, 128, 128}, dims{2, 1, 1, 128}),
		binary("maximum", tensor.Maximum[float32], dims{1000, 1, 2}, dims{50, 2}),
		binary("add", tensor.Add[float64], dims{256, 300}, dims{300}),
		binary("multiply", tensor.Multiply[int64], dims{256, 256}, dims{256, 1}),
		binary("greater", greater[int64], dims{512, 1}, dims{512}),
		maskedFill(dims{128, 128}, dims{12, 128, 128}),
	}
}

func elementwiseRows() []workload.Workload {
	return []workload.Workload{
		clipBytes(480, 640, 3),
		binary("maximum", tensor.Maximum[uint8], dims{256 * ki}, dims{256 * ki}),
		binary("greater", greater[uint8], dims{256 * ki}, dims{256 * ki}),
		cast[int64, int32](64 * ki),
		cast[uint8, float32](128 * ki),
		cast[float64, float32](64 * ki),
		cast[int64, float64](64 * ki),
		unary("exp", tensor.Exp[float64], random[float64], 64*ki),
		unary("sigmoid", tensor.Sigmoid[float32], random[float32], 64*ki),
		unary("tanh", tensor.Tanh[float32], random[float32], 64*ki),
		unary("erf", tensor.Erf[float32], random[float32], 64*ki),
		unary("sin", tensor.Sin[float32], random[float32], 64*ki),
		unary("log1p", tensor.Log1p[float32], positive[float32], 64*ki),
		unary("rsqrt", tensor.Rsqrt[float32], positive[float32], 64*ki),
		binary("pow", tensor.Pow[float32], dims{64 * ki}, dims{64 * ki}),
		binary("mod", tensor.Mod[int64], dims{32 * ki}, dims{1}),
	}
}

func layoutRows() []workload.Workload {
	return []workload.Workload{
		permute[float32](dims{1, 64, 56, 56}, 0, 2, 3, 1),
		permute[float32](dims{1, 56, 56, 64}, 0, 3, 1, 2),
		permute[float32](dims{8, 512, 7, 7}, 0, 2, 3, 1),
		permute[float32](dims{224, 224, 3}, 2, 0, 1),
		permute[float32](dims{6, 80, 80}, 1, 2, 0),
		permute[uint8](dims{480, 640, 3}, 2, 0, 1),
		permute[uint8](dims{3, 480, 640}, 1, 2, 0),
		permute[float32](dims{2, 128, 12, 32}, 0, 2, 1, 3),
		permute[float32](dims{2, 128, 12, 64}, 0, 2, 3, 1),
		permute[float32](dims{84, 8400}, 1, 0),
		permute[float32](dims{509, 307}, 1, 0),
		permute[float32](dims{1024, 1024}, 1, 0),
		permute[float32](dims{4096, 3, 4}, 0, 2, 1),
		permute[float32](dims{16, 2, 2, 40, 40}, 0, 3, 1, 4, 2),
		permute[float64](dims{300, 301}, 1, 0),
		permute[uint8](dims{480, 640}, 1, 0),
		sliceLast[uint8](dims{480, 640, 3}, 3, -1),
		sliceLast[float32](dims{3, 208, 416}, 416, 2),
		sliceLast[float32](dims{8400, 85}, 4, 1),
		expand[float32](dims{128, 20, 1, 20, 1}, dims{128, 20, 2, 20, 2}),
		concat[float32](dims{8400, 0}, 1, 4, 1, 1),
		concat[float32](dims{32768, 0}, 1, 2, 2),
		concat[uint8](dims{480, 640, 0}, 2, 3, 1),
		concat[float32](dims{40, 40, 0}, 2, 64, 32, 32),
		concat[float32](dims{2, 0, 40, 40}, 1, 32, 32),
	}
}

func reductionRows() []workload.Workload {
	return []workload.Workload{
		reduction("sum", tensor.Sum[float32], dims{512, 512}, 0),
		reduction("sum", tensor.Sum[float32], dims{512, 512}, 1),
		reduction("sum", tensor.Sum[float32], dims{512, 512}, 0, 1),
		reduction("sum", tensor.Sum[float32], dims{65536, 3}, 0),
		reduction("sum", tensor.Sum[float32], dims{65536, 3}, 1),
		reduction("sum", tensor.Sum[float32], dims{16384, 4, 2}, 1),
		reduction("mean", tensor.Mean[float32], dims{8, 128, 384}, 1),
		reduction("mean", tensor.Mean[float32], dims{4, 1280, 7, 7}, 2, 3),
		reduction("mean", tensor.Mean[float32], dims{8, 32, 28, 28}, 0, 2, 3),
		reduction("max", tensor.Max[float32], dims{8400, 80}, 1),
		reduction("max", tensor.Max[float32], dims{256, 32, 24}, 1),
		reduction("max", tensor.Max[uint8], dims{480, 640}, 0),
		reduction("sum", tensor.Sum[float64], dims{300, 300}, 1),
		reduction("sum", tensor.Sum[int64], dims{300, 300}, 0),
		reduction("variance", variance, dims{128, 768}, 1),
		along("cumsum", tensor.CumSum[int64], false, dims{64, 512}, 1),
		along("cumsum", tensor.CumSum[float32], false, dims{256, 256}, 0),
		along("argmin", tensor.ArgMin[float32, int64], true, dims{4096, 64}, 1),
		argMax[float32](dims{21, 128, 128}, 0),
		argMax[float32](dims{8, 32000}, 1),
		argMax[uint8](dims{256, 1000}, 1),
		softmax[float32](dims{1, 151936}, 1),
		softmax[float32](dims{1, mi}, 1),
		causalSoftmax(12, 128),
		softmax[float32](dims{4, 16, 8400}, 1),
		softmax[float32](dims{16384, 4, 2}, 1),
		softmax[float64](dims{128, 1000}, 1),
		stableArgSort[uint8](64 * ki),
	}
}

func indexingRows() []workload.Workload {
	return []workload.Workload{
		take[float32](dims{30522, 384}, 0, 512),
		take[float32](dims{100000, 16}, 0, 8192),
		take[float32](dims{8400, 85}, 1, 16),
		take[float32](dims{32, 1000, 4}, 1, 300),
		take[int64](dims{64, 2048}, 1, 512),
		takeAlong[float32](dims{256, 1000}, 1, dims{256, 100}),
		takeAlong[float32](dims{8, 1000, 64}, 1, dims{8, 100, 64}),
		pad[float32](kernels.PadConstant, dims{1, 56, 56, 64}, 0, 1, 1, 0),
		pad[float32](kernels.PadReflect, dims{1, 224, 224, 3}, 0, 3, 3, 0),
		pad[float32](kernels.PadConstant, dims{1, 960, 7, 7}, 0, 0, 1, 1),
		pad[uint8](kernels.PadConstant, dims{480, 640, 3}, 80, 16, 0),
		pad[uint8](kernels.PadEdge, dims{480, 640, 3}, 4, 4, 0),
	}
}
