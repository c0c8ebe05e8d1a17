package quantize

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/quant"
)

// The bounds of a search. They count no time, so that the result is the same on a busy machine.
const (
	mostHarmTrials   = 160
	harmWork         = 1e11 // multiply-adds, which decide on how many samples those trials run
	mostLaterTrials  = 31
	mostResultTrials = 9
)

// A search finds the layers that stay float. Each of its trials compiles a form of the network and runs it.
type search struct {
	*calibration
	trials, mostTrials int
}

func (c *calibration) search(ctx context.Context) (*Frozen, Report, error) {
	layers, err := c.possible()
	if err != nil {
		return nil, Report{}, err
	}
	s := search{calibration: c, mostTrials: min(len(layers), mostHarmTrials) + 2*(1+bits.Len(uint(len(layers)))) + mostLaterTrials + mostResultTrials}
	if err := s.measureHarms(ctx, layers); err != nil {
		return nil, Report{}, err
	}
	sortByMerit(layers)
	layers, noise, err := s.choose(ctx, layers)
	if err != nil {
		return nil, Report{}, err
	}
	// Quantisers after layers only serve other runtimes, so they may add little.
	budget := shareOf(c.Budget)
	results, noise, err := s.admitResults(ctx, layers, noise, min(budget, max(1.5*noise, budget/4)))
	if err != nil {
		return nil, Report{}, err
	}
	s.tell(s.mostTrials)
	f := c.freeze(layers, results)
	return &f, c.report(&f, noise), nil
}

// freeze returns the network with some layers quantised, and the results of some of those.
func (c *calibration) freeze(layers, results []*candidate) Frozen {
	f := Frozen{net: c.net, layers: map[*graph.Node]frozenLayer{}, grids: map[*graph.Value]grid{}, bits: 8, shared: true}
	for _, d := range layers {
		if f.layers[d.node] = d.frozenLayer; d.input != nil {
			f.grids[d.activations[0]] = d.input.grid
		}
	}
	for _, d := range results {
		// The grid that the value meets later anyway costs nothing, and lets the nodes between work on bytes.
		v := d.result
		for next := c.net.soleReader(v); f.grids[v].step == 0 && next != nil && selects(next); next = c.net.soleReader(v) {
			v = next.Outputs[0]
		}
		f.grids[d.result] = cmp.Or(f.grids[v], c.watched[d.result].grid)
	}
	return f
}

func (s *search) tell(done int) {
	if s.Progress != nil {
		s.Progress(done, s.mostTrials)
	}
}

func (s *search) try(ctx context.Context, layers, results []*candidate, references []reference) (float64, error) {
	s.tell(s.trials)
	s.trials++
	return s.meter.noise(ctx, s.freeze(layers, results), references)
}

// measureHarms tries each layer alone. Where there are too many for that, it tries runs of
// neighbours with half its trials, and spends the rest on halving the most harmful runs.
func (s *search) measureHarms(ctx context.Context, layers []*candidate) error {
	work, err := s.meter.work(ctx)
	if err != nil {
		return err
	}
	affordable := int(min(max(harmWork/(work*float64(min(len(layers), mostHarmTrials))), 2), mostKept))
	references := every((len(s.meter.kept)-1)/affordable+1, s.meter.kept)

	length := 1
	if len(layers) > mostHarmTrials {
		length = (len(layers)-1)/(mostHarmTrials/2) + 1
	}
	var divisible [][]*candidate
	for untried := slices.Collect(slices.Chunk(layers, length)); ; {
		for _, run := range untried {
			harm, err := s.try(ctx, run, nil, references)
			if err != nil {
				return err
			}
			for _, d := range run {
				d.harm, d.estimated = harm/float64(len(run)), len(run) > 1
			}
			if len(run) > 1 {
				divisible = append(divisible, run)
			}
		}
		if len(divisible) == 0 || s.trials+2 > mostHarmTrials {
			return nil
		}
		total := func(run []*candidate) float64 { return run[0].harm * float64(len(run)) }
		slices.SortStableFunc(divisible, func(a, b []*candidate) int { return cmp.Compare(total(b), total(a)) })
		worst := divisible[0]
		untried, divisible = [][]*candidate{worst[:len(worst)/2], worst[len(worst)/2:]}, divisible[1:]
	}
}

// sortByMerit puts first the layers that do the least harm for what they save. Each saves its bytes, and
// some time, which counts as much as the bytes of an average layer.
func sortByMerit(layers []*candidate) {
	average := 0.0
	for _, d := range layers {
		average += float64(d.size()) / float64(len(layers))
	}
	price := func(d *candidate) float64 { return d.harm / (average + float64(d.size())) }
	slices.SortStableFunc(layers, func(a, b *candidate) int { return cmp.Compare(price(a), price(b)) })
}

func shareOf(decibels float64) float64 { return math.Pow(10, -decibels/10) }

