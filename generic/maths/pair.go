package maths

import "math"

// pair is the number high + low, which has twice the precision of a float64.
type pair struct{ high, low float64 }

var (
	halfPi   = pair{math.Pi / 2, math.Pi/2 - 0x1.921fb54442d18p0}
	ln2      = pair{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}
	oneThird = pair{1.0 / 3, 0x1p-54 / 3}
)

// sum returns a + b exactly.
func sum(a, b float64) pair {
	high := a + b
	ofB := high - a
	return pair{high, a - (high - ofB) + (b - ofB)}
}

func (p pair) plus(q pair) pair {
	s := sum(p.high, q.high)
	return sum(s.high, s.low+p.low+q.low)
}

func (p pair) times(q pair) pair {
	high := float64(p.high * q.high)
	return pair{high, math.FMA(p.high, q.high, -high) + p.high*q.low + p.low*q.high}
}

func (p pair) scaled(by float64) pair { return p.times(pair{high: by}) }

// logAsPair returns ln x for a positive finite x, to about 66 bits.
func logAsPair(x float64) pair {
	m, n := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, n = 2*m, n-1
	}
	// ln m = 2·(s + s³/3 + s⁵/5 + …) for s = (m-1)/(m+1).
	s := pair{high: (m - 1) / (m + 1)}
	s.low = sum(m, 1).scaled(-s.high).plus(pair{high: m - 1}).high / (m + 1)
	square, tail := s.times(s), 0.0
	for k := 27.0; k >= 5; k -= 2 {
		tail = tail*square.high + 1/k
	}
	atanh := s.plus(s.times(square).times(oneThird.plus(square.scaled(tail))))
	return ln2.scaled(float64(n)).plus(atanh.plus(atanh))
}

// exp returns e^p for p within ±1000: an estimate, corrected by one step of Newton's method.
func (p pair) exp() float64 {
	n := math.Round(p.high / math.Ln2)
	r := p.plus(ln2.scaled(-n))
	estimate := math.Exp(r.high)
	return math.Ldexp(estimate+estimate*r.plus(logAsPair(estimate).scaled(-1)).high, int(n))
}
