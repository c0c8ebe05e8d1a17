package sequence

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Mask is a type for the attention masks of tokenisers: false or 0 is padding, and all else counts.
type Mask interface {
	~bool | ~uint8 | ~int | ~int32 | ~int64
}

// readMask returns which elements of a checked mask count. Release the loan.
func readMask[M Mask](level dispatch.Level, mask tensor.View[M]) ([]bool, *scratch.Loan) {
	in := operand.Read(level, mask)
	defer in.Release()
	counts, loan := scratch.Get[bool](len(in.Data))
	switch elem.Size[M]() {
	case 1:
		dispatch.CompareScalar(level, counts, elem.Slice[uint8](in.Data), 0, generic.NotEqual)
	case 4:
		dispatch.CompareScalar(level, counts, elem.Slice[int32](in.Data), 0, generic.NotEqual)
	default:
		dispatch.CompareScalar(level, counts, elem.Slice[int64](in.Data), 0, generic.NotEqual)
	}
	return counts, loan
}
