package main

import (
	"context"
	"flag"
	"io"
	"slices"
)

type run struct {
	loader
	photos photoFlags
	out    string
}

func (r *run) declare(flags *flag.FlagSet) string {
	r.loader.declare(flags)
	r.photos.declare(flags)
	flags.StringVar(&r.out, "o", "outputs", "the `folder` for the outputs; or a file that ends in .npy, if the model has only one")
	return `usage: lanes run [flags] MODEL INPUT...

Run gives an ONNX model its inputs, and writes each output as a .npy file. An input
is a .npy file, or a JPEG or PNG photo. List them in the model's order, or as NAME=FILE.

  lanes run model.onnx x.npy -o y.npy
  lanes run bert.onnx input_ids=ids.npy attention_mask=mask.npy
  lanes run yolox.onnx photo.jpg -fit top-left -order bgr -scale 1

A photo's levels, 0 to 255, become (level × scale − mean) / std.

`
}

func (r *run) execute(ctx context.Context, model string, args []string, stdout io.Writer) error {
	program, err := r.load(model)
	if err != nil {
		return err
	}
	specs := program.Inputs()
	files, err := assign(specs, args)
	if err != nil {
		return err
	}
	if missing := slices.Index(files, ""); missing >= 0 {
		return usagef("the input %s needs a .npy file or a photo", formatSpec(specs[missing]))
	}
	sources, err := modelFiles(model)
	if err != nil {
		return err
	}
	paths, err := outputPaths(r.out, program.Outputs(), append(sources, files...))
	if err != nil {
		return err
	}
	inputs, err := readInputs(specs, files, &r.photos)
	if err != nil {
		return err
	}
	outputs, err := program.Run(ctx, nil, inputs...)
	if err != nil {
		return err
	}
	for i := range outputs {
		if outputs[i], err = cast(outputs[i], numPyType(outputs[i].Type())); err != nil {
			return err
		}
	}
	if err := writeOutputs(ctx, paths, outputs); err != nil {
		return err
	}
	t := newTable(stdout)
	for i, input := range inputs {
		t.line("read", files[i], input.Type().String(), formatShape(input.Shape(), nil))
	}
	for i, output := range outputs {
		t.line("wrote", paths[i], output.Type().String(), formatShape(output.Shape(), nil))
	}
	return t.Flush()
}
