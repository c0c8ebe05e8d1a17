package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/kernels/vision"
)

// The targets of models, which also tell the two tables apart.
const tunedModel, otherModel = 1.2, 0.95

// modelTolerance is how far an output may be from the peer's, as a share of that one's largest magnitude.
const modelTolerance = 1e-3

// model is an ONNX file with its inputs.
type model struct {
	name   string
	file   func() (path string, err error)
	inputs func() ([]workload.Array, error)
	skip   string
}

func tunedModels() []model {
	const room, text = "end_to_end/bathroom.jpg", "photos/text.png"
	levels := func(height, width int, order vision.ChannelOrder, mean, std float32) vision.Options {
		return vision.Options{
			Height: height, Width: width, Fit: vision.Stretch, Order: order,
			Mean: [3]float32{mean, mean, mean}, Std: [3]float32{std, std, std},
		}
	}
	deepLab := levels(257, 257, vision.RGB, 127.5, 127.5)
	deepLab.Layout = vision.Interleaved
	return []model{
		trained("YOLOX-Nano, 416", "end_to_end/yolox_nano.onnx", room, levels(416, 416, vision.BGR, 0, 1)),
		trained("MobileNet v1, 224", "models/mobilenet_v1/mobilenet_v1_0.25_224.onnx", room, levels(224, 224, vision.RGB, 127.5, 127.5)),
		trained("YuNet, 480×640", "models/yunet/yunet_n_dynamic.onnx", room, levels(480, 640, vision.BGR, 0, 1)),
		trained("DeepLab v3, 257", "models/deeplab_v3/deeplab_v3_1_default_1.onnx", room, deepLab),
		trained("FastestDet, 352", "models/fastestdet/FastestDet.onnx", room, levels(352, 352, vision.BGR, 0, 255)),
		trained("OCR detector, 192×640", "models/ppocr/en_PP-OCRv3_det_infer.onnx", text, levels(192, 640, vision.BGR, 114, 58)),
		trained("OCR reader, 32×320", "models/ppocr/en_number_mobile_v2.0_rec_infer.onnx", text, levels(32, 320, vision.BGR, 127.5, 127.5)),
		exported("MobileNetV2, 224", "mobilenet_v2", noise),
		exported("ResNet-18, 224", "resnet18", noise),
		exported("BERT, 128 tokens", "bert", maskedTokens),
	}
}

func otherModels() []model {
	return []model{
		exported("EfficientNet-B0, 224", "efficientnet_b0", noise),
		exported("ShuffleNetV2, 224", "shufflenet_v2", noise),
		exported("ConvNeXt-Tiny, 224", "convnext_tiny", noise),
		exported("ViT-Tiny, 224", "vit_tiny", noise),
		exported("U-Net, 224", "unet", noise),
		exported("text decoder, 128 tokens", "decoder", tokens),
	}
}

// trained is a model of LANES_DATA. It gets a photo, since on noise a detector's outputs are all but zero.
func trained(name, file, picture string, o vision.Options) model {
	folder := os.Getenv("LANES_DATA")
	if folder == "" {
		return model{name: name, skip: "LANES_DATA does not name the folder of real models"}
	}
	shape := []int{1, 3, o.Height, o.Width}
	if o.Layout == vision.Interleaved {
		shape = []int{1, o.Height, o.Width, 3}
	}
	return model{
		name: name,
		file: func() (string, error) { return filepath.Join(folder, file), nil },
		inputs: func() ([]workload.Array, error) {
			img, _, err := vision.ReadPhotoFile(filepath.Join(folder, picture), 0)
			if err != nil {
				return nil, err
			}
			x := blank[float32](shape...)
			_, err = vision.Letterbox(workload.Values[float32](x), img, o)
			return []workload.Array{x}, err
		},
	}
}

// exported is a model of python/export.py.
func exported(name, key string, inputs func() []workload.Array) model {
	return model{
		name:   name,
		file:   func() (string, error) { return export(key) },
		inputs: func() ([]workload.Array, error) { return inputs(), nil },
	}
}

func noise() []workload.Array  { return []workload.Array{random[float32](0, 1, 3, 224, 224)} }
func tokens() []workload.Array { return []workload.Array{randomIndices(1000, 1, 128)} }

// maskedTokens ends in padding, so that the mask has an effect.
func maskedTokens() []workload.Array {
	mask := slices.Repeat([]int64{1}, 128)
	clear(mask[120:])
	return append(tokens(), workload.Of(mask, 1, len(mask)))
}

// cached returns the path that a model has in the cache, whose folder it makes.
func cached(key string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "lanes", "models")
	return filepath.Join(folder, key+".onnx"), os.MkdirAll(folder, 0o777)
}

