package operand_test

import (
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/internal/test/testkit"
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

func TestBatches(t *testing.T) {
	x := tensor.Of(make([]float32, 24), 2, 3, 4)
	batch := operand.BatchOf(x, 1)
	testkit.Equal(t, "shapes", append(batch.Of(5), batch.Then(6).Of(7)...), []int{2, 3, 5, 2, 3, 6, 7})
	testkit.Equal(t, "lengths", []int{batch.Len(), operand.BatchOf(x, 4).Len()}, []int{6, 1})
	testkit.Must(t, operand.Batched("f", "x", x, "(…,N,4)", operand.Any, 4))
	testkit.Refused(t, operand.Batched("f", "x", x, "(…,2)", 2), check.ErrShape, "x has the shape [2 3 4], want (…,2)")
	testkit.Refused(t, operand.Batched("f", "x", tensor.Of(x.Data()[:4], 4), "(…,N,4)", operand.Any, 4), check.ErrShape, "[4]")
}

func TestOnlyInputsMayShareMemory(t *testing.T) {
	x, y := tensor.Of(make([]float32, 2), 2), tensor.Of(make([]int32, 2), 2)
	testkit.Must(t, operand.Disjoint("f", operand.Out("dst", y), operand.In("a", x), operand.In("b", x)))
	testkit.Refused(t, operand.Disjoint("f", operand.Out("p", y), operand.Out("q", x), operand.In("a", x)), check.ErrOverlap, "q and a")
}

func TestReadRows(t *testing.T) {
	dst := make([]int, 4)
	operand.ReadRows(dst, tensor.Of([]int{1, 2, 3, 4, 5, 6}, 1, 3, 2).Transpose(0, 2, 1).Reverse(2), []int32{1, 0}, 2)
	testkit.Equal(t, "of a strided view", dst, []int{6, 4, 5, 3})
	testkit.NoAllocations(t, "of a scalar", func() error {
		operand.ReadRows(dst, tensor.Scalar(7).Expand(9, 4), []int32{8}, 4)
		return nil
	})
	testkit.Equal(t, "of a scalar", dst, []int{7, 7, 7, 7})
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

func TestReadRange(t *testing.T) {
	level, memory := dispatch.Active(), testkit.Normal[float32](testkit.Rand(0), 24)
	x := tensor.Of(memory, 2, 3, 4)
	for _, v := range []tensor.View[float32]{x, x.Transpose(2, 0, 1), x.Reverse(1).Step(2, 3), tensor.Scalar[float32](7).Expand(1, 1), x.Slice(1, 0, 0)} {
		whole := operand.Read(level, v)
		for first := range v.Len() + 1 {
			for n := range v.Len() - first + 1 {
				part := operand.ReadRange(level, v, first, n)
				testkit.Equal(t, "the range", part.Data, whole.Data[first:][:n])
				part.Release()
			}
		}
		whole.Release()
	}
}
