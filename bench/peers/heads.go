package main

import (
	"image"
	"math"
	"slices"

	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/metric"
	"github.com/lanes/lanes/kernels/sequence"
	"github.com/lanes/lanes/kernels/tensor"
)

// headRows take what a model gives to results, losses and metrics.
func headRows() []workload.Workload {
	return []workload.Workload{
		onNormal("DETR head, the best 300 of %s", 0, detrHead, 300, 80),
		onNormal("20 masks, %s to 640×480", 0, instanceMasks, 32, 160, 160),
		onNormal("label map, %s to 1024×512", 0, labelMap, 19, 128, 256),
		{Name: "CIoU, 8400×50", Build: completeOverlap},
		{Name: "CIoU loss with gradient, 4,096 boxes", Build: completeOverlapLoss},
		onNormal("smoothed cross-entropy with gradient, %s", 0, smoothedCrossEntropy, 256, 1000),
		onNormal("CTC decoding, %s", 0, decodeCTC, 8, 80, 6625),
		onNormal("chances with top-p, %s", 0, chances(0), 1, 151936),
		onNormal("chances with top-50 and top-p, %s", 0, chances(50), 1, 151936),
		onNormal("mean pooling and normalising, %s", 0, embeddings, 8, 128, 384),
		onNormal("masked softmax, %s", 0, maskedSoftmax, 2, 12, 128, 128),
		onNormal("AUC, %s", 0, areaUnderCurve, mi),
		{Name: "confusion matrix, 1024×512 of 19 classes", Build: confusionMatrix},
	}
}

// eighths rounds to numbers that every library weighs and interpolates exactly, so that ties fall alike.
func eighths(x floats32) workload.Array {
	for i, value := range x.Data {
		x.Data[i] = float32(math.Round(8*float64(value)) / 8)
	}
	return x.Array()
}

// paddingMask lets three quarters of the first sequence count, and more of each later one.
func paddingMask(batch, steps int) workload.Array {
	mask := make([]int64, batch*steps)
	for i := range mask {
		if i%steps < steps*3/4+i/steps {
			mask[i] = 1
		}
	}
	return workload.Of(mask, batch, steps)
}

func detrHead(logits floats32) workload.Job {
	const side = 640
	queries := logits.Shape[0]
	boxes, found := workload.Of(scatteredBoxes(0, queries), queries, 4), []detect.Detection(nil)
	head := detect.DETR{Scoring: detect.Sigmoid, Limit: queries, InputWidth: side, InputHeight: side}
	x, centred := view[float32](logits.Array()), view[float32](boxes)
	return workload.Job{
		Operator: "detr", Inputs: []workload.Array{logits.Array(), boxes}, Options: workload.Options{"side": side},
		Call: func() (err error) {
			found, err = head.Decode(found[:0], x, centred)
			return err
		},
		Results: func() []workload.Array { return detectionArrays(found) }, Tolerance: peerTolerance,
	}
}

func instanceMasks(x floats32) workload.Job {
	const objects, width, height, top = 20, 640, 480, 80
	photo := image.Rect(0, 0, width, height)
	frame := detect.Frame{InputWidth: width, InputHeight: width, Source: photo, Content: photo.Add(image.Pt(0, top))}
	found, corners := make([]detect.Detection, objects), []float32(nil)
	for i := range found {
		left, upper := float32(19*i), float32(11*i)
		box := detect.Box{X0: left, Y0: upper, X1: left + float32(250-8*i), Y1: upper + float32(120+6*i)}
		found[i], corners = detect.Detection{Box: box, Anchor: i}, append(corners, box.X0, box.Y0, box.X1, box.Y1)
	}
	prototypes, coefficients, masks := eighths(x), eighths(workload.Normal(1, objects, x.Shape[0])), []image.Alpha(nil)
	maps, weights := view[float32](prototypes), view[float32](coefficients)
	return workload.Job{
		Operator: "masks", Inputs: []workload.Array{prototypes, coefficients, workload.Of(corners, objects, 4)},
		Options: workload.Options{"width": width, "height": height},
		Call: func() (err error) {
			masks, err = detect.Masks(masks[:0], found, weights, maps, frame)
			return err
		},
		Results: func() (inBoxes []workload.Array) {
			for _, mask := range masks {
				inside := make([]bool, len(mask.Pix))
				for i, level := range mask.Pix {
					inside[i] = level > 0
				}
				inBoxes = append(inBoxes, workload.Of(inside))
			}
			return inBoxes
		},
	}
}

