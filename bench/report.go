package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/lanes/lanes/bench/internal/stopwatch"
	"github.com/lanes/lanes/dispatch"
)

type report struct {
	Machine string `json:"machine"`
	Backend string `json:"backend"`
	Go      string `json:"go"`
	Input   string `json:"input,omitempty"`
	Rows    []row  `json:"rows"`
}

type row struct {
	Name               string  `json:"name"`
	Bytes              int     `json:"bytes"` // read and written
	Nanoseconds        float64 `json:"ns"`
	GenericNanoseconds float64 `json:"generic_ns"`
	GBPerSecond        float64 `json:"gb_per_s"`
	SpeedUp            float64 `json:"speed_up"`
}

func (r report) printJSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

func (r report) printHeading(out io.Writer) {
	fmt.Fprintf(out, "lanes: %s\n%s, one thread\n", r.Machine, r.Go)
	if r.Input != "" {
		fmt.Fprintf(out, "input: %s\n", r.Input)
	}
	fmt.Fprintln(out)
}

func (r report) printTable(out io.Writer) error {
	var text strings.Builder
	var slower []string
	width := 0
	for _, row := range r.Rows {
		width = max(width, len(row.Name))
	}
	fmt.Fprintf(&text, "%-*s %10s %12s %10s %9s\n", width, "hot path", r.Backend, "throughput", "generic", "speed-up")
	for _, row := range r.Rows {
		fmt.Fprintf(&text, "%-*s %10s %7.1f GB/s %10s %8.1f×\n", width, row.Name,
			stopwatch.Format(row.Nanoseconds), row.GBPerSecond, stopwatch.Format(row.GenericNanoseconds), row.SpeedUp)
		if row.SpeedUp < 1 {
			slower = append(slower, fmt.Sprintf("  %s: %.2f×\n", row.Name, row.SpeedUp))
		}
	}
	switch {
	case r.Backend == dispatch.Generic.String():
		text.WriteString("\nNo assembly is in use, so both columns time the same code.\n")
	case slower == nil:
		text.WriteString("\nEvery result agrees with generic, and no hot path is slower.\n")
	default:
		text.WriteString("\nEvery result agrees with generic. Slower than generic:\n" + strings.Join(slower, ""))
	}
	_, err := io.WriteString(out, text.String())
	return err
}
