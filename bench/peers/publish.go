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

// readPage returns what stands before and after the results of a level, markers included.
func readPage(folder string, level dispatch.Level) (before, after string, err error) {
	path := filepath.Join(folder, pageName)
	page, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	begin, end := fmt.Sprintf("<!-- begin %v -->", level), fmt.Sprintf("<!-- end %v -->", level)
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", "", fmt.Errorf("%s needs the line %q, and later %q", path, begin, end)
	}
	return before + begin, end + after, nil
}

// publish replaces the level's results on the page, and draws their chart beside it.
func (r report) publish(folder string, level dispatch.Level) error {
	before, after, err := readPage(folder, level)
	if err != nil {
		return err
	}
	chart := fmt.Sprintf("performance-%v.svg", level)
	page := fmt.Sprintf("%s\n\n![Speed-up over the fastest peer, for each workload](%s)\n\n%s\n%s", before, chart, r.text(options{}), after)
	return errors.Join(
		os.WriteFile(filepath.Join(folder, pageName), []byte(page), 0o644),
		r.drawChart(filepath.Join(folder, chart)),
	)
}
