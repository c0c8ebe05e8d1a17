package workload

import (
	"slices"

	"github.com/lanes/lanes/kernels"
)

// hotPath is a public function, and shapes of input that it usually gets.
type hotPath[T Float] struct {
	name   string
	build  func(Tensor[T]) Job
	shapes [][]int
}

func hotPaths[T Float]() []hotPath[T] {
	flat, scores, planes := [][]int{{32 * Ki}}, [][]int{{32, 8732}}, [][]int{{64, 56, 56}}
	padded := func(mode kernels.PadMode) func(Tensor[T]) Job {
		return func(x Tensor[T]) Job { return pad2D("pad", x, 1, mode) }
	}
	return []hotPath[T]{
		{"Where", Where[T], flat},
		{"CompareScalar", compare[T], flat},
		{"MaskedFill", maskedFill[T], flat},
		{"Compact", compact[T], flat},
		{"Gather", Gather[T], flat},
		{"GatherRows", gatherRows[T], [][]int{{8732, 4}}},
		{"Pick", Pick[T], [][]int{{8732, 21}}},
		{"Maximum", maximum[T], flat},
		{"Clip", Clip[T], flat},
		{"ClipColumns", ClipColumns[T], [][]int{{8732, 4}}},
		{"LogSoftmax", LogSoftmax[T], [][]int{{8732, 2}, {8732, 21}, {8732, 81}, {256, 1000}}},
		{"Softmax", softmax[T], [][]int{{8732, 21}}},
		{"ArgSort", ArgSort[T], [][]int{{8732, 21}, {32, 8732}}},
		{"Rank", rank[T], scores},
		{"TopK", topFew[T], scores},
		{"ArgMax", argMax[T], [][]int{{8732, 21}, {256, 1000}}},
		{"HardNegatives", HardNegatives[T], scores},
		{"Pad1D-edge", pad1D[T], [][]int{{256, 1000}}},
		{"Pad2D-edge", padded(kernels.PadEdge), planes},
		{"Pad2D-reflect", padded(kernels.PadReflect), planes},
		{"Pad2D-wrap", padded(kernels.PadWrap), planes},
		{"Pad2D-constant", padded(kernels.PadConstant), planes},
		{"Pad3D-edge", pad3D[T], planes},
		{"Fill", fill[T], flat},
		{"Repeat", repeat[T], flat},
		{"Tile", tile[T], flat},
	}
}

func onNormal(path hotPath[float32], shape []int) Workload {
	return Workload{Name: path.name + " " + Size(shape...), Build: func() Job { return path.build(Normal(0, shape...)) }}
}

// HotPaths returns each hot path on normal values, at its usual shapes.
func HotPaths() (all []Workload) {
	for _, path := range hotPaths[float32]() {
		for _, shape := range path.shapes {
			all = append(all, onNormal(path, shape))
		}
	}
	return all
}

// HotPathsOn returns each hot path on x.
func HotPathsOn[T Float](x Tensor[T]) (all []Workload) {
	for _, path := range hotPaths[T]() {
		all = append(all, Workload{Name: path.name + " " + Size(x.Shape...), Build: func() Job { return path.build(x) }})
	}
	return all
}

// Sweep returns each hot path at sizes from 64 elements up, some of which leave a partial vector.
func Sweep() (all []Workload) {
	for _, path := range hotPaths[float32]() {
		for _, usual := range path.shapes {
			for _, n := range []int{64, 100, 256, 1000, 4 * Ki, 64 * Ki, Mi} {
				next := onNormal(path, resized(usual, n))
				if !slices.ContainsFunc(all, func(w Workload) bool { return w.Name == next.Name }) {
					all = append(all, next)
				}
			}
		}
	}
	return all
}

// resized returns a shape of n elements or a few more, whose rows or planes are the usual ones if they fit.
func resized(usual []int, n int) []int {
	switch len(usual) {
	case 1:
		return []int{n}
	case 2:
		cols := min(usual[1], n)
		return []int{(n + cols - 1) / cols, cols}
	}
	side := usual[2]
	for (side-1)*(side-1) >= n {
		side--
	}
	return []int{(n + side*side - 1) / (side * side), side, side}
}
