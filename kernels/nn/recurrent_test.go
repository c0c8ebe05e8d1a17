package nn_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/nn"
	"github.com/lanes/lanes/kernels/tensor"
)

type cellSettings struct {
	Kind       string
	ResetFirst bool
	Tolerance  float64 // of the peer that computed a case
}

var cellKinds = []cellSettings{{Kind: "LSTM"}, {Kind: "GRU"}, {Kind: "GRU", ResetFirst: true}}

// cellCall is a call of either cell. A GRU ignores what only an LSTM has.
type cellCall[T nn.Float] struct {
	cellSettings
	nn.CellWeights[T]
	peepholes, y, newH, newC, x, h, c tensor.View[T]

	lstm *nn.LSTM[T]
	gru  *nn.GRU[T]
}

func (c *cellCall[T]) pack() (err error) {
	if c.Kind == "LSTM" {
		c.lstm, err = nn.PackLSTM(c.CellWeights, c.peepholes)
		return err
	}
	opt := nn.DefaultGRUOptions()
	opt.ResetFirst = c.ResetFirst
	c.gru, err = nn.PackGRU(c.CellWeights, opt)
	return err
}

func (c *cellCall[T]) run() error {
	if c.Kind == "LSTM" {
		return c.lstm.Run(c.y, c.newH, c.newC, c.x, c.h, c.c)
	}
	return c.gru.Run(c.y, c.newH, c.x, c.h)
}

func (c *cellCall[T]) step(x tensor.View[T]) error {
	if c.Kind == "LSTM" {
		return c.lstm.Step(c.newH, c.newC, x, c.h, c.c)
	}
	return c.gru.Step(c.newH, x, c.h)
}

func (c *cellCall[T]) blankResults() {
	steps, batch, units := c.x.Size(0), c.x.Size(1), c.Hidden.Size(1)
	c.y, c.newH, c.newC = blank[T](steps, batch, units), blank[T](batch, units), blank[T](batch, units)
}

// drawCell returns a call with every operand. Its weights keep the sums near 1.
func drawCell[T nn.Float](r *rand.Rand, s cellSettings, steps, batch, inputs, units int) cellCall[T] {
	rows := map[string]int{"LSTM": 4, "GRU": 3}[s.Kind] * units
	weights := func(cols int) tensor.View[T] {
		w := normal[T](r, rows, cols)
		for i := range w.Data() {
			w.Data()[i] /= T(2 * math.Sqrt(float64(cols)))
		}
		return w
	}
	c := cellCall[T]{cellSettings: s, x: normal[T](r, steps, batch, inputs), h: normal[T](r, batch, units), c: normal[T](r, batch, units)}
	c.Input, c.Hidden, c.InputBias, c.HiddenBias, c.peepholes = weights(inputs), weights(units), normal[T](r, rows), normal[T](r, rows), normal[T](r, 3*units)
	c.blankResults()
	return c
}

// widened returns the n elements of a contiguous view, or zeros if it is absent.
func widened[T nn.Float](v tensor.View[T], n int) []float64 {
	wide := make([]float64, n)
	for i, value := range v.Data() {
		wide[i] = float64(value)
	}
	return wide
}

