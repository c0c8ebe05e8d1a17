package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lanes/lanes/bench/internal/stopwatch"
)

// text is Markdown that also reads well in a terminal.
func (r report) text(o options) string {
	var versions []string
	for _, library := range slices.Sorted(maps.Keys(r.Versions)) {
		versions = append(versions, library+" "+strings.TrimPrefix(r.Versions[library], "v"))
	}
	parts := []string{fmt.Sprintf("- lanes: %s, %s\n- peers: %s\n", r.Machine, r.Go, strings.Join(versions, ", "))}
	for _, run := range r.Runs {
		heading := "### One thread\n"
		if run.Threads > 1 && (o.racesModels() || o.threads > 0) {
			heading = fmt.Sprintf("### %d threads\n", run.Threads)
		} else if run.Threads > 1 {
			heading = fmt.Sprintf("### All %d cores\n", run.Threads)
		}
		switch {
		case o.layers:
			parts = append(parts, heading, run.layerTable(usualLayer), run.layerTable(oddLayer), run.notes())
		case o.racesModels():
			parts = append(parts, heading, run.modelTable(tunedModel), run.modelTable(otherModel), run.modelTable(int8Model), run.notes())
		default:
			parts = append(parts, heading, run.table(o), run.notes())
		}
		if o.verbose {
			parts = append(parts, run.everyForm())
		}
		if o.sweep || o.broad {
			parts = append(parts, run.defeats())
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func formatRatio(ratio float64) string {
	if ratio >= 10 {
		return fmt.Sprintf("%.1f×", ratio)
	}
	return fmt.Sprintf("%.2f×", ratio)
}

func (r results) table(o options) string {
	cells := [][]string{{"workload", "lanes", "fastest peer", "its time", "ratio", "target", "share of the limit", "fastest in Go"}}
	for _, row := range r.raced() {
		peer, target, inGo := row.fastestPeer(), fmt.Sprintf("%g×", row.Target), ""
		if row.Ratio < row.Target {
			target = "missed " + target
		}
		if t := row.fastest(goPeer); t != (timing{}) {
			inGo = t.Library + ", " + stopwatch.Format(t.Nanoseconds)
		}
		cells = append(cells, []string{
			row.Name, stopwatch.Format(row.fastest(ours).Nanoseconds), peer.String(), stopwatch.Format(peer.Nanoseconds),
			formatRatio(row.Ratio), target, fmt.Sprintf("%.0f%%", 100*row.ShareOfLimit), inGo,
		})
	}
	if len(cells) == 1 {
		return ""
	}
	cells = append(cells, []string{"**geometric mean**", "", "", "", "**" + formatRatio(r.GeometricMean) + "**", "", "", ""})
	alignment := "lrlrrrrl"
	drop := func(column int) {
		alignment = alignment[:column] + alignment[column+1:]
		for i := range cells {
			cells[i] = slices.Delete(cells[i], column, column+1)
		}
	}
	if o.broad || o.photos || o.heads { // they have no peer in Go
		drop(7)
	}
	if o.broad || o.heads || r.Threads > 1 { // their rows have no targets of their own, and targets are for one thread
		drop(5)
	}
	return markdownTable(alignment, cells)
}

func (r results) notes() string {
	var text strings.Builder
	for _, row := range r.Rows {
		if row.Skipped != "" {
			fmt.Fprintf(&text, "- Skipped %s: %s.\n", row.Name, row.Skipped)
		}
		for _, form := range row.LeftOut {
			fmt.Fprintf(&text, "- Left out of %s: %v.\n", row.Name, form)
		}
	}
	return text.String()
}

func (r results) everyForm() string {
	cells := [][]string{{"workload", "form", "time"}}
	for _, row := range r.Rows {
		for _, t := range row.Timings {
			cells = append(cells, []string{row.Name, t.String(), stopwatch.Format(t.Nanoseconds)})
		}
	}
	return markdownTable("llr", cells)
}

// defeats lists the rows where a peer wins.
func (r results) defeats() string {
	var lines []string
	for _, row := range r.raced() {
		if row.Ratio < 1 {
			lines = append(lines, fmt.Sprintf("- %s: %s against %v\n", row.Name, formatRatio(row.Ratio), row.fastestPeer()))
		}
	}
	return fmt.Sprintf("A peer wins at %d of %d shapes.\n%s", len(lines), len(r.raced()), strings.Join(lines, ""))
}

// markdownTable pads cells to their columns. alignment has an l or an r for each.
func markdownTable(alignment string, cells [][]string) string {
	widths, rule := make([]int, len(alignment)), make([]string, len(alignment))
	for c := range widths {
		for _, line := range cells {
			widths[c] = max(widths[c], utf8.RuneCountInString(line[c]))
		}
		if rule[c] = strings.Repeat("-", widths[c]); alignment[c] == 'r' {
			rule[c] = rule[c][1:] + ":"
		} else {
			widths[c] = -widths[c]
		}
	}
	var text strings.Builder
	for _, line := range slices.Insert(cells, 1, rule) {
		for c, cell := range line {
			fmt.Fprintf(&text, "| %*s ", widths[c], cell)
		}
		text.WriteString("|\n")
	}
	return text.String()
}
