package graph_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/ground/tuning"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

// A network grows by random nodes. All its values are images, of which it knows the shapes.
type network struct {
	*sketch
	images []feature
}

type feature struct {
	value
	channels, height, width int
}

const networkBatch = 2

// recent picks an image, most often one of the last.
func (n *network) recent() feature {
	return n.images[len(n.images)-1-min(len(n.images)-1, int(n.random.ExpFloat64()*1.5))]
}

// like picks an image with the pixels of x, and with its channels too if those matter.
func (n *network) like(x feature, channelsMatter bool) feature {
	alike := slices.DeleteFunc(slices.Clone(n.images), func(y feature) bool {
		return y.height != x.height || y.width != x.width || channelsMatter && y.channels != x.channels
	})
	return alike[n.random.IntN(len(alike))]
}

func (n *network) pick(choices ...string) string { return choices[n.random.IntN(len(choices))] }

func (n *network) grow(x feature) feature {
	y, r := x, n.random
	switch r.IntN(19) {
	case 0, 1:
		y.channels = 1 + r.IntN(40)
		y.value = n.conv(x.value, x.channels, y.channels, 1+2*r.IntN(2), 1)
	case 2:
		y.value = n.conv(x.value, x.channels, x.channels, 3+2*r.IntN(2), x.channels)
	case 3:
		y.value = n.op(n.pick("Relu", "Tanh", "Neg", "HardSwish", "Softmax"), x.value)
	case 4:
		y.value = n.op(n.pick("Add", "Sub", "Max"), x.value, n.like(x, true).value)
	case 5:
		y.value = n.op(n.pick("Add", "Mul"), x.value, n.w(x.channels, 1, 1))
	case 6:
		y.value = n.op(n.pick("Add", "Mul"), x.value, n.op("Sigmoid", n.op("GlobalAveragePool", n.like(x, true).value)))
	case 7:
		other := n.like(x, false)
		y.value, y.channels = n.concat(1, other.value, x.value), x.channels+other.channels
	case 8:
		from, step := r.IntN(x.channels), 1+r.IntN(2)
		y.value, y.channels = n.op("Slice", x.value, indicesOf(from), indicesOf(x.channels), indicesOf(1), indicesOf(step)), (x.channels-from+step-1)/step
	case 9:
		y.value, y.height, y.width = n.transpose(x.value, 0, 1, 3, 2), x.width, x.height
	case 10:
		groups := 2 - x.channels%2
		shuffled := n.transpose(n.op("Reshape", x.value, indicesOf(networkBatch, groups, -1, x.height, x.width)), 0, 2, 1, 3, 4)
		y.value = n.op("Reshape", shuffled, indicesOf(networkBatch, -1, x.height, x.width))
	case 11:
		y.value = n.Add("MaxPool", graph.Attributes{"kernel_shape": graph.Ints{2, 2}, "strides": graph.Ints{2, 2}, "auto_pad": graph.Text("SAME_UPPER")}, x.value)
		y.height, y.width = (x.height+1)/2, (x.width+1)/2
	case 12:
		y.height, y.width = min(2*x.height, 16), min(2*x.width, 16)
		y.value = n.Add("Resize", graph.Attributes{"mode": graph.Text(n.pick("nearest", "linear"))}, x.value, nil, nil, indicesOf(networkBatch, x.channels, y.height, y.width))
	case 13:
		y.value, y.width = n.op("Pad", x.value, indicesOf(0, 0, 0, 1, 0, 0, 0, 0)), x.width+1
	case 14: // as a framework does whose images have the channels last
		y.value = n.op(n.pick("Add", "Mul"), n.transpose(x.value, 0, 2, 3, 1), []value{n.w(x.channels), n.x(x.channels), n.transpose(n.like(x, true).value, 0, 2, 3, 1)}[r.IntN(3)])
		y.value = n.transpose(n.op(n.pick("Max", "Min"), y.value, scalarOf(0)), 0, 3, 1, 2)
	case 15:
		small := []value{n.x(x.height, 1), n.w(x.width), n.x(), n.x(1, 1, 1, 1), n.x(networkBatch, 1, x.height, x.width)}[r.IntN(5)]
		y.value = n.op(n.pick("Sub", "Mul"), x.value, n.op("Neg", n.op("Expand", small, indicesOf(networkBatch, x.channels, x.height, x.width))))
	case 16, 17:
		y.value = n.op("Where", n.op("Greater", x.value, scalarOf(0)), x.value, n.op("Mul", x.value, n.op("Tanh", n.like(x, true).value)))
	default:
		y.value, y.height = n.concat(2, x.value, n.like(x, true).value), 2*x.height
	}
	return y
}

