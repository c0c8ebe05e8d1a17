// Package passes rewrites a graph until it is ready to be scheduled.
//
// The passes run when a graph is compiled, with the shapes that are known then, and again on a copy for each new set
// of input shapes. A rule that needs a shape waits for that second run. By then the weights are packed, so a rule
// that needs both them and a shape applies only where the shapes are fixed.
package passes

import (
	"cmp"
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/ops"
	"github.com/lanes/lanes/kernels/tensor"
)

// Pass visits each node in order, with the shapes that can be known and with constants folded.
type Pass struct {
	Name  string
	rules []rule
	// A pass for integers is skipped in a graph that is not quantised. No Dequantize is folded until the last such is over.
	forIntegers bool
}

// A rule returns what is to stand for the first output of a node, or nil if it does not apply.
type rule func(r *rewriter, n *ir.Node) *ir.Value

// All is the passes, in order. A graph can run after the first, and after each of the others.
var All = []Pass{
	{Name: "find shapes, fold constants"},
	{Name: "drop signs", forIntegers: true, rules: []rule{offerUnsigned, readUnsigned}},
	{Name: "keep integers", forIntegers: true, rules: []rule{selectIntegers, gatherScales, padIntegers, joinIntegers, integerLayer, scaleSums}},
	{Name: "round less", forIntegers: true, rules: []rule{roundTrip, shareConversion}},
	{Name: "simplify", rules: []rule{poolBeforeRounding, clipBySaturating, selectIndex, broadcastLast, constantClip, constantBound, emptyPad, padInConv, wholePool}},
	{Name: "sink transposes", rules: []rule{joinTransposes, transposeLast}},
	{Name: "recognise", rules: []rule{activation, layerNorm, groupNorm, attention}},
	{Name: "fold scales", rules: []rule{gemmBias, scaleWeights, scaleNorm, scaleGroupNorm}},
	{Name: "fuse", rules: []rule{integerProduct, fuseSum, fuseActivation, fuseGate, fuseQuantize, tabulate}},
	{Name: "resample less", rules: []rule{convolveBeforeResize, broadcastInSum, spreadBlocks}},
	{Name: "join", rules: []rule{joinSiblings, joinRows, dequantizeLate}},
	{Name: "pack", rules: []rule{sharePacked, packWeights}},
}

// Limits bounds what a graph may ask for, in bytes.
type Limits struct {
	Tensor int // the size of any one
	// Allowance is spent on folding and packing: a byte for each one that is made, and for each element or product that it takes.
	// Once it is used up, the rest is left to run time. So a small graph cannot make the compiler do much.
	Allowance float64
	// Quantized is how many more weights may add to the allowance as they are decoded.
	Quantized float64
}

// Run applies passes to g.
func Run(g *ir.Graph, passes []Pass, limits *Limits) error {
	g.Prune()
	quantized := slices.ContainsFunc(g.Nodes, readsIntegers)
	for i, pass := range passes {
		if pass.forIntegers && !quantized {
			continue
		}
		r := rewriter{
			Limits: limits, keepsIntegers: slices.ContainsFunc(passes[i:], func(p Pass) bool { return p.forIntegers }),
			replaced: map[*ir.Value]*ir.Value{}, packed: map[matrix]ir.Op{}, twins: map[*ir.Value]*ir.Value{}, converted: map[conversion]*ir.Value{},
		}
		if r.rewrite(g, pass.rules); r.err != nil {
			return r.err
		}
		g.Prune()
	}
	return nil
}

// rewriter builds the nodes of a graph anew. It keeps the first error.
type rewriter struct {
	*Limits
	keepsIntegers bool // no Dequantize is folded

	built     ir.Graph
	current   *ir.Node
	later     []*ir.Node // as they were
	replaced  map[*ir.Value]*ir.Value
	packed    map[matrix]ir.Op
	twins     map[*ir.Value]*ir.Value // the uint8 for an int8
	converted map[conversion]*ir.Value
	operands  []ir.Tensor // reused from node to node
	err       error
}

func (r *rewriter) rewrite(g *ir.Graph, rules []rule) {
	r.built.Nodes = make([]*ir.Node, 0, len(g.Nodes))
	for i, n := range g.Nodes {
		r.current, r.later = n, g.Nodes[i+1:]
		r.follow(n.In)
		r.built.Nodes = append(r.built.Nodes, n)
		if r.settle(n); r.err != nil {
			return
		}
		for _, rule := range rules {
			if n.Out[0].Constant || r.replaced[n.Out[0]] != nil {
				break
			}
			if v := rule(r, n); v != nil {
				r.replace(n.Out[0], v)
				break
			}
		}
	}
	r.follow(g.Outputs)
	g.Nodes = r.built.Nodes
}

func (r *rewriter) replace(old, v *ir.Value) {
	r.replaced[old] = v
	v.Uses += old.Uses
}

// standIn returns the replacement of v, or v if it has none.
func (r *rewriter) standIn(v *ir.Value) *ir.Value { return cmp.Or(r.replaced[v], v) }

func (r *rewriter) follow(values []*ir.Value) {
	for i, v := range values {
		values[i] = r.standIn(v)
	}
}

// emit adds a node whose output has the type of the one being rewritten.
func (r *rewriter) emit(op ir.Op, in ...*ir.Value) *ir.Value {
	return r.emitAs(r.current.Out[0].Type, op, in...)
}

// emitAs is emit for an output of another type.
func (r *rewriter) emitAs(t tensor.Type, op ir.Op, in ...*ir.Value) *ir.Value {
	return r.emitMany([]tensor.Type{t}, op, in...)[0]
}

// emitMany is emitAs for several outputs.
func (r *rewriter) emitMany(types []tensor.Type, op ir.Op, in ...*ir.Value) []*ir.Value {
	n := r.built.Add(r.current.Name, op, in, types...)
	ir.Use(in)
	r.settle(n)
	return n.Out
}

// remake is emit for a node that takes the place of an earlier one, and keeps its name.
func (r *rewriter) remake(old *ir.Node, op ir.Op, in ...*ir.Value) *ir.Value {
	r.current.Name = old.Name
	return r.emit(op, in...)
}

// reshape emits x under other sizes, of which one may be −1.
func (r *rewriter) reshape(x *ir.Value, sizes ...int) *ir.Value {
	return r.emit(ops.Reshape{AllowZero: true}, x, ops.Ints(sizes...))
}

// channels emits n positions of axis 1.
func (r *rewriter) channels(x *ir.Value, from, n int) *ir.Value {
	return r.emit(ops.Slice{}, x, ops.Ints(from), ops.Ints(from+n), ops.Ints(1), nil)
}

// afford spends some of the allowance, if that much is left.
func (r *rewriter) afford(cost float64) bool {
	if cost > r.Allowance {
		return false
	}
	r.Allowance -= cost
	return true
}
