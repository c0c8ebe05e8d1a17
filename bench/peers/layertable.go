package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/lanes/lanes/bench/internal/stopwatch"
)

const onnxRuntime = "ONNX Runtime"

// of returns a library's best time, or 0.
func (r row) of(library string) float64 {
	if at := slices.IndexFunc(r.Timings, func(t timing) bool { return t.Library == library }); at >= 0 {
		return r.Timings[at].Nanoseconds
	}
	return 0
}

// layerTable sets the layers that have a target beside each peer. Its ratios are to ONNX Runtime.
func (r results) layerTable(target float64) string {
	cells := [][]string{{"layer", "lanes", onnxRuntime, "ratio", "ratio, channels last", "PyTorch", gonum, "share of the peak"}}
	if r.Threads > 1 {
		cells[0][7] = "gain over one worker"
	}
	duration := func(nanoseconds float64) string {
		if nanoseconds == 0 {
			return ""
		}
		return stopwatch.Format(nanoseconds)
	}
	meanLog, rows := 0.0, slices.DeleteFunc(r.raced(), func(row row) bool { return row.Target != target })
	for _, row := range rows {
		our, their := row.fastest(ours).Nanoseconds, row.of(onnxRuntime)
		last, share := "", fmt.Sprintf("%.0f%%", 100*row.ShareOfLimit)
		if t := row.fastest(channelsLast); t != (timing{}) {
			last = formatRatio(their / t.Nanoseconds)
		}
		if r.Threads > 1 {
			share = formatRatio(row.fastest(oneWorker).Nanoseconds / our)
		}
		cells = append(cells, []string{row.Name, duration(our), duration(their), formatRatio(their / our), last, duration(row.of("PyTorch")), duration(row.of(gonum)), share})
		meanLog += math.Log(their/our) / float64(len(rows))
	}
	if len(rows) == 0 {
		return ""
	}
	return markdownTable("lrrrrrrr", append(cells, []string{"**geometric mean**", "", "", "**" + formatRatio(math.Exp(meanLog)) + "**", "", "", "", ""}))
}
