package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

func printHeader(out io.Writer, field []contender) {
	cells := []string{"workload"}
	for _, c := range field {
		cells = append(cells, c.name)
	}
	for _, peer := range field[1:] {
		cells = append(cells, peer.name+" / "+field[0].name)
	}
	fmt.Fprintf(out, "| %s |\n|---|%s\n", strings.Join(cells, " | "), strings.Repeat("--:|", len(cells)-1))
}

// printRow prints each contender's time and its ratio to the first one's, both as medians over the races.
func printRow(out io.Writer, name string, races [][]float64) {
	var timeCells, ratioCells string
	for c := range races[0] {
		var times, ratios []float64
		for _, race := range races {
			times, ratios = append(times, race[c]), append(ratios, race[c]/race[0])
		}
		timeCells += fmt.Sprintf(" %.2f |", median(times))
		if c > 0 {
			ratioCells += fmt.Sprintf(" %.2f× |", median(ratios))
		}
	}
	fmt.Fprintf(out, "| %s |%s%s\n", name, timeCells, ratioCells)
}

func median(values []float64) float64 {
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}
