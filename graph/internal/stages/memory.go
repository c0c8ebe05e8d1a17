package stages

import (
	"cmp"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/schedule"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
)

// Slot is a row-major tensor, and the memory that the next one there may use.
type Slot struct {
	ir.Tensor
	Room    []byte
	donated bool // it is an input whose memory an output may take
}

// Lend gives each of the first n outputs some of the caller's memory, unless that is misaligned or overlaps another's.
func (r *Runner) Lend(n int, roomFor func(output int) (room []byte, alignment int)) {
	for i := range n {
		if room, alignment := roomFor(i); len(room) > 0 && elem.Address(room)%uintptr(alignment) == 0 {
			r.Output(i).Room, r.lent = room, append(r.lent, r.Output(i))
		}
	}
	slices.SortFunc(r.lent, func(a, b *Slot) int { return byAddress(a, b.Room) })
	apart := r.lent[:0]
	for _, slot := range r.lent {
		if len(apart) > 0 && check.Overlaps(slot.Room, apart[len(apart)-1].Room) {
			slot.Room = nil
		} else {
			apart = append(apart, slot)
		}
	}
	r.lent = apart
}

func byAddress(slot *Slot, memory []byte) int {
	return cmp.Compare(elem.Address(slot.Room), elem.Address(memory))
}

// mayOverwrite reports whether some memory overlaps what was lent.
func (r *Runner) mayOverwrite(memory []byte) bool {
	next, _ := slices.BinarySearchFunc(r.lent, memory, byAddress)
	return slices.ContainsFunc(r.lent[max(next-1, 0):min(next+1, len(r.lent))], func(slot *Slot) bool { return check.Overlaps(slot.Room, memory) })
}

// declineSharedDonations keeps results out of the memory that several inputs share.
func (r *Runner) declineSharedDonations(inputs []int) {
	if !slices.ContainsFunc(inputs, func(input int) bool { return r.slots[input].donated }) {
		return
	}
	r.fed = r.fed[:0]
	for _, input := range inputs {
		r.fed = append(r.fed, &r.slots[input])
	}
	slices.SortFunc(r.fed, func(a, b *Slot) int { return cmp.Compare(elem.Address(a.Data), elem.Address(b.Data)) })
	end := func(slot *Slot) uintptr { return elem.Address(slot.Data) + uintptr(len(slot.Data)) }
	furthest := r.fed[0]
	for _, slot := range r.fed[1:] {
		if check.Overlaps(slot.Data, furthest.Data) {
			slot.donated, furthest.donated = false, false
		}
		if end(slot) > end(furthest) {
			furthest = slot
		}
	}
}

// bequeath has an output use the memory of a donated input. If that is the slot's own, the two trade theirs.
func bequeath(input, output *Slot) {
	if check.Overlaps(input.Data, input.Room) {
		input.Room, output.Room = output.Room, input.Room
	} else {
		output.Room = input.Data
	}
}

// furnish gives a slot a tensor of a layout, with arbitrary elements.
func (r *Runner) furnish(slot *Slot, layout ir.Tensor) error {
	if layout.Len > (r.program.MaxMemory-r.inSlots)/int(layout.Width) {
		return schedule.MemoryError(r.program.MaxMemory)
	}
	bytes := layout.Len * int(layout.Width)
	if r.inSlots += bytes; len(slot.Room) < bytes {
		slot.Room = ir.Allocate(bytes)
	}
	slot.Tensor = layout
	slot.Bind(slot.Room)
	return nil
}

func (r *Runner) reserveArena(bytes int) error {
	if bytes > r.program.MaxMemory-r.inSlots {
		return schedule.MemoryError(r.program.MaxMemory)
	}
	if r.Peak = max(r.Peak, r.inSlots+bytes); len(r.arena) < bytes {
		r.arena = nil                                     // so that the collector may take it first
		room := ir.Allocate(bytes + 2*schedule.Alignment) // one to align it, and one for kernels that read whole lines
		r.arena = room[-elem.Address(room)%schedule.Alignment:][:bytes]
	}
	return nil
}

// shed lets go of the memory that a large input took, once as many runs as there are schedules have not needed a quarter of it.
func (r *Runner) shed() {
	const negligible = 1 << 20
	held := int64(len(r.arena))
	for i := range r.slots {
		held += int64(len(r.slots[i].Room))
	}
	if r.leanRuns++; held < negligible || int64(r.Peak) > held/4 {
		r.leanRuns = 0
	}
	if r.leanRuns == keptSchedules {
		r.arena, r.leanRuns = nil, 0
		clear(r.slots)
	}
}
