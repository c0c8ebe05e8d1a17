package main

import (
	"fmt"
	"slices"

	"github.com/lanes/lanes/bench/internal/workload"
)

// peerTolerance is the least that an inexact job allows a peer, which need not keep our error bounds.
const peerTolerance = 1e-4

// verify runs c once, and compares the essence of its results with want.
func verify(c *contender, job workload.Job, want []workload.Array) error {
	results, err := c.run()
	if err != nil {
		return err
	}
	got, err := essence(job, results)
	if err != nil {
		return err
	}
	if job.Tolerance == 0 {
		return workload.Agree(got, want, 0)
	}
	return workload.Agree(got, want, max(job.Tolerance, peerTolerance))
}

// essence takes from results what a peer is free to do its own way, such as the
// width of integers and the order of ties, and leaves what it must match.
func essence(job workload.Job, results []workload.Array) ([]workload.Array, error) {
	results = slices.Clone(results)
	for i, result := range results {
		switch result.Type {
		case "int32":
			results[i] = workload.Of(converted[int64](workload.Values[int32](result)))
		case "float64":
			results[i] = workload.Of(converted[float32](workload.Values[float64](result)))
		}
	}
	last := &results[len(results)-1]
	switch job.Operator {
	case "argsort", "top_k":
		keys, err := keysAt(job.Inputs[0], *last, job.Options["any_order"] != 0)
		return []workload.Array{workload.Of(keys)}, err
	case "cross_entropy":
		// The gradient of a mean is so small that anything would be within the tolerance.
		gradient, labels := slices.Clone(workload.Values[float32](*last)), workload.Count(job.Inputs[1].Shape)
		for i := range gradient {
			gradient[i] *= float32(labels)
		}
		*last = workload.Of(gradient)
	}
	return results, nil
}

// keysAt returns the elements of each row of x that the same row of indices names, none twice.
func keysAt(x, indices workload.Array, anyOrder bool) ([]float32, error) {
	rows, cols := x.Shape[0], x.Shape[1]
	values, positions := workload.Values[float32](x), workload.Values[int64](indices)
	if indices.Type != "int64" || len(positions) == 0 || len(positions)%rows != 0 {
		return nil, fmt.Errorf("the indices are %s%v, want %d rows of integers", indices.Type, indices.Shape, rows)
	}
	k, keys, seen := len(positions)/rows, make([]float32, 0, len(positions)), make([]bool, len(values))
	for r := range rows {
		for _, position := range positions[r*k:][:k] {
			at := r*cols + int(position)
			if position < 0 || position >= int64(cols) || seen[at] {
				return nil, fmt.Errorf("index %d of row %d is out of range or repeated", position, r)
			}
			keys, seen[at] = append(keys, values[at]), true
		}
		if anyOrder {
			slices.Sort(keys[r*k:])
		}
	}
	return keys, nil
}

type number interface {
	int | int32 | int64 | float32 | float64
}

func converted[To, From number](from []From) []To {
	to := make([]To, len(from))
	for i, value := range from {
		to[i] = To(value)
	}
	return to
}
