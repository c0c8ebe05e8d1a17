package passes

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
)

// Each exporter has its own order and brackets for a formula. So formulas are not matched node by node, but multiplied out.

// deepestFormula bounds how far a rule looks behind a node, and so keeps the passes linear.
const deepestFormula = 6

// A polynomial is terms[0] + terms[1]·x + terms[2]·x² + terms[3]·x³.
type polynomial struct {
	x     *ir.Value
	terms [4]float64
}

func just(x *ir.Value) polynomial { return polynomial{x, [4]float64{1: 1}} }

// is reports whether p is in x, and has about the given terms, the lowest first.
func (p polynomial) is(x *ir.Value, terms ...float64) bool {
	var want [4]float64
	copy(want[:], terms)
	for i := range want {
		if p.x != x || !near(x.Type, p.terms[i], want[i]) {
			return false
		}
	}
	return true
}

func (p polynomial) times(n float64) polynomial {
	for i := range p.terms {
		p.terms[i] *= n
	}
	return p
}

// polynomialIn multiplies v out, as far as nothing else reads the steps.
func polynomialIn(v *ir.Value, depth int) polynomial {
	op, in := madeBy[ops.Binary](v)
	if in == nil || v.Uses != 1 || depth == 0 {
		return just(v)
	}
	side := func(i int) polynomial {
		if n, ok := scalarBeside(in[1-i], in[i]); ok {
			return polynomial{terms: [4]float64{n}}
		}
		return polynomialIn(in[i], depth-1)
	}
	a, b := side(0), side(1)
	if a.x == nil {
		a.x = b.x
	}
	if p, ok := combine(a, op, b); ok && a.x != nil && (b.x == nil || b.x == a.x) {
		return p
	}
	return just(v)
}

// combine returns a op b, if that is a polynomial.
func combine(a polynomial, op ops.Binary, b polynomial) (p polynomial, ok bool) {
	switch n := b.terms[0]; {
	case op == ops.Add:
		for i, term := range b.terms {
			a.terms[i] += term
		}
		return a, true
	case op == ops.Sub:
		return combine(a, ops.Add, b.times(-1))
	case op == ops.Div && b.x == nil:
		return a.times(1 / n), true
	case op == ops.Pow && b.x == nil && n == 2:
		return combine(a, ops.Mul, a)
	case op == ops.Pow && b.x == nil && n == 3:
		square, ok := combine(a, ops.Mul, a)
		p, fits := combine(square, ops.Mul, a)
		return p, ok && fits
	case op != ops.Mul:
		return p, false
	}
	p.x = a.x
	for i, s := range a.terms {
		for j, t := range b.terms {
			if i+j < len(p.terms) {
				p.terms[i+j] += s * t
			} else if s*t != 0 {
				return p, false
			}
		}
	}
	return p, true
}

// factorsOf returns v as a number times one or two values, or else no values.
func factorsOf(v *ir.Value) (scale float64, factors []*ir.Value) {
	v, scale = scaled(v)
	in := inputsOf(v, ops.Mul)
	if in == nil {
		return scale, []*ir.Value{v}
	}
	for _, factor := range in {
		if factor.Uses == 1 {
			var n float64
			factor, n = scaled(factor)
			scale *= n
		}
		factors = append(factors, factor)
	}
	return scale, factors
}
