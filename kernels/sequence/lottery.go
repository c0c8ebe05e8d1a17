package sequence

import (
	"math"
	"math/bits"
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/generic"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/scratch"
)

const (
	ticketBits = 40                     // the likeliest token has 2^ticketBits tickets
	mostTokens = 1 << (63 - ticketBits) // whose tickets a uint64 can count
	ticketRun  = 1024                   // tokens that stay in the cache, and whose tickets a float64 counts exactly
)

// lottery gives each token a whole number of tickets. Their sums are exact, so no
// CPU's order of adding can move the edge of the nucleus, or a draw.
type lottery struct {
	level   dispatch.Level
	tokens  []int32 // that take part, in rising order; nil for all
	tickets []float32
	loans   [2]*scratch.Loan
}

func newLottery(level dispatch.Level, logits []float32, peak float32, opt SampleOptions) lottery {
	l := lottery{level: level}
	l.tickets, l.loans[0] = scratch.Get[float32](2 * len(logits))
	l.tokens, l.loans[1] = scratch.Get[int32](len(logits))
	spare := l.tickets[len(logits):]
	switch {
	case opt.Temperature == 0:
		l.tokens, l.tickets = l.tokens[:1], append(l.tickets[:0], 1)
		flat.ArgMax(level, l.tokens, logits, len(logits))
		return l
	case opt.TopK > 0 && opt.TopK < len(logits):
		l.keepTop(logits, spare[:opt.TopK])
		flat.Gather(level, spare[:len(l.tokens)], logits, l.tokens, flat.Strict)
		logits = spare[:len(l.tokens)]
	default:
		l.tokens = nil
	}
	l.tickets = l.tickets[:len(logits)]
	l.issue(logits, peak, opt.Temperature)
	if opt.TopP > 0 && opt.TopP < 1 {
		l.keepNucleus(logits, opt.TopP)
	}
	return l
}

func (l *lottery) release() {
	for _, loan := range l.loans {
		loan.Release()
	}
}

// keepTop lists the tokens of the largest logits, as many as fill top, and those that tie with them.
func (l *lottery) keepTop(logits, top []float32) {
	kept, loan := scratch.Get[bool](len(logits))
	defer loan.Release()
	flat.TopK(l.level, top, l.tokens[:len(top)], logits, len(logits), len(top), true)
	dispatch.CompareScalar(l.level, kept, logits, top[len(top)-1], generic.GreaterEqual)
	l.tokens = l.tokens[:dispatch.CompactIndices(l.level, l.tokens, kept, 0)]
}

// issue sets the tickets to 2^ticketBits · e^((logit − peak) / temperature), rounded. The kernel
// Exp differs between CPUs in its last bits, so this is made of correctly rounded steps alone.
func (l *lottery) issue(logits []float32, peak float32, temperature float64) {
	const (
		ln2, ln2Squared, ln2Cubed = math.Ln2, math.Ln2 * math.Ln2, math.Ln2 * math.Ln2 * math.Ln2
		exponentUnit, bias        = 1 << 23, 127 // of a float32
	)
	// Taylor's series of 2^f, highest power first, is within 2e-7 for |f| ≤ 1/2.
	series := [...]float32{ln2Cubed * ln2Cubed / 720, ln2Cubed * ln2Squared / 120, ln2Squared * ln2Squared / 24, ln2Cubed / 6, ln2Squared / 2, ln2, 1}
	// A gain of 0 or +Inf would make NaN of −Inf or of the peak.
	gain := float32(min(max(math.Log2E/temperature, math.SmallestNonzeroFloat32), math.MaxFloat32))
	room, loan := scratch.Get[float32](3 * ticketRun)
	defer loan.Release()
	for at := 0; at < len(logits); at += ticketRun {
		level, n := l.level, min(ticketRun, len(logits)-at)
		tickets, fraction, whole, power := l.tickets[at:][:n], room[:n], room[n:][:n], room[2*n:][:n]
		dispatch.SubtractScalar(level, fraction, logits[at:][:n], peak)
		dispatch.MultiplyScalar(level, fraction, fraction, gain)
		dispatch.MaximumScalar(level, fraction, fraction, -ticketBits-2)
		dispatch.Round(level, whole, fraction)
		dispatch.Subtract(level, fraction, fraction, whole)

		dispatch.ScaleShift(level, tickets, fraction, series[0], series[1])
		for _, coefficient := range series[2:] {
			dispatch.Multiply(level, tickets, tickets, fraction)
			dispatch.AddScalar(level, tickets, tickets, coefficient)
		}

		dispatch.ScaleShift(level, whole, whole, exponentUnit, (bias+ticketBits)*exponentUnit)
		flat.Convert(level, elem.Slice[int32](power), whole) // the bits of 2^(whole + ticketBits)
		dispatch.Multiply(level, tickets, tickets, power)
		dispatch.Round(level, tickets, tickets)
	}
}

