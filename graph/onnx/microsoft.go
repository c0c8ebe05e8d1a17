package onnx

import (
	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

// ONNX Runtime's quantisers write some operators of its own. Each is rewritten as a standard one between DequantizeLinear and QuantizeLinear.

// microsoftRewrite returns nil for any other operator.
func microsoftRewrite(op operator) func(*rewriter) {
	if op.domain != "com.microsoft" {
		return nil
	}
	return microsoftRewrites[op.name]
}

var microsoftRewrites = map[string]func(*rewriter){
	"QuantizeLinear":           func(*rewriter) {},
	"DequantizeLinear":         func(*rewriter) {},
	"QLinearAdd":               func(r *rewriter) { r.onReals("Add", 6, 0, 3) },
	"QLinearMul":               func(r *rewriter) { r.onReals("Mul", 6, 0, 3) },
	"QLinearSigmoid":           func(r *rewriter) { r.onReals("Sigmoid", 3, 0) },
	"QLinearLeakyRelu":         func(r *rewriter) { r.onReals("LeakyRelu", 3, 0) },
	"QLinearAveragePool":       func(r *rewriter) { r.qLinearPool("AveragePool") },
	"QLinearGlobalAveragePool": func(r *rewriter) { r.qLinearPool("GlobalAveragePool") },
	"QLinearSoftmax":           (*rewriter).qLinearSoftmax,
	"QLinearConcat":            (*rewriter).qLinearConcat,
	"QLinearWhere":             (*rewriter).qLinearWhere,
	"QGemm":                    (*rewriter).qGemm,
	"DynamicQuantizeLSTM":      (*rewriter).dynamicQuantizeLSTM,
}

// dequantized returns the reals of an input that is followed by its scale and its zero point.
func (r *rewriter) dequantized(i int, attributes graph.Attributes) *graph.Value {
	return r.add("DequantizeLinear", attributes, r.input(i), r.input(i+1), r.input(i+2))
}

// quantizeResult applies the scale at a position and the zero point after it. Without that, the result has the type of another input.
func (r *rewriter) quantizeResult(scale, model int) {
	zero := r.input(scale + 1)
	if zero == nil {
		zero = r.add("CastLike", nil, scalar[uint8](0), r.input(model))
	}
	r.follow(0, "QuantizeLinear", nil, r.input(scale), zero)
}

// onReals makes the node an operator of floats. The positions are those of the result's scale and of the operands.
func (r *rewriter) onReals(op string, scale int, operands ...int) {
	r.atMost(max(scale+2, operands[len(operands)-1]+3))
	r.quantizeResult(scale, operands[0])
	reals := make([]*graph.Value, len(operands))
	for i, position := range operands {
		reals[i] = r.dequantized(position, nil)
	}
	r.Op, r.Inputs = op, reals
}

func (r *rewriter) atMost(inputs int) {
	if len(r.Inputs) > inputs {
		r.refuse("it has %d inputs, want at most %d", len(r.Inputs), inputs)
	}
}

func (r *rewriter) qLinearPool(op string) {
	if last, _ := take[graph.Int](r, "channels_last"); last != 0 {
		r.refuse("channels_last is not supported")
	}
	r.onReals(op, 3, 0)
}

func (r *rewriter) qLinearSoftmax() {
	r.onReals("Softmax", 3, 0)
	if opset := need[graph.Int](r, "opset"); opset < 13 && r.Attributes["axis"] != nil {
		r.softmax()
	}
}

func (r *rewriter) qLinearConcat() {
	parts := []int{2}
	for i := 5; i < len(r.Inputs); i += 3 {
		parts = append(parts, i)
	}
	r.onReals("Concat", 0, parts...)
}

func (r *rewriter) qLinearWhere() {
	condition := r.input(0)
	r.onReals("Where", 7, 1, 4)
	r.Inputs = append([]*graph.Value{condition}, r.Inputs...)
}

// qGemm adds integers to the sums, before it scales them.
func (r *rewriter) qGemm() {
	const aScale, bScale, added, resultScale = 1, 4, 6, 7
	r.atMost(resultScale + 2)
	columns := graph.Int(1)
	if r.Attributes["transB"] == graph.Int(1) {
		columns = 0
	}
	reals := []*graph.Value{r.dequantized(0, nil), r.dequantized(3, graph.Attributes{"axis": columns})}
	if r.input(added) != nil {
		scale := r.add("Mul", nil, r.input(aScale), r.input(bScale))
		if alpha, ok := r.Attributes["alpha"].(graph.Float); ok {
			scale = r.add("Mul", nil, scale, scalar(float32(alpha)))
		}
		reals = append(reals, r.add("DequantizeLinear", graph.Attributes{"axis": graph.Int(-1)}, r.input(added), scale))
	}
	if r.input(resultScale) != nil {
		r.quantizeResult(resultScale, 0)
	}
	r.Op, r.Inputs = "Gemm", reals
}

// dynamicQuantizeLSTM becomes an LSTM of floats, which rounds its input but not its state.
// The two matrices are transposed, with parameters for each direction or for each of its columns.
func (r *rewriter) dynamicQuantizeLSTM() {
	const standardInputs = 8
	r.atMost(standardInputs + 4)
	float := func(v *graph.Value) *graph.Value {
		return r.add("Cast", graph.Attributes{"to": graph.ElementType(tensor.TypeFloat32)}, v)
	}
	parameter := func(i int) *graph.Value { return r.add("Reshape", nil, r.input(i), vector[int64](0, 1, -1)) }
	for matrix := range 2 {
		scale := standardInputs + 2*matrix
		steps := r.add("Sub", nil, float(r.input(1+matrix)), float(parameter(scale+1)))
		r.setInput(1+matrix, r.add("Transpose", graph.Attributes{"perm": graph.Ints{0, 2, 1}}, r.add("Mul", nil, steps, parameter(scale))))
	}
	rounded := r.graph.AddMany("DynamicQuantizeLinear", nil, 3, r.input(0))
	r.setInput(0, r.add("DequantizeLinear", nil, rounded...))
	r.Op, r.Inputs = "LSTM", r.Inputs[:min(len(r.Inputs), standardInputs)]
}
