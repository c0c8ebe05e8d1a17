package quant

import "slices"

// ring holds the largest magnitudes of a window of steps, and finds the largest of
// them at once. Steps go round the slots in laps, so that is the larger of two: of
// the slots that this lap has written, and of those still ahead, which are as the
// lap found them.
type ring struct {
	slots  []float32 // the rest of the window is zeros
	behind float32
	ahead  []float32 // ahead[i] is the largest from slot i on, when the lap began
}

// newRing has room for a short window. A long one grows with the steps.
func newRing(window int) ring {
	room := min(window, 512)
	return ring{slots: make([]float32, 0, room), ahead: make([]float32, 0, room)}
}

// resumedRing returns the ring whose last step wrote the slot last.
func resumedRing(slots []float32, last int) ring {
	r := ring{slots: slots}
	r.startLap()
	for _, a := range slots[:min(last+1, len(slots))] {
		r.behind = max(r.behind, a)
	}
	return r
}

func (r *ring) startLap() {
	r.behind, r.ahead = 0, append(r.ahead[:0], r.slots...)
	var largest float32
	for i, a := range slices.Backward(r.ahead) {
		largest = max(largest, a)
		r.ahead[i] = largest
	}
}

// put writes the slot after the last one. It returns what was there, and the largest of all slots.
func (r *ring) put(slot int, a float32) (evicted, largest float32) {
	if slot == 0 {
		r.startLap()
	}
	for len(r.slots) <= slot {
		r.slots = append(r.slots, 0)
	}
	evicted, r.slots[slot], r.behind = r.slots[slot], a, max(r.behind, a)
	if slot+1 < len(r.ahead) {
		return evicted, max(r.behind, r.ahead[slot+1])
	}
	return evicted, r.behind
}
