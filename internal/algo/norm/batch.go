package norm

import (
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
)

// Batch normalises each channel by a given mean and variance.
func Batch[T elem.Float](o Operands[T], im Images, mean, variance []T) {
	job := batchJob[T]{Operands: o, planes: !im.ChannelsLast && im.Pixels > 1, cols: im.Pixels}
	width := im.Channels
	if !job.planes {
		width = im.rowWidth(len(o.X) / im.Channels)
		job.cols = width
	}
	ms, loan := borrowMappings[T](width)
	for c := range im.Channels {
		ms.set(c, o.forChannel(mapping{pivot: float64(mean[c]), gain: o.gainFor(float64(variance[c]))}, c))
	}
	ms.repeat(im.Channels)
	job.mappings = ms
	parallel.For(job, (len(o.X)-1)/job.cols+1, parallel.Cheap.Of(len(o.X)).On(o.Crew))
	loan.Release()
}

// batchJob has an item for each row: a plane, or a few pixels.
type batchJob[T elem.Float] struct {
	Operands[T]
	mappings[T]
	planes bool
	cols   int
}

func (j batchJob[T]) Run(from, to int) {
	if !j.planes {
		x := j.X[from*j.cols:]
		j.mapColumns(j.Level, j.Dst[from*j.cols:], x[:min(len(x), (to-from)*j.cols)])
		return
	}
	for channels := len(j.pivots); from < to; {
		first := from % channels
		end := min(to, from+channels-first)
		j.mapRows(j.Level, j.Dst[from*j.cols:], j.X[from*j.cols:end*j.cols], first, j.cols, nil, nil)
		from = end
	}
}
