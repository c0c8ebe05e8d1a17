package quantize_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
	"github.com/lanes/lanes/graph/quantize"
	"github.com/lanes/lanes/internal/ground/race"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func calibrated(t *testing.T, g *graph.Graph, samples [][]graph.Tensor, o quantize.Options) (*graph.Graph, quantize.Report) {
	t.Helper()
	converted, report, err := quantize.Quantize(t.Context(), g, stream(samples), o)
	testkit.Must(t, err)
	return converted, report
}

func floatLayers(r quantize.Report) (positions []int) {
	for i, l := range r.Layers {
		if !l.Int8 {
			positions = append(positions, i)
		}
	}
	return positions
}

func matricesOf(g *graph.Graph) (found []*graph.Value) {
	for _, n := range slices.Concat(nodesOf(g, "DequantizeLinear"), nodesOf(g, "Gather"), nodesOf(g, "Cast")) {
		if v := n.Inputs[0]; v.Constant.Type() == tensor.TypeInt8 && len(v.Constant.Shape()) > 1 && !slices.Contains(found, v) {
			found = append(found, v)
		}
	}
	return found
}

func TestCalibrationOfEveryNetwork(t *testing.T) {
	eachNetwork(t, func(t *testing.T, n network, g *graph.Graph, samples [][]graph.Tensor) {
		frozen, report, err := quantize.Calibrate(t.Context(), g, stream(samples), quantize.Options{})
		testkit.Must(t, err)
		written := file(t, must(frozen.ConvertToInt8()))
		converted := must(onnx.Read(bytes.NewReader(written)))
		float := len(floatLayers(report))
		if got, want := fmt.Sprint(len(report.Layers)-float, float, len(nodesOf(converted, "QuantizeLinear")), len(matricesOf(converted)), len(nodesOf(converted, "BatchNormalization"))),
			fmt.Sprint(n.int8, n.float, n.quantisers, n.matrices, 0); got != want {
			t.Errorf("int8 layers, float ones, quantisers, matrices and batch norms are %s, want %s:\n%v", got, want, converted)
		}
		y := firstOutputs(t, converted, samples)
		ratio := decibels(y, firstOutputs(t, g, samples))
		if ratio < 28 || math.Abs(ratio-report.SNR) > 0.2 {
			t.Errorf("the outputs keep %.1f dB, and the report says %.1f", ratio, report.SNR)
		}
		if agreement := decibels(firstOutputs(t, must(frozen.Graph()), samples), y); agreement < ratio+10 {
			t.Errorf("the frozen form is %.1f dB from the int8 one", agreement)
		}
		if again, _ := calibrated(t, g, samples, quantize.Options{Run: graph.Options{Workers: 3}}); !bytes.Equal(written, file(t, again)) {
			t.Error("three workers give another file")
		}
	})
}

func TestWeightsAndBiasesSuitIntegerKernels(t *testing.T) {
	for _, channels := range []int{3, 4} {
		s := newSketch()
		s.Output("y", s.conv(s.Input("x", tensor.TypeFloat32, 1, channels, 5, 5), 1, 64, channels, 3, 3))
		clear(floats(s.Nodes[0].Inputs[1].Constant)[:9*channels])
		g, _ := calibrated(t, &s.Graph, s.samples(t, 1), quantize.Options{})
		weights, largest := nodesOf(g, "DequantizeLinear")[1], 0
		for row := range slices.Chunk(graph.Of(graph.As[int8](weights.Inputs[0].Constant).Transpose(0, 2, 3, 1)).Bytes(), 9*channels) {
			for i := 1; i < len(row); i += 2 - channels%2 {
				sum := int(int8(row[i-1])) + int(int8(row[i]))
				largest = max(largest, sum, -sum)
			}
		}
		if largest < 120 || largest > 128 {
			t.Errorf("with %d channels, neighbours add up to %d, want 128 or a little less", channels, largest)
		}
		unit := floats(nodesOf(g, "QuantizeLinear")[0].Inputs[1].Constant)[0] * floats(weights.Inputs[1].Constant)[0]
		if units := math.Abs(float64(floats(nodesOf(g, "Conv")[0].Inputs[2].Constant)[0] / unit)); units < 1<<20 || units > 1<<30+1<<10 {
			t.Errorf("the bias of a dead channel is %g units, want many that fit in half an int32", units)
		}
	}
}