// plain computes the call by its definition. Its views are contiguous.
func (c *cellCall[T]) plain() (y, h, cell []float64) {
	batch, inputs, units := c.x.Size(1), c.x.Size(2), c.Hidden.Size(1)
	x, peep := widened(c.x, c.x.Len()), widened(c.peepholes, 3*units)
	h, cell = widened(c.h, batch*units), widened(c.c, batch*units)
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	linear := func(weights, bias tensor.View[T], x []float64) []float64 {
		sums, w := widened(bias, weights.Size(0)), weights.Data()
		for i := range w {
			sums[i/len(x)] += float64(w[i]) * x[i%len(x)]
		}
		return sums
	}
	for row := range c.x.Size(0) * batch {
		h, cell := h[row%batch*units:][:units], cell[row%batch*units:]
		in, hid := linear(c.Input, c.InputBias, x[row*inputs:][:inputs]), linear(c.Hidden, c.HiddenBias, h)
		sum := func(gate, u int) float64 { return in[gate*units+u] + hid[gate*units+u] }
		if c.ResetFirst {
			reset := make([]float64, units)
			for u := range reset {
				reset[u] = sigmoid(sum(0, u)) * h[u]
			}
			copy(hid[2*units:], linear(c.Hidden, c.HiddenBias, reset)[2*units:])
		}
		for u := range h {
			if c.Kind == "LSTM" {
				cell[u] = sigmoid(sum(1, u)+peep[units+u]*cell[u])*cell[u] + sigmoid(sum(0, u)+peep[u]*cell[u])*math.Tanh(sum(2, u))
				h[u] = sigmoid(sum(3, u)+peep[2*units+u]*cell[u]) * math.Tanh(cell[u])
				continue
			}
			if !c.ResetFirst {
				hid[2*units+u] *= sigmoid(sum(0, u))
			}
			h[u] = (1-sigmoid(sum(1, u)))*math.Tanh(sum(2, u)) + sigmoid(sum(1, u))*h[u]
		}
		y = append(y, h...)
	}
	return y, h, cell
}

func TestCellsMatchPeers(t *testing.T) {
	eachGolden(t, "recurrent", func(t *testing.T, s cellSettings, a arrays) {
		goldenCell[float32](t, s, a, 1e-6)
		goldenCell[float64](t, s, a, s.Tolerance)
	})
}

func goldenCell[T nn.Float](t *testing.T, s cellSettings, a arrays, tolerance float64) {
	c := cellCall[T]{cellSettings: s, peepholes: golden[T](a, "peepholes"), x: golden[T](a, "x"), h: golden[T](a, "h"), c: golden[T](a, "c")}
	c.Input, c.Hidden, c.InputBias, c.HiddenBias = golden[T](a, "input"), golden[T](a, "hidden"), golden[T](a, "inputBias"), golden[T](a, "hiddenBias")
	c.blankResults()
	testkit.Must(t, c.pack())
	testkit.Must(t, c.run())
	testkit.Near(t, "y", c.y.Data(), a["y"].Data, tolerance, tolerance)
	if s.Kind == "LSTM" {
		testkit.Near(t, "newC", c.newC.Data(), a["newC"].Data, tolerance, tolerance)
	}
}

var randomCells = randomChecks{runCellAtRandom[float32], runCellAtRandom[float64]}

func TestCellsInAnyLayout(t *testing.T) { randomCells.repeat(t, 45) }

func FuzzCells(f *testing.F) { randomCells.fuzz(f) }

// Each shape has an empty axis, but for the first, whose inputs are multiplied in several parts.
func TestCellsOfSpecialShapes(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(8)
		for _, shape := range [][4]int{{75, 8, 2, 3}, {0, 2, 3, 4}, {2, 0, 3, 4}, {2, 2, 0, 4}, {2, 2, 3, 0}} {
			for _, kind := range cellKinds {
				checkCell[float32](t, r, kind, shape)
				checkCell[float64](t, r, kind, shape)
			}
		}
	})
}

func runCellAtRandom[T nn.Float](t *testing.T, r *rand.Rand) {
	checkCell[T](t, r, cellKinds[r.IntN(len(cellKinds))], [4]int{1 + r.IntN(4), 1 + r.IntN(1+r.IntN(9)), 1 + r.IntN(20), 1 + r.IntN(40)})
}

