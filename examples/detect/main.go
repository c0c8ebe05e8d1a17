// Detect finds the objects in a JPEG or PNG with a YOLO model, prints them with
// the time of each stage, and writes the picture with labelled boxes.
//
//	go run ./detect -model yolox_nano.onnx photo.jpg
//
// The network and everything around it run on lanes, without cgo: see the method
// detect in model.go.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/lanes/lanes/examples/internal/picture"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/vision"
)

func main() {
	err := run(context.Background(), os.Args[1:], os.Stdout, os.Stderr)
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "detect:", err)
		os.Exit(1)
	}
}

type settings struct {
	model, photo, labels, out string
	family                    string
	classes, extra, size      int
	filter                    detect.Filter
	json                      bool
}

func parseFlags(args []string, usage io.Writer) (settings, error) {
	s := settings{filter: detect.DefaultFilter()}
	flags := flag.NewFlagSet("detect", flag.ContinueOnError)
	flags.SetOutput(usage)
	flags.Usage = func() {
		fmt.Fprintln(usage, "usage: detect -model MODEL [flags] PHOTO")
		flags.PrintDefaults()
	}
	flags.StringVar(&s.model, "model", "", "the model, an ONNX `file`")
	flags.StringVar(&s.family, "family", "", "the kind of model: "+strings.Join(familyNames(), ", ")+" (default: told by the output's shape)")
	flags.StringVar(&s.labels, "labels", "", "a `file` with the name of each class on its own line (default: COCO's 80)")
	flags.IntVar(&s.classes, "classes", 0, "the number of classes, for a model that has no file of labels")
	flags.IntVar(&s.extra, "extra", 0, "the number of mask or keypoint values after the classes")
	flags.IntVar(&s.size, "size", 640, "the side of the input, if the model leaves it open")
	flags.StringVar(&s.out, "out", "detections.png", "the PNG `file` to write; empty for none")
	flags.BoolVar(&s.json, "json", false, "print JSON instead of a table")
	score := flags.Float64("score", 0.25, "keep scores above this")
	iou := flags.Float64("iou", 0.45, "drop a box that overlaps a better one of its class by more than this")

	var photos []string
	for { // flags may follow the photo too
		if err := flags.Parse(args); err != nil {
			return s, err
		}
		if flags.NArg() == 0 {
			break
		}
		photos, args = append(photos, flags.Arg(0)), flags.Args()[1:]
	}
	switch {
	case len(photos) != 1:
		return s, fmt.Errorf("got %d photos, want one JPEG or PNG; -help lists the flags", len(photos))
	case s.model == "":
		return s, errors.New("name an ONNX file with -model")
	case !(0 <= *score && *score <= 1 && 0 <= *iou && *iou <= 1):
		return s, fmt.Errorf("-score is %v and -iou is %v, want both from 0 to 1", *score, *iou)
	case s.size < 1 || s.size > 1<<13 || s.classes < 0 || s.classes > 1<<20:
		return s, fmt.Errorf("-size is %d and -classes is %d, want 1 to %d and 0 to %d", s.size, s.classes, 1<<13, 1<<20)
	case sameFile(s.out, photos[0]) || sameFile(s.out, s.model) || sameFile(s.out, s.labels):
		return s, fmt.Errorf("-out would overwrite the input %s", s.out)
	}
	s.photo, s.filter.Score, s.filter.IoU = photos[0], float32(*score), float32(*iou)
	return s, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	s, err := parseFlags(args, stderr)
	if err != nil {
		return err
	}
	labels, err := chooseLabels(s.labels, s.classes)
	if err != nil {
		return err
	}

	clock := newStopwatch()
	img, orientation, err := vision.ReadPhotoFile(s.photo, 0)
	if err != nil {
		return err
	}
	clock.lap("read photo")
	m, err := loadModel(ctx, s, len(labels))
	if err != nil {
		return err
	}
	clock.lap("load model")
	found, err := m.detect(ctx, img, orientation, clock)
	if err != nil {
		return err
	}
	if s.out != "" {
		if err := picture.Write(s.out, img, orientation, found, labels); err != nil {
			return err
		}
		clock.lap("write picture")
	}

	r := newReport(orientation.Bounds(img.Bounds()).Size(), m.family, found, labels, clock.stages)
	if s.json {
		return r.writeJSON(stdout)
	}
	return r.writeTable(stdout)
}
