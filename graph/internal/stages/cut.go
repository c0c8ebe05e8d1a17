// Package stages runs a graph whose shapes may depend on its inputs, and even on their elements.
//
// The graph is cut before each branch or loop, and before each node whose shape depends on elements that have yet to be
// computed. Most models are one stage. A stage is scheduled when its inputs are at hand, and remembers the schedule.
package stages

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/graph/internal/passes"
	"github.com/lanes/lanes/internal/algo/parallel"
)

// Settings is how to compile.
type Settings struct {
	Passes    []passes.Pass
	MaxMemory int
	Workers   int // 0: the default at the time of a run
}

// Program is a compiled graph. Values that pass between its stages lie in numbered slots.
type Program struct {
	Settings
	main       *block
	slots      int
	stageCount int // in all blocks
}

// A block is a graph, or a branch or a body within one. Its last stage computes all its outputs.
type block struct {
	inputs []int // slots
	stages []*stage
}

func (b *block) outputs() []int { return b.stages[len(b.stages)-1].outputs }

// Compile rewrites g and cuts it into stages. Its constants have so many bytes.
func Compile(g *ir.Graph, constantBytes int, settings Settings) (*Program, error) {
	// Weights are widened, transposed, scaled and packed, each time in a copy.
	const anyway, perByte = 64 << 20, 16
	p := &Program{Settings: settings}
	limits := passes.Limits{Tensor: p.MaxMemory, Allowance: min(anyway, float64(p.MaxMemory)) + perByte*float64(constantBytes)}
	limits.Quantized = 4 * float64(constantBytes) // the narrowest have two bits
	var err error
	if p.main, err = p.compile(g, &limits); err != nil {
		return nil, err
	}
	if first := p.main.stages[0]; first.isFixed() { // so that its errors come now
		_, err = first.schedule(p, parallel.Count(p.Workers), first.tensors())
	}
	return p, err
}

func (p *Program) compile(g *ir.Graph, limits *passes.Limits) (*block, error) {
	passes.Widen(g)
	if err := passes.Run(g, p.Passes, limits); err != nil {
		return nil, err
	}
	c := cutter{Program: p, block: new(block), homes: map[*ir.Value]*home{}, measured: map[*ir.Value]bool{}}
	for _, v := range g.Inputs {
		c.homes[v] = &home{slot: p.newSlot()}
		c.inputs = append(c.inputs, c.homes[v].slot)
	}
	c.begin()
	for _, n := range g.Nodes {
		if op, ok := n.Op.(ir.Control); ok {
			if err := c.addControl(n, op, limits); err != nil {
				return nil, err
			}
			continue
		}
		c.add(n)
	}
	for _, v := range g.Outputs {
		c.read(v)
		c.current.give(v, p.newSlot())
	}
	for _, s := range c.stages {
		s.findParameters()
	}
	return c.block, nil
}

func (p *Program) newSlot() int {
	p.slots++
	return p.slots - 1
}

// cutter deals the nodes of a block out to stages.
type cutter struct {
	*Program
	*block
	current  *stage
	homes    map[*ir.Value]*home
	measured map[*ir.Value]bool // those that follow from shapes and constants alone
}

// home is where a value is made, and found later.
type home struct {
	stage  *stage // nil for an input of the block or an output of a control
	slot   int    // -1 until a later stage reads it
	reader *stage // the last one that did
}

func (c *cutter) begin() {
	c.current = new(stage)
	c.stageCount++
	c.stages = append(c.stages, c.current)
}

func (c *cutter) add(n *ir.Node) {
	isComputed := func(v *ir.Value) bool { return v != nil && !v.Constant && !c.measured[v] }
	if slices.ContainsFunc(n.In[n.FirstParameter():], func(v *ir.Value) bool { return isComputed(v) && c.homes[v].stage == c.current }) {
		c.begin()
	}
	for _, v := range n.In {
		c.read(v)
	}
	_, measures := n.Op.(ir.Measuring)
	measured := measures || !slices.ContainsFunc(n.In, isComputed)
	for _, v := range n.Out {
		c.homes[v], c.measured[v] = &home{stage: c.current, slot: -1}, measured
	}
	c.current.graph.Nodes = append(c.current.graph.Nodes, n)
}

// read makes v an input of the current stage, if it comes from outside.
func (c *cutter) read(v *ir.Value) {
	if h := c.homes[v]; h != nil && h.stage != c.current && h.reader != c.current {
		h.reader = c.current
		c.current.graph.Inputs, c.current.inputs = append(c.current.graph.Inputs, v), append(c.current.inputs, c.slotOf(v))
	}
}

// slotOf has the stage that makes v leave it in a slot. For a constant, that is the current stage.
func (c *cutter) slotOf(v *ir.Value) int {
	h := c.homes[v]
	if h == nil {
		h = &home{stage: c.current, slot: -1}
	}
	if h.slot < 0 {
		h.slot = c.newSlot()
		h.stage.give(v, h.slot)
	}
	return h.slot
}

// addControl ends the current stage with a node that runs blocks.
func (c *cutter) addControl(n *ir.Node, op ir.Control, limits *passes.Limits) error {
	ending := &control{Control: ir.Control{Flow: op.Flow, Axis: op.Axis}, name: n.Name}
	for _, v := range op.Graphs[0].Inputs {
		ending.declared = append(ending.declared, v.Tensor)
	}
	for _, g := range op.Graphs {
		b, err := c.compile(g, limits)
		if err != nil {
			return n.Blame(err)
		}
		ending.blocks = append(ending.blocks, b)
	}
	for _, v := range n.In {
		ending.inputs = append(ending.inputs, c.slotOf(v))
	}
	for _, v := range n.Out {
		c.homes[v] = &home{slot: c.newSlot()}
		ending.outputs = append(ending.outputs, c.homes[v].slot)
	}
	c.current.control, n.Op = ending, ending.Control // without the graphs, whose weights may have been packed
	c.begin()
	return nil
}
