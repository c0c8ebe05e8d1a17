package tensor_test

import (
	"math"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func feed[T tensor.Feedable](shape []int, offsets ...[]int) tensor.Feed {
	return tensor.FeedOf(tensor.Of(make([]T, count(shape)), shape...), offsets...)
}

func TestFeedShapesAndTypes(t *testing.T) {
	spec := tensor.FeedSpec{Name: "image", Shape: []int{tensor.Dynamic, 2, 1}}
	testkit.Must(t, spec.Check(feed[float32]([]int{3, 2, 1}), feed[float32]([]int{0, 2, 1})))
	testkit.Refused(t, spec.Check(feed[float32]([]int{3, 2})), kernels.ErrShape, `"image"`, "[3 2], want [-1 2 1]")
	testkit.Refused(t, spec.Check(feed[float64]([]int{3, 1, 1})), kernels.ErrShape, "[3 1 1]")
	testkit.Refused(t, spec.Check(feed[float64]([]int{3, 2, 1})), kernels.ErrArgument, `"image"`, "float64, want float32")
	testkit.Refused(t, spec.Check(), kernels.ErrArgument, `"image"`)

	spec.Shape[0] = 4
	testkit.Refused(t, spec.Check(feed[float32]([]int{4, 2, 1}), feed[float32]([]int{3, 2, 1})), kernels.ErrShape, "device 1", "want [4 2 1]")

	spec.Unchecked = true
	testkit.Must(t, spec.Check(feed[bool]([]int{5}, []int{9})))
	testkit.Refused(t, spec.Check(tensor.FeedOf(tensor.Of([]bool{}, 2))), kernels.ErrShape, `"image"`, "len(data) is 0")
	testkit.Refused(t, spec.Check(tensor.Feed{}), kernels.ErrArgument, "absent")

	for typ, f := range map[tensor.Type]tensor.Feed{
		tensor.TypeFloat64: feed[float64](nil), tensor.TypeFloat16: feed[kernels.Float16](nil), tensor.TypeBFloat16: feed[kernels.BFloat16](nil),
		tensor.TypeBool: feed[bool](nil), tensor.TypeInt8: feed[int8](nil), tensor.TypeInt16: feed[int16](nil),
		tensor.TypeInt32: feed[int32](nil), tensor.TypeInt64: feed[int64](nil), tensor.TypeUint8: feed[uint8](nil),
	} {
		testkit.Must(t, tensor.FeedSpec{Type: typ}.Check(f))
		testkit.Refused(t, tensor.FeedSpec{}.Check(f), kernels.ErrArgument, typ.String()+", want float32")
	}
}

func TestTypeOf(t *testing.T) {
	for want, got := range map[tensor.Type]tensor.Type{
		tensor.TypeFloat32: tensor.TypeOf[float32](), tensor.TypeFloat64: tensor.TypeOf[float64](), tensor.TypeBool: tensor.TypeOf[bool](),
		tensor.TypeFloat16: tensor.TypeOf[kernels.Float16](), tensor.TypeBFloat16: tensor.TypeOf[kernels.BFloat16](),
		tensor.TypeInt8: tensor.TypeOf[int8](), tensor.TypeInt16: tensor.TypeOf[int16](), tensor.TypeInt32: tensor.TypeOf[int32](),
		tensor.TypeInt64: tensor.TypeOf[int64](), tensor.TypeUint8: tensor.TypeOf[uint8](),
	} {
		if got != want {
			t.Errorf("TypeOf is %v, want %v", got, want)
		}
	}
}

func TestFeedOffsets(t *testing.T) {
	spec := tensor.FeedSpec{Name: "words", Shape: []int{1, 4}, Type: tensor.TypeInt64, Levels: 2}
	x, outer, inner := tensor.Of(make([]int64, 24), 6, 4), []int{0, 2, 3}, []int{0, 1, 4, 6}
	offsets := [][]int{outer, inner}
	testkit.NoAllocations(t, "Check", func() error { return spec.Check(tensor.FeedOf(x, offsets...)) })
	testkit.Must(t, spec.Check(tensor.FeedOf(x, []int{0, 0, 2}, []int{0, 6, 6})))
	for words, offsets := range map[string][][]int{
		"1 levels of offsets, want 2":   {inner},
		"1 offsets at level 0":          {{0}, inner},
		"start at 1 at level 1":         {outer, {1, 1, 4, 6}},
		"end at 5 at level 1, want 6":   {outer, {0, 1, 4, 5}},
		"end at 2 at level 0, want 3":   {{0, 2}, inner},
		"offset 1 at position 2 of lev": {outer, {0, 4, 1, 6}},
	} {
		testkit.Refused(t, spec.Check(tensor.FeedOf(x, offsets...)), kernels.ErrShape, `"words"`, words)
	}

	draw{T: t}.helped(inner)(tensor.SequenceOffsets(nil, []int{1, 3, 2}))
	for _, lengths := range [][]int{{1, -1}, {1, math.MaxInt}} {
		_, err := tensor.SequenceOffsets(nil, lengths)
		testkit.Refused(t, err, kernels.ErrShape, "lengths[1]")
	}
}
