package workload

import (
	"math"
	"slices"

	"github.com/lanes/lanes/kernels"
)

// filling returns a job whose call fills n elements.
func filling[T Element](operator string, n int, call func(dst []T) error, inputs ...Array) Job {
	dst := make([]T, n)
	return Job{Operator: operator, Inputs: inputs, Call: func() error { return call(dst) }, Results: Fixed(Of(dst))}
}

func (j Job) with(options Options) Job {
	j.Options = options
	return j
}

// Where chooses between x and its reverse by a random mask.
func Where[T Float](x Tensor[T]) Job {
	cond, other := randomMask(len(x.Data)), x.reversed()
	return filling("where", len(cond), func(dst []T) error { return kernels.Where(dst, cond, x.Data, other) },
		Of(cond), Of(x.Data), Of(other))
}

func compare[T Float](x Tensor[T]) Job {
	return filling("compare", len(x.Data), func(dst []bool) error {
		return kernels.CompareScalar(dst, x.Data, 0, kernels.Greater)
	}, x.Array())
}

func maskedFill[T Float](x Tensor[T]) Job {
	mask := randomMask(len(x.Data))
	return filling("masked_fill", len(mask), func(dst []T) error { return kernels.MaskedFill(dst, x.Data, mask, -1) },
		x.Array(), Of(mask))
}

func compact[T Float](x Tensor[T]) Job {
	mask, kept := randomMask(len(x.Data)), make([]T, 0, len(x.Data))
	return Job{
		Operator: "compact", Inputs: []Array{x.Array(), Of(mask)},
		Call: func() (err error) {
			kept, err = kernels.Compact(kept[:0], x.Data, mask)
			return err
		},
		Results: func() []Array { return []Array{Of(kept)} },
	}
}

// Gather reads as many random elements as x has.
func Gather[T Float](x Tensor[T]) Job {
	idx := Indices(len(x.Data), len(x.Data))
	return filling("gather", len(idx), func(dst []T) error { return kernels.Gather(dst, x.Data, idx, kernels.Strict) },
		Of(x.Data), Of(idx))
}

func gatherRows[T Float](x Tensor[T]) Job {
	rows, cols := x.matrix()
	idx := Indices(rows, rows)
	return filling("gather_rows", len(x.Data), func(dst []T) error {
		return kernels.GatherRows(dst, x.Data, cols, idx, kernels.Strict)
	}, Of(x.Data, rows, cols), Of(idx))
}

// Pick reads one random element of each row.
func Pick[T Float](x Tensor[T]) Job {
	const cacheLine = 64
	rows, cols := x.matrix()
	matrix, idx := Of(x.Data, rows, cols), Indices(rows, cols)
	job := filling("pick", rows, func(dst []T) error { return kernels.Pick(dst, x.Data, cols, idx, kernels.Strict) },
		matrix, Of(idx))
	job.Unread = max(0, len(matrix.Data)-rows*cacheLine)
	return job
}

func maximum[T Float](x Tensor[T]) Job {
	other := x.reversed()
	return filling("maximum", len(other), func(dst []T) error { return kernels.Maximum(dst, x.Data, other) },
		Of(x.Data), Of(other))
}

// Clip limits x to [-1, 1].
func Clip[T Float](x Tensor[T]) Job {
	return filling("clip", len(x.Data), func(dst []T) error { return kernels.Clip(dst, x.Data, -1, 1) },
		Of(x.Data)).with(Options{"lo": -1, "hi": 1})
}

// ClipColumns gives neighbouring columns different bounds.
func ClipColumns[T Float](x Tensor[T]) Job {
	rows, cols := x.matrix()
	lo, hi := make([]T, cols), make([]T, cols)
	for c := range cols {
		lo[c], hi[c] = -1+T(c%4)/8, 1+T(c%3)/8
	}
	return filling("clip_columns", len(x.Data), func(dst []T) error { return kernels.ClipColumns(dst, x.Data, lo, hi) },
		Of(x.Data, rows, cols), Of(lo), Of(hi))
}

// LogSoftmax runs over the last axis.
func LogSoftmax[T Float](x Tensor[T]) Job {
	return normalizing("log_softmax", kernels.LogSoftmax[T], x)
}

func softmax[T Float](x Tensor[T]) Job { return normalizing("softmax", kernels.Softmax[T], x) }

func normalizing[T Float](operator string, call func(dst, x []T, cols int) error, x Tensor[T]) Job {
	rows, cols := x.matrix()
	job := filling(operator, len(x.Data), func(dst []T) error { return call(dst, x.Data, cols) }, Of(x.Data, rows, cols))
	job.Tolerance = SoftmaxTolerance(cols)
	return job.with(Options{"axis": 1})
}