func labelMap(x floats32) workload.Job {
	const stride = 4
	photo, logits := image.Rect(0, 0, stride*x.Shape[2], stride*x.Shape[1]), eighths(x)
	frame, out := detect.Frame{InputWidth: photo.Dx(), InputHeight: photo.Dy(), Source: photo, Content: photo}, blank[int32](photo.Dy(), photo.Dx())
	dst, maps := view[int32](out), view[float32](logits)
	return workload.Job{
		Operator: "label_map", Inputs: []workload.Array{logits}, Options: workload.Options{"stride": stride},
		Call: func() error { return detect.LabelMap(dst, maps, frame) }, Results: workload.Fixed(out),
	}
}

func completeOverlap() workload.Job { return pairsOfBoxes("ciou", 8400, 50, detect.CIoU) }

func completeOverlapLoss() workload.Job {
	const n = 4096
	predicted, targets := scatteredBoxes(0, n), scatteredBoxes(0, n)
	for i, shift := range workload.Normal(1, n, 4).Data {
		predicted[i] += 2 * shift
	}
	gradient, value, options := blank[float32](n, 4), make([]float64, 1), loss.DefaultIoU()
	options.Reduction = loss.Sum
	dst, x, y := loss.Result[float32]{Grad: view[float32](gradient)}, tensor.Of(predicted, n, 4), tensor.Of(targets, n, 4)
	return workload.Job{
		Operator: "ciou_loss", Inputs: []workload.Array{workload.Of(predicted, n, 4), workload.Of(targets, n, 4)},
		Call: func() error {
			total, err := loss.CIoU(dst, x, y, tensor.View[bool]{}, options)
			value[0] = total.Value
			return err
		},
		Results: workload.Fixed(workload.Of(value), gradient), Tolerance: peerTolerance,
	}
}

func smoothedCrossEntropy(x floats32) workload.Job {
	targets, gradient := workload.Of(workload.Indices(x.Shape[0], x.Shape[1])), blank[float32](x.Shape...)
	options, value := loss.DefaultCrossEntropy(), make([]float64, 1)
	options.LabelSmoothing, options.Reduction = 0.1, loss.Sum
	dst, logits, labels := loss.Result[float32]{Grad: view[float32](gradient)}, view[float32](x.Array()), view[int64](targets)
	return workload.Job{
		Operator: "smoothed_cross_entropy", Inputs: []workload.Array{x.Array(), targets}, Options: workload.Options{"smoothing": options.LabelSmoothing},
		Call: func() error {
			total, err := loss.CrossEntropy(dst, logits, labels, nil, options)
			value[0] = total.Value
			return err
		},
		Results: workload.Fixed(workload.Of(value), gradient), Tolerance: peerTolerance,
	}
}

func decodeCTC(x floats32) workload.Job {
	transcripts, scores := make([]sequence.Transcript, x.Shape[0]), view[float32](x.Array())
	return workload.Job{
		Operator: "ctc", Inputs: []workload.Array{x.Array()},
		Call: func() error { return sequence.DecodeCTC(transcripts, scores, nil, sequence.DefaultCTC()) },
		Results: func() []workload.Array {
			var classes []int64
			var confidences []float32
			for _, t := range transcripts {
				for _, symbol := range t.Symbols {
					classes, confidences = append(classes, int64(symbol.Class)), append(confidences, symbol.Confidence)
				}
			}
			return []workload.Array{workload.Of(classes), workload.Of(confidences)}
		},
	}
}

