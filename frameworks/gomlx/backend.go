// Package gomlx runs GoMLX on lanes. Importing it registers the back end "lanes" with github.com/gomlx/compute:
//
//	import _ "github.com/lanes/lanes/frameworks/gomlx"
//
// GOMLX_BACKEND=lanes then chooses it. Options follow a colon, as in "lanes:parallelism=4,max_memory=32GiB".
// parallelism is the goroutines of one execution, and max_memory the most that its values may take at once.
//
// Each operation that GoMLX builds becomes some nodes of a [graph.Graph], which does all the computing.
package gomlx

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
)

// Name is that of the back end.
const Name = "lanes"

func init() { compute.Register(Name, New) }

// defaultMaxMemory has room for training, which keeps every activation.
const defaultMaxMemory = min(16<<30, math.MaxInt/2+1)

type backend struct {
	options   graph.Options
	spare     recycler
	running   sync.RWMutex // Finalize waits for its readers
	finalized atomic.Bool
}

// New returns a back end. config is options separated by commas, as they follow "lanes:" in GOMLX_BACKEND.
func New(config string) (compute.Backend, error) {
	b := &backend{options: graph.Options{MaxMemory: defaultMaxMemory}}
	for option := range strings.FieldsFuncSeq(config, func(r rune) bool { return r == ',' || r == ' ' }) {
		var ok bool
		switch key, text, _ := strings.Cut(option, "="); key {
		case "parallelism":
			b.options.Workers, ok = parseCount(text, "", 1)
		case "max_memory":
			if b.options.MaxMemory, ok = parseCount(text, "GiB", 1<<30); !ok {
				b.options.MaxMemory, ok = parseCount(text, "MiB", 1<<20)
			}
		}
		if !ok {
			return nil, fmt.Errorf("lanes: the option is %q, want parallelism=N, max_memory=NGiB or max_memory=NMiB, with N at least 1", option)
		}
	}
	return b, nil
}

// parseCount reads a positive number of units, each of which counts so much.
func parseCount(text, unit string, each int) (count int, ok bool) {
	digits, ok := strings.CutSuffix(text, unit)
	n, err := strconv.Atoi(digits)
	return n * each, ok && err == nil && n >= 1 && n <= math.MaxInt/each
}

func (*backend) Name() string    { return Name }
func (*backend) String() string  { return Name }
func (*backend) NumDevices() int { return 1 }

func (*backend) Description() string {
	return fmt.Sprintf("lanes: SIMD kernels without cgo (%v)", dispatch.Active())
}

func (*backend) DeviceDescription(compute.DeviceNum) string { return "CPU" }

func (*backend) Capabilities() compute.Capabilities { return capabilities.Clone() }

func (b *backend) IsFinalized() bool { return b.finalized.Load() }

func (b *backend) Finalize() {
	b.running.Lock()
	defer b.running.Unlock()
	b.finalized.Store(true)
}

// check refuses a back end that has been finalised, and any device but the CPU.
func (b *backend) check(device compute.DeviceNum) error {
	switch {
	case b.IsFinalized():
		return fmt.Errorf("lanes: %w", compute.ErrBackendFinalized)
	case device != 0:
		return fmt.Errorf("lanes: the device is %d, want 0, the only one", device)
	}
	return nil
}