func randomNetwork(seed int) *sketch {
	n := network{sketch: newSketch(seed, seed%2 == 0)}
	first := feature{nil, 1 + n.random.IntN(20), 1 + n.random.IntN(12), 1 + n.random.IntN(12)}
	first.value = n.x(networkBatch, first.channels, first.height, first.width)
	n.images = append(n.images, first)
	for range 2 + n.random.IntN(18) {
		n.images = append(n.images, n.grow(n.recent()))
	}
	n.Outputs = []value{n.images[len(n.images)-1].value, n.recent().value, n.recent().value}[:1+n.random.IntN(3)]
	return n.sketch
}

// chainEverything has even small images taken in bands of so many bytes, until the test ends.
func chainEverything(t *testing.T, bandBytes int) {
	chain, band := tuning.ChainBytes, tuning.BandBytes
	tuning.ChainBytes, tuning.BandBytes = 0, bandBytes
	t.Cleanup(func() { tuning.ChainBytes, tuning.BandBytes = chain, band })
}

// stripEverything has even small tensors taken in strips of so many elements, until the test ends.
func stripEverything(t *testing.T, elements int) {
	before := tuning.StripLen
	tuning.StripLen = elements
	t.Cleanup(func() { tuning.StripLen = before })
}

func TestStripsKeepNothingWholeBetweenTheirSteps(t *testing.T) {
	const rows, cols = 1001, 130
	s := newSketch(1, false)
	weights, mean, grad := s.x(rows, cols), s.x(rows, cols), s.x(rows, cols)
	mean = s.op("Add", s.op("Mul", mean, scalarOf(0.9)), s.op("Mul", grad, s.x(cols)))
	step := s.op("Mul", s.op("Div", mean, s.op("Exp", s.op("Sub", grad, s.x(rows, 1)))), s.op("Abs", s.x()))
	s.Outputs = []value{mean, s.op("Sub", weights, step)}
	want := s.nodeByNode(t)
	for _, workers := range []int{1, 3} {
		p, ctx := s.program(t, graph.Options{Workers: workers}), t.Context()
		profile, err := p.Profile(ctx, s.feeds...)
		if testkit.Must(t, err); len(profile.Steps) != 2 || profile.Memory > 2*rows*cols*4+1024 {
			t.Errorf("the steps %q take %d bytes, want two, and room for just the results", stepsOf(t, p, s.feeds...), profile.Memory)
		}
		var got []graph.Tensor
		testkit.NoAllocations(t, "Run", func() (err error) {
			got, err = p.Run(ctx, got, s.feeds...)
			return err
		})
		for i := range want {
			testkit.Equal(t, "the bits", got[i].Bytes(), want[i].Bytes())
		}
		donated := donatedCopies(s.feeds)
		for i, result := range resultsOf(t, p, donated...) {
			if testkit.Equal(t, "the bits in place", result.Bytes(), want[i].Bytes()); !slices.ContainsFunc(donated, func(input graph.Tensor) bool {
				return &input.Bytes()[0] == &result.Bytes()[0]
			}) {
				t.Errorf("result %d has memory of its own, want that of a donated input", i)
			}
		}
	}
}

func donatedCopies(feeds []graph.Tensor) (copies []graph.Tensor) {
	for _, feed := range feeds {
		twin := graph.Zeros(feed.Type(), feed.Shape()...)
		copy(twin.Bytes(), feed.Bytes())
		copies = append(copies, twin.Donated())
	}
	return copies
}

func TestChainsKeepOnlyBandsOfTheirImages(t *testing.T) {
	const rows, side = 101, 20
	windowed := func(s *sketch, op string, stride, dilation int64, in ...value) value {
		return s.Add(op, graph.Attributes{
			"kernel_shape": graph.Ints{3, 3}, "strides": graph.Ints{stride, stride}, "dilations": graph.Ints{dilation, 1}, "pads": graph.Ints{2, 1, 1, 0},
		}, in...)
	}
	for seed := range testkit.Trials(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newSketch(seed, true)
			batch, stride, dilation := 1+seed%3, int64(1+seed%4), int64(1+seed/4%2)
			wide := s.op("Mul", s.op("Relu", s.conv(s.x(batch, 2, rows, side), 2, 96, 1, 1)), s.x(batch, 96, 1, 1))
			y := s.conv(windowed(s, "MaxPool", stride, dilation, s.conv(wide, 96, 96, 3, 96)), 96, 8, 1, 1)
			s.Output("y", windowed(s, "Conv", 1, dilation, y, s.w(2, 8, 3, 3)))
			chainEverything(t, 0)
			p := s.program(t, graph.Options{Workers: 1})
			want := resultsOf(t, p, s.feeds...)
			agreeClosely(t, want, s.nodeByNode(t))
			profile, err := p.Profile(t.Context(), s.feeds...)
			if testkit.Must(t, err); profile.Memory > 96*rows*side*4/2 || len(profile.Steps) != 6 {
				t.Errorf("%d steps take %d bytes, want 6 that take less than half of one image", len(profile.Steps), profile.Memory)
			}
			p, ctx := s.program(t, graph.Options{Workers: 2 + seed/12}), t.Context()
			var got []graph.Tensor
			testkit.NoAllocations(t, "Run", func() (err error) {
				got, err = p.Run(ctx, got, s.feeds...)
				return err
			})
			testkit.Equal(t, "the bits from several workers", got[0].Bytes(), want[0].Bytes())
		})
	}
}

