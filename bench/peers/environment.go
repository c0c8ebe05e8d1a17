package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// environment is a conda environment, and the modules of python/ that run in it.
type environment struct {
	folder            string
	packages, modules []string
}

var environments = []environment{
	{
		"peers",
		[]string{"python=3.11", "torchvision=0.28.0=cpu*", "onnxruntime=1.26.0=*cpu*", "onnx", "numpy=2.4"},
		[]string{"hot_paths", "domain", "heads", "broad", "layers", "models", "pillow"},
	},
	{"peers-opencv", []string{"python=3.11", "py-opencv=4.13.0=headless*", "numpy=2.4"}, []string{"opencv", "opencv_broad", "opencv_photos"}},
}

// python returns the environment's interpreter, after creating the environment if it is missing.
func (e environment) python() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "lanes", e.folder)
	python := filepath.Join(prefix, "bin", "python")
	if runtime.GOOS == "windows" {
		python = filepath.Join(prefix, "python.exe")
	}
	if _, err := os.Stat(python); !errors.Is(err, fs.ErrNotExist) {
		return python, err
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		return "", fmt.Errorf("%s is missing, and creating it needs micromamba: %w", prefix, err)
	}
	fmt.Fprintf(os.Stderr, "Creating %s from conda-forge. This happens once.\n", prefix)
	arguments := []string{"create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	create := exec.Command("micromamba", append(arguments, e.packages...)...)
	create.Stdout, create.Stderr = os.Stderr, os.Stderr
	if err := create.Run(); err != nil {
		return "", fmt.Errorf("creating %s: %w; delete what there is of it before trying again", prefix, err)
	}
	return python, nil
}

// peerVariables returns the given environment variables, changed so that the peers run at their best.
func peerVariables(inherited []string, threads int) []string {
	// These would hold OpenBLAS to the kernels of another CPU, or bring in other packages.
	harmful := []string{"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONPATH", "PYTHONHOME"}
	variables := slices.DeleteFunc(slices.Clone(inherited), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(harmful, name)
	})
	for _, library := range []string{"OMP", "MKL", "OPENBLAS"} {
		variables = append(variables, fmt.Sprintf("%s_NUM_THREADS=%d", library, threads))
	}
	return append(variables,
		// glibc keeps freed memory, so temporaries cost no page faults.
		"MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=17179869184",
		// OpenMP threads spin between calls, but not into the next contender's turn.
		"KMP_BLOCKTIME=5",
	)
}
