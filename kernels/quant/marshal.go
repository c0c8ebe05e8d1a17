package quant

import (
	"maps"
	"math"
	"slices"

	"github.com/lanes/lanes/internal/files/stored"
	"github.com/lanes/lanes/internal/ground/check"
)

// MarshalBinary saves the configuration and all state, in the format of docs/formats.md.
func (q *Quantizer) MarshalBinary() ([]byte, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := checkMade("quant.Quantizer.MarshalBinary", q.config, "NewQuantizer"); err != nil {
		return nil, err
	}
	var frozen uint8
	if q.frozen {
		frozen = 1
	}
	record := stored.Begin(stored.Quantizer, fieldBytes+4*q.config.ringSlots())
	record = stored.Append(appendConfig(record, q.config), frozen)
	return stored.Seal(appendHistory(record, q.config, q.history)), nil
}

// UnmarshalBinary replaces the configuration and all state by saved ones. If
// data is truncated, corrupt or newer than this library, nothing changes.
func (q *Quantizer) UnmarshalBinary(data []byte) error {
	r, err := stored.Open("quant.Quantizer.UnmarshalBinary", stored.Quantizer, data)
	if err != nil {
		return err
	}
	config, frozen := readConfig(r), readChoice(r, "the frozen flag", 1) == 1
	history := readHistory(r, config)
	if err := r.Close(); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.config, q.frozen, q.history = config, frozen, history
	return nil
}

// MarshalBinary saves the model at any stage, in the format of docs/formats.md.
// Equal models give equal bytes.
//
// In training, a record holds the whole window of each tensor under RangeAbsMax. It
// is an error if more than 2^29 of all those slots, or 2 GiB, are yet to be used; on a
// 32-bit platform, half as many.
func (m *Model) MarshalBinary() ([]byte, error) {
	const fn = "quant.Model.MarshalBinary"
	m.mu.RLock()
	defer m.mu.RUnlock()
	if err := checkMade(fn, m.config.Weights, "NewModel"); err != nil {
		return nil, err
	}
	size, err := m.payloadSize(fn)
	if err != nil {
		return nil, err
	}
	record := appendConfig(appendConfig(stored.Begin(stored.Model, size), m.config.Weights), m.config.Activations)
	record = stored.Append(stored.Append(record, uint8(m.stage)), int64(len(m.tensors)))
	for _, name := range slices.Sorted(maps.Keys(m.tensors)) {
		record = m.appendTensor(stored.AppendSlice(record, []byte(name)), m.tensors[name])
	}
	return stored.Seal(record), nil
}

const (
	// fieldBytes covers the fields of fixed size in a quantiser, a model or a tensor.
	fieldBytes = 40
	// maxUnusedSlots bounds what a record needs beyond the memory that its model has.
	maxUnusedSlots = min(1<<29, math.MaxInt/8+1)
)

// payloadSize returns a little more than the bytes of the model's payload.
func (m *Model) payloadSize(fn string) (int, error) {
	size, unused := int64(fieldBytes), int64(0)
	for name, t := range m.tensors {
		size += int64(fieldBytes + len(name) + 2*len(t.words) + len(t.bytes))
		if m.stage == Training {
			slots := int64(m.config.of(t.role).ringSlots())
			size, unused = size+4*slots, unused+slots-int64(len(t.ring.slots))
		}
	}
	if unused > maxUnusedSlots || size > math.MaxInt-2*fieldBytes {
		return 0, check.Errorf(check.ErrArgument, fn,
			"the record would have about %d bytes, with %d unused slots in the windows of %d tensors, want at most %d such slots: freeze the model, or use a shorter Window",
			size, unused, len(m.tensors), maxUnusedSlots)
	}
	return int(size), nil
}

// ringSlots returns the length of a stored ring.
func (c Config) ringSlots() int {
	if c.Rule == RangeAbsMax {
		return c.Window
	}
	return 0
}

