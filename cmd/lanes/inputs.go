package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/files/npy"
	"github.com/lanes/lanes/internal/files/photo"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

// assign returns a file, or "", for each input. Files without a name go, in order, to the inputs that are left.
func assign(specs []tensor.FeedSpec, args []string) ([]string, error) {
	files := make([]string, len(specs))
	var unnamed []string
	for _, arg := range args {
		at, file := cutName(specs, arg)
		switch name, _, hasName := strings.Cut(arg, "="); {
		case file == "":
			return nil, usagef("the argument %q names no file", arg)
		case at >= 0 && files[at] != "":
			return nil, usagef("the input %q has two files", specs[at].Name)
		case at >= 0:
			files[at] = file
		case hasName && !exists(arg):
			return nil, usagef("the model has no input %q: it takes %s", name, formatSpecs(specs))
		default:
			unnamed = append(unnamed, file)
		}
	}
	for _, file := range unnamed {
		at := slices.Index(files, "")
		if at < 0 {
			return nil, usagef("got %d input files, but the model takes %s", len(args), formatSpecs(specs))
		}
		files[at] = file
	}
	return files, nil
}

// cutName splits NAME=VALUE. If arg starts with no input's name, it returns -1 and all of arg.
func cutName(specs []tensor.FeedSpec, arg string) (input int, value string) {
	for i, spec := range specs {
		if value, found := strings.CutPrefix(arg, spec.Name+"="); found {
			return i, value
		}
	}
	return -1, arg
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func formatSpecs(specs []tensor.FeedSpec) string {
	if len(specs) == 0 {
		return "no input"
	}
	var all []string
	for _, spec := range specs {
		all = append(all, formatSpec(spec))
	}
	return strings.Join(all, ", ")
}

// readInputs leaves absent the inputs that have no file.
func readInputs(specs []tensor.FeedSpec, files []string, photos *photoFlags) ([]graph.Tensor, error) {
	inputs := make([]graph.Tensor, len(specs))
	for i, path := range files {
		if path == "" {
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		inputs[i], err = readInput(specs[i], file, photos)
		if file.Close(); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return inputs, photos.checkUsed()
}

func readInput(spec tensor.FeedSpec, file *os.File, photos *photoFlags) (graph.Tensor, error) {
	r := bufio.NewReader(file)
	if npy.Starts(r) || slices.Contains([]string{".npy", ".npz"}, extension(file.Name())) {
		return readArray(spec, r)
	}
	img, orientation, err := vision.ReadPhoto(r, 0)
	err = cmp.Or(errors.Unwrap(err), err) // without the function's name
	if errors.Is(err, photo.ErrFormat) {
		err = fmt.Errorf("not a .npy file, and %w", err)
	}
	if err != nil {
		return graph.Tensor{}, err
	}
	return photos.toTensor(spec, img, orientation)
}

func readArray(spec tensor.FeedSpec, r io.Reader) (graph.Tensor, error) {
	var (
		stored tensor.Type
		shape  []int
	)
	mismatch := func(held string, cause error) error {
		return fmt.Errorf("it holds %s, but the input is %s, and %w", held, formatSpec(spec), cause)
	}
	array, err := npy.Read(r, func(a npy.Array) error {
		var known bool
		if stored, known = typeNamed(a.Type); !known {
			return mismatch(a.Type, fmt.Errorf("that type is not converted: save it after astype(%q)", numPyType(spec.Type)))
		}
		if shape = a.Shape; len(shape) > 0 && len(shape) == len(spec.Shape)-1 { // one sample, without its batch
			shape = slices.Concat([]int{1}, shape)
		}
		if !fits(spec, shape) {
			return fmt.Errorf("it has the shape %s, which does not fit the input %s", formatShape(a.Shape, nil), formatSpec(spec))
		}
		return nil
	})
	if err != nil {
		return graph.Tensor{}, err
	}
	input := graph.Zeros(stored, shape...)
	copy(input.Bytes(), array.Bytes())
	if input, err = convert(input, spec.Type); err != nil {
		return input, mismatch(array.Type, err)
	}
	return input, nil
}

func fits(spec tensor.FeedSpec, shape []int) bool {
	return spec.Unchecked || slices.EqualFunc(spec.Shape, shape, func(want, got int) bool { return want == tensor.Dynamic || want == got })
}
