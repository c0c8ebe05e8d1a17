package quant

import (
	"sync"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/check"
)

// Quantizer follows the scale of one tensor through training. It is safe for
// concurrent use. Its zero value serves only to unmarshal into.
type Quantizer struct {
	mu      sync.Mutex
	config  Config
	frozen  bool
	history history
}

// NewQuantizer returns a quantiser that is training, and has seen nothing.
func NewQuantizer(config Config) (*Quantizer, error) {
	if err := config.check("quant.NewQuantizer", "config"); err != nil {
		return nil, err
	}
	return &Quantizer{config: config, history: newHistory(config)}, nil
}

// Observe returns the scale to give [Quantize] for x. In training each call is a
// step of the rule. Once frozen nothing changes: the scale is the stored one, or
// under AbsMax that of x. Where the rule looks at x, NaN or ±Inf in it is an error.
func (q *Quantizer) Observe(x []float32) (scale float32, err error) {
	g, err := q.observe("quant.Quantizer.Observe", dispatch.Active(), x)
	return g.scale, err
}

// QuantizeDequantize is [Quantizer.Observe], and then [QuantizeDequantize] with
// the scale that it returns.
func (q *Quantizer) QuantizeDequantize(dst, x []float32) (scale float32, err error) {
	const fn = "quant.Quantizer.QuantizeDequantize"
	if err := check.Elementwise(fn, dst, "x", x); err != nil {
		return 0, err
	}
	level := dispatch.Active()
	g, err := q.observe(fn, level, x)
	if err == nil {
		quantizeDequantize(level, dst, x, g)
	}
	return g.scale, err
}

func (q *Quantizer) observe(fn string, level dispatch.Level, x []float32) (grid, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := checkMade(fn, q.config, "NewQuantizer"); err != nil {
		return grid{}, err
	}
	var scale float32
	var fault string
	if q.frozen {
		scale, fault = settledScale(level, q.config.Rule, q.history.scale, x)
	} else {
		fault = q.history.observe(level, q.config, x)
		scale = q.history.scale
	}
	if fault != "" {
		return grid{}, check.Errorf(check.ErrArgument, fn, "x %s", fault)
	}
	return newGrid(scale, q.config.Bits), nil
}

// checkMade refuses a zero value, which has no configuration.
func checkMade(fn string, c Config, constructor string) error {
	if c.Bits != 0 {
		return nil
	}
	return check.Errorf(check.ErrArgument, fn, "got a zero value, want one from %s or UnmarshalBinary", constructor)
}

// SetFrozen stops training, as Paddle's is_test does, or resumes it.
func (q *Quantizer) SetFrozen(frozen bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.frozen = frozen
}

// Frozen reports whether training is stopped.
func (q *Quantizer) Frozen() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.frozen
}

// Scale returns the stored scale: that of the last training step, or 0.001 before the first.
func (q *Quantizer) Scale() float32 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.history.scale
}

// Config returns the configuration.
func (q *Quantizer) Config() Config {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.config
}
