package main

import (
	"fmt"

	"github.com/lanes/lanes/frameworks/gomlx/examples/internal/workloads"
)

const (
	tolerance    = 1e-4 // of the largest result
	warmUpRounds = 2
)

// contender is a back end in one build of this program.
type contender struct{ name, program, config string }

func raceRepeatedly(workload string, field []contender, o options) ([][]float64, error) {
	races := make([][]float64, o.races)
	for i := range races {
		var err error
		if races[i], err = race(workload, field, o); err != nil {
			return nil, err
		}
	}
	return races, nil
}

// race returns each contender's median milliseconds for a step. Only one of them runs at any time.
func race(workload string, field []contender, o options) ([]float64, error) {
	workers, results := make([]*worker, len(field)), make([][]float32, len(field))
	for i, c := range field {
		w, err := start(c, workload, o)
		if err != nil {
			return nil, err
		}
		defer w.stop()
		if results[i], err = w.firstResults(); err != nil {
			return nil, err
		}
		if err := workloads.Agree(results[0], results[i], tolerance); err != nil {
			return nil, fmt.Errorf("%s disagrees with %s: %w", field[0].name, c.name, err)
		}
		workers[i] = w
	}

	turns := make([][]float64, len(field))
	for range warmUpRounds + o.rounds {
		for i, w := range workers {
			milliseconds, err := w.turn()
			if err != nil {
				return nil, err
			}
			turns[i] = append(turns[i], milliseconds)
		}
	}
	medians := make([]float64, len(field))
	for i := range medians {
		medians[i] = median(turns[i][warmUpRounds:])
	}
	return medians, nil
}
