package main

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/lanes/lanes/graph/quantize"
)

// costs is the size of a model's files, and the time of one run.
type costs struct {
	bytes int64
	time  time.Duration
}

func printReport(stdout io.Writer, path string, r quantize.Report, before, after costs) error {
	t := newTable(stdout)
	t.line("SNR, dB", "weights", "operator", "layer", "is")
	var layers, weights, allWeights int
	for _, l := range r.Layers {
		form, ratio := "float", decibels(l.SNR)
		if allWeights += l.Weights; l.Int8 {
			form, layers, weights = "int8", layers+1, weights+l.Weights
		}
		if l.Note != "" {
			form += ": " + l.Note
		}
		if l.Estimated {
			ratio = "~" + ratio
		}
		t.line(ratio, fmt.Sprint(l.Weights), l.Op, l.Name, form)
	}
	t.line()
	t.line("int8", fmt.Sprintf("%d of %d layers, with %.1f%% of the weights", layers, len(r.Layers), 100*float64(weights)/float64(allWeights)))
	t.line("SNR", fmt.Sprintf("%s dB at the outputs, on %d of %d samples", decibels(r.SNR), r.Kept, r.Samples))
	if !math.IsInf(r.Budget, -1) {
		t.line("budget", decibels(r.Budget)+" dB; a lower -budget quantises more layers, and a higher one fewer")
	}
	if before.bytes > 0 {
		t.line("size", fmt.Sprintf("%d bytes before, %d after: %.3f of it", before.bytes, after.bytes, float64(after.bytes)/float64(before.bytes)))
	}
	t.line("time", fmt.Sprintf("%s ms before, %s after: %.2f times as fast", milliseconds(before.time), milliseconds(after.time), float64(max(before.time, 1))/float64(max(after.time, 1))))
	t.line("wrote", path)
	return t.Flush()
}

func decibels(ratio float64) string {
	if math.IsNaN(ratio) {
		return "-"
	}
	return fmt.Sprintf("%.1f", ratio)
}
