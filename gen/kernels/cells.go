package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
	"github.com/lanes/lanes/gen/vmath"
)

func init() {
	registerIn("sequence", "cells", emit.Kernel{
		Name: "LSTMGates", Signature: "[T Float](h, c, gates, peepholes []T, width int)", Types: emit.Over(floats...),
		Split: emit.Split{
			Items: "len(h) / width", Cost: "64 + 8*width",
			Args: "h[at*width:end*width], c[at*width:], gates[4*at*width:], peepholes, width",
		},
		Tester: "lstmGates", Body: lstmGates,
	}, emit.Kernel{
		Name: "GRUGates", Signature: "[T Float](h, gates, recurrent []T, width int, reset bool)", Types: emit.Over(floats...),
		Split: emit.Split{
			Items: "len(h) / width", Cost: "64 + 8*width",
			Args: "h[at*width:end*width], gates[3*at*width:], recurrent[at*width:], width, reset",
		},
		Tester: "gruGates", Body: gruGates,
	})
}

// eachRowOfUnits runs body with the position of each row of h.
func eachRowOfUnits(f *simd.Func, body func(at simd.Int)) {
	at := f.Const(0).Var()
	f.While(at.Lt(f.Len("h")), func() {
		body(at)
		at.Set(at.Add(f.Arg("width")))
	})
}

// ofGate returns the part of a row that belongs to the given gate.
func ofGate(f *simd.Func, row simd.Ptr, gate int) simd.Ptr {
	return row.At(f.Arg("width").Times(gate)).Var()
}

// lstmGates has a loop for c and then one for h. As one chain they would be too long for a CPU to overlap.
func lstmGates(f *simd.Func) {
	eachRowOfUnits(f, func(at simd.Int) {
		c, gates := f.Slice("c").At(at).Var(), f.Slice("gates").At(at.Times(4)).Var()
		peeping := func(s simd.Span, sum simd.Vec, peephole int) simd.Vec {
			sum = sum.Var()
			f.If(f.Len("peepholes").NonZero(), func() {
				sum.Set(sum.AddProduct(s.Load(ofGate(f, f.Slice("peepholes"), peephole)), s.Load(c)))
			})
			return sum
		}
		forget, cell := ofGate(f, gates, 1), ofGate(f, gates, 2)
		f.Each(f.Arg("width"), c.Elem, 1, func(s simd.Span) {
			sums := []simd.Vec{peeping(s, s.Load(gates), 0), peeping(s, s.Load(forget), 1), s.Load(cell)}
			gate := activateEach(f, sums, gateDivisor, gateDivisor, vmath.Tanh)
			s.Store(c, gate[2].Div(gate[0]).Add(s.Load(c).Div(gate[1])))
		})
		h, output := f.Slice("h").At(at).Var(), ofGate(f, gates, 3)
		f.Each(f.Arg("width"), c.Elem, 1, func(s simd.Span) {
			gate := activateEach(f, []simd.Vec{peeping(s, s.Load(output), 2), s.Load(c)}, gateDivisor, vmath.Tanh)
			s.Store(h, gate[1].Div(gate[0]))
		})
	})
}

// gateDivisor returns 1/σ(sum). To divide by it saves the multiplication by a gate.
func gateDivisor(sum simd.Vec) simd.Vec { return vmath.OnePlusExp(sum.Neg()) }

// activateEach gives each sum its own function, side by side.
func activateEach(f *simd.Func, sums []simd.Vec, functions ...func(simd.Vec) simd.Vec) []simd.Vec {
	return inLockstep(f, len(sums), func(i int) simd.Vec { return functions[i](sums[i]) })
}

func gruGates(f *simd.Func) {
	eachRowOfUnits(f, func(at simd.Int) {
		h, recurrent, gates := f.Slice("h").At(at).Var(), f.Slice("recurrent").At(at).Var(), f.Slice("gates").At(at.Times(3)).Var()
		update, fromInput := ofGate(f, gates, 1), ofGate(f, gates, 2)
		f.Each(f.Arg("width"), h.Elem, 1, func(s simd.Span) {
			fromState := s.Load(recurrent).Var()
			f.If(f.Arg("reset").NonZero(), func() { fromState.Set(fromState.Div(gateDivisor(s.Load(gates)))) })
			gate := activateEach(f, []simd.Vec{s.Load(update), fromState.Add(s.Load(fromInput))}, gateDivisor, vmath.Tanh)
			candidate := gate[1]
			s.Store(h, s.Load(h).Sub(candidate).Div(gate[0]).Add(candidate))
		})
	})
}