func TestBiasMakesUpForRounding(t *testing.T) {
	s := newSketch()
	s.Output("y", s.op("Gemm", s.Input("x", tensor.TypeFloat32, 1, 200), s.weights(200, 8)))
	samples := [][]graph.Tensor{{of(slices.Repeat([]float32{3}, 200), 1, 200)}} // a constant, which has no error of its own
	if _, report := calibrated(t, &s.Graph, samples, quantize.Options{}); report.SNR < 90 {
		t.Errorf("the outputs keep %.1f dB, want only the rounding of floats", report.SNR)
	}
}

func TestRanges(t *testing.T) {
	x := make([]float32, 1000)
	for i := range x {
		x[i] = float32(i - 200)
	}
	g := dotProduct(1)
	g.Inputs[0].Declared.Shape[0] = open
	for percent, want := range map[float64][]float32{100: {999. / 255, 51}, 90: {799. / 255, 32}} {
		converted, _ := calibrated(t, g, [][]graph.Tensor{{of(x, 1000, 1)}}, quantize.Options{Ranges: quantize.Percentile, Percentile: percent, Budget: math.Inf(-1)})
		q := nodesOf(converted, "QuantizeLinear")[0]
		testkit.Near(t, "scale and zero point", []float32{floats(q.Inputs[1].Constant)[0], float32(q.Inputs[2].Constant.Bytes()[0])}, want, 0, 1e-3)
	}
}

// chain returns rotations of a row. The input of the one at some position has a huge element, which its weights ignore.
func chain(length, sensitive int) (s *sketch, y *graph.Value) {
	s = newSketch()
	y = s.Input("x", tensor.TypeFloat32, 16, 2)
	for i := range length {
		if i != sensitive {
			y = s.op("MatMul", y, fixed([]float32{0.6, 0.8, -0.8, 0.6}, 2, 2))
			continue
		}
		y = s.op("Pad", y, fixed([]int64{0, 0, 0, 1}, 4), fixed([]float32{300}))
		y = s.op("MatMul", y, fixed([]float32{1, 0, 0, 1, 0, 0}, 3, 2))
	}
	return s, y
}

func TestSensitiveLayersStayFloat(t *testing.T) {
	s, y := chain(5, 2)
	s.Output("y", y)
	samples := s.samples(t, 4)
	g, report := calibrated(t, &s.Graph, samples, quantize.Options{})
	testkit.Equal(t, "float layers", floatLayers(report), []int{2})
	// Steps of 300/255 leave a twelfth of their square, against a signal of 1.
	testkit.Near(t, "its SNR", []float64{report.Layers[2].SNR}, []float64{9.4}, 1.5, 0)

	exact := firstOutputs(t, &s.Graph, samples)
	stricter := decibels(firstOutputs(t, g, samples), exact) + 2
	g, report = calibrated(t, &s.Graph, samples, quantize.Options{Budget: stricter})
	if ratio := decibels(firstOutputs(t, g, samples), exact); ratio < stricter || len(floatLayers(report)) < 2 {
		t.Errorf("a budget of %.1f dB leaves %.1f, and the layers %v in float", stricter, ratio, floatLayers(report))
	}
	_, report = calibrated(t, &s.Graph, samples, quantize.Options{Budget: math.Inf(-1)})
	testkit.Equal(t, "float layers without a budget", floatLayers(report), nil)
}

func TestHarmIsMeasuredBeforeDecisions(t *testing.T) {
	s, y := chain(3, 1)
	s.Output("positive", s.op("NonZero", s.op("Greater", y, fixed([]float32{0}))))
	s.Output("label", s.op("ArgMax", y))
	_, report := calibrated(t, &s.Graph, s.samples(t, 4), quantize.Options{})
	testkit.Equal(t, "float layers", floatLayers(report), []int{1})
	testkit.Near(t, "SNR", []float64{report.SNR}, []float64{40}, 5, 0)
}

