package quant

import (
	"maps"
	"slices"
	"sync"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/check"
)

// Stage is how far a [Model] has come. It only moves forward.
type Stage int

// The stages, which are those of Paddle's QuantizeTranspiler.
const (
	// Training operators run in float32, on inputs that were quantised and dequantised.
	Training Stage = iota
	// Frozen operators run on integers, and their outputs are dequantised.
	Frozen
	// Int8 is Frozen, with the weights in bytes.
	Int8
)

var stageNames = []string{"training", "frozen", "int8"}

// String returns "training", "frozen" or "int8".
func (s Stage) String() string { return spell("Stage", s, stageNames) }

// ModelConfig says how to quantise a network.
type ModelConfig struct {
	_ [0]func()
	// Weights is for parameters, and Activations for all other inputs. Zero is an error.
	Weights, Activations Config
}

// DefaultModelConfig returns [DefaultConfig] for both weights and activations.
func DefaultModelConfig() ModelConfig {
	return ModelConfig{Weights: DefaultConfig(), Activations: DefaultConfig()}
}

// role is what a tensor is to its operators.
type role uint8

const (
	activation role = iota
	weight
)

func (r role) String() string { return [...]string{"activation", "weight"}[r] }

func (c ModelConfig) of(r role) Config {
	if r == weight {
		return c.Weights
	}
	return c.Activations
}

// Model holds the scales of a network's tensors, by name, and later its integer
// weights. The framework keeps the graph, and passes in both inputs of each
// convolution and matrix product. Biases stay float.
//
// It is safe for concurrent use. Its zero value serves only to unmarshal into.
type Model struct {
	mu      sync.RWMutex
	config  ModelConfig
	stage   Stage
	tensors map[string]*tracked
}

// tracked is what a model knows by one name. Freezing keeps only the role and the scale.
type tracked struct {
	role role
	history
	step  int64   // the framework's number for the last step that was observed
	words []int16 // a weight in the stage Frozen
	bytes []int8  // a weight in the stage Int8
}

// NewModel returns a model in the stage Training, with no tensors yet.
func NewModel(config ModelConfig) (*Model, error) {
	const fn = "quant.NewModel"
	if err := check.First(config.Weights.check(fn, "config.Weights"), config.Activations.check(fn, "config.Activations")); err != nil {
		return nil, err
	}
	return &Model{config: config, tensors: map[string]*tracked{}}, nil
}

// Config returns the configuration.
func (m *Model) Config() ModelConfig {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.config
}

// Stage returns the stage.
func (m *Model) Stage() Stage {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.stage
}

// Scale returns the stored scale of a tensor: that of its last training step, or the one that a weight was frozen with.
func (m *Model) Scale(name string) (scale float32, known bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if t := m.tensors[name]; t != nil {
		return t.scale, true
	}
	return 0, false
}

// Evaluate is the step of a forward pass that must move no scale, such as
// validation during training. Scales are then what freezing would make them.
const Evaluate = -1

// TrainActivation sets dst to x, quantised and dequantised, for an operator to
// read in place of x, forward and backward. The gradient is [StraightThrough].
//
// The step is the framework's count of training steps, or [Evaluate]. A tensor is
// observed only when the step differs from its last, so one that feeds several
// operators moves its scale once, and gives each the same values.
func (m *Model) TrainActivation(dst, x []float32, name string, step int64) error {
	return m.train("quant.Model.TrainActivation", dst, x, name, activation, step)
}

// TrainWeight is [Model.TrainActivation] for a parameter. Gradients update the
// original x, so dst should be other memory.
func (m *Model) TrainWeight(dst, x []float32, name string, step int64) error {
	return m.train("quant.Model.TrainWeight", dst, x, name, weight, step)
}

func (m *Model) train(fn string, dst, x []float32, name string, r role, step int64) error {
	if err := check.Elementwise(fn, dst, "x", x); err != nil {
		return err
	}
	if step < Evaluate {
		return check.Errorf(check.ErrArgument, fn, "step is %d, want at least 0, or Evaluate", step)
	}
	level := dispatch.Active()
	g, err := m.observe(fn, level, x, name, r, step)
	if err == nil {
		quantizeDequantize(level, dst, x, g)
	}
	return err
}

func (m *Model) observe(fn string, level dispatch.Level, x []float32, name string, r role, step int64) (grid, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.checkStage(fn, Training, Training); err != nil {
		return grid{}, err
	}
	if step == Evaluate {
		return m.settledGrid(fn, level, x, name, r)
	}
	t, err := m.find(fn, name, r)
	if err != nil {
		return grid{}, err
	}
	config := m.config.of(r)
	if t == nil {
		t = &tracked{role: r, history: newHistory(config), step: Evaluate}
	}
	if t.step != step {
		if fault := t.observe(level, config, x); fault != "" {
			return grid{}, tensorError(fn, name, r, fault)
		}
		t.step, m.tensors[name] = step, t
	}
	return newGrid(t.scale, config.Bits), nil
}

