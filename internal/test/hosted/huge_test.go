//go:build linux && (amd64 || arm64)

package hosted

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/race"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

// huge is beyond what 32 bits can count, and far is a position that they cannot hold.
const (
	huge = 1<<31 + 1<<16
	far  = 1<<31 + 12345
)

// sparse returns zeros that take memory only where they are written.
func sparse[T elem.Element](t *testing.T, n int) []T {
	t.Helper()
	if testing.Short() || race.Enabled {
		t.Skip("reads gigabytes")
	}
	mapping, err := unix.Mmap(-1, 0, n*elem.Size[T](), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err != nil {
		t.Skip("cannot map that much:", err)
	}
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // only to spare page faults
	t.Cleanup(func() { testkit.Must(t, unix.Munmap(mapping)) })
	return elem.Slice[T](mapping)
}

func eachVectorLevel(t *testing.T, test func(*testing.T)) {
	testkit.EachLevel(t, func(t *testing.T) {
		if dispatch.Active() == dispatch.Generic {
			t.Skip("takes too long in plain Go")
		}
		test(t)
	})
}

func TestHugeMask(t *testing.T) {
	mask := sparse[bool](t, huge)
	mask[7], mask[far], mask[huge-1] = true, true, true
	eachVectorLevel(t, func(t *testing.T) {
		positions, err := kernels.CompactIndices([]int64(nil), mask)
		testkit.Must(t, err)
		testkit.Equal(t, "positions", positions, []int64{7, far, huge - 1})
		_, err = kernels.CompactIndices([]int32(nil), mask)
		testkit.Refused(t, err, kernels.ErrArgument, "2147483647")
	})
}

func TestHugeRow(t *testing.T) {
	x := sparse[float32](t, huge)
	x[far], x[huge-1] = 5, 3
	eachVectorLevel(t, func(t *testing.T) {
		got, best := make([]float32, 40), make([]int64, 1)
		testkit.Must(t, kernels.ArgMax(best, x, huge))
		testkit.Equal(t, "argmax", best, []int64{far})
		testkit.Refused(t, kernels.ArgMax(make([]int32, 1), x, huge), kernels.ErrArgument)

		idx := make([]int64, len(got))
		idx[0], idx[1], idx[39] = far, -1, far-huge
		testkit.Must(t, kernels.Gather(got, x, idx, kernels.Wrap))
		testkit.Equal(t, "gathered", []float32{got[0], got[1], got[2], got[39]}, []float32{5, 3, 0, 5})
		testkit.Must(t, kernels.Gather(got[:1], x, []int32{-1}, kernels.FromEnd))
		testkit.Equal(t, "the last element", got[:1], []float32{3})
		testkit.Must(t, kernels.Pick(got[:2], x, huge/2, []int64{0, far - huge/2}, kernels.Strict))
		testkit.Equal(t, "picked", got[:2], []float32{0, 5})
		testkit.Must(t, kernels.Pad1D(got[:4], x, huge, kernels.Padding1D{Left: 2 - huge, Right: 2}, kernels.PadEdge, 0))
		testkit.Equal(t, "cropped and padded", got[:4], []float32{0, 3, 3, 3})
		testkit.Must(t, tensor.Copy(tensor.Of(got[:2], 2), tensor.Strided(x, 0, []int{2}, []int{far})))
		testkit.Equal(t, "a strided view", got[:2], []float32{0, 5})
	})
}

func TestHugeOutput(t *testing.T) {
	if os.Getenv("LANES_TEST_MEMORY") == "" {
		t.Skip("writes 2 GiB: set LANES_TEST_MEMORY=1")
	}
	mask := sparse[bool](t, huge)
	eachVectorLevel(t, func(t *testing.T) {
		kernels.Fill(mask, false)
		mask[far] = true
		testkit.Must(t, kernels.Not(mask, mask))
		if n := kernels.Count(mask); n != huge-1 || mask[far] {
			t.Errorf("%d are set, want all %d but one", n, huge)
		}
	})
}