// keepNucleus takes their tickets from all but the fewest tokens that have the given share of them.
func (l *lottery) keepNucleus(logits []float32, share float64) {
	marks, loan := scratch.Get[bool](len(logits))
	defer loan.Release()
	total := l.count(l.tickets)
	edge, ties := l.findEdge(marks, logits, min(total, uint64(math.Ceil(share*float64(total)))))
	cut := 0 // after the last token at the edge that stays
	for range ties {
		cut += slices.Index(logits[cut:], edge) + 1
	}
	dispatch.CompareScalar(l.level, marks[:cut], logits[:cut], edge, generic.Less)
	dispatch.CompareScalar(l.level, marks[cut:], logits[cut:], edge, generic.LessEqual)
	dispatch.WhereScalar(l.level, l.tickets, marks, 0, l.tickets)
}

// findEdge returns the least logit among the likeliest tokens that have the needed tickets, and how many
// of them have that logit. It sorts nothing: each round keeps half the range of the logits.
func (l *lottery) findEdge(marks []bool, logits []float32, needed uint64) (edge float32, ties int) {
	level, tickets, size := l.level, l.tickets, len(logits)
	room, loan := scratch.Get[float32](4 * size)
	defer loan.Release()
	for next, other := room[:2*size], room[2*size:]; ; next, other = other, next {
		lo, hi := flat.Reduce(level, flat.Min, logits), flat.Reduce(level, flat.Max, logits)
		if lo == hi {
			return lo, int((needed-1)/uint64(tickets[0])) + 1
		}
		middle := float32((float64(lo) + float64(hi)) / 2)
		if middle == hi { // they are neighbours
			middle = lo
		}
		half, nextLogits, nextTickets := marks[:len(logits)], next[:len(logits)], next[size:][:len(logits)]
		dispatch.CompareScalar(level, half, logits, middle, generic.Greater)
		n := dispatch.Compact(level, nextTickets, tickets, half)
		if upper := l.count(nextTickets[:n]); upper < needed {
			needed -= upper
			dispatch.Not(level, half, half)
			n = dispatch.Compact(level, nextTickets, tickets, half)
		}
		dispatch.Compact(level, nextLogits, logits, half)
		logits, tickets = nextLogits[:n], nextTickets[:n]
	}
}

func (l *lottery) count(tickets []float32) (total uint64) {
	for run := range slices.Chunk(tickets, ticketRun) {
		total += uint64(dispatch.SumTerms(l.level, run))
	}
	return total
}

// draw returns the token that holds the ticket number/2^64 of the way through them all.
func (l *lottery) draw(number uint64) int {
	ticket, _ := bits.Mul64(number, l.count(l.tickets))
	at := 0
	for _, stride := range [...]int{ticketRun, 32, 1} {
		for ; ; at += stride {
			held := l.count(l.tickets[at:min(at+stride, len(l.tickets))])
			if ticket < held {
				break
			}
			ticket -= held
		}
	}
	if l.tokens == nil {
		return at
	}
	return int(l.tokens[at])
}

// chances sets dst to each token's share of the tickets.
func (l *lottery) chances(dst []float32) {
	total := float32(float64(l.count(l.tickets)))
	if l.tokens == nil {
		dispatch.DivideScalar(l.level, dst, l.tickets, total)
		return
	}
	clear(dst)
	for i, token := range l.tokens {
		dst[token] = l.tickets[i] / total
	}
}
