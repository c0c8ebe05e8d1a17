package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// fuzzed is a package and its fuzz targets.
type fuzzed struct {
	dir     string
	targets []string
}

var declaration = regexp.MustCompile(`(?m)^func (Fuzz\w*)\(\w+ \*testing\.F\)`)

func findTargets(pattern string) ([]fuzzed, error) {
	filter, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	const format = `.{{slice .ImportPath (len .Module.Path)}} {{join .TestGoFiles " "}} {{join .XTestGoFiles " "}}`
	listing, err := exec.Command("go", "list", "-f", format, "./...").Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	var packages []fuzzed
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		p := fuzzed{dir: strings.TrimPrefix(fields[0], "./")}
		for _, file := range fields[1:] {
			source, err := os.ReadFile(filepath.Join(p.dir, file))
			if err != nil {
				return nil, fmt.Errorf("%w (run this from the root of the module)", err)
			}
			for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
				if filter.MatchString(p.dir + "/" + match[1]) {
					p.targets = append(p.targets, match[1])
				}
			}
		}
		if len(p.targets) > 0 {
			packages = append(packages, p)
		}
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("no fuzz target matches %q", pattern)
	}
	return packages, nil
}