// choose settles the budget, and returns those of the sorted layers that it allows, and their noise.
func (s *search) choose(ctx context.Context, all []*candidate) (layers []*candidate, noise float64, err error) {
	raise := s.Budget == 0 && s.meter.seesLogits()
	s.Budget = cmp.Or(s.Budget, DefaultBudget)
	if layers, noise, err = s.mostWithin(ctx, all, 1, s.Budget); err == nil && noise > shareOf(s.Budget) {
		err = refusal("no layer can be quantised within the budget of %g dB: the best alone leaves %.1f dB, so lower the budget", s.Budget, quant.Decibels(noise))
	}
	if err != nil {
		return nil, 0, err
	}
	if !raise {
		return s.admitLater(ctx, layers, all[len(layers):], noise)
	}
	if noise > shareOf(LogitsBudget) {
		layers, noise, err = s.mostWithin(ctx, layers, min(holdingMost(all), len(layers)), LogitsBudget)
	}
	s.Budget = min(max(math.Floor(quant.Decibels(noise)), s.Budget), LogitsBudget)
	return layers, noise, err
}

// holdingMost returns how many of the first layers have nine tenths of all the weights.
func holdingMost(layers []*candidate) int {
	sums := make([]float64, 1, 1+len(layers))
	for i, d := range layers {
		sums = append(sums, sums[i]+float64(d.size()))
	}
	n, _ := slices.BinarySearch(sums, 0.9*sums[len(layers)])
	return n
}

// mostWithin returns the longest start of layers whose noise is within a budget, or else the fewest, and that noise.
// Harms add up only roughly, so it tries.
func (s *search) mostWithin(ctx context.Context, layers []*candidate, fewest int, budget float64) (_ []*candidate, noise float64, _ error) {
	within, beyond := fewest-1, len(layers)+1
	for n := len(layers); n > within; n = (within + beyond) / 2 {
		switch tried, err := s.try(ctx, layers[:n], nil, s.meter.kept); {
		case err != nil:
			return nil, 0, err
		case tried <= shareOf(budget) || n == fewest:
			within, noise = n, tried
		default:
			beyond = n
		}
	}
	return layers[:within], noise, nil
}

// admitLater adds to the first layers those of the rest that fit the budget too, if half of it is left. One layer may have stood in their way.
func (s *search) admitLater(ctx context.Context, layers, rest []*candidate, noise float64) ([]*candidate, float64, error) {
	budget := shareOf(s.Budget)
	if noise > budget/2 {
		return layers, noise, nil
	}
	rest = slices.DeleteFunc(slices.Clone(rest), func(d *candidate) bool { return noise+d.harm > budget })
	later, noise, err := admit(rest, mostLaterTrials, noise, budget, func(later []*candidate) (float64, error) {
		return s.try(ctx, slices.Concat(layers, later), nil, s.meter.kept)
	})
	return slices.Concat(layers, later), noise, err
}

// admitResults returns the layers whose results can be quantised too within a limit, and the noise then.
func (s *search) admitResults(ctx context.Context, layers []*candidate, noise, limit float64) ([]*candidate, float64, error) {
	var all []*candidate
	for _, d := range s.candidates {
		if d.result != nil && s.watched[d.result].grid.step > 0 && slices.Contains(layers, d) {
			all = append(all, d)
		}
	}
	return admit(all, mostResultTrials, noise, limit, func(results []*candidate) (float64, error) { return s.try(ctx, layers, results, s.meter.kept) })
}

// admit returns those of some candidates that keep the noise within a limit, and the noise then. It tries all at once, and then by halves.
func admit(all []*candidate, trials int, noise, limit float64, try func([]*candidate) (float64, error)) (admitted []*candidate, _ float64, _ error) {
	queue := [][]*candidate{all}
	for i := 0; i < min(len(queue), trials) && len(all) > 0; i++ {
		more := slices.Concat(admitted, queue[i])
		switch tried, err := try(more); {
		case err != nil:
			return nil, 0, err
		case tried <= limit:
			admitted, noise = more, tried
		case len(queue[i]) > 1:
			half := len(queue[i]) / 2
			queue = append(queue, queue[i][:half], queue[i][half:])
		}
	}
	return admitted, noise, nil
}

func (c *calibration) report(f *Frozen, noise float64) Report {
	r := Report{SNR: quant.Decibels(noise), Budget: c.Budget, Samples: c.samples, Kept: len(c.meter.kept)}
	for _, d := range c.candidates {
		l := Layer{Name: d.name, Op: d.node.Op, Weights: d.size(), SNR: quant.Decibels(d.harm), Estimated: d.estimated}
		switch _, l.Int8 = f.layers[d.node]; {
		case !l.Int8:
			l.Note = cmp.Or(d.obstacle, "it is too sensitive")
		case d.input == nil:
			l.Note = "only its weights"
		}
		r.Layers = append(r.Layers, l)
	}
	return r
}
