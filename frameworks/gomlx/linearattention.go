package gomlx

import (
	"github.com/lanes/lanes/graph"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapeinference"
)

func (f *function) FusedLinearAttention(
	query, key, values handle, layout compute.AttentionAxesLayout, options *compute.FusedLinearAttentionConfig,
) (_, finalState handle, err error) {
	defer f.building("FusedLinearAttention")(&err)
	if options == nil {
		options = new(compute.FusedLinearAttentionConfig)
	}
	q, k, v := f.operand(query), f.operand(key), f.operand(values)
	decay, beta, initial := f.optional(options.LogDecay), f.optional(options.Beta), f.optional(options.InitialState)
	shape, stateShape, err := shapeinference.FusedLinearAttention(q.shape, k.shape, v.shape, layout, decay.shape, beta.shape, initial.shape, options.ReturnFinalState)
	check(err)

	order := headsFirst(layout)
	inputs := make([]node, 6)
	for i, given := range []*value{q, k, v, decay, beta, initial} {
		if given.node == nil {
			continue
		}
		inputs[i] = f.convert(given.node, given.shape.DType, working(shape.DType))
		if i < len(inputs)-1 { // the state has one layout
			inputs[i] = f.transpose(f.unsqueeze(inputs[i], axesBetween(given.shape.Rank(), 4)...), order...)
		}
	}
	scale := options.QueryScale
	if scale < 0 {
		scale = 1
	}
	settings := attributes{"scale": graph.Float(scale), "normalize": flag(options.UseQKL2Norm), "tiled_heads": flag(options.TiledKVHeads)}
	outputs := f.emitMany("lanes.LinearAttention", settings, 2, inputs...)
	if options.ReturnFinalState {
		finalState = f.result(stateShape, outputs[1])
	}
	return f.rounded(shape, f.transpose(outputs[0], order...)), finalState, nil
}
