package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/lanes/lanes/kernels/tensor"
)

// printable escapes whatever a terminal might obey. All text that comes from a file goes through it.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text { // a stray byte comes as U+FFFD
		if unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

// table aligns the columns of lines. A line of one cell, or none, ends a block of them.
type table struct{ *tabwriter.Writer }

func newTable(w io.Writer) table { return table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (t table) line(cells ...string) {
	const widest = 400 // or one long name would pad every line
	for i, cell := range cells {
		if utf8.RuneCountInString(cell) > widest {
			cell = fmt.Sprintf("%.*s…", widest, cell)
		}
		cells[i] = printable(cell)
	}
	fmt.Fprintln(t, strings.Join(cells, "\t"))
}

func (t table) heading(text string) {
	t.line()
	t.line(text)
}

// formatShape writes a shape as [batch, 3, ?, 224]. names may be nil.
func formatShape(shape []int, names []string) string {
	axes := make([]string, len(shape))
	for i, size := range shape {
		switch {
		case size != tensor.Dynamic:
			axes[i] = strconv.Itoa(size)
		case i < len(names) && names[i] != "":
			axes[i] = names[i]
		default:
			axes[i] = "?"
		}
	}
	return "[" + strings.Join(axes, ", ") + "]"
}

func formatSpec(spec tensor.FeedSpec) string {
	if spec.Unchecked {
		return fmt.Sprintf("%q (%v, any shape)", spec.Name, spec.Type)
	}
	return fmt.Sprintf("%q (%v %s)", spec.Name, spec.Type, formatShape(spec.Shape, nil))
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()*1000) }

func mebibytes(bytes float64) string { return fmt.Sprintf("%.1f MiB", bytes/(1<<20)) }
