package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lanes/lanes/dispatch"
)

const pageName = "performance.md"

// readPage returns what stands before and after the results of a race at a level, markers included.
func readPage(o options, level dispatch.Level) (before, after string, err error) {
	path, section := filepath.Join(o.docs, pageName), strings.Join(append(o.chosen(), level.String()), " ")
	page, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	begin, end := fmt.Sprintf("<!-- begin %s -->", section), fmt.Sprintf("<!-- end %s -->", section)
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", "", fmt.Errorf("%s needs the line %q, and later %q", path, begin, end)
	}
	return before + begin, end + after, nil
}

// publish replaces the race's results on the page. Those of the main race get a chart beside it.
func (r report) publish(o options, level dispatch.Level) error {
	before, after, err := readPage(o, level)
	if err != nil {
		return err
	}
	if len(o.chosen()) == 0 {
		chart := fmt.Sprintf("performance-%v.svg", level)
		before += fmt.Sprintf("\n\n![Speed-up over the fastest peer, for each workload](%s)", chart)
		err = r.drawChart(filepath.Join(o.docs, chart))
	}
	o.verbose = false
	page := fmt.Sprintf("%s\n\n%s\n%s", before, r.text(o), after)
	return errors.Join(err, os.WriteFile(filepath.Join(o.docs, pageName), []byte(page), 0o644))
}
