package norm

import (
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
)

// Layer normalises each row, with a scale and a bias for each column. Unless
// centred, it takes the mean to be 0, and so divides by the root mean square.
func Layer[T elem.Float](o Operands[T], cols int, centred bool) {
	parallel.For(layerJob[T]{o, cols, centred}, len(o.X)/cols, cost.Of(len(o.X)).On(o.Crew))
}

// layerJob has an item for each row.
type layerJob[T elem.Float] struct {
	Operands[T]
	cols    int
	centred bool
}

func (j layerJob[T]) Run(from, to int) {
	var measured [mostTileRows]moments
	step := tileRows(j.cols)
	ms, loan := borrowMappings[T](step)
	for ; from < to; from += step {
		rows := measured[:min(step, to-from)]
		x := j.X[from*j.cols:][:len(rows)*j.cols]
		measureRows(j.Level, rows, x, j.cols, j.centred)
		for i, row := range rows {
			ms.set(i, j.standardize(row))
		}
		ms.mapRows(j.Level, j.Dst[from*j.cols:], x, 0, j.cols, j.Scale, j.Bias)
	}
	loan.Release()
}
