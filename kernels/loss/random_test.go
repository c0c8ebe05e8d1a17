package loss_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/loss"
	"github.com/lanes/lanes/kernels/tensor"
)

// Each trial makes one random call, with NaN in every slot that must not count,
// and compares it with the reference.
var trials = []func(*draw){
	trySparse[float32, int32], trySparse[float32, int64], trySparse[float64, int],
	tryDense[float32], tryDense[float64], tryOHEM[float32, int], tryOHEM[float64, int32],
	tryElementwise[float32], tryElementwise[float64], tryMultiBox, tryRotation[float32, int64], tryRotation[float64, int32],
}

func runTrial(t *testing.T, seed, spoilAt int) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("seed %d, spoiling choice %d", seed, spoilAt)
		}
	}()
	trials[seed%len(trials)](&draw{Rand: testkit.Rand(seed), t: t, spoilAt: spoilAt})
}

func TestAgainstReference(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for seed := range testkit.Trials(600) {
			runTrial(t, seed, 0)
		}
	})
}

func TestBadInputLeavesOutputsAlone(t *testing.T) {
	for seed := range testkit.Trials(900) {
		runTrial(t, seed, 1+seed/len(trials)%16)
	}
}

// FuzzAPI picks a loss, its shapes, strides, options and data by the seed, and which argument to spoil, if any.
func FuzzAPI(f *testing.F) {
	levels := testkit.Levels(f)
	for i := range trials {
		f.Add(uint32(i), uint8(i), uint8(i))
	}
	f.Fuzz(func(t *testing.T, seed uint32, spoilAt, level uint8) {
		testkit.Use(t, levels[int(level)%len(levels)])
		runTrial(t, int(seed>>1), int(spoilAt%32))
	})
}

var nan = math.NaN()

func (d *draw) size() int { return oneOf(d, 0, 1, 1, 2, 3, 5, 17, 70) }

// normal returns numbers that float32 holds exactly.
func (d *draw) normal(n int) []float64 {
	return fill(n, func(int) float64 { return float64(float32(2 * d.NormFloat64())) })
}

func (d *draw) smoothing() float64 { return option(d, oneOf(d, -0.1, 1.5, nan), 0, 0, 0.1, 1) }

func (d *draw) reduction() (loss.Reduction, float64) {
	return option(d, 3, loss.Mean, loss.Sum, loss.SumOfMeans), option(d, nan, 1, 1, -0.5, 1024, 0)
}

// classCase is logits of a random shape.
type classCase struct {
	shape, termShape                []int
	axis, positions, classes, inner int
	logits                          []float64
}

func (d *draw) classCase() classCase {
	c := classCase{termShape: fill(d.IntN(3), func(int) int { return d.size() })}
	if !testing.Short() && d.IntN(12) == 0 { // several groups of narrow samples
		c.termShape = []int{oneOf(d, 257, 700), oneOf(d, 1, 2, 3, 7)}
	}
	c.positions, c.classes = product(c.termShape), 1+d.IntN(oneOf(d, 3, 9, 30))
	switch {
	case testing.Short():
	case c.positions < 4:
		c.classes = oneOf(d, c.classes, 150, 1024, 1025, 33000)
	case c.positions < 100:
		c.classes = oneOf(d, c.classes, c.classes, 500, 1025)
	}
	axis := d.IntN(len(c.termShape) + 1)
	c.shape, c.inner = slices.Insert(slices.Clone(c.termShape), axis, c.classes), product(c.termShape[axis:])
	c.axis, c.logits = option(d, 9, axis, axis-len(c.shape)), d.normal(c.positions*c.classes)
	return c
}

func (c *classCase) at(position, class int) int {
	return (position/c.inner*c.classes+class)*c.inner + position%c.inner
}

// drawLabels returns labels for the reference and for the call, and poisons the logits of those ignored.
func drawLabels[I kernels.Index](d *draw, c *classCase) (labels []int, v tensor.View[I], ignore int) {
	ignore = oneOf(d, -1, -100, 0, 255)
	labels = fill(c.positions, func(int) int { return oneOf(d, ignore, d.IntN(c.classes), d.IntN(c.classes)) })
	given := convert[I](labels)
	for i, label := range labels {
		if label == ignore {
			labels[i], c.logits[c.at(i, d.IntN(c.classes))] = -1, nan
		}
	}
	if c.positions > 0 && d.spoil() {
		given[d.IntN(c.positions)] = I(oneOf(d, -2, max(c.classes, 256), math.MinInt32))
	}
	return labels, view(d, given, c.termShape...), ignore
}

