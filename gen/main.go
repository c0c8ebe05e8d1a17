// Command gen writes the repository's generated files. Run it with
// `go generate ./...`, or as `go run . [family...]` from this folder.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/kernels"
)

const root = ".."

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}

// run generates the named families, or with no names everything.
func run(only []string) error {
	files := emit.Files{}
	families := kernels.Families()
	for _, name := range only {
		if !slices.ContainsFunc(families, func(f emit.Family) bool { return f.Name == name }) {
			return fmt.Errorf("there is no family %q", name)
		}
	}
	for _, family := range families {
		if len(only) > 0 && !slices.Contains(only, family.Name) {
			continue
		}
		generated, err := emit.Generate(family)
		if err != nil {
			return err
		}
		maps.Copy(files, generated)
	}
	if len(only) == 0 {
		table, err := emit.Table(families)
		if err != nil {
			return err
		}
		files["docs/kernels.md"] = table
		if err := removeStale(files); err != nil {
			return err
		}
	}
	for path, content := range files {
		path = filepath.Join(root, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// removeStale deletes generated files that no family makes any more.
func removeStale(current emit.Files) error {
	for _, dir := range []string{"asm", "dispatch", "fuzz", "internal/test/testers"} {
		err := fs.WalkDir(os.DirFS(root), dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || current[path] != nil {
				return err
			}
			content, err := os.ReadFile(filepath.Join(root, path))
			if err == nil && bytes.HasPrefix(content, []byte(emit.Header)) {
				err = os.Remove(filepath.Join(root, path))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
