package flat

import (
	"bytes"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// looksMonotone reports whether a few of the keys never fall, or never rise.
func looksMonotone[K key](keys []K) bool {
	const steps = 6
	rose, fell, step := 0, 0, (len(keys)-1)/steps
	for i := range steps {
		a, b := keys[i*step], keys[(i+1)*step]
		if a < b {
			rose = 1
		}
		if a > b {
			fell = 1
		}
	}
	return rose&fell == 0 // one predictable branch
}

// placeMonotone sets dst to the start of the stable argsort of keys, if they never fall or never rise.
func placeMonotone[K key, I elem.Index](level dispatch.Level, dst []I, keys []K) (done bool) {
	_, _, descents := surveyKeys(level, keys)
	if descents == 0 {
		for i := range dst {
			dst[i] = I(i)
		}
		return true
	}
	last := len(keys) - 1
	var ties []bool // of each key with the next
	if descents < last {
		room, loan := scratch.Get[bool](last)
		defer loan.Release()
		if dispatch.Compare(level, room, keys[:last], keys[1:], generic.Equal); descents+dispatch.Count(level, room) < last {
			return false
		}
		ties = room
	}
	for i := range dst {
		dst[i] = I(last - i)
	}
	turnTies(dst, ties)
	return true
}

// turnTies puts each run of equal keys back in the order of its positions, in the start of a falling order.
func turnTies[I elem.Index](dst []I, ties []bool) {
	for start := 0; start < len(ties); {
		window := elem.Slice[byte](ties[start:min(start+tuning.RunCost, len(ties))]) // the search cannot be preempted
		skip := bytes.IndexByte(window, 1)
		if skip < 0 {
			start += len(window)
			continue
		}
		start += skip
		end := start + 1
		for end < len(ties) && ties[end] {
			end++
		}
		for at := len(ties) - end; start <= end && at < len(dst); start, at = start+1, at+1 {
			dst[at] = I(start)
		}
		start = end
	}
}