func drawWeights[T kernels.Float](d *draw, classes int) ([]T, func(class int) float64) {
	if d.IntN(2) == 0 {
		return nil, unweighted
	}
	weights := fill(classes+option(d, 1, 0), func(int) T { return T(d.IntN(9)) / 8 })
	return weights, func(class int) float64 { return float64(weights[class]) }
}

func trySparse[T kernels.Float, I kernels.Index](d *draw) {
	c, opt := d.classCase(), loss.DefaultCrossEntropy()
	labels, given, ignore := drawLabels[I](d, &c)
	weights, weight := drawWeights[T](d, c.classes)
	opt.Axis, opt.Ignore = c.axis, ignore
	opt.Reduction, opt.GradScale = d.reduction()
	opt.LabelSmoothing = d.smoothing()
	logits := view(d, convert[T](c.logits), c.shape...)
	dst := drawResult(d, logits, c.shape, c.termShape)
	total, err := loss.CrossEntropy(dst, logits, given, weights, opt)
	if d.refused(err) {
		return
	}
	w := wanted{termShape: c.termShape}
	w.terms, w.grad = softEntropy(c.logits, c.classes, c.inner, func(i int) bool { return labels[i] >= 0 }, func(i, class, _ int) float64 {
		if class == labels[i] {
			return weight(class) * smoothed(1, opt.LabelSmoothing, c.classes)
		}
		return weight(class) * smoothed(0, opt.LabelSmoothing, c.classes)
	})
	for i, label := range labels {
		if label >= 0 {
			w.sum, w.weight, w.count = w.sum+w.terms[i], w.weight+weight(label), w.count+1
		}
	}
	expectResult(d, dst, total, w, opt.Reduction, opt.GradScale)
}

func tryDense[T kernels.Float](d *draw) {
	c, opt := d.classCase(), loss.DefaultCrossEntropy()
	weights, weight := drawWeights[T](d, c.classes)
	opt.Axis, opt.Ignore = c.axis, option(d, 1, -1, 255)
	opt.Reduction, opt.GradScale = d.reduction()
	opt.LabelSmoothing = d.smoothing()
	targets := fill(len(c.logits), func(int) T { return T(oneOf(d, 0, d.Float64())) / T(c.classes) })
	w := wanted{termShape: c.termShape}
	counts := fill(c.positions, func(i int) bool {
		if d.IntN(5) == 0 {
			targets[c.at(i, d.IntN(c.classes))], c.logits[c.at(i, 0)] = T(opt.Ignore), nan
			return false
		}
		w.count++
		return true
	})
	logits := view(d, convert[T](c.logits), c.shape...)
	dst := drawResult(d, logits, c.shape, c.termShape)
	total, err := loss.DenseCrossEntropy(dst, logits, view(d, targets, c.shape...), weights, opt)
	if d.refused(err) {
		return
	}
	w.terms, w.grad = softEntropy(c.logits, c.classes, c.inner, func(i int) bool { return counts[i] },
		func(_, class, at int) float64 {
			return weight(class) * smoothed(float64(targets[at]), opt.LabelSmoothing, c.classes)
		})
	w.sum, w.weight = sum(w.terms), float64(w.count)
	expectResult(d, dst, total, w, opt.Reduction, opt.GradScale)
}

// closeCall is the gap between two terms below which rounding may order them either way.
const closeCall = 2e-5

