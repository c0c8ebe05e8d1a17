package ir

import "errors"

// Control is an operator that runs graphs. Its last inputs are what those read from outside, and are their last inputs too.
type Control struct {
	Flow   Flow
	Graphs []*Graph
	Axis   int // of an ArgSort
}

// Flow is how a Control uses its graphs.
type Flow int

const (
	// If runs the first of two graphs if its first input holds, and otherwise the second.
	If Flow = iota
	// While takes a condition and a state. As long as that holds, its graph makes the next of both from the state.
	While
	// ArgSort gives the positions that put its keys in a stable order. Its graph takes
	// two elements of each key, and says whether the first ones come before the second ones.
	ArgSort
)

func (o Control) String() string {
	return [...]string{If: "If", While: "While", ArgSort: "ArgSort"}[o.Flow]
}

// Plan is never of use: the graphs are planned as they run.
func (Control) Plan([]Tensor) (Plan, error) { return Plan{}, errors.ErrUnsupported }
