// Package workload defines what the benchmarks run: calls of public functions
// on seeded inputs, and how to tell whether two runs agree.
package workload

import (
	"fmt"
	"regexp"
	"strings"
)

// Workload is a named call. Its memory is not taken until Build.
type Workload struct {
	Name string
	// Build returns a job with new outputs, and the same inputs each time.
	Build func() Job
	// Target is the speed-up over other libraries that we aim for, or 0.
	Target float64
	// Skip, if set, says why the workload cannot be built.
	Skip string
}

// Filter returns the workloads whose names match a regular expression, in any
// case and with x for ×. It is an error if none does.
func Filter(all []Workload, pattern string) ([]Workload, error) {
	filter, err := regexp.Compile("(?i)" + strings.ReplaceAll(pattern, "×", "x"))
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	var matching []Workload
	var names []string
	for _, w := range all {
		if filter.MatchString(strings.ReplaceAll(w.Name, "×", "x")) {
			matching = append(matching, w)
		}
		names = append(names, w.Name)
	}
	if matching == nil {
		return nil, fmt.Errorf("-run %q matches none of:\n\t%s", pattern, strings.Join(names, "\n\t"))
	}
	return matching, nil
}

// Job is a call with its arguments in place.
type Job struct {
	// Operator, Inputs, Options and Lists tell another library what to compute.
	Operator string
	Inputs   []Array
	Options  Options
	Lists    Lists
	// File is the ONNX file of a job that is a whole model. If that is quantised, Original is the float model's.
	File, Original string

	Call func() error
	// Results returns the outputs of the last call.
	Results func() []Array
	// Tolerance is for float results. At zero they must have the same bits.
	Tolerance float64
	// Unread is how many bytes of the inputs a call has no need to touch.
	Unread int
	// Flops, if arithmetic bounds the job and not memory, is how many operations its definition takes.
	Flops float64
}

// Options are an operator's scalar arguments, by name.
type Options map[string]float64

// Lists are an operator's arguments that have a number for each of some axes, by name.
type Lists map[string][]int

// Bytes returns how much the last call had to read and write.
func (j Job) Bytes() int {
	n := -j.Unread
	for _, arrays := range [][]Array{j.Inputs, j.Results()} {
		for _, a := range arrays {
			n += len(a.Data)
		}
	}
	return n
}

// Fixed is Job.Results for outputs whose length is known in advance.
func Fixed(outputs ...Array) func() []Array { return func() []Array { return outputs } }

// Size writes a shape as 8732×21, or 32 Ki.
func Size(shape ...int) string {
	switch {
	case len(shape) == 0:
		return "scalar"
	case len(shape) == 1 && shape[0]%Mi == 0:
		return fmt.Sprintf("%d Mi", shape[0]/Mi)
	case len(shape) == 1 && shape[0]%Ki == 0:
		return fmt.Sprintf("%d Ki", shape[0]/Ki)
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", "×")
}

// Units of size.
const (
	Ki = 1 << 10
	Mi = 1 << 20
)