func tryOHEM[T kernels.Float, I kernels.Index](d *draw) {
	c, opt := d.classCase(), loss.DefaultOHEM()
	labels, given, ignore := drawLabels[I](d, &c)
	opt.Axis, opt.Ignore, opt.GradScale = c.axis, ignore, option(d, math.Inf(1), 1, 0.25)
	opt.Threshold, opt.MinKeep = option(d, -0.1, 0, 0.01, 0.6, 1), option(d, -1, 0, 1, 10, 100, math.MaxInt)
	logits := view(d, convert[T](c.logits), c.shape...)
	dst := drawResult(d, logits, c.shape, c.termShape)
	total, err := loss.OHEMCrossEntropy(dst, logits, given, opt)
	if d.refused(err) {
		return
	}
	w := wanted{termShape: c.termShape}
	w.terms, _ = hardEntropy(c.logits, c.classes, c.inner, labels, unweighted)
	probability := fill(c.positions, func(i int) float64 { return math.Exp(-w.terms[i]) })
	threshold := opt.Threshold
	if k := min(opt.MinKeep, c.positions); k > 0 {
		threshold = max(threshold, slices.Sorted(slices.Values(probability))[k-1])
	}
	for i, q := range probability {
		if q != threshold && threshold < 1 && math.Abs(math.Log(q/threshold)) < closeCall {
			return
		}
		if q > threshold || labels[i] < 0 {
			labels[i] = -1
			continue
		}
		w.sum, w.weight, w.count = w.sum+w.terms[i], w.weight+1, w.count+1
	}
	_, w.grad = hardEntropy(c.logits, c.classes, c.inner, labels, unweighted)
	expectResult(d, dst, total, w, loss.Mean, opt.GradScale)
}

func tryElementwise[T kernels.Float](d *draw) {
	rows, cols := d.size(), d.size()
	shape, x := []int{rows, cols}, d.normal(rows*cols)
	targets := fill(len(x), func(int) T { return T(oneOf(d, 0, 1, d.Float64())) })
	counts, mask := func(int) bool { return true }, tensor.View[bool]{}
	if maskCols := oneOf(d, -1, 1, cols); maskCols >= 0 {
		given := fill(rows*maskCols, func(int) bool { return d.IntN(3) > 0 })
		counts, mask = func(i int) bool { return given[i/cols*maskCols+i%maskCols] }, view(d, given, rows, maskCols)
	}
	for i := range x {
		if !counts(i) {
			x[i], targets[i] = oneOf(d, nan, math.Inf(1)), T(nan)
		}
	}
	reduction, gradScale := d.reduction()
	xs, ts := view(d, convert[T](x), shape...), view(d, targets, shape...)
	dst := drawResult(d, xs, shape, shape)

	var (
		reference func(x, t float64) (term, slope float64)
		total     loss.Total
		err       error
	)
	switch d.IntN(3) {
	case 0:
		opt := loss.SmoothL1Options{Beta: option(d, -1.0, 0, 0.125, 1), Reduction: reduction, GradScale: gradScale}
		reference = func(x, t float64) (float64, float64) { return huber(x-t, opt.Beta) }
		total, err = loss.SmoothL1(dst, xs, ts, mask, opt)
	case 1:
		reference = func(x, t float64) (float64, float64) { return focal(x, t, -1, 0) }
		total, err = loss.SigmoidCrossEntropy(dst, xs, ts, mask, loss.SigmoidOptions{Reduction: reduction, GradScale: gradScale})
	default:
		opt := loss.FocalOptions{Alpha: option(d, 1.5, -1, 0, 0.25, 1), Gamma: option(d, -1, 0, 0.5, 2, 3), Reduction: reduction, GradScale: gradScale}
		reference = func(x, t float64) (float64, float64) { return focal(x, t, opt.Alpha, opt.Gamma) }
		total, err = loss.SigmoidFocal(dst, xs, ts, mask, opt)
	}
	if d.refused(err) {
		return
	}
	w := wanted{termShape: shape, terms: make([]float64, len(x)), grad: make([]float64, len(x))}
	for i := range x {
		if counts(i) {
			w.terms[i], w.grad[i] = reference(x[i], float64(targets[i]))
			w.sum, w.weight, w.count = w.sum+w.terms[i], w.weight+1, w.count+1
		}
	}
	expectResult(d, dst, total, w, reduction, gradScale)
}

