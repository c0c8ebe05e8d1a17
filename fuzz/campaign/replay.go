package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/lanes/lanes/dispatch"
)

// runner returns the architecture of a level, and the emulator that it needs on this machine.
func runner(level string) (goarch string, emulator []string, err error) {
	if slices.ContainsFunc(dispatch.Available(), func(l dispatch.Level) bool { return l.String() == level }) {
		return runtime.GOARCH, nil, nil
	}
	switch level {
	case "neon":
		return "arm64", []string{"qemu-aarch64"}, nil
	case "avx2", "avx512":
		script, err := filepath.Abs(".ci/avx512-exec")
		return "amd64", []string{script}, err
	}
	return "", nil, fmt.Errorf("-replay is %q, want avx2, avx512 or neon", level)
}

// replay runs each package's targets in a folder where the corpus stands in for their seeds.
func replay(packages []fuzzed, level, corpus, work string) error {
	goarch, emulator, err := runner(level)
	if err != nil {
		return err
	}
	env := append(os.Environ(), "GOARCH="+goarch, "CGO_ENABLED=0", "LANES_TEST_ISA="+level, "LANES_EMU_TIMEOUT=14400")
	binary, total := filepath.Join(work, "replay.test"), 0
	var findings []error
	for _, p := range packages {
		dir := filepath.Join(work, p.dir)
		build := exec.Command("go", "test", "-c", "-o", binary, "./"+p.dir)
		build.Env = env
		_, err := output(build)
		if err = errors.Join(err,
			copyIfThere(filepath.Join(dir, "testdata"), filepath.Join(p.dir, "testdata")),
			copyIfThere(filepath.Join(dir, "testdata", "fuzz"), filepath.Join(corpus, p.dir)),
		); err != nil {
			return err
		}
		args := slices.Concat(emulator, []string{binary, "-test.v", "-test.run=^(" + strings.Join(p.targets, "|") + ")$"})
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, env
		log, err := output(cmd)
		passed := bytes.Count(log, []byte("    --- PASS"))
		total += passed
		if err != nil {
			findings = append(findings, err)
		}
		fmt.Printf("%-20s %6d inputs passed\n", p.dir, passed)
	}
	fmt.Printf("%s: %d inputs passed, %d packages failed\n", level, total, len(findings))
	return errors.Join(findings...)
}

func copyIfThere(dst, src string) error {
	if _, err := os.Stat(src); errors.Is(err, fs.ErrNotExist) {
		return os.MkdirAll(dst, 0o755)
	}
	return os.CopyFS(dst, os.DirFS(src))
}