// SoftmaxTolerance is twice the error bound of a log-softmax: each side may be off by it.
func SoftmaxTolerance(classes int) float64 {
	return 2 * 2e-6 * math.Sqrt(max(1, float64(classes)/1000))
}

// ArgSort orders each row, rising.
func ArgSort[T Float](x Tensor[T]) Job { return ordering("argsort", kernels.ArgSort[T, int64], x) }

func rank[T Float](x Tensor[T]) Job { return ordering("rank", kernels.Rank[T, int64], x) }

func ordering[T Float](operator string, call func([]int64, []T, int, kernels.Order) error, x Tensor[T]) Job {
	rows, cols := x.matrix()
	return filling(operator, len(x.Data), func(dst []int64) error { return call(dst, x.Data, cols, kernels.Ascending) },
		Of(x.Data, rows, cols))
}

// TopK finds the k largest of each row.
func TopK[T Float](x Tensor[T], k int) Job {
	rows, cols := x.matrix()
	values, indices := make([]T, rows*k), make([]int64, rows*k)
	return Job{
		Operator: "top_k", Inputs: []Array{Of(x.Data, rows, cols)}, Options: Options{"k": float64(k)},
		Call:    func() error { return kernels.TopK(values, indices, x.Data, cols, k, kernels.Descending) },
		Results: Fixed(Of(values), Of(indices)),
	}
}

// topFew takes the share of a row that 200 is of 8732.
func topFew[T Float](x Tensor[T]) Job { return TopK(x, max(1, int(int64(x.fromEnd(1))*200/8732))) }

func argMax[T Float](x Tensor[T]) Job {
	rows, cols := x.matrix()
	return filling("argmax", rows, func(dst []int64) error { return kernels.ArgMax(dst, x.Data, cols) },
		Of(x.Data, rows, cols))
}

// HardNegatives mines three negatives for each positive. The first of several axes is the batch.
func HardNegatives[T Float](loss Tensor[T]) Job {
	const ratio = 3
	rows := 1
	if len(loss.Shape) > 1 {
		rows = loss.Shape[0]
	}
	cols, labels := len(loss.Data)/rows, Labels[int64](len(loss.Data), 21)
	if slices.Max(labels) == 0 { // a small input would leave nothing to mine
		labels[0] = 1
	}
	return filling("hard_negatives", len(labels), func(dst []bool) error {
		return kernels.HardNegatives(dst, loss.Data, labels, cols, ratio, 0)
	}, Of(loss.Data, rows, cols), Of(labels, rows, cols)).with(Options{"ratio": ratio})
}

// EdgePad widens the last two axes on every side.
func EdgePad[T Float](x Tensor[T], by int) Job { return pad2D("edge_pad", x, by, kernels.PadEdge) }

func pad2D[T Float](operator string, x Tensor[T], by int, mode kernels.PadMode) Job {
	height, width := x.fromEnd(2), x.fromEnd(1)
	planes, pad := len(x.Data)/(height*width), kernels.Uniform2D(by)
	return filling(operator, planes*(height+2*by)*(width+2*by), func(dst []T) error {
		return kernels.Pad2D(dst, x.Data, height, width, pad, mode, 0)
	}, Of(x.Data, planes, height, width)).with(Options{"by": float64(by)})
}

func pad1D[T Float](x Tensor[T]) Job {
	rows, width := x.matrix()
	return filling("pad", rows*(width+2), func(dst []T) error {
		return kernels.Pad1D(dst, x.Data, width, kernels.Uniform1D(1), kernels.PadEdge, 0)
	}, x.Array())
}

func pad3D[T Float](x Tensor[T]) Job {
	depth, height, width := x.fromEnd(3), x.fromEnd(2), x.fromEnd(1)
	volumes := len(x.Data) / (depth * height * width)
	return filling("pad", volumes*(depth+2)*(height+2)*(width+2), func(dst []T) error {
		return kernels.Pad3D(dst, x.Data, depth, height, width, kernels.Uniform3D(1), kernels.PadEdge, 0)
	}, x.Array())
}

func fill[T Float](x Tensor[T]) Job {
	return filling("fill", len(x.Data), func(dst []T) error {
		kernels.Fill(dst, x.Data[0])
		return nil
	})
}

func repeat[T Float](x Tensor[T]) Job {
	return filling("repeat", 4*len(x.Data), func(dst []T) error { return kernels.Repeat(dst, x.Data, 4) }, x.Array())
}

func tile[T Float](x Tensor[T]) Job {
	return filling("tile", 4*len(x.Data), func(dst []T) error { return kernels.Tile(dst, x.Data, 4) }, x.Array())
}
