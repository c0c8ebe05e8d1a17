package main

import (
	"context"
	"fmt"
	"image"
	"maps"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

// model is a network, with the steps before and after it.
type model struct {
	program *graph.Program
	input   tensor.View[float32]
	outputs []graph.Tensor
	family  string
	options vision.Options
	head    detect.YOLO
}

// detect returns the objects in photo, in the pixels of the upright picture.
func (m *model) detect(ctx context.Context, photo image.Image, orientation vision.Orientation, clock *stopwatch) ([]detect.Detection, error) {
	m.options.Orientation = orientation
	mapping, err := vision.Letterbox(m.input.Data(), photo, m.options)
	if err != nil {
		return nil, err
	}
	clock.lap("letterbox")

	output, err := m.run(ctx)
	if err != nil {
		return nil, err
	}
	clock.lap("network")

	found, err := m.head.Decode(nil, output)
	if err != nil {
		return nil, fmt.Errorf("%w (see -family, -labels, -classes and -extra)", err)
	}
	mapping.Detections(found)
	clock.lap("decode and NMS")
	return found, nil
}

// run returns the network's first output, in memory that the next run takes again.
func (m *model) run(ctx context.Context) (head tensor.View[float32], err error) {
	if m.outputs, err = m.program.Run(ctx, m.outputs, graph.Of(m.input)); err != nil {
		return head, err
	}
	head = graph.As[float32](m.outputs[0])
	if head.Err() != nil || head.Rank() != 3 {
		return head, fmt.Errorf("the model gives %v%v, want a float32 YOLO head of three axes", m.outputs[0].Type(), m.outputs[0].Shape())
	}
	return head, nil
}

// family is what a kind of model wants and gives.
type family struct {
	layout detect.Layout
	megvii bool // it wants BGR from 0 to 255 at the top left, not RGB from 0 to 1 in the centre
}

var families = map[string]family{
	"yolov8":        {detect.YOLOv8, false}, // and v9, v11
	"yolov5":        {detect.YOLOv5, false}, // and v7
	"yolox":         {detect.YOLOX, true},
	"yolox-decoded": {detect.YOLOv5, true},
	"end-to-end":    {detect.EndToEnd, false}, // v10, YOLO26
}

func familyNames() []string { return slices.Sorted(maps.Keys(families)) }

func loadModel(ctx context.Context, s settings, classes int) (*model, error) {
	if _, known := families[s.family]; !known && s.family != "" {
		return nil, fmt.Errorf("-family is %q, want one of %v", s.family, familyNames())
	}
	network, err := onnx.ReadFile(s.model)
	if err != nil {
		return nil, err
	}
	m := new(model)
	if err = m.compile(network, s.size); err == nil {
		err = m.configure(ctx, s, classes)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.model, err)
	}
	return m, nil
}

// compile prepares the network and its input. side stands in for a size that it leaves open.
func (m *model) compile(network *graph.Graph, side int) (err error) {
	if m.program, err = network.Compile(graph.Options{}); err != nil {
		return err
	}
	inputs, shape := m.program.Inputs(), []int{1, 3, side, side}
	if len(inputs) != 1 || len(network.Outputs) == 0 {
		return fmt.Errorf("the model has %d inputs and %d outputs, want one image and a YOLO head", len(inputs), len(network.Outputs))
	}
	in := inputs[0]
	for axis, size := range in.Shape {
		if size > 0 && axis < len(shape) {
			shape[axis] = size
		}
	}
	if in.Type != tensor.TypeFloat32 || len(in.Shape) != len(shape) || shape[0] != 1 || shape[1] != 3 {
		return fmt.Errorf("the input is %v%v, want float32[1 3 height width]", in.Type, in.Shape)
	}
	m.input = graph.As[float32](graph.Zeros(in.Type, shape...))
	return m.input.Err()
}

// configure runs the network once. That shows the head's shape even if the model
// leaves it open, and keeps the planning out of the network's time.
func (m *model) configure(ctx context.Context, s settings, classes int) error {
	output, err := m.run(ctx)
	if err != nil {
		return err
	}
	in, out := m.input.Shape(), output.Shape()
	height, width := in[2], in[3]

	m.head = detect.YOLO{Classes: classes, Extra: s.extra, Filter: s.filter, InputWidth: width, InputHeight: height}
	if m.family = s.family; m.family == "" {
		m.family = guessFamily(m.head, out[1], out[2])
	}
	f := families[m.family]
	anchorsLast := out[2] > out[1] && (f.layout != detect.EndToEnd || out[1] == 6+s.extra)
	m.head.Layout, m.head.Transposed = f.layout, anchorsLast != (f.layout == detect.YOLOv8)
	m.options = vision.DefaultOptions(height, width)
	if f.megvii {
		m.options.Fit, m.options.Order, m.options.Std = vision.TopLeft, vision.BGR, [3]float32{}
	}
	return nil
}

// guessFamily goes by the head's shape. An end-to-end head has six values to a row, and
// no whole number of rows to a cell. YOLOv8 has its anchors last, or else no objectness;
// YOLOX has one anchor to a cell, and YOLOv5 three.
func guessFamily(head detect.YOLO, rows, columns int) string {
	cells := 0
	for _, stride := range []int{8, 16, 32} {
		cells += (head.InputWidth / stride) * (head.InputHeight / stride)
	}
	switch {
	case columns == 6+head.Extra && rows <= 1000 && rows != cells && rows != 3*cells:
		return "end-to-end"
	case columns > rows || columns == 4+head.Classes+head.Extra:
		return "yolov8"
	case rows == cells:
		return "yolox"
	}
	return "yolov5"
}
