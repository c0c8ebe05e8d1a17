package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

type report struct {
	Machine  string            `json:"machine"`
	Go       string            `json:"go"`
	Versions map[string]string `json:"versions"`
	Runs     []results         `json:"runs"` // one thread first
}

type results struct {
	Threads       int     `json:"threads"`
	GeometricMean float64 `json:"geometric_mean"`
	Rows          []row   `json:"rows"`
}

type row struct {
	Name    string  `json:"name"`
	Skipped string  `json:"skipped,omitempty"`
	Target  float64 `json:"target"`
	Bytes   int     `json:"bytes,omitzero"`

	Ratio        float64 `json:"ratio,omitzero"`          // the fastest peer's time over ours
	ShareOfLimit float64 `json:"share_of_limit,omitzero"` // the time of a copy, or of the arithmetic at the cores' peak, over ours

	Start     start `json:"start,omitzero"` // of a model
	PeerStart start `json:"peer_start,omitzero"`

	Timings []timing  `json:"timings,omitempty"` // fastest first
	LeftOut []leftOut `json:"left_out,omitempty"`
}

type timing struct {
	identity
	Side        side    `json:"side"`
	Nanoseconds float64 `json:"ns"`
}

// leftOut is a form that failed or gave another result.
type leftOut struct {
	identity
	Reason string `json:"reason"`
}

// fastest returns the best timing of the given sides, or the zero value.
func (r row) fastest(sides ...side) timing {
	for _, t := range r.Timings {
		if slices.Contains(sides, t.Side) {
			return t
		}
	}
	return timing{}
}

func (r row) fastestPeer() timing { return r.fastest(pythonPeer, goPeer) }

func (r *row) score(field []*contender) error {
	for _, c := range field {
		r.Timings = append(r.Timings, timing{c.identity, c.side, c.series.Median()})
	}
	slices.SortFunc(r.Timings, func(a, b timing) int { return cmp.Compare(a.Nanoseconds, b.Nanoseconds) })
	if r.fastestPeer() == (timing{}) {
		return fmt.Errorf("no peer agrees with lanes: %v", r.LeftOut)
	}
	r.Ratio = r.fastestPeer().Nanoseconds / r.fastest(ours).Nanoseconds
	r.ShareOfLimit = r.fastest(limit).Nanoseconds / r.fastest(ours).Nanoseconds
	return nil
}

func (l leftOut) String() string { return fmt.Sprintf("%v: %s", l.identity, l.Reason) }

// raced returns the rows that were not skipped.
func (r results) raced() []row {
	return slices.DeleteFunc(slices.Clone(r.Rows), func(r row) bool { return r.Skipped != "" })
}

// geometricMean of no rows is 0.
func geometricMean(rows []row) float64 {
	if len(rows) == 0 {
		return 0
	}
	sum := 0.0
	for _, r := range rows {
		sum += math.Log(r.Ratio)
	}
	return math.Exp(sum / float64(len(rows)))
}

// median returns the middle one of a row's races, or the worse of the two middle ones.
func median(races []row) row {
	slices.SortFunc(races, func(a, b row) int { return cmp.Compare(a.Ratio, b.Ratio) })
	return races[(len(races)-1)/2]
}
