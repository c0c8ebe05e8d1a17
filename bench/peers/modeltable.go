package main

import (
	"fmt"
	"slices"

	"github.com/lanes/lanes/bench/internal/stopwatch"
)

// modelTable sets the models that have a target beside ONNX Runtime.
func (r results) modelTable(target float64) string {
	rows := slices.DeleteFunc(r.raced(), func(row row) bool { return row.Target != target })
	if len(rows) == 0 {
		return ""
	}
	cells := [][]string{{"model", "lanes", onnxRuntime, "ratio", "load", "its load", "peak memory", "its peak"}}
	for _, row := range rows {
		cells = append(cells, []string{
			row.Name, stopwatch.Format(row.fastest(ours).Nanoseconds), stopwatch.Format(row.of(onnxRuntime)), formatRatio(row.Ratio),
			stopwatch.Format(float64(row.Start.Took)), stopwatch.Format(float64(row.PeerStart.Took)), row.Start.peak(), row.PeerStart.peak(),
		})
	}
	return markdownTable("lrrrrrrr", append(cells, []string{"**geometric mean**", "", "", "**" + formatRatio(geometricMean(rows)) + "**", "", "", "", ""}))
}

func (s start) peak() string {
	if s.PeakBytes == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f MiB", float64(s.PeakBytes)/(1<<20))
}
