package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
)

// progress tells how far the stages of a long job have come. On a terminal a stage keeps
// rewriting one line. Elsewhere, as in a log, it gets a line for each quarter.
type progress struct {
	out      io.Writer
	terminal bool

	stage   string
	quarter int
	open    bool // a line has not been ended
}

func newProgress(out io.Writer) progress {
	p := progress{out: out}
	if file, ok := out.(*os.File); ok {
		info, err := file.Stat()
		p.terminal = err == nil && info.Mode()&fs.ModeCharDevice != 0
	}
	return p
}

func (p *progress) show(stage string, done, total int) {
	text, quarter := fmt.Sprintf("%s: %d of %d", stage, done, total), 4*done/total
	if stage != p.stage {
		p.endLine()
	}
	switch {
	case p.terminal:
		fmt.Fprint(p.out, "\r", text)
		p.open = true
	case stage != p.stage || quarter != p.quarter:
		p.say(text)
	}
	p.stage, p.quarter = stage, quarter
}

func (p *progress) say(text string) {
	p.endLine()
	fmt.Fprintln(p.out, printable(text))
}

func (p *progress) endLine() {
	if p.open {
		fmt.Fprintln(p.out)
	}
	p.open = false
}
