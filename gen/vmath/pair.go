package vmath

import "github.com/lanes/lanes/gen/simd"

// pair is the number rounded − excess, which has up to twice the precision of one float.
// It holds an excess, not a shortfall, because that is what SubProduct gives.
type pair struct{ rounded, excess simd.Vec }

// exactProduct returns a·b.
func exactProduct(a, b simd.Vec) pair {
	product := a.Mul(b)
	return pair{product, product.SubProduct(a, b)}
}

// exactSum returns a + b, whichever is larger.
func exactSum(a, b simd.Vec) pair {
	sum := a.Add(b)
	ofB := sum.Sub(a)
	return pair{sum, sum.Sub(ofB).Sub(a).Add(ofB.Sub(b))}
}

// plusSmallProduct returns v + a·b, where the product is less than half of v.
func plusSmallProduct(v, a, b simd.Vec) pair {
	sum := v.AddProduct(a, b)
	return pair{sum, sum.Sub(v).SubProduct(a, b)}
}

// times returns p·v.
func (p pair) times(v simd.Vec) pair {
	product := exactProduct(p.rounded, v)
	return pair{product.rounded, product.excess.AddProduct(p.excess, v)}
}
