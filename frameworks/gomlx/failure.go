package gomlx

import (
	"fmt"

	"github.com/gomlx/compute"
)

// building names the nodes that follow. What it returns is to be deferred, and makes an error of a panic with one. So
// an operation reads straight through, and survives GoMLX's package shapes, which reports bad arguments in that way.
func (f *function) building(op string) func(*error) {
	f.operation = op
	before := len(f.graph.Nodes)
	return func(result *error) {
		switch cause := recover().(type) {
		case nil:
		case error:
			f.graph.Nodes, *result = f.graph.Nodes[:before], fmt.Errorf("lanes: %s: %w", op, cause)
		default:
			panic(cause)
		}
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](result T, err error) T {
	check(err)
	return result
}

// require fails the operation unless something holds.
func require(holds bool, format string, args ...any) {
	if !holds {
		panic(fmt.Errorf(format, args...))
	}
}

// support is require for what is valid, but not implemented. GoMLX then spells a fused operation out.
func support(holds bool, format string, args ...any) {
	require(holds, format+": %w", append(args, compute.ErrNotImplemented)...)
}