func TestAProgramRunsAtAnotherLevel(t *testing.T) {
	levels := testkit.Levels(t)
	for seed := range testkit.Trials(100) {
		s := randomNetwork(seed)
		testkit.Use(t, levels[s.random.IntN(len(levels))])
		p, want := s.program(t, graph.Options{}), s.nodeByNode(t)
		testkit.Use(t, levels[s.random.IntN(len(levels))])
		agreeClosely(t, resultsOf(t, p, s.feeds...), want)
	}
}

func TestRandomNetworksAgreeWithTheirNodes(t *testing.T) {
	testkit.UseWorkers(t, 2)
	for seed := range testkit.Trials(600) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := randomNetwork(seed)
			fed, want := bytes.Clone(s.feeds[0].Bytes()), s.nodeByNode(t)
			alone := resultsOf(t, s.program(t, graph.Options{Workers: 1}), s.feeds...)
			agreeClosely(t, alone, want)
			agreeClosely(t, resultsOf(t, s.program(t, graph.Options{Literal: true}), s.feeds...), want)
			if stripEverything(t, 1+s.random.IntN(200)); seed%5 < 3 {
				chainEverything(t, seed%3*2000)
			}
			for _, workers := range []int{1, 2 + seed%4} {
				for i, got := range resultsOf(t, s.program(t, graph.Options{Workers: workers}), s.feeds...) {
					testkit.Equal(t, fmt.Sprint("the bits in bands and strips, from ", workers, " workers"), got.Bytes(), alone[i].Bytes())
				}
			}
			for i, got := range resultsOf(t, s.program(t, graph.Options{}), donatedCopies(s.feeds)...) {
				testkit.Equal(t, "the bits from donated inputs", got.Bytes(), alone[i].Bytes())
			}
			if testkit.Equal(t, "the input afterwards", s.feeds[0].Bytes(), fed); t.Failed() {
				t.Log(s.String())
			}
		})
	}
}

func TestStripsTellThePartsOfAConcatenationApart(t *testing.T) {
	stripEverything(t, 4)
	s := newSketch(0, false)
	x := s.x(3, 5)
	first := s.op("Softmax", x)
	second := s.op("Add", first, x)
	s.Outputs = []value{s.op("Mul", second, x), s.concat(0, first, second)}
	agreeClosely(t, resultsOf(t, s.program(t, graph.Options{}), s.feeds...), s.nodeByNode(t))
}

func TestADonationIsDeclinedIfAnotherInputSharesItsMemory(t *testing.T) {
	s := newSketch(0, true)
	s.Outputs = []value{s.op("Neg", s.x(1)), s.op("Softmax", s.x(1)), s.op("Abs", s.x(1))}
	p, memory := s.program(t, graph.Options{}), s.noise(8)
	part := func(from, to int) graph.Tensor {
		return graph.FromBytes(tensor.TypeFloat32, memory.Bytes()[4*from:4*to], to-from)
	}
	for _, feeds := range []operands{
		{memory.Donated(), memory.Donated(), memory},
		{part(6, 8).Donated(), part(1, 2), memory},
		{part(0, 3).Donated(), part(2, 5), part(4, 8).Donated()},
	} {
		before, want := bytes.Clone(memory.Bytes()), resultsOf(t, p, donatedCopies(feeds)...)
		agreeClosely(t, resultsOf(t, p, feeds...), want)
		testkit.Equal(t, "the inputs afterwards", memory.Bytes(), before)
	}
}

func TestProfileTakesNoDonations(t *testing.T) {
	stripEverything(t, 2)
	s := newSketch(0, false)
	s.Output("y", s.op("Exp", s.op("Neg", s.x(2, 3))))
	donated := donatedCopies(s.feeds)
	profile, err := s.program(t, graph.Options{}).Profile(t.Context(), donated...)
	testkit.Must(t, err)
	testkit.Equal(t, "the input afterwards", donated[0].Bytes(), s.feeds[0].Bytes())
	testkit.Equal(t, "the shape of the step", profile.Steps[0].Shape, []int{2, 3})
}

func TestNothingIsComputedForAnEmptyBroadcast(t *testing.T) {
	const n = 1000
	s := newSketch(0, false)
	s.Output("y", s.op("Add", s.op("Expand", s.x(n, 1), indicesOf(0, n, 1)), s.x(n)))
	got := resultsOf(t, s.program(t, graph.Options{MaxMemory: 100 * n}), s.feeds...)
	testkit.Equal(t, "the shape", got[0].Shape(), []int{0, n, n})
}
