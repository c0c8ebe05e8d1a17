package operand_test

import (
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/internal/testkit"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestChecks(t *testing.T) {
	x := tensor.Of(make([]float32, 6), 2, 3)
	testkit.Must(t, check.First(operand.Input("f", "x", x, operand.Any, 3), operand.SameOrApart("f", "dst", x, "x", x),
		operand.Apart("f", "dst", x.Select(1, 0), "x", x.Select(1, 1))))
	testkit.Refused(t, operand.Input("f", "x", x, 3, operand.Any), check.ErrShape, "x has the shape [2 3]")
	testkit.Refused(t, operand.Readable("f", "x", tensor.View[bool]{}), check.ErrArgument, "x is absent")
	testkit.Refused(t, operand.Output("f", "dst", x.Expand(2, 2, 3), 2, 2, 3), check.ErrOverlap, "dst")
	testkit.Refused(t, operand.Apart("f", "dst", x, "x", x.Select(0, 1)), check.ErrOverlap, "dst and x")
}

func TestStridedViewsGoThroughScratch(t *testing.T) {
	level, memory := dispatch.Active(), make([]int, 4)
	x, dst := tensor.Of([]int{1, 2, 3, 4}, 2, 2).Transpose(), tensor.Of(memory, 2, 2).Reverse(0)
	testkit.NoAllocations(t, "Read and Write", func() error {
		in, out := operand.Read(level, x), operand.Write(dst)
		copy(out.Data, in.Data)
		in.Release()
		out.Commit(level)
		return nil
	})
	testkit.Equal(t, "dst", memory, []int{2, 4, 1, 3})
}
