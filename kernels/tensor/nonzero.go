package tensor

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
)

// NonZero returns how many elements of x are not 0, and writes their indices, in row-major order, to the first
// columns of dst, as far as there are any. dst has a row for each axis of x. NaN counts, and −0 does not.
func NonZero[T Number, I Index](dst View[I], x View[T]) (int, error) {
	const fn = "tensor.NonZero"
	out, in, room := &dst.array, &x.array, dst.Size(1)
	want := shape{Rank: 2, Sizes: [MaxRank]int{in.Rank, room}}
	err := check.First(in.Readable(fn, "x"), checkResult(fn, "dst", out, &want, in))
	for _, size := range in.List() {
		err = check.First(err, check.IndexFits[I](fn, "dst", size))
	}
	if err != nil {
		return 0, err
	}
	values, found := strided.Read[T](dispatch.Active(), in), elements[I](out)
	defer values.Release()
	count := 0
	for position, value := range values.Data {
		if value == 0 {
			continue
		}
		for axis := in.Rank - 1; axis >= 0 && count < room; axis-- {
			found[out.Offset+axis*out.Strides[0]+count*out.Strides[1]] = I(position % in.Sizes[axis])
			position /= in.Sizes[axis]
		}
		count++
	}
	return count, nil
}
