package flat_test

import (
	"slices"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/test/testkit"
)

var everyReduction = []flat.Reduction{flat.Sum, flat.Min, flat.Max, flat.AbsMax, flat.LogSumExp}

func TestPiecesReduceToTheSameBits(t *testing.T) {
	x, reductions := testkit.Normal[float32](testkit.Rand(1), flat.ReducePiece+2100), everyReduction[:1]
	if !testing.Short() {
		x, reductions = slices.Repeat(x, 5), everyReduction
	}
	for _, level := range testkit.Levels(t) {
		for _, r := range reductions {
			var pieces []float32
			for piece := range slices.Chunk(x, flat.ReducePiece) {
				pieces = append(pieces, flat.Reduce(level, r, piece))
			}
			testkit.Equal(t, "the pieces", []float32{flat.Reduce(level, r, pieces)}, []float32{flat.Reduce(level, r, x)})
		}
	}
}

func TestReduceColumns(t *testing.T) {
	shapes := [][3]int{{0, 3, 3}, {1, 5, 5}, {33, 21, 23}, {40, 3, 0}, {flat.ReduceColumnsPiece + 33, 2, 3}, {2, 1030, 1030}}
	if !testing.Short() {
		shapes = append(shapes, [3]int{35*flat.ReduceColumnsPiece + 1, 2, 2}, [3]int{70, 2100, 2101})
	}
	for _, shape := range shapes {
		rows, cols, stride := shape[0], shape[1], shape[2]
		x := testkit.Normal[float32](testkit.Rand(rows), rows*stride+cols)
		for _, r := range everyReduction {
			want, column := make([]float64, cols), make([]float64, rows)
			for j := range want {
				for i := range column {
					column[i] = float64(x[i*stride+j])
				}
				want[j] = flat.Reduce(dispatch.Generic, r, column)
			}
			for _, level := range testkit.Levels(t) {
				got := make([]float32, cols)
				flat.ReduceColumns(level, r, got, x, rows, stride)
				testkit.Near(t, "the columns", got, want, 2e-7*float64(rows), 1e-6)
				testkit.Equal(t, "the last column in pieces", lastColumnInPieces(level, r, x[cols-1:], rows, stride), got[cols-1:])
			}
		}
	}
}

func lastColumnInPieces(level dispatch.Level, r flat.Reduction, x []float32, rows, stride int) []float32 {
	const piece = flat.ReduceColumnsPiece
	pieces, result := make([]float32, (rows+piece-1)/piece), make([]float32, 1)
	for i := range pieces {
		flat.ReduceColumns(level, r, pieces[i:i+1], x[i*piece*stride:], min(piece, rows-i*piece), stride)
	}
	flat.ReduceColumns(level, r, result, pieces, len(pieces), 1)
	return result
}