// chances races what a draw is made from, since no two libraries draw alike.
func chances(topK int) builder {
	return func(x floats32) workload.Job {
		options, out := sequence.SampleOptions{Temperature: 0.3, TopK: topK, TopP: 0.9}, blank[float32](x.Shape...)
		dst, logits := view[float32](out), view[float32](x.Array())
		return workload.Job{
			Operator: "chances", Inputs: []workload.Array{x.Array()},
			Options: workload.Options{"temperature": options.Temperature, "k": float64(topK), "p": options.TopP},
			Call:    func() error { return sequence.Probabilities(dst, logits, options) },
			Results: workload.Fixed(out), Tolerance: peerTolerance,
		}
	}
}

func embeddings(x floats32) workload.Job {
	mask, out := paddingMask(x.Shape[0], x.Shape[1]), blank[float32](x.Shape[0], x.Shape[2])
	dst, tokens, counts := view[float32](out), view[float32](x.Array()), view[int64](mask)
	return workload.Job{
		Operator: "embeddings", Inputs: []workload.Array{x.Array(), mask},
		Call: func() error {
			if err := sequence.MeanPool(dst, tokens, counts); err != nil {
				return err
			}
			return sequence.Normalize(dst, dst)
		},
		Results: workload.Fixed(out), Tolerance: peerTolerance,
	}
}

func maskedSoftmax(x floats32) workload.Job {
	batch, keys := x.Shape[0], x.Shape[3]
	mask, out := paddingMask(batch, keys), blank[float32](x.Shape...)
	dst, scores, counts := view[float32](out), view[float32](x.Array()), view[int64](mask).Reshape(batch, 1, 1, keys)
	return workload.Job{
		Operator: "masked_softmax", Inputs: []workload.Array{x.Array(), mask},
		Call: func() error { return sequence.MaskedSoftmax(dst, scores, counts) }, Results: workload.Fixed(out), Tolerance: peerTolerance,
	}
}

func areaUnderCurve(scores floats32) workload.Job {
	labels, value := converted[float32](workload.Indices(len(scores.Data), 2)), make([]float64, 1)
	for i, label := range labels {
		scores.Data[i] += label
	}
	var auc metric.AUC
	return workload.Job{
		Operator: "auc", Inputs: []workload.Array{scores.Array(), workload.Of(labels)},
		Call: func() error {
			err := auc.Update(scores.Data, labels)
			value[0] = auc.Reset().Value()
			return err
		},
		Results: workload.Fixed(workload.Of(value)), Tolerance: peerTolerance,
	}
}

// confusionMatrix has runs of one class, as a label map does.
func confusionMatrix() workload.Job {
	const pixels, classes, ignored, run = 1024 * 512, 19, 255, 40
	regions, predictions, labels := workload.Indices(pixels/run+2, classes), make([]int64, pixels), make([]int64, pixels)
	for i := range labels {
		if predictions[i], labels[i] = regions[(i+run/8)/run], regions[i/run]; i%(8*run) < run {
			labels[i] = ignored
		}
	}
	confusion, configErr := metric.NewConfusion[int64](classes, ignored)
	var counts metric.ConfusionCounts
	return workload.Job{
		Operator: "confusion", Inputs: []workload.Array{workload.Of(predictions), workload.Of(labels)},
		Options: workload.Options{"classes": classes, "ignored": ignored},
		Call: func() error {
			if configErr != nil {
				return configErr
			}
			err := confusion.Update(predictions, labels)
			counts = confusion.Reset()
			return err
		},
		Results: func() []workload.Array { return []workload.Array{workload.Of(slices.Concat(counts.Matrix()...))} },
	}
}
