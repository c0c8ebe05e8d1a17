package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/internal/files/npy"
	"github.com/lanes/lanes/kernels/tensor"
)

// outputPaths returns where the outputs go, which must be none of the files that are read.
func outputPaths(out string, specs []tensor.FeedSpec, read []string) ([]string, error) {
	var paths []string
	switch {
	case !strings.EqualFold(filepath.Ext(out), ".npy"):
		for _, name := range fileNames(specs) {
			paths = append(paths, filepath.Join(out, name))
		}
	case len(specs) == 1:
		paths = []string{out}
	default:
		return nil, usagef("-o names one file, but the model has %d outputs: name a folder", len(specs))
	}
	for _, path := range paths {
		if err := checkReplaceable(path, read); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// checkReplaceable refuses a path that leads to one of the files that are read, or to something that is no file.
func checkReplaceable(path string, read []string) error {
	old, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if !old.Mode().IsRegular() {
		return usagef("the output %s would replace something that is not a file: choose another -o", path)
	}
	for _, source := range read {
		if info, err := os.Stat(source); err == nil && os.SameFile(old, info) {
			return usagef("an output would overwrite %s: choose another -o", source)
		}
	}
	return nil
}

// modelFiles returns a model's path, and those of its external data.
func modelFiles(model string) ([]string, error) {
	if info, err := os.Stat(model); err != nil || !info.Mode().IsRegular() { // a pipe is read only once
		return nil, err
	}
	summary, err := onnx.Describe(model)
	files := []string{model}
	for _, name := range summary.DataFiles {
		files = append(files, filepath.Join(filepath.Dir(model), name))
	}
	return files, err
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// fileNames returns a plain name for each output. They differ even where case does not count.
func fileNames(specs []tensor.FeedSpec) []string {
	const longest = 100
	names, taken := make([]string, len(specs)), map[string]bool{}
	for i, spec := range specs {
		name := strings.Trim(unsafeInName.ReplaceAllString(spec.Name, "_"), "_-")
		if name = name[:min(len(name), longest)]; !filepath.IsLocal(name) { // empty, or a device of Windows
			name = "output"
		}
		if taken[strings.ToLower(name)] {
			name = fmt.Sprintf("%s.%d", name, i) // no other name has a dot
		}
		names[i], taken[strings.ToLower(name)] = name+".npy", true
	}
	return names
}

// writeOutputs gives the files their names only when all of them are whole.
func writeOutputs(ctx context.Context, paths []string, outputs []graph.Tensor) error {
	drafts := make([]string, len(paths))
	for i, path := range paths {
		drafts[i] = filepath.Join(filepath.Dir(path), ".lanes-"+rand.Text())
		defer os.Remove(drafts[i])
		if err := writeArray(drafts[i], outputs[i]); err != nil {
			return fmt.Errorf("writing %s: %w", path, err)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	for i, draft := range drafts {
		if err := os.Rename(draft, paths[i]); err != nil {
			return err
		}
	}
	return nil
}

func writeArray(path string, t graph.Tensor) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(npy.Write(file, t.Type().String(), t.Shape(), t.Bytes()), file.Close())
}