func TestHarmfulResultsGetNoQuantiser(t *testing.T) {
	s := newSketch()
	x := s.Input("x", tensor.TypeFloat32, 1, 2, 6, 6)
	harmless := s.conv(x, 1, 2, 2, 1, 1)
	offset := s.op("Conv", x, s.weights(2, 2, 1, 1), fixed([]float32{500, 500}, 2))
	s.Output("y", s.op("Sub", s.op("Add", harmless, offset), fixed([]float32{500})))
	g, _ := calibrated(t, &s.Graph, s.samples(t, 2), quantize.Options{})
	var quantised []*graph.Value
	for _, n := range nodesOf(g, "QuantizeLinear") {
		quantised = append(quantised, n.Inputs[0])
	}
	if !slices.Equal(quantised, []*graph.Value{x, harmless}) {
		t.Errorf("want quantisers for the input and the first layer:\n%v", g)
	}
}

// Two layers give the logits. The first leaves about 25 dB, and so stays float if it is small and they are large.
func TestLogitsGetAStricterBudget(t *testing.T) {
	for _, c := range []struct {
		deviation    float32
		rough, other int // columns of the input
		budget       float64
		float        []int
	}{
		{0.1, 4, 60, quantize.DefaultBudget, nil},
		{1, 4, 60, quantize.LogitsBudget, []int{0}},
		{1, 60, 4, 24, nil}, // as far as it got
	} {
		s := newSketch()
		outlier := float32(50 * math.Sqrt(64/float64(c.rough)))
		x := s.op("Pad", s.Input("rough", tensor.TypeFloat32, 4, c.rough), fixed([]int64{0, 0, 0, 1}, 4), fixed([]float32{outlier}))
		w := s.normal(c.deviation, c.rough+1, 100)
		clear(floats(w)[100*c.rough:])
		rough := s.op("MatMul", x, graph.Constant(w))
		s.Output("y", s.op("Add", rough, s.op("MatMul", s.Input("other", tensor.TypeFloat32, 4, c.other), graph.Constant(s.normal(c.deviation, c.other, 100)))))
		_, report := calibrated(t, &s.Graph, s.samples(t, 2), quantize.Options{})
		if report.Budget != c.budget || !slices.Equal(floatLayers(report), c.float) {
			t.Errorf("%+v gives %+v", c, report)
		}
	}
}

// A large layer comes early for its harm, and breaks the budget. The small one after it does not.
func TestOneHarmfulLayerDoesNotStopTheOthers(t *testing.T) {
	s := newSketch()
	x := s.Input("x", tensor.TypeFloat32, 8, 15)
	product := func(outlier float32, outputs int) {
		w := s.normal(1, 16, outputs)
		clear(floats(w)[15*outputs:])
		s.Output("y", s.op("MatMul", s.op("Pad", x, fixed([]int64{0, 0, 0, 1}, 4), fixed([]float32{outlier})), graph.Constant(w)))
	}
	product(400, 2000)
	product(190, 8)
	for range 10 {
		product(0, 8)
	}
	if _, report := calibrated(t, &s.Graph, s.samples(t, 2), quantize.Options{}); !slices.Equal(floatLayers(report), []int{0}) {
		t.Errorf("want only the first layer float: %+v", report)
	}
}

func TestNaNInTheWeightsIsNotBlamedOnTheSample(t *testing.T) {
	s := newSketch()
	broken := s.weights(2, 2)
	floats(broken.Constant)[0] = float32(math.NaN())
	s.Output("y", s.op("MatMul", s.op("MatMul", s.Input("x", tensor.TypeFloat32, 1, 2), broken), s.weights(2, 2)))
	_, _, err := quantize.Quantize(t.Context(), &s.Graph, stream(s.samples(t, 1)), quantize.Options{})
	testkit.Refused(t, err, kernels.ErrArgument, `the weights of "MatMul 0" are not finite`)
}

func TestTrialsAreBoundedForManyLayers(t *testing.T) {
	if testing.Short() || race.Enabled {
		t.Skip("it compiles a long graph many times")
	}
	s, y := chain(300, 123)
	s.Output("y", y)
	calls := 0
	_, report := calibrated(t, &s.Graph, s.samples(t, 1), quantize.Options{Budget: 15, Progress: func(done, most int) {
		if calls++; done > most {
			t.Errorf("%d of %d trials are done", done, most)
		}
	}})
	testkit.Equal(t, "float layers", floatLayers(report), []int{123})
	if estimated := func(l quantize.Layer) bool { return l.Estimated }; calls > 180 || report.Layers[123].Estimated || !slices.ContainsFunc(report.Layers, estimated) {
		t.Errorf("it took %d trials, want few, and the worst layer tried alone", calls)
	}
}