// checkCell compares Run, and then steps in place, with the definition; and the bits of Run on one worker and on three.
func checkCell[T nn.Float](t *testing.T, r *rand.Rand, kind cellSettings, shape [4]int) {
	name, c := fmt.Sprintf("%+v of %v: ", kind, shape), drawCell[T](r, kind, shape[0], shape[1], shape[2], shape[3])
	for _, optional := range []*tensor.View[T]{&c.InputBias, &c.HiddenBias, &c.peepholes, &c.h, &c.c} {
		if r.IntN(3) == 0 {
			*optional = tensor.View[T]{}
		}
	}
	y, h, cell := c.plain()
	near := func(what string, got tensor.View[T], want []float64) {
		testkit.Near(t, name+what, elements(t, got), want, 16*roundoff[T](), 16*roundoff[T]())
	}
	checkState := func(when string) {
		if near("newH "+when, c.newH, h); c.Kind == "LSTM" {
			near("newC "+when, c.newC, cell)
		}
	}
	for _, v := range []*tensor.View[T]{&c.Input, &c.Hidden, &c.InputBias, &c.HiddenBias, &c.peepholes, &c.y, &c.newH, &c.newC, &c.x, &c.h, &c.c} {
		if r.IntN(2) == 0 {
			*v = scattered(t, r, *v)
		}
	}
	testkit.Must(t, c.pack())
	clear(c.Hidden.Data()) // the cell has its own copy of each
	clear(c.HiddenBias.Data())
	clear(c.peepholes.Data())

	testkit.UseWorkers(t, 1)
	testkit.Must(t, c.run())
	near("y", c.y, y)
	checkState("after Run")

	testkit.UseWorkers(t, 3)
	onlyY := c
	onlyY.y, onlyY.newH, onlyY.newC = blank[T](c.y.Shape()...), tensor.View[T]{}, tensor.View[T]{}
	testkit.Must(t, onlyY.run())
	testkit.Equal(t, name+"y on 3 workers", onlyY.y.Data(), elements(t, c.y))

	for step := range c.x.Size(0) {
		testkit.Must(t, c.step(c.x.Select(0, step)))
		c.h, c.c = c.newH, c.newC
	}
	checkState("after steps")
}

func TestCellsRefuseEndlessEmptySteps(t *testing.T) {
	c := drawCell[float32](testkit.Rand(10), cellKinds[0], 1, 1, 0, 2)
	testkit.Must(t, c.pack())
	c.y, c.x = tensor.View[float32]{}, blank[float32](math.MaxInt, 1, 0)
	testkit.Refused(t, c.run(), kernels.ErrShape, "nn.LSTM.Run", "steps")
	untouched(t, c.newH)
}

func TestCellsKeepTheContract(t *testing.T) {
	type call = cellCall[float32]
	type refusal struct {
		want  error
		word  string
		spoil func(*call)
	}
	var none tensor.View[float32]
	r := testkit.Rand(9)
	for _, s := range cellKinds {
		good := drawCell[float32](r, s, 3, 2, 4, 4)
		testkit.Must(t, good.pack())
		refuses := func(do func(*call) error, refusals ...refusal) {
			t.Helper()
			for _, refusal := range refusals {
				bad := good
				refusal.spoil(&bad)
				testkit.Refused(t, do(&bad), refusal.want, s.Kind, refusal.word)
				untouched(t, good.y)
				untouched(t, good.newH)
				untouched(t, good.newC)
			}
		}
		step := func(c *call) error { return c.step(c.x.Select(0, 0)) }
		refuses((*call).pack,
			refusal{kernels.ErrArgument, "Input", func(c *call) { c.Input = none }},
			refusal{kernels.ErrShape, "Input", func(c *call) { c.Input = c.Input.Slice(0, 0, 8) }},
			refusal{kernels.ErrShape, "Hidden", func(c *call) { c.Hidden = c.Hidden.Transpose(1, 0) }},
			refusal{kernels.ErrShape, "InputBias", func(c *call) { c.InputBias = c.h }},
			refusal{kernels.ErrShape, "HiddenBias", func(c *call) { c.HiddenBias = c.h }})
		for _, do := range []func(*call) error{(*call).run, step} {
			refuses(do,
				refusal{kernels.ErrArgument, "Pack", func(c *call) { c.lstm, c.gru = nil, new(nn.GRU[float32]) }},
				refusal{kernels.ErrShape, "x has", func(c *call) { c.x = c.x.Slice(2, 0, 3) }},
				refusal{kernels.ErrShape, "h has", func(c *call) { c.h = c.h.Slice(0, 0, 1) }},
				refusal{kernels.ErrShape, "newH has", func(c *call) { c.newH = c.newH.Slice(1, 0, 3) }},
				refusal{kernels.ErrOverlap, "newH and h", func(c *call) { c.h = c.newH.Reverse(0) }},
				refusal{kernels.ErrOverlap, "newH and x", func(c *call) { c.newH = c.x.Select(0, 0) }})
		}
		refuses(step, refusal{kernels.ErrArgument, "newH", func(c *call) { c.newH = none }})
		refuses((*call).run,
			refusal{kernels.ErrShape, "y has", func(c *call) { c.y = c.y.Slice(0, 0, 2) }},
			refusal{kernels.ErrOverlap, "y and x", func(c *call) { c.x = c.y }},
			refusal{kernels.ErrOverlap, "y and newH", func(c *call) { c.newH = c.y.Select(0, 2) }})
		if s.Kind == "LSTM" {
			refuses((*call).pack, refusal{kernels.ErrShape, "peepholes", func(c *call) { c.peepholes = c.InputBias }})
			refuses(step,
				refusal{kernels.ErrArgument, "newC", func(c *call) { c.newC = none }},
				refusal{kernels.ErrShape, "c has", func(c *call) { c.c = c.x }},
				refusal{kernels.ErrOverlap, "newH and newC", func(c *call) { c.newC = c.newH }},
				refusal{kernels.ErrOverlap, "newC and h", func(c *call) { c.h = c.newC }})
		}
		good.x = good.x.Reverse(0)
		testkit.NoAllocations(t, "Run", good.run)
		testkit.NoAllocations(t, "Step", func() error { return step(&good) })
	}
}

