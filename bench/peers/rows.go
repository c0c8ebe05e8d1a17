package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/lanes/lanes/bench/internal/workload"
)

type (
	floats32 = workload.Tensor[float32]
	builder  = func(floats32) workload.Job
)

const (
	ki = workload.Ki
	mi = workload.Mi
)

// onNormal returns a row that runs on normal values. Its name has a %s for their shape.
func onNormal(name string, target float64, build builder, shape ...int) workload.Workload {
	return workload.Workload{
		Name: fmt.Sprintf(name, workload.Size(shape...)), Target: target,
		Build: func() workload.Job { return build(workload.Normal(0, shape...)) },
	}
}

func edgePad(by int) builder { return func(x floats32) workload.Job { return workload.EdgePad(x, by) } }

func topK(k int) builder { return func(x floats32) workload.Job { return workload.TopK(x, k) } }

// top200 lets the peers leave their results unsorted, which is faster. Ours are sorted.
func top200(x floats32) workload.Job {
	job := workload.TopK(x, 200)
	job.Options["any_order"] = 1
	return job
}

// raceRows returns the rows of the published table.
func raceRows() []workload.Workload {
	return []workload.Workload{
		onNormal("where, %s", 3, workload.Where, 32*ki),
		onNormal("where, %s", 2, workload.Where, 16*mi),
		onNormal("clip, %s", 1.1, workload.Clip, 32*ki),
		onNormal("clip, %s", 1, workload.Clip, 16*mi),
		onNormal("clip columns, %s", 8, workload.ClipColumns, 8732, 4),
		onNormal("gather, %s of %[1]s", 0.95, workload.Gather, 32*ki),
		onNormal("pick, %s", 1.4, workload.Pick, 8732, 21),
		onNormal("log-softmax, %s", 2, workload.LogSoftmax, 8732, 21),
		onNormal("log-softmax, %s", 1.4, workload.LogSoftmax, 8732, 81),
		onNormal("log-softmax, %s", 1, workload.LogSoftmax, 256, 1000),
		onNormal("log-softmax, %s over axis 1", 2.5, logSoftmaxOverChannels, 1, 19, 256, 256),
		onNormal("stable argsort, %s", 4, workload.ArgSort, 32, 8732),
		onNormal("stable argsort, %s", 3, workload.ArgSort, mi),
		onNormal("top-200 of %s", 2, top200, 32, 8732),
		onNormal("hard negatives, %s, ratio 3", 10, workload.HardNegatives, 32, 8732),
		onNormal("edge pad by 1, %s", 1.2, edgePad(1), 64, 56, 56),
		onNormal("edge pad by 3, %s", 0.95, edgePad(3), 3, 640, 640),
		onNormal("multibox loss value, %s", 4, multiBoxLoss, 32, 8732, 21),
		{Name: "NMS, 4,000 boxes around 200 objects", Target: 10, Build: suppression},
		{Name: "letterbox, 1920×1080 BGR to 3×640×640", Target: 1.5, Build: letterbox},
		yoloRow(2),
		{Name: "IoU, 8732×50", Target: 3, Build: overlap},
		onNormal("cross-entropy with gradient, %s", 4, crossEntropy, 2, 19, 256, 256),
		onNormal("abs-max fake quantisation, %s", 1.5, fakeQuantisation, 256*ki),
		onNormal("heatmap peaks, %s", 1, heatmapPeaks, 32, 17, 64, 48),
	}
}

// sweepRows returns the neighbours of the hot paths' rows, among which a cliff would show.
func sweepRows() (all []workload.Workload) {
	add := func(name string, build builder, shape ...int) { all = append(all, onNormal(name, 1, build, shape...)) }
	for _, n := range []int{16, 100, 1000, 4 * ki, 64 * ki, 256 * ki, mi, 4 * mi, 64 * mi} {
		add("where, %s", workload.Where, n)
		add("clip, %s", workload.Clip, n)
		add("gather, %s", workload.Gather, n)
		add("top-10 of %s", topK(10), n)
		add("stable argsort, %s", workload.ArgSort, n)
		add("log-softmax, %s", workload.LogSoftmax, n)
		if n >= 1000 { // with fewer there may be no positive
			add("hard negatives, %s", workload.HardNegatives, n)
		}
	}
	for _, cols := range []int{2, 3, 4, 8, 9, 16, 17, 33, 64, 65, 129, 300, 1000, 4096, 32000} {
		rows := 128 * ki / cols
		add("log-softmax, %s", workload.LogSoftmax, rows, cols)
		add("clip columns, %s", workload.ClipColumns, rows, cols)
		add("pick, %s", workload.Pick, rows, cols)
		add("stable argsort, %s", workload.ArgSort, rows, cols)
		add("top-1 of %s", topK(1), rows, cols)
		if cols > 5 {
			add("top-5 of %s", topK(5), rows, cols)
		}
	}
	for _, side := range []int{7, 14, 28, 56, 112, 224, 640, 2048} {
		for _, by := range []int{1, 3} {
			add(fmt.Sprintf("edge pad by %d, %%s", by), edgePad(by), max(3, 200_000/(side*side)), side, side)
		}
	}
	for _, k := range []int{1, 2, 16, 64, 200, 1000, 4366, 8732} {
		add(fmt.Sprintf("top-%d of %%s", k), topK(k), 16, 8732)
	}
	for _, keys := range keyOrders {
		for _, shape := range [][]int{{2048, 64}, {16, 8732}, {mi}} {
			k := min(200, shape[len(shape)-1]/8)
			add("stable argsort, %s, "+keys.name, keys.before(workload.ArgSort), shape...)
			add(fmt.Sprintf("top-%d of %%s, %s", k, keys.name), keys.before(topK(k)), shape...)
		}
	}
	return all
}

// keyOrder rewrites a row of normal values.
type keyOrder struct {
	name    string
	arrange func(row []float32)
}

var keyOrders = []keyOrder{
	{"sorted", slices.Sort[[]float32]},
	{"reversed", func(row []float32) {
		slices.Sort(row)
		slices.Reverse(row)
	}},
	{"constant", func(row []float32) { clear(row) }},
	{"a tenth NaN", func(row []float32) {
		const ninthDecile = 1.2816
		for i, value := range row {
			if value > ninthDecile {
				row[i] = float32(math.NaN())
			}
		}
	}},
}

func (k keyOrder) before(build builder) builder {
	return func(x floats32) workload.Job {
		for row := range slices.Chunk(x.Data, x.Shape[len(x.Shape)-1]) {
			k.arrange(row)
		}
		return build(x)
	}
}
