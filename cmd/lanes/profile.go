package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lanes/lanes/graph"
)

const slowestLayers = 15

// medianProfile gives each step its median time of so many runs. The same inputs take the same steps.
func medianProfile(ctx context.Context, program *graph.Program, inputs []graph.Tensor, runs int) (profile graph.Profile, err error) {
	times := map[int][]time.Duration{}
	for range runs {
		if profile, err = program.Profile(ctx, inputs...); err != nil {
			return profile, err
		}
		for i, step := range profile.Steps {
			times[i] = append(times[i], step.Time)
		}
	}
	for i := range profile.Steps {
		profile.Steps[i].Time = median(times[i])
	}
	return profile, nil
}

// cost is that of some steps together.
type cost struct {
	steps        int
	time         time.Duration
	multiplyAdds float64
}

func costOf(steps ...graph.Step) (c cost) {
	for _, step := range steps {
		c = cost{c.steps + 1, c.time + step.Time, c.multiplyAdds + step.MultiplyAdds}
	}
	return c
}

// costHeading and format share their widths, so that the numbers align on the right.
const costHeading = "       ms   share  GFLOP/s"

func (c cost) format(whole cost) string {
	rate := ""
	if c.multiplyAdds > 0 && c.time > 0 {
		rate = fmt.Sprintf("%.1f", 2*c.multiplyAdds/float64(c.time.Nanoseconds()))
	}
	return fmt.Sprintf("%9s %6.1f%% %8s", milliseconds(c.time), 100*float64(c.time)/float64(max(whole.time, 1)), rate)
}

func listOperators(t table, steps []graph.Step) {
	var operators []string
	byOperator := map[string][]graph.Step{}
	for _, step := range steps {
		if byOperator[step.Op] == nil {
			operators = append(operators, step.Op)
		}
		byOperator[step.Op] = append(byOperator[step.Op], step)
	}
	slices.SortStableFunc(operators, func(a, b string) int {
		return cmp.Compare(costOf(byOperator[b]...).time, costOf(byOperator[a]...).time)
	})
	whole := costOf(steps...)
	t.heading("by operator")
	t.line(costHeading, "layers", "operator")
	for _, operator := range operators {
		c := costOf(byOperator[operator]...)
		t.line(c.format(whole), fmt.Sprintf("%6d", c.steps), operator)
	}
	t.line(whole.format(whole), fmt.Sprintf("%6d", whole.steps), "all")
}

func listLayers(t table, steps []graph.Step, all bool) {
	whole := costOf(steps...)
	if all || len(steps) <= slowestLayers {
		t.heading("by layer, in the order of the run")
	} else {
		t.heading(fmt.Sprintf("by layer, the slowest %d of %d (-all lists every one)", slowestLayers, len(steps)))
		steps = slices.SortedStableFunc(slices.Values(steps), func(a, b graph.Step) int { return cmp.Compare(b.Time, a.Time) })[:slowestLayers]
	}
	t.line(costHeading, "operator", "output", "name")
	for _, step := range steps {
		t.line(costOf(step).format(whole), step.Op, formatShape(step.Shape, nil), step.Name)
	}
}