func TestCellsRefuseHugeWeights(t *testing.T) {
	one := tensor.Scalar[float32](1)
	_, err := nn.PackLSTM(nn.CellWeights[float32]{Input: one.Expand(4, 1<<27), Hidden: one.Expand(4, 1)}, tensor.View[float32]{})
	testkit.Refused(t, err, kernels.ErrShape, "nn.PackLSTM", "Input", "at most")
	_, err = nn.PackGRU(nn.CellWeights[float32]{Input: one.Expand(60000, 1), Hidden: one.Expand(60000, 20000)}, nn.GRUOptions{})
	testkit.Refused(t, err, kernels.ErrShape, "nn.PackGRU", "Hidden", "at most")
}

func TestRepackLeavesNothingOfTheOldWeights(t *testing.T) {
	var (
		r    = testkit.Rand(0)
		none tensor.View[float32]
		lstm nn.LSTM[float32]
		gru  nn.GRU[float32]
	)
	for i, units := range []int{9, 3, 20} {
		x, got, want, peepholes := normal[float32](r, 2, 2, 5), blank[float32](2, 2, units), blank[float32](2, 2, units), none
		w3 := nn.CellWeights[float32]{Input: normal[float32](r, 3*units, 5), Hidden: normal[float32](r, 3*units, units)}
		w4 := nn.CellWeights[float32]{Input: normal[float32](r, 4*units, 5), Hidden: normal[float32](r, 4*units, units)}
		if i == 0 {
			w3.HiddenBias, w4.InputBias, peepholes = normal[float32](r, 3*units), normal[float32](r, 4*units), normal[float32](r, 3*units)
		}
		options := nn.GRUOptions{ResetFirst: i == 1}
		testkit.NoAllocations(t, "Repack", func() error { return errors.Join(lstm.Repack(w4, peepholes), gru.Repack(w3, options)) })
		testkit.Refused(t, lstm.Repack(w3, none), kernels.ErrShape, "nn.LSTM.Repack", "Hidden")

		newLSTM, errLSTM := nn.PackLSTM(w4, peepholes)
		newGRU, errGRU := nn.PackGRU(w3, options)
		testkit.Must(t, errors.Join(errLSTM, errGRU, lstm.Run(got, none, none, x, none, none), newLSTM.Run(want, none, none, x, none, none)))
		testkit.Equal(t, "y of the LSTM", got.Data(), want.Data())
		testkit.Must(t, errors.Join(gru.Run(got, none, x, none), newGRU.Run(want, none, x, none)))
		testkit.Equal(t, "y of the GRU", got.Data(), want.Data())
	}
	testkit.Refused(t, (*nn.GRU[float32])(nil).Repack(nn.CellWeights[float32]{}, nn.GRUOptions{}), kernels.ErrArgument, "nil")
}
