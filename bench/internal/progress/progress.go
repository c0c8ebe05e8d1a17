// Package progress shows which step of a long run is under way.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"
)

// Meter rewrites one line on a terminal, and elsewhere prints a line for each step.
type Meter struct {
	out         io.Writer
	terminal    bool
	step, steps int
	width       int // of the line on show
}

// New returns a Meter for a run of so many steps.
func New(out io.Writer, steps int) *Meter {
	m := &Meter{out: out, steps: steps}
	if file, ok := out.(*os.File); ok {
		info, err := file.Stat()
		m.terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return m
}

// Next announces a step.
func (m *Meter) Next(name string) {
	m.Clear()
	m.step++
	line := fmt.Sprintf("[%d/%d] %s", m.step, m.steps, name)
	if m.terminal {
		m.width = utf8.RuneCountInString(line)
	} else {
		line += "\n"
	}
	fmt.Fprint(m.out, line)
}

// Clear makes way for other output.
func (m *Meter) Clear() {
	if m.width > 0 {
		fmt.Fprintf(m.out, "\r%s\r", strings.Repeat(" ", m.width))
		m.width = 0
	}
}
