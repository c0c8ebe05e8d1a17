// Train fits a linear SSD head to generated scenes by plain gradient descent,
// and then looks for the objects in scenes that it has not seen.
//
// The anchors, the targets, the loss with its gradients and the decoding all come
// from lanes: see detector.go. The program needs no files and no cgo.
//
//	go run -C examples ./train
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/lanes/lanes/kernels/detect"
)

const (
	batchSize    = 8
	defaultSteps = 600
	learningRate = 1
	testScenes   = 100
)

func main() {
	steps := flag.Int("steps", defaultSteps, "steps of gradient descent")
	seed := flag.Uint64("seed", 1, "seed of the scenes")
	flag.Parse()
	log.SetFlags(0)
	if _, _, err := run(os.Stdout, *steps, *seed); err != nil {
		log.Fatal(err)
	}
}

// run trains a detector and tests it. It returns the loss of each step, and the test's score.
func run(out io.Writer, steps int, seed uint64) ([]float32, score, error) {
	d, err := newDetector()
	if err != nil {
		return nil, score{}, err
	}
	r, scenes := rand.New(rand.NewPCG(seed, 0)), make([]*scene, batchSize)
	var losses []float32
	for i := range steps {
		for j := range scenes {
			scenes[j] = newScene(r)
		}
		value, err := d.learn(scenes, learningRate*(1-float32(i)/float32(steps)))
		if err != nil {
			return nil, score{}, err
		}
		if losses = append(losses, value); i%100 == 0 || i == steps-1 {
			fmt.Fprintf(out, "step %4d: loss %.3f\n", i, value)
		}
	}

	var total score
	for range testScenes {
		s := newScene(r)
		detections, err := d.find(s)
		if err != nil {
			return nil, score{}, err
		}
		total.add(s.objects, detections)
	}
	fmt.Fprintf(out, "found %d of %d objects in %d new scenes, with %d false detections\n",
		total.found, total.objects, testScenes, total.detections-total.found)
	return losses, total, nil
}

// score counts an object as found if a detection has its class and an IoU of at least 0.5.
type score struct{ objects, detections, found int }

func (s *score) add(objects []object, detections []detect.Detection) {
	s.objects += len(objects)
	s.detections += len(detections)
	for _, o := range objects {
		if slices.ContainsFunc(detections, func(d detect.Detection) bool { return d.Class == o.class+1 && iou(d.Box, o.box()) >= 0.5 }) {
			s.found++
		}
	}
}

func iou(a, b detect.Box) float32 {
	area := func(b detect.Box) float32 { return max(0, b.X1-b.X0) * max(0, b.Y1-b.Y0) }
	shared := area(detect.Box{X0: max(a.X0, b.X0), Y0: max(a.Y0, b.Y0), X1: min(a.X1, b.X1), Y1: min(a.Y1, b.Y1)})
	return shared / (area(a) + area(b) - shared)
}
