package passes

import (
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels/tensor"
)

// Widen has g compute its 16-bit floats in float32. Its inputs and outputs keep their types, and a cast still rounds.
func Widen(g *ir.Graph) {
	nodes, wide := g.Nodes, map[*ir.Value]*ir.Value{}
	g.Nodes = nil
	cast := func(name string, v *ir.Value, to tensor.Type) *ir.Value {
		return g.Add(name, ops.Cast{To: to}, []*ir.Value{v}, to).Out[0]
	}
	for _, n := range nodes {
		widens := !keepsHalves(n.Op)
		if widens {
			for i, v := range n.In {
				if v != nil && ir.IsHalf(v.Type) {
					if wide[v] == nil {
						wide[v] = cast(n.Name, v, tensor.TypeFloat32)
					}
					n.In[i] = wide[v]
				}
			}
		}
		g.Nodes = append(g.Nodes, n)
		for i, v := range n.Out {
			if widens && ir.IsHalf(v.Type) {
				// The narrow value stays for those that need it, and is pruned if none does.
				n.Out[i] = &ir.Value{Tensor: ir.Tensor{Type: tensor.TypeFloat32}, Producer: n}
				v.Producer = &ir.Node{Name: n.Name, Op: ops.Cast{To: v.Type}, In: []*ir.Value{n.Out[i]}, Out: []*ir.Value{v}}
				wide[v], g.Nodes = n.Out[i], append(g.Nodes, v.Producer)
			}
		}
	}
}

func keepsHalves(op ir.Op) bool {
	switch op.(type) {
	case ops.Cast, ops.BitCast, ir.Control:
		return true
	}
	return false
}
