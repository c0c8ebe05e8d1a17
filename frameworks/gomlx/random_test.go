package gomlx_test

import (
	"fmt"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
)

// The suite knows only the first few words of each stream.
func TestRandomBitsAreThoseOfTheStockBackEnd(t *testing.T) {
	nearWrapping := []uint64{0x0123456789abcdef, 1<<64 - 99, 1<<64 - 1, 7, 1<<64 - 9}
	for _, algorithm := range compute.RNGAlgorithmValues() {
		state, err := gobackend.GetBackend().Capabilities().RNGStateShape(algorithm)
		testkit.Must(t, err)
		for _, dtype := range []dtypes.DType{dtypes.Uint8, dtypes.Uint16, dtypes.Uint32, dtypes.Uint64} {
			agreeExactly(t, fmt.Sprint(algorithm, "/", dtype), func(s *sketch) []value {
				next, bits, err := s.RNGBitGenerator(s.fed(nearWrapping, state), shapes.Make(dtype, 3, 401), algorithm)
				return s.all([]value{next, bits}, err)
			})
		}
	}
}
