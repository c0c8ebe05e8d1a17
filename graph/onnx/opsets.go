package onnx

import (
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

// A history is how an operator has changed since the oldest opset, but for the types that it takes.
type history struct {
	added   map[string]int64 // the first opset with each attribute that came later
	inputs  []era            // in order
	outputs []era
	// rewrite turns a node from before the opset settled into one of the newest form.
	settled int64
	rewrite func(*rewriter)
}

// An era is a time when an operator had fewer inputs or outputs.
type era struct {
	before int64
	most   int
}

type since = map[string]int64

var histories = map[string]history{
	"ArgMax":             {added: since{"select_last_index": 12}},
	"ArgMin":             {added: since{"select_last_index": 12}},
	"AveragePool":        {added: since{"ceil_mode": 10, "dilations": 19}},
	"BatchNormalization": {added: since{"training_mode": 14}, outputs: []era{{14, 1}}, settled: 9, rewrite: (*rewriter).batchNormalization},
	"Cast":               {added: since{"saturate": 19, "round_mode": 24}},
	"CastLike":           {added: since{"saturate": 19, "round_mode": 24}},
	"Clip":               {inputs: []era{{11, 1}}, settled: 11, rewrite: (*rewriter).clip},
	"Constant":           {added: since{"value_float": 12, "value_floats": 12, "value_int": 12, "value_ints": 12}},
	"DepthToSpace":       {added: since{"mode": 11}},
	"DequantizeLinear":   {added: since{"axis": 13, "block_size": 21, "output_dtype": 23}},
	"Dropout":            {added: since{"seed": 12}, inputs: []era{{12, 1}}, settled: 12, rewrite: (*rewriter).dropout},
	"GatherND":           {added: since{"batch_dims": 12}},
	"GridSample":         {settled: 20, rewrite: (*rewriter).gridSample},
	"GroupNormalization": {added: since{"stash_type": 21}, settled: 21, rewrite: (*rewriter).groupNormalization},
	"GRU":                {added: since{"layout": 14}},
	"LogSoftmax":         {settled: 13, rewrite: (*rewriter).softmax},
	"LSTM":               {added: since{"layout": 14}},
	"MaxPool":            {added: since{"storage_order": 8, "ceil_mode": 10, "dilations": 10}, outputs: []era{{8, 1}}},
	"Pad":                {inputs: []era{{11, 1}, {18, 3}}, settled: 11, rewrite: (*rewriter).pad},
	"QuantizeLinear":     {added: since{"axis": 13, "saturate": 19, "block_size": 21, "output_dtype": 21, "precision": 23}},
	"Range":              {added: since{"stash_type": 27}},
	"ReduceL2":           reduction(18),
	"ReduceMax":          reduction(18),
	"ReduceMean":         reduction(18),
	"ReduceMin":          reduction(18),
	"ReduceProd":         reduction(18),
	"ReduceSum":          reduction(13),
	"Reshape":            {added: since{"allowzero": 14}},
	"Resize": {
		added: since{
			"coordinate_transformation_mode": 11, "cubic_coeff_a": 11, "exclude_outside": 11, "extrapolation_value": 11,
			"nearest_mode": 11, "antialias": 18, "axes": 18, "keep_aspect_ratio_policy": 18,
		},
		inputs: []era{{11, 2}}, settled: 13, rewrite: (*rewriter).resize,
	},
	"ScatterElements": {added: since{"reduction": 16}},
	"ScatterND":       {added: since{"reduction": 16}},
	"Shape":           {added: since{"start": 15, "end": 15}},
	"Slice":           {inputs: []era{{10, 1}}, settled: 10, rewrite: (*rewriter).slice},
	"Softmax":         {settled: 13, rewrite: (*rewriter).softmax},
	"Split":           {added: since{"num_outputs": 18}, inputs: []era{{13, 1}}, settled: 18, rewrite: (*rewriter).split},
	"Squeeze":         {inputs: []era{{13, 1}}, settled: 13, rewrite: (*rewriter).optionalAxes},
	"TopK":            {added: since{"largest": 11, "sorted": 11}, inputs: []era{{10, 1}}, settled: 10, rewrite: (*rewriter).topK},
	"Unsqueeze":       {inputs: []era{{13, 1}}, settled: 13, rewrite: (*rewriter).unsqueeze},
	"Upsample":        {inputs: []era{{9, 1}, {10, 2}}, settled: newestOpset + 1, rewrite: (*rewriter).upsample},
}

// reduction is the history of one whose axes became an input at an opset.
func reduction(opset int64) history {
	return history{added: since{"noop_with_empty_axes": opset}, inputs: []era{{opset, 1}}, settled: opset, rewrite: (*rewriter).optionalAxes}
}

// needs gathers what decides the opset at which a graph is written.
type needs struct {
	newest         int64 // of the operators and attributes
	bfloat16, topK bool
}

func (need *needs) noteNode(n *graph.Node) {
	for name := range n.Attributes {
		need.newest = max(need.newest, histories[n.Op].added[name])
	}
	switch {
	case n.Op == "TopK":
		need.topK = true
	case n.Attributes["ceil_mode"] == graph.Int(1): // since then, no window starts in the padding at the end
		need.newest = max(need.newest, 22)
	case n.Op == "RMSNormalization":
		need.newest = max(need.newest, 23)
	case n.Op == "Range" && slices.ContainsFunc(n.Inputs, isHalf):
		need.newest = max(need.newest, 27)
	}
}

// isHalf reports whether v is known to hold floats of 16 bits.
func isHalf(v *graph.Value) bool {
	if v == nil {
		return false
	}
	t := v.Constant.Type()
	if v.Constant.IsAbsent() && v.Declared != nil {
		t = v.Declared.Type
	}
	return t == tensor.TypeFloat16 || t == tensor.TypeBFloat16
}

func (need *needs) opset() int64 {
	switch {
	case need.bfloat16 && need.topK:
		return max(need.newest, 24)
	case need.bfloat16: // which most operators take since then
		return max(need.newest, 22)
	}
	return max(need.newest, lowestWrittenOpset)
}