// export returns the path of a model in the cache, after writing it if it is missing.
func export(key string) (string, error) {
	path, err := cached(key)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	return path, runScript("export.py", filepath.Dir(path), key)
}

func runScript(name string, arguments ...string) error {
	python, err := environments[0].python()
	if err != nil {
		return err
	}
	script, err := scripts.ReadFile("python/" + name)
	if err != nil {
		return err
	}
	process := exec.Command(python, append([]string{"-s", "-"}, arguments...)...)
	process.Env, process.Stdin, process.Stderr = peerVariables(os.Environ(), 1), bytes.NewReader(script), os.Stderr
	if err := process.Run(); err != nil {
		return fmt.Errorf("%s %q: %w", name, arguments, err)
	}
	return nil
}

func modelRows(others bool) []workload.Workload {
	var rows []workload.Workload
	add := func(target float64, models []model) {
		for _, m := range models {
			rows = append(rows, workload.Workload{Name: m.name, Target: target, Skip: m.skip, Build: m.job})
		}
	}
	if add(tunedModel, tunedModels()); others {
		add(otherModel, otherModels())
	}
	return rows
}

// job loads the model in its first call.
func (m model) job() workload.Job {
	file, errFile := m.file()
	inputs, errInputs := m.inputs()
	if err := errors.Join(errFile, errInputs); err != nil {
		return workload.Job{Call: func() error { return err }}
	}
	var (
		program *graph.Program
		outputs []graph.Tensor
	)
	feed := feedOf(inputs)
	return workload.Job{
		Operator: "model", File: file, Inputs: inputs,
		Call: func() (err error) {
			if program == nil {
				if program, err = compile(file); err != nil {
					return err
				}
			}
			outputs, err = program.Run(context.Background(), outputs, feed...)
			return err
		},
		Results: func() (results []workload.Array) {
			for _, output := range outputs {
				results = append(results, workload.Array{Type: output.Type().String(), Shape: output.Shape(), Data: output.Bytes()})
			}
			return results
		},
	}
}

func feedOf(inputs []workload.Array) (feed []graph.Tensor) {
	for _, input := range inputs {
		if input.Type == "int64" {
			feed = append(feed, graph.Of(view[int64](input)))
		} else {
			feed = append(feed, graph.Of(view[float32](input)))
		}
	}
	return feed
}

func compile(file string) (*graph.Program, error) {
	g, err := onnx.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return g.Compile(graph.Options{})
}

// raceModel is race for a job that is a whole model, and has been called once.
func (t *track) raceModel(r row, job workload.Job) (row, error) {
	agree := agreeAtScale
	if job.Original != "" {
		if err := t.verifyQuantized(job); err != nil {
			return r, err
		}
		agree = agreeInForm
	}
	field, err := t.python.contenders(job)
	if err != nil {
		return r, err
	}
	for _, peer := range field {
		want, err := peer.run()
		if err == nil {
			err = agree(job.Results(), want)
		}
		if err != nil {
			return r, fmt.Errorf("against %v: %w", peer.identity, err)
		}
	}
	field = append(field, inProcess(ours, "lanes", "Program.Run", job.Call, job.Results))
	runtime.GC()
	if err := t.alternate(field); err != nil {
		return r, err
	}
	if r.Start, err = startOfLanes(r.Name, t.threads); err != nil {
		return r, err
	}
	if r.PeerStart, err = t.python.startOfPeer(job, t.threads); err != nil {
		return r, err
	}
	return r, r.score(field)
}

// agreeInForm wants outputs of float32 that have the peer's shapes.
func agreeInForm(got, want []workload.Array) error {
	if len(got) != len(want) {
		return fmt.Errorf("there are %d outputs, want %d", len(got), len(want))
	}
	for i, g := range got {
		w := want[i]
		if g.Type != "float32" || w.Type != g.Type || !slices.Equal(g.Shape, w.Shape) {
			return fmt.Errorf("output %d is %s%v, and the peer's %s%v: want float32 of one shape", i, g.Type, g.Shape, w.Type, w.Shape)
		}
	}
	return nil
}

// agreeAtScale also wants them within modelTolerance.
func agreeAtScale(got, want []workload.Array) error {
	if err := agreeInForm(got, want); err != nil {
		return err
	}
	for i, w := range want {
		var largest, worst float64
		ours := workload.Values[float32](got[i])
		for at, value := range workload.Values[float32](w) {
			largest, worst = max(largest, math.Abs(float64(value))), max(worst, math.Abs(float64(ours[at]-value)))
		}
		if !(worst <= modelTolerance*largest) || math.IsInf(largest, 0) {
			return fmt.Errorf("output %d is off by %.3g, want at most %g of its largest magnitude, %.3g", i, worst, modelTolerance, largest)
		}
	}
	return nil
}
