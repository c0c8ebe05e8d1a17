package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/graph/quantize"
	"github.com/lanes/lanes/internal/files/npy"
)

// int8Model is the target of a quantised model.
const int8Model = 1.0

// A quantizer writes the int8 form of a model, which it calibrates on the inputs of the race.
type quantizer struct {
	name, suffix string
	write        func(path, original string, inputs []workload.Array) error
}

func int8Rows() (rows []workload.Workload) {
	ours := quantizer{"by lanes", "lanes", quantizeByLanes}
	static, dynamic := quantizer{"by its static quantiser", "static", quantizeByPeer("static")}, quantizer{"by its dynamic quantiser", "dynamic", quantizeByPeer("dynamic")}
	add := func(name string, quantizers ...quantizer) {
		models := tunedModels()
		m := models[slices.IndexFunc(models, func(m model) bool { return strings.HasPrefix(m.name, name) })]
		for _, q := range quantizers {
			rows = append(rows, workload.Workload{Name: name + ", " + q.name, Target: int8Model, Skip: m.skip, Build: func() workload.Job { return q.job(m) }})
		}
	}
	add("ResNet-18", ours, static)
	add("MobileNetV2", ours, static)
	add("MobileNet v1", ours, static)
	add("BERT", ours, static, dynamic)
	return rows
}

func (q quantizer) job(m model) workload.Job {
	original, err := m.file()
	m.file = func() (string, error) {
		if err != nil {
			return "", err
		}
		return q.file(original, m.inputs)
	}
	job := m.job()
	job.Original = original
	return job
}

// file returns the path of the int8 model in the cache. It is written anew for each build of this program, which holds the quantisers.
func (q quantizer) file(original string, draw func() ([]workload.Array, error)) (string, error) {
	path, errPath := cached(strings.TrimSuffix(filepath.Base(original), ".onnx") + ".int8." + q.suffix)
	self, errSelf := os.Executable()
	built, errBuilt := os.Stat(self)
	inputs, errInputs := draw()
	if err := errors.Join(errPath, errSelf, errBuilt, errInputs); err != nil {
		return "", err
	}
	if written, err := os.Stat(path); err == nil && written.ModTime().After(built.ModTime()) {
		return path, nil
	}
	return path, q.write(path, original, inputs)
}

func quantizeByLanes(path, original string, inputs []workload.Array) error {
	g, err := onnx.ReadFile(original)
	if err != nil {
		return err
	}
	samples := func(yield func([]graph.Tensor, error) bool) { yield(feedOf(inputs), nil) }
	if g, _, err = quantize.Quantize(context.Background(), g, samples, quantize.Options{}); err != nil {
		return err
	}
	return onnx.WriteFile(path, g)
}

func quantizeByPeer(method string) func(path, original string, inputs []workload.Array) error {
	return func(path, original string, inputs []workload.Array) error {
		folder, err := os.MkdirTemp(filepath.Dir(path), "unfinished")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		unfinished := filepath.Join(folder, "model.onnx")
		arguments := []string{method, original, unfinished}
		for i, input := range inputs {
			var content bytes.Buffer
			name := filepath.Join(folder, fmt.Sprint(i, ".npy"))
			if err := errors.Join(npy.Write(&content, input.Type, input.Shape, input.Data), os.WriteFile(name, content.Bytes(), 0o600)); err != nil {
				return err
			}
			arguments = append(arguments, name)
		}
		if err := runScript("quantize.py", arguments...); err != nil {
			return err
		}
		return os.Rename(unfinished, path)
	}
}

// verifyQuantized compares our results with those of the peer's exact form. Its fastest one is wrong where its byte products saturate.
func (t *track) verifyQuantized(job workload.Job) error {
	resultsOf := func(file string) ([]workload.Array, error) {
		forms, err := t.python.contenders(workload.Job{Operator: "exact_model", File: file, Inputs: job.Inputs})
		if err != nil {
			return nil, err
		}
		return forms[0].run()
	}
	want, errWant := resultsOf(job.File)
	floats, errFloats := resultsOf(job.Original)
	if err := errors.Join(errWant, errFloats); err != nil {
		return err
	}
	return agreeWithinNoise(job.Results(), want, floats)
}

// agreeWithinNoise wants each output nearer to the peer's than the float model's is. No fixed bound would
// do: one value that rounds the other way changes many in the next layer, until most of the noise is drawn anew.
func agreeWithinNoise(got, want, floats []workload.Array) error {
	if err := errors.Join(agreeInForm(got, want), agreeInForm(floats, want)); err != nil {
		return err
	}
	for i, w := range want {
		if off, noise := distance(got[i], w), distance(floats[i], w); !(off <= noise) {
			return fmt.Errorf("output %d is %.3g from the peer's, want at most the float model's %.3g", i, off, noise)
		}
	}
	return nil
}

func distance(a, b workload.Array) (d float64) {
	others := workload.Values[float32](b)
	for i, x := range workload.Values[float32](a) {
		d = math.Hypot(d, float64(x-others[i]))
	}
	return d
}
