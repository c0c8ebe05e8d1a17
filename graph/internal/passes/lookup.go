package passes

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels/tensor"
)

// tabulate makes a table of a formula from one byte to another, as an activation between two roundings is. Its own nodes compute the entries.
func tabulate(r *rewriter, n *ir.Node) *ir.Value {
	if _, ok := quantizesTo(n); !ok || n.Plan == nil || !isByte(n.Out[0]) || n.Out[0].Len <= len(everyByte) || n.In[ops.X].Uses != 1 {
		return nil
	}
	q := argumentOf(n.In[ops.X], deepestFormula)
	if _, in := madeBy[ops.Dequantize](n.In[ops.X]); q == nil || !q.Equal(&n.Out[0].Shape) || in != nil && in[ops.X] == q { // which is as fast
		return nil
	}
	every := ir.Of(tensor.Of(everyByte[:], len(everyByte)))
	every.Type = q.Type
	table := r.substitute(n.Out[0], map[*ir.Value]*ir.Value{q: ir.Constant(every)})
	if !table.Constant { // the allowance is used up
		return nil
	}
	return r.emit(ops.Lookup{Table: (*[256]uint8)(ir.Elements[uint8](&table.Tensor)), To: table.Type}, q)
}

var everyByte = func() (bytes [256]uint8) {
	for i := range bytes {
		bytes[i] = uint8(i)
	}
	return bytes
}()

// argumentOf returns the bytes of which v is an elementwise function, with nothing else but numbers. It returns nil if there are none.
func argumentOf(v *ir.Value, depth int) (q *ir.Value) {
	if _, in := madeBy[ops.Lookup](v); isByte(v) && in == nil && !v.Constant {
		return v
	}
	if v.Producer == nil || !v.Producer.Plan.Maps() || depth == 0 {
		return nil
	}
	for _, in := range v.Producer.In {
		if in == nil || in.Constant && in.Len == 1 {
			continue
		}
		found := argumentOf(in, depth-1)
		if found == nil || q != nil && found != q {
			return nil
		}
		q = found
	}
	return q
}

// substitute emits the nodes that make v anew, from the values that stand for their inputs.
func (r *rewriter) substitute(v *ir.Value, standIns map[*ir.Value]*ir.Value) *ir.Value {
	if v == nil || v.Constant {
		return v
	}
	if standIns[v] == nil {
		in := slices.Clone(v.Producer.In)
		for i := range in {
			in[i] = r.substitute(in[i], standIns)
		}
		standIns[v] = r.emitAs(v.Type, v.Producer.Op, in...)
	}
	return standIns[v]
}
