package quantize

import (
	"cmp"
	"context"
	"iter"
	"math"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/quant"
)

// Samples gives the inputs of one run after another, as a program takes them, or an error that ends the calibration.
// It is read once, and may reuse the memory of a sample for the next.
type Samples = iter.Seq2[[]graph.Tensor, error]

// Ranges is a way to choose the range of each activation.
type Ranges int

// The ways, which are methods of [quant.Histogram].
const (
	LeastError Ranges = iota // with the least squared error
	Percentile               // that clips a small share of the values at each end; none at 100
)

// The defaults of [Options].
const (
	DefaultBudget = 20.0
	// LogitsBudget is for a classifier, whose best two scores are often close however large they are.
	LogitsBudget      = 38.0
	DefaultPercentile = 99.999
)

// Options says how to calibrate. The zero value suits most models.
type Options struct {
	// Budget is the signal-to-noise ratio that the outputs must keep, in decibels. Layers stay
	// float until they do. −Inf quantises every layer. 0 stands for DefaultBudget. If the only output
	// is rows of at least 100 scores with a standard deviation of at least 2, it then goes on towards LogitsBudget, as long
	// as nine tenths of the weights stay int8.
	Budget float64
	// Ranges chooses those of the activations.
	Ranges Ranges
	// Percentile is for the Ranges of that name: above 50 and at most 100. 0 stands for DefaultPercentile.
	Percentile float64
	// Run is for every program that calibration runs. The result does not depend on the workers.
	Run graph.Options
	// Progress, unless it is nil, hears of the trials that follow the last sample: how many are done, of at most how many.
	Progress func(done, most int)

	_ [0]func()
}

// DefaultOptions returns those that suit most models. They leave the budget to the kind of model.
func DefaultOptions() Options {
	return Options{Percentile: DefaultPercentile, Run: graph.DefaultOptions()}
}

// Report says what calibration has done.
type Report struct {
	Layers []Layer // in the graph's order
	// SNR is the signal-to-noise ratio of the int8 model's outputs, in decibels, on the samples that were kept for trials.
	SNR float64
	// Budget is the least that it was to be.
	Budget float64
	// Samples counts all, and Kept those.
	Samples, Kept int

	_ [0]func()
}

// Layer is a product, a convolution or a large table in a [Report].
type Layer struct {
	Name, Op string
	Weights  int // how many it has
	// SNR is the signal-to-noise ratio of the outputs when only this layer is quantised, in decibels. It is NaN if the layer cannot be.
	SNR float64
	// Estimated says that the layer was tried together with its neighbours, and that SNR is an equal share of their harm.
	Estimated bool
	// Int8 is false if the layer stays float.
	Int8 bool
	// Note says why it does, or that only its weights are int8.
	Note string

	_ [0]func()
}

// Quantize is [Calibrate] and then [Frozen.ConvertToInt8].
func Quantize(ctx context.Context, g *graph.Graph, samples Samples, o Options) (*graph.Graph, Report, error) {
	frozen, report, err := Calibrate(ctx, g, samples, o)
	if err != nil {
		return nil, Report{}, err
	}
	quantised, err := frozen.ConvertToInt8()
	return quantised, report, err
}

// Calibrate freezes a trained model from samples of its inputs. Activations get asymmetric ranges, and weights a scale for each
// output. It measures the harm that each layer does at the outputs, and leaves the worst in float until the rest are within the
// budget. Its memory does not grow with the number of samples, nor does the time that it takes after the last.
func Calibrate(ctx context.Context, g *graph.Graph, samples Samples, o Options) (_ *Frozen, _ Report, err error) {
	defer blame(&err, "quantize.Calibrate")
	o.Percentile = cmp.Or(o.Percentile, DefaultPercentile)
	if err := o.check(); err != nil {
		return nil, Report{}, err
	}
	if ctx == nil || samples == nil {
		return nil, Report{}, refusal("the context or the samples are nil")
	}
	net, err := prepare(g)
	if err != nil {
		return nil, Report{}, err
	}
	c, err := newCalibration(net, o)
	if err != nil {
		return nil, Report{}, err
	}
	if err := cmp.Or(c.observe(ctx, samples), ctx.Err()); err != nil {
		return nil, Report{}, err
	}
	if err := c.settle(); err != nil {
		return nil, Report{}, err
	}
	return c.search(ctx)
}

func (o Options) check() error {
	switch {
	case math.IsNaN(o.Budget):
		return refusal("Budget is NaN, want decibels")
	case o.Ranges != LeastError && o.Ranges != Percentile:
		return refusal("Ranges is %d, want LeastError or Percentile", o.Ranges)
	case !(o.Percentile > 50 && o.Percentile <= 100):
		return refusal("Percentile is %v, want more than 50 and at most 100", o.Percentile)
	}
	return nil
}

func (o Options) rangeOf(h *quant.Histogram) (quant.Range, error) {
	if o.Ranges == Percentile {
		return h.Percentile(o.Percentile)
	}
	return h.LeastError(), nil
}