func tryMultiBox(d *draw) {
	images, anchors, classes := d.IntN(4), d.size()*oneOf(d, 1, 1, testkit.Trials(10)), 1+d.IntN(oneOf(d, 3, 24))
	m := loss.MultiBox{
		NegativeRatio: option[float32](d, -1, 0, 0.7, 3), MinNegatives: option(d, -1, 0, 0, 4, math.MaxInt), Beta: option[float32](d, -1, 0, 0.5, 1),
		BoxWeight: option(d, float32(nan), 1, 0.5), Positives: option(d, -1, 0, 0, 50), GradScale: option(d, float32(nan), 1, -2),
	}
	logits, boxes, targets := d.normal(images*anchors*classes), d.normal(images*anchors*4), d.normal(images*anchors*4)
	share := oneOf(d, 0, 0.1, 0.7)
	labels := fill(images*anchors, func(i int) int {
		if classes > 1 && d.Float64() < share {
			return 1 + d.IntN(classes-1)
		}
		boxes[4*i], targets[4*i+1] = nan, nan
		if d.IntN(8) == 0 {
			logits[i*classes] = nan
			return oneOf(d, -1, math.MinInt32)
		}
		return 0
	})
	if len(labels) > 0 && d.spoil() {
		labels[d.IntN(len(labels))] = classes
	}
	batch := loss.MultiBoxBatch{
		Logits: view(d, convert[float32](logits), images, anchors, classes), Labels: view(d, convert[int32](labels), images, anchors),
		Boxes: view(d, convert[float32](boxes), images, anchors, 4), BoxTargets: view(d, convert[float32](targets), images, anchors, 4),
	}
	dst := loss.MultiBoxResult{
		Total: outputSlice[float32](d, images), Class: outputSlice[float32](d, images), Box: outputSlice[float32](d, images),
		GradLogits: output[float32](d, 77, images, anchors, classes), GradBoxes: output[float32](d, 77, images, anchors, 4),
		Negatives: output(d, true, images, anchors),
	}
	if d.refused(m.Compute(dst, batch)) {
		return
	}
	w := multiBox(m, images, classes, logits, boxes, targets, labels)
	testkit.Near(d.t, "Total, Class and Box", slices.Concat(dst.Total, dst.Class, dst.Box), slices.Concat(w.total, w.class, w.box), 2e-6, 2e-6)
	expect(d, "GradBoxes", dst.GradBoxes, w.gradBoxes, 1)
	if w.margin < closeCall {
		return
	}
	expect(d, "GradLogits", dst.GradLogits, w.gradLogits, 1)
	if !dst.Negatives.IsAbsent() {
		testkit.Equal(d.t, "Negatives", elements(d.t, dst.Negatives), w.negatives)
	}
}

func tryRotation[T kernels.Float, I kernels.Index](d *draw) {
	images, slots := d.IntN(5), d.size()
	rows := images * slots
	predictions, angles, bins := d.normal(8*rows), d.normal(2*rows), fill(2*rows, func(int) int { return d.IntN(2) })
	used, mask := slices.Repeat([]bool{true}, rows), tensor.View[bool]{}
	if d.IntN(3) > 0 {
		used = fill(rows, func(int) bool { return d.IntN(2) == 0 })
		mask = view(d, used, images, slots)
	}
	for i, inside := range bins {
		if !used[i/2] {
			predictions[4*i] = nan
		}
		if inside == 0 {
			predictions[4*i+2], angles[i] = nan, nan
		}
	}
	if rows > 0 && d.spoil() {
		bins[d.IntN(len(bins))] = oneOf(d, -1, 2)
	}
	grad, opt := output[T](d, 77, images, slots, 8), loss.RotationOptions{GradScale: option(d, nan, 1, 0.5)}
	got, err := loss.Rotation(grad, view(d, convert[T](predictions), images, slots, 8),
		view(d, convert[I](bins), images, slots, 2), view(d, convert[T](angles), images, slots, 2), mask, opt)
	if d.refused(err) {
		return
	}
	want, wantGrad := rotation(predictions, angles, bins, used)
	testkit.Near(d.t, "the total", rotationParts(got), rotationParts(want), bound[T](), bound[T]())
	expect(d, "grad", grad, scaled(wantGrad, opt.GradScale), 1/float64(max(1, rows)))
}

func rotationParts(r loss.RotationTotal) []float64 {
	return slices.Concat([]float64{r.Value}, r.Bin[:], r.Residual[:], convert[float64](r.Count[:]))
}
