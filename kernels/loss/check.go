package loss

import (
	"slices"

	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/kernels"
)

// labelError names the first of labels, the elements of a view of the given shape, that is bad.
func labelError[I kernels.Index](fn, name string, labels []I, shape []int, bad func(I) bool, want string) error {
	at := slices.IndexFunc(labels, bad)
	position, rest := make([]int, len(shape)), at
	for axis, size := range slices.Backward(shape) {
		position[axis], rest = rest%size, rest/size
	}
	return check.Errorf(check.ErrIndex, fn, "%s%v (element %d) is %d, want %s", name, position, at, int64(labels[at]), want)
}