// UnmarshalBinary replaces the whole model by a saved one. If data is truncated,
// corrupt or newer than this library, nothing changes.
func (m *Model) UnmarshalBinary(data []byte) error {
	r, err := stored.Open("quant.Model.UnmarshalBinary", stored.Model, data)
	if err != nil {
		return err
	}
	config := ModelConfig{Weights: readConfig(r), Activations: readConfig(r)}
	stage := Stage(readChoice(r, "the stage", uint8(Int8)))
	if stage == Int8 && config.Weights.Bits > 8 {
		r.Fail("int8 weights have %d bits, want at most 8", config.Weights.Bits)
	}
	tensors, previous := map[string]*tracked{}, ""
	for left := readCount(r, "the number of tensors"); left > 0 && !r.Failed(); left-- {
		name := string(stored.GetSlice[byte](r))
		if len(tensors) > 0 && name <= previous {
			r.Fail("the name %.80q follows %.80q, want them in rising order", name, previous)
		}
		tensors[name], previous = readTensor(r, config, stage), name
	}
	if err := r.Close(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.config, m.stage, m.tensors = config, stage, tensors
	return nil
}

func appendConfig(payload []byte, c Config) []byte {
	payload = stored.Append(payload, uint8(c.Rule), uint8(c.Bits))
	return stored.Append(stored.Append(payload, uint32(c.Window)), c.Rate)
}

func readConfig(r *stored.Reader) Config {
	c := Config{
		Rule: Rule(stored.Get[uint8](r)), Bits: int(stored.Get[uint8](r)),
		Window: int(stored.Get[uint32](r)), Rate: stored.Get[float32](r),
	}
	if fault := c.fault(); fault != "" {
		r.Fail("%s", fault)
		return DefaultConfig()
	}
	return c
}

func appendHistory(payload []byte, c Config, h history) []byte {
	payload = stored.Append(stored.Append(payload, h.scale), h.steps)
	switch c.Rule {
	case RangeAbsMax:
		return stored.AppendPadded(payload, h.ring.slots, c.Window)
	case MovingAverageAbsMax:
		return stored.Append(payload, h.sum, h.weight)
	}
	return payload
}

func readHistory(r *stored.Reader, c Config) history {
	h := history{scale: readScale(r, "a scale"), steps: readCount(r, "a step counter")}
	switch c.Rule {
	case RangeAbsMax:
		slots, n := stored.GetPadded[float32](r)
		if n != c.Window {
			r.Fail("a ring has %d slots, want %d (the window)", n, c.Window)
		}
		for _, a := range slots {
			requireScale(r, "a slot of a ring", a)
		}
		if !r.Failed() {
			h.ring = resumedRing(slots, c.slotOf(h.steps))
		}
	case MovingAverageAbsMax:
		h.sum, h.weight = readScale(r, "a moving sum"), readScale(r, "a moving weight")
	}
	return h
}

func (m *Model) appendTensor(payload []byte, t *tracked) []byte {
	payload = stored.Append(payload, uint8(t.role))
	if m.stage == Training {
		return appendHistory(stored.Append(payload, t.step), m.config.of(t.role), t.history)
	}
	payload = stored.Append(payload, t.scale)
	switch {
	case t.role == activation:
		return payload
	case m.stage == Frozen:
		return stored.AppendSlice(payload, t.words)
	}
	return stored.AppendSlice(payload, t.bytes)
}

func readTensor(r *stored.Reader, c ModelConfig, stage Stage) *tracked {
	t := &tracked{role: role(readChoice(r, "a tensor's role", uint8(weight)))}
	if stage == Training {
		t.step, t.history = readCount(r, "a tensor's last step"), readHistory(r, c.of(t.role))
		return t
	}
	t.scale = readScale(r, "a scale")
	switch {
	case t.role == activation:
	case stage == Frozen:
		t.words = readWeights[int16](r, c.Weights.Bits)
	default:
		t.bytes = readWeights[int8](r, c.Weights.Bits)
	}
	return t
}

// readWeights refuses values beyond ±Q, on which the bound for overflow rests.
func readWeights[Q int8 | int16](r *stored.Reader, bits int) []Q {
	values, top := stored.GetSlice[Q](r), greatest(bits)
	for _, v := range values {
		if int(v) < -top || int(v) > top {
			r.Fail("a weight is %d, want %d to %d", v, -top, top)
		}
	}
	return values
}

func readChoice(r *stored.Reader, what string, last uint8) uint8 {
	choice := stored.Get[uint8](r)
	if choice > last {
		r.Fail("%s is %d, want 0 to %d", what, choice, last)
		return 0
	}
	return choice
}

func readCount(r *stored.Reader, what string) int64 {
	n := stored.Get[int64](r)
	if n < 0 {
		r.Fail("%s is %d, want at least 0", what, n)
	}
	return n
}

func readScale(r *stored.Reader, what string) float32 {
	scale := stored.Get[float32](r)
	requireScale(r, what, scale)
	return scale
}

func requireScale(r *stored.Reader, what string, scale float32) {
	if !isScale(scale) {
		r.Fail("%s is %v, want a finite number of at least 0", what, scale)
	}
}
