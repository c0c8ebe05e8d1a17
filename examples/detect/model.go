package main

import (
	"fmt"
	"image"
	"maps"
	"os"
	"slices"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
	"github.com/lanes/lanes/kernels/vision"
)

// model is a network, with the steps before and after it.
type model struct {
	session *ort.DynamicAdvancedSession
	input   *ort.Tensor[float32]
	family  string
	options vision.Options
	head    detect.YOLO
}

// detect returns the objects in photo, in its own pixels.
func (m *model) detect(photo image.Image, clock *stopwatch) ([]detect.Detection, error) {
	mapping, err := vision.Letterbox(m.input.GetData(), photo, m.options)
	if err != nil {
		return nil, err
	}
	clock.lap("letterbox")

	output, err := m.run()
	if err != nil {
		return nil, err
	}
	defer release(output)
	clock.lap("network")

	found, err := m.head.Decode(nil, tensor.Of(output.GetData(), shapeOf(output)...))
	if err != nil {
		return nil, fmt.Errorf("%w (see -family, -labels, -classes and -extra)", err)
	}
	mapping.Detections(found)
	clock.lap("decode and NMS")
	return found, nil
}

func (m *model) run() (*ort.Tensor[float32], error) {
	outputs := []ort.Value{nil}
	if err := m.session.Run([]ort.Value{m.input}, outputs); err != nil {
		return nil, fmt.Errorf("running the model: %w", err)
	}
	return outputs[0].(*ort.Tensor[float32]), nil // open checked the type
}

func shapeOf(t *ort.Tensor[float32]) []int {
	var shape []int
	for _, size := range t.GetShape() {
		shape = append(shape, int(size))
	}
	return shape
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

func loadModel(s settings, classes int) (*model, error) {
	if _, known := families[s.family]; !known && s.family != "" {
		return nil, fmt.Errorf("-family is %q, want one of %v", s.family, familyNames())
	}
	network, err := os.ReadFile(s.model)
	if err != nil {
		return nil, err
	}
	ort.SetSharedLibraryPath(s.library)
	if err := ort.InitializeEnvironment(); err != nil {
		return nil, fmt.Errorf("-onnxruntime: %w", err)
	}
	m := new(model)
	if err = m.open(network, s.size); err == nil {
		err = m.configure(s, classes)
	}
	if err != nil {
		m.close()
		return nil, fmt.Errorf("%s: %w", s.model, err)
	}
	return m, nil
}

// open starts a session for the network's input and first output. side stands in for a size that it leaves open.
func (m *model) open(network []byte, side int) error {
	inputs, outputs, err := ort.GetInputOutputInfoWithONNXData(network)
	if err != nil {
		return fmt.Errorf("not a model that ONNX Runtime can load: %w", err)
	}
	if len(inputs) != 1 || !holdsFloats(inputs[0], 4) || len(outputs) == 0 || !holdsFloats(outputs[0], 3) {
		return fmt.Errorf("the model takes %v and gives %v, want one float32 image and a float32 YOLO head", summary(inputs), summary(outputs))
	}
	shape := ort.NewShape(1, 3, int64(side), int64(side))
	for axis, size := range inputs[0].Dimensions {
		if size > 0 {
			shape[axis] = size
		}
	}
	if shape[0] != 1 || shape[1] != 3 {
		return fmt.Errorf("the input has the shape %v, want [1 3 height width]", shape)
	}
	if m.input, err = ort.NewEmptyTensor[float32](shape); err != nil {
		return err
	}
	m.session, err = ort.NewDynamicAdvancedSessionWithONNXData(network, []string{inputs[0].Name}, []string{outputs[0].Name}, nil)
	return err
}

func holdsFloats(info ort.InputOutputInfo, rank int) bool {
	return info.OrtValueType == ort.ONNXTypeTensor && info.DataType == ort.TensorElementDataTypeFloat && len(info.Dimensions) == rank
}

func summary(infos []ort.InputOutputInfo) []string {
	var lines []string
	for _, info := range infos {
		lines = append(lines, info.String())
	}
	return lines
}

// configure runs the network once. That shows the head's shape even if the model
// leaves it open, and keeps the runtime's start-up out of the network's time.
func (m *model) configure(s settings, classes int) error {
	output, err := m.run()
	if err != nil {
		return err
	}
	defer release(output)
	in, out := shapeOf(m.input), shapeOf(output)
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

func (m *model) close() {
	if m.session != nil {
		release(m.session)
	}
	if m.input != nil {
		release(m.input)
	}
	_ = ort.DestroyEnvironment()
}

// release frees memory of ONNX Runtime's. A failure would change no result.
func release(resource interface{ Destroy() error }) { _ = resource.Destroy() }
