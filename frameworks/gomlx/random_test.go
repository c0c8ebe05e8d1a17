package gomlx_test

import (
	"fmt"
	"testing"

	"github.com/lanes/lanes/frameworks/gomlx"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	_ "github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/compute/support/testutil"
)

// The suite knows only the first few words of each stream.
func TestRandomBitsAreThoseOfTheStockBackEnd(t *testing.T) {
	ours, stock := newBackend(t, gomlx.Name), newBackend(t, "go")
	for _, algorithm := range compute.RNGAlgorithmValues() {
		for _, dtype := range []dtypes.DType{dtypes.Uint8, dtypes.Uint16, dtypes.Uint32, dtypes.Uint64} {
			t.Run(fmt.Sprint(algorithm, "/", dtype), func(t *testing.T) {
				state := testutil.Must1(stock.Capabilities().RNGStateShape(algorithm))
				nearWrapping := []uint64{0x0123456789abcdef, 1<<64 - 99, 1<<64 - 1, 7, 1<<64 - 9}[:state.Size()]
				draw := func(b compute.Backend) []any {
					next, bits, err := testutil.Exec2(b, []any{nearWrapping}, func(f compute.Function, in []compute.Value) (_, _ compute.Value, _ error) {
						return f.RNGBitGenerator(in[0], shapes.Make(dtype, 3, 401), algorithm)
					})
					if err != nil {
						t.Fatal(err)
					}
					return []any{next, bits}
				}
				if same, difference := testutil.IsEqual(draw(stock), draw(ours)); !same {
					t.Error(difference)
				}
			})
		}
	}
}
