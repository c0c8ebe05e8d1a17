package main

import (
	"slices"

	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/tensor"
)

const (
	anchorsPerCell = 2
	anchorCount    = cells * cells * anchorsPerCell
)

// detector is an SSD head on one feature map.
type detector struct {
	anchors        tensor.View[float32]
	logits, deltas linear
}

func newDetector() (*detector, error) {
	layer := detect.DefaultAnchorLayer(cells, cells, step, 9, 14)
	layer.Ratios = nil // only the two squares
	anchors, err := detect.Anchors(nil, layer)
	if err != nil {
		return nil, err
	}
	return &detector{
		anchors: tensor.Of(anchors, anchorCount, 4),
		logits:  make(linear, anchorsPerCell*(classes+1)),
		deltas:  make(linear, anchorsPerCell*4),
	}, nil
}

// perAnchor returns zeros of the shape (images, anchors, cols).
func perAnchor(images, cols int) tensor.View[float32] {
	return tensor.Of(make([]float32, images*anchorCount*cols), images, anchorCount, cols)
}

func (d *detector) predict(x []float32, images int) (logits, deltas tensor.View[float32]) {
	logits, deltas = perAnchor(images, classes+1), perAnchor(images, 4)
	d.logits.forward(logits.Data(), x)
	d.deltas.forward(deltas.Data(), x)
	return logits, deltas
}

// groundTruth pads the objects of each scene to the same number, with the label −1.
func groundTruth(scenes []*scene) detect.Truth {
	boxes, labels := make([]float32, len(scenes)*maxObjects*4), slices.Repeat([]int32{-1}, len(scenes)*maxObjects)
	for i, s := range scenes {
		for j, o := range s.objects {
			at, b := i*maxObjects+j, o.box()
			copy(boxes[4*at:], []float32{b.X0, b.Y0, b.X1, b.Y1})
			labels[at] = int32(o.class)
		}
	}
	return detect.Truth{Boxes: tensor.Of(boxes, len(scenes), maxObjects, 4), Labels: tensor.Of(labels, len(scenes), maxObjects)}
}

// learn takes one step of gradient descent, and returns the loss before it.
func (d *detector) learn(scenes []*scene, rate float32) (float32, error) {
	images := len(scenes)
	var x []float32
	for _, s := range scenes {
		x = s.appendFeatures(x)
	}
	logits, deltas := d.predict(x, images)

	// Without logits, every unmatched anchor is background, and the loss picks the hard ones.
	targets := detect.SSDTargets{Labels: tensor.Of(make([]int32, images*anchorCount), images, anchorCount), Boxes: perAnchor(images, 4)}
	if err := detect.DefaultSSDEncoder().Encode(targets, d.anchors, groundTruth(scenes), tensor.View[float32]{}); err != nil {
		return 0, err
	}
	result := loss.MultiBoxResult{
		Total: make([]float32, images), Class: make([]float32, images), Box: make([]float32, images),
		GradLogits: perAnchor(images, classes+1), GradBoxes: perAnchor(images, 4),
	}
	batch := loss.MultiBoxBatch{Logits: logits, Boxes: deltas, BoxTargets: targets.Boxes, Labels: targets.Labels}
	if err := loss.DefaultMultiBox().Compute(result, batch); err != nil {
		return 0, err
	}

	d.logits.descend(result.GradLogits.Data(), x, rate)
	d.deltas.descend(result.GradBoxes.Data(), x, rate)
	var total float32
	for _, share := range result.Total {
		total += share
	}
	return total, nil
}

// find returns the objects that the detector sees. Their classes count from 1.
func (d *detector) find(s *scene) ([]detect.Detection, error) {
	logits, deltas := d.predict(s.appendFeatures(nil), 1)
	head := detect.DefaultSSD()
	head.Filter.Score, head.Filter.IoU = 0.5, 0.3
	return head.Decode(nil, logits, deltas, d.anchors)
}
