//go:build race

package hosted

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

const roomLen = 3 * 32 * 32

func fresh(n int) []float32 { return make([]float32, n) }

// tile is the top left quarter of each of three planes.
func tile(room []float32) tensor.View[float32] {
	return tensor.Of(room, 3, 32, 32).Slice(1, 0, 16).Slice(2, 0, 16)
}

func freshTile() tensor.View[float32] { return tensor.Of(fresh(3*16*16), 3, 16, 16) }

var evens = slices.Repeat([]int32{0, 2, 4, 6}, 16)

// footprints has calls that touch one element of their room and spare another.
var footprints = map[string]struct {
	touched, spared int
	call            func(room []float32) error
}{
	"CopyFromTile": {1024, 512, func(room []float32) error { return tensor.Copy(freshTile(), tile(room)) }},
	"CopyToTile":   {1024, 512, func(room []float32) error { return tensor.Copy(tile(room), freshTile()) }},
	"FillTile":     {2048, 1536, func(room []float32) error { return tensor.Fill(tile(room), 1) }},
	"Transpose":    {33, 16, func(room []float32) error { return tensor.Copy(freshTile(), tile(room).Transpose(0, 2, 1)) }},
	"Softmax":      {33, 16, func(room []float32) error { return tensor.Softmax(tile(room), tile(room), 1) }},
	"Gather":       {2, 3, func(room []float32) error { return kernels.Gather(fresh(64), room, evens, kernels.Strict) }},
	"GatherRows":   {64, 32, func(room []float32) error { return kernels.GatherRows(fresh(64*32), room, 32, evens, kernels.Strict) }},
	"Pick":         {50, 48, func(room []float32) error { return kernels.Pick(fresh(64), room, 48, evens, kernels.Strict) }},
	"ScatterAddRows": {64, 32, func(room []float32) error {
		return kernels.ScatterAddRows(room, fresh(64*32), 32, evens, kernels.Strict)
	}},
	"CroppedRows": {64, roomLen - 1, func(room []float32) error {
		return kernels.Pad2D(fresh(3*30*34), room, 32, 32, kernels.Padding2D{Left: 1, Right: 1, Top: -1, Bottom: -1}, kernels.PadEdge, 0)
	}},
	"TakeChannels": {4, 5, func(room []float32) error {
		return tensor.Take(tensor.Of(fresh(2048), 1024, 2), tensor.Of(room, 1024, 3), tensor.Of([]int{1, 0}, 2), 1, kernels.Strict)
	}},
	"ScatterToTile": {64, 80, func(room []float32) error {
		return tensor.Scatter(tile(room), freshTile(), tensor.Of(evens[:16], 16), 1, kernels.Strict)
	}},
	"Compact": {1, 2, func(room []float32) error {
		_, err := kernels.Compact(room[:0], fresh(64), append(make([]bool, 62), true, true))
		return err
	}},
	"LongerSlice": {99, 100, func(room []float32) error {
		dispatch.Add(dispatch.Active(), fresh(100), room, room)
		return nil
	}},
}

func storeDuring(t *testing.T, call func([]float32) error, at int) {
	room := fresh(roomLen)
	var other sync.WaitGroup
	other.Go(func() { room[at] = 1 })
	testkit.Must(t, call(room))
	other.Wait()
}

func TestAStoreBesideACallIsNoRace(t *testing.T) {
	testkit.EachLevel(t, func(t *testing.T) {
		for name, f := range footprints {
			t.Run(name, func(t *testing.T) { storeDuring(t, f.call, f.spared) })
		}
	})
}

func TestAStoreToWhatACallTouchesIsARace(t *testing.T) {
	if f, ok := footprints[os.Getenv("LANES_TEST_RACE_ON")]; ok {
		storeDuring(t, f.call, f.touched)
		return
	}
	for name := range footprints {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "LANES_TEST_RACE_ON="+name)
		if report, err := child.CombinedOutput(); err == nil || !strings.Contains(string(report), "DATA RACE") {
			t.Errorf("a race with %s went unreported: %v\n%s", name, err, report)
		}
	}
}