func TestMemoryIsBoundedForManySamples(t *testing.T) {
	const rows, count = 1 << 13, 100
	s := newSketch()
	s.Output("y", s.op("MatMul", s.Input("x", tensor.TypeFloat32, rows, 2), s.weights(2, 2)))
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	x, before := s.normal(1, rows, 2), live()
	_, report, err := quantize.Quantize(t.Context(), &s.Graph, func(yield func([]graph.Tensor, error) bool) {
		for i := 0; i < count && yield([]graph.Tensor{x}, nil); i++ {
			floats(x)[i] = 0
		}
		if grown, sample := live()-before, int64(2*len(x.Bytes())); grown > 24*sample {
			t.Errorf("it holds as much as %d samples with their outputs", grown/sample)
		}
		clear(floats(x))
	}, quantize.Options{})
	testkit.Must(t, err)
	if report.Samples != count || report.Kept != (count+7)/8 || report.SNR < 30 {
		t.Errorf("the report is %+v, want every eighth sample kept as it came", report)
	}
}

func TestCalibrationRefusals(t *testing.T) {
	sample := func(x ...float32) []graph.Tensor { return []graph.Tensor{of(x, 1, len(x))} }
	try := func(g *graph.Graph, o quantize.Options, samples ...[]graph.Tensor) error {
		_, _, err := quantize.Quantize(t.Context(), g, stream(samples), o)
		return err
	}
	var plain, doubles sketch
	plain.Output("y", plain.op("Relu", plain.Input("x", tensor.TypeFloat32, 1, 2)))
	doubles.Output("y", doubles.op("MatMul", doubles.Input("x", tensor.TypeFloat64, 1, 1), fixed([]float64{1}, 1, 1)))
	g, good, inf := dotProduct(1, 0.3), sample(1, 0.777), float32(math.Inf(1))
	converted, _ := calibrated(t, g, [][]graph.Tensor{good}, quantize.Options{})
	var none quantize.Options
	for words, err := range map[string]error{
		"no samples":                            try(g, none),
		`sample 1: the input "x"`:               try(g, none, good, sample(1, float32(math.NaN()))),
		`an infinity at the layer "y"`:          try(g, none, sample(1, inf)),
		"the type int64, want float32":          try(g, none, []graph.Tensor{of([]int64{1, 2}, 1, 2)}),
		"absent":                                try(g, none, []graph.Tensor{{}}),
		"2 tensors":                             try(g, none, slices.Repeat(good, 2)),
		"its input was 0 or empty in every":     try(g, none, sample(0, 0)),
		"its weights are not finite":            try(dotProduct(1, inf), none, good),
		"nothing to quantise":                   try(&plain.Graph, none, good),
		"of 32 or 16 bits":                      try(&doubles.Graph, none),
		"quantised already":                     try(converted, none, good),
		"within the budget of 200 dB":           try(g, quantize.Options{Budget: 200}, good, sample(0.1, 0.9)),
		"Budget is NaN":                         try(g, quantize.Options{Budget: math.NaN()}, good),
		"Ranges is 2":                           try(g, quantize.Options{Ranges: 2}, good),
		"Percentile is 0.99, want more than 50": try(g, quantize.Options{Percentile: 0.99}, good),
	} {
		testkit.Refused(t, err, kernels.ErrArgument, words)
	}
	testkit.Refused(t, try(g, none, sample(1, 2, 3)), kernels.ErrShape, "[1 3]")

	_, _, err := quantize.Quantize(t.Context(), g, func(yield func([]graph.Tensor, error) bool) { yield(nil, io.ErrUnexpectedEOF) }, none)
	ctx, cancel := context.WithCancel(t.Context())
	_, _, cancelled := quantize.Quantize(ctx, g, stream([][]graph.Tensor{good}), quantize.Options{Progress: func(int, int) { cancel() }})
	if !errors.Is(err, io.ErrUnexpectedEOF) || !errors.Is(cancelled, context.Canceled) {
		t.Errorf("the errors are %v and %v, want those of the samples and of the context", err, cancelled)
	}
}