// Freeze ends training. It takes the final value of every weight, by name, and
// keeps round((w / scale) · Q), with ties to even, clipped to ±Q. The scale is the
// stored one, or under AbsMax that of w. A scale of 0 gives zeros.
//
// Under AbsMax, which stores nothing, tensors need not have been trained.
func (m *Model) Freeze(weights map[string][]float32) error {
	const fn = "quant.Model.Freeze"
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.checkStage(fn, Training, Training); err != nil {
		return err
	}
	frozen := map[string]*tracked{}
	for _, name := range slices.Sorted(maps.Keys(m.tensors)) {
		t := m.tensors[name]
		if _, given := weights[name]; t.role == weight && !given {
			return tensorError(fn, name, weight, "was trained, want its value in weights")
		}
		frozen[name] = &tracked{role: t.role, history: history{scale: t.scale}}
	}
	level := dispatch.Active()
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		w := weights[name]
		g, err := m.settledGrid(fn, level, w, name, weight)
		if err != nil {
			return err
		}
		words := make([]int16, len(w))
		if g.scale > 0 {
			dispatch.FreezeWeights(level, words, w, g.scale, g.top)
		}
		frozen[name] = &tracked{role: weight, history: history{scale: g.scale}, words: words}
	}
	m.stage, m.tensors = Frozen, frozen
	return nil
}

// ConvertToInt8 moves a frozen model, whose weights have at most 8 bits, to the
// stage Int8. No value changes. If it is there already, nothing happens.
func (m *Model) ConvertToInt8() error {
	const fn = "quant.Model.ConvertToInt8"
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.checkStage(fn, Frozen, Int8); err != nil || m.stage == Int8 {
		return err
	}
	if err := check.Between(fn, "Weights.Bits, for int8,", m.config.Weights.Bits, minBits, 8); err != nil {
		return err
	}
	for _, t := range m.tensors {
		t.bytes, t.words = appendConverted(t.bytes, t.words), nil
	}
	m.stage = Int8
	return nil
}

func appendConverted[To, From Quantized](dst []To, values []From) []To {
	dst = slices.Grow(dst, len(values))
	for _, v := range values {
		dst = append(dst, To(v))
	}
	return dst
}

func (m *Model) checkStage(fn string, first, last Stage) error {
	if err := checkMade(fn, m.config.Weights, "NewModel"); err != nil {
		return err
	}
	switch {
	case m.stage > last:
		return check.Errorf(check.ErrArgument, fn, "the model's stage is %v, want %v: freezing cannot be undone", m.stage, last)
	case m.stage >= first:
		return nil
	case m.stage == Training:
		return check.Errorf(check.ErrArgument, fn, "the model's stage is %v, want %v: call Freeze first", m.stage, first)
	}
	return check.Errorf(check.ErrArgument, fn, "the model's stage is %v, want %v: call ConvertToInt8 first", m.stage, first)
}

// find returns the tensor of that name, or nil. A name has one role for good.
func (m *Model) find(fn, name string, r role) (*tracked, error) {
	t := m.tensors[name]
	if t != nil && t.role != r {
		return nil, tensorError(fn, name, r, "has the name of a known "+t.role.String()+", want another")
	}
	return t, nil
}

// storedScale returns what settledScale needs to know of a tensor.
func (m *Model) storedScale(fn, name string, r role) (float32, error) {
	t, err := m.find(fn, name, r)
	switch rule := m.config.of(r).Rule; {
	case err != nil || rule == AbsMax:
		return 0, err
	case t == nil:
		return 0, tensorError(fn, name, r, "was never trained, want a stored scale for "+rule.String())
	}
	return t.scale, nil
}

// settledGrid returns the grid for x, without a training step.
func (m *Model) settledGrid(fn string, level dispatch.Level, x []float32, name string, r role) (grid, error) {
	stored, err := m.storedScale(fn, name, r)
	if err != nil {
		return grid{}, err
	}
	config := m.config.of(r)
	scale, fault := settledScale(level, config.Rule, stored, x)
	if fault != "" {
		return grid{}, tensorError(fn, name, r, fault)
	}
	return newGrid(scale, config.Bits), nil
}

func tensorError(fn, name string, r role, fault string) error {
	return check.Errorf(check.ErrArgument, fn, "the %v %q %s", r, name, fault)
}
