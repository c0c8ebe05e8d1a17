package onnx

import (
	"maps"
	"slices"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/kernels/tensor"
)

// upgrade appends to g what a node of some opset means in the newest.
func upgrade(g *graph.Graph, n *graph.Node, opset int64) error {
	r := &rewriter{Node: n, graph: g, opset: opset}
	h := histories[n.Op]
	for _, name := range slices.Sorted(maps.Keys(n.Attributes)) {
		if first := h.added[name]; opset < first {
			r.refuse("the attribute %s came with opset %d, and the model has %d", name, first, opset)
		}
	}
	r.limit("inputs", &n.Inputs, h.inputs)
	r.limit("outputs", &n.Outputs, h.outputs)
	if n.Op == "Constant" {
		r.constant()
		return r.err
	}
	g.Nodes = append(g.Nodes, n) // nodes are sorted later, so a rewrite may add them in any order
	if opset < h.settled {
		h.rewrite(r)
	}
	return r.err
}

// A rewriter changes a node in place. It keeps its first error, so that a rewrite reads straight through.
// An attribute that it leaves, and that the newest opset lacks, is refused when the graph is compiled.
type rewriter struct {
	*graph.Node
	graph *graph.Graph
	opset int64
	err   error
}

func (r *rewriter) refuse(format string, args ...any) {
	if r.err == nil {
		r.err = refusal(format, args...)
	}
}

// limit refuses inputs or outputs that the operator did not have yet.
func (r *rewriter) limit(what string, values *[]*graph.Value, eras []era) {
	i := slices.IndexFunc(eras, func(e era) bool { return r.opset < e.before })
	if i < 0 || len(*values) <= eras[i].most {
		return
	}
	if slices.ContainsFunc((*values)[eras[i].most:], func(v *graph.Value) bool { return v != nil }) {
		r.refuse("it has %d %s, want at most %d for inference at opset %d", len(*values), what, eras[i].most, r.opset)
	}
	*values = (*values)[:eras[i].most]
}

// take removes an attribute, if it is there.
func take[A graph.Attribute](r *rewriter, name string) (a A, found bool) {
	attribute, found := r.Attributes[name]
	delete(r.Attributes, name)
	a, ok := attribute.(A)
	if found && !ok {
		r.refuse("the attribute %s is a %T, want a %T", name, attribute, a)
	}
	return a, ok
}

// need is take for an attribute that must be there.
func need[A graph.Attribute](r *rewriter, name string) A {
	a, found := take[A](r, name)
	if !found {
		r.refuse("the attribute %s is missing at opset %d", name, r.opset)
	}
	return a
}

func (r *rewriter) input(i int) *graph.Value { return at(r.Inputs, i) }

func (r *rewriter) setInput(i int, v *graph.Value) {
	for len(r.Inputs) <= i {
		r.Inputs = append(r.Inputs, nil)
	}
	r.Inputs[i] = v
}

// add appends a node under the same name.
func (r *rewriter) add(op string, attributes graph.Attributes, inputs ...*graph.Value) *graph.Value {
	v := r.graph.Add(op, attributes, inputs...)
	r.graph.Nodes[len(r.graph.Nodes)-1].Name = r.Name
	return v
}

// follow passes an output through one more operator, whose other inputs are given.
func (r *rewriter) follow(output int, op string, attributes graph.Attributes, others ...*graph.Value) {
	if result := at(r.Outputs, output); result != nil {
		r.Outputs[output] = &graph.Value{Name: result.Name}
		r.add(op, attributes, append([]*graph.Value{r.Outputs[output]}, others...)...)
		r.graph.Nodes[len(r.graph.Nodes)-1].Outputs[0] = result
	}
}

// onMatrix makes the node work on its input flattened at an axis.
func (r *rewriter) onMatrix(axis graph.Int) {
	x := r.input(0)
	r.setInput(0, r.add("Flatten", graph.Attributes{"axis": axis}, x))
	r.follow(0, "Reshape", graph.Attributes{"allowzero": graph.Int(1)}, r.add("Shape", nil, x))
}

// floatToInput turns an attribute into an input of the type of the first.
func (r *rewriter) floatToInput(name string, i int) {
	if f, ok := take[graph.Float](r, name); ok {
		r.setInput(i, r.add("CastLike", nil, scalar(float32(f)), r.input(0)))
	}
}

// listToInput turns an attribute into an input. An empty list is as good as none.
func (r *rewriter) listToInput(name string, i int) {
	if list, _ := take[graph.Ints](r, name); len(list) > 0 {
		r.setInput(i, vector(list...))
	}
}

func scalar[T tensor.Feedable](x T) *graph.Value {
	return graph.Constant(graph.Of(tensor.Scalar(x)))
}

func vector[T tensor.Feedable](list ...T) *graph.Value {
	return graph.Constant(graph.Of(tensor.Of(list, len(list))))
}

func floatVector(list graph.Floats) *graph.Value {
	narrow := make([]float32, len(list))
	for i, f := range list {
		narrow[i] = float32(f)
	}
	return vector(narrow...)
}

// isEmpty reports whether v is a constant without elements, which older opsets have for an input that is left out.
func isEmpty(v *graph.Value) bool { return v != nil && !v.Constant.IsAbsent() && v.Constant.Len() == 0 }

// constant makes the output a constant, which needs no node.
func (r *rewriter) constant() {
	if len(r.Attributes) != 1 || len(r.Inputs) != 0 || len(r.Outputs) != 1 || r.Outputs[0] == nil {
		r.refuse("it has %d attributes, %d inputs and %d outputs, want 1, 0 and 1", len(r.Attributes), len(r.Inputs), len(r.Outputs))
		return
	}
	switch result, name := r.Outputs[0], slices.Collect(maps.Keys(r.Attributes))[0]; name {
	case "value":
		result.Constant = need[graph.Tensor](r, name)
	case "value_float":
		result.Constant = scalar(float32(need[graph.Float](r, name))).Constant
	case "value_floats":
		result.Constant = floatVector(need[graph.Floats](r, name)).Constant
	case "value_int":
		result.Constant = scalar(int64(need[graph.Int](r, name))).Constant
	case "value_ints":
		result.Constant = vector(need[graph.Ints](r, name)...).Constant
	default:
		r.refuse("the attribute %s is not supported", quote(name))
	}
}

func (r *rewriter) clip() {
	r.floatToInput("min", 1)
	r.floatToInput("max", 2)
}

func (r *rewriter) pad() {
	r.setInput(1, vector(need[graph.Ints](r, "pads")...))
	r.floatToInput("value", 2)
}

func (r *rewriter) optionalAxes() { r.listToInput("axes", 1) }
func (r *rewriter) unsqueeze()    { r.setInput(1, vector(need[graph.Ints](r, "axes")...)) }
func (r *rewriter) topK()         { r.setInput(1, vector(int64(need[graph.Int](r, "k")))) }

func (r *rewriter) slice() {
	r.setInput(1, vector(need[graph.Ints](r, "starts")...))
	r.setInput(2, vector(need[graph.Ints](r, "ends")...))
	r.listToInput("axes", 3)
}

func (r *rewriter) split() {
	if r.opset < 13 {
		r.listToInput("split", 1)
	}
	if sizes := r.input(1); sizes == nil || isEmpty(sizes) {
		r.setInput(1, nil)
		r.Attributes["num_outputs"] = graph.Int(len(r.Outputs))
	}
}

// softmax once worked on all axes from the given one on.
func (r *rewriter) softmax() {
	axis, ok := take[graph.Int](r, "axis")
	if !ok {
		axis = 1
	}
	if axis != -1 {
		r.onMatrix(axis)
	}
}

func (r *rewriter) dropout() {
	take[graph.Float](r, "ratio") // it matters only in training
	if r.opset < 10 {             // the mask had the type of the data
		r.follow(1, "CastLike", nil, r.input(0))
	}
}

func (r *rewriter) gridSample() {
	switch mode, found := take[graph.Text](r, "mode"); {
	case mode == "bilinear" || mode == "bicubic":
		r.Attributes["mode"] = mode[len("bi"):]
	case mode == "nearest":
		r.Attributes["mode"] = mode
	case found:
		r.refuse("the mode is %s, want bilinear, nearest or bicubic at opset %d", quote(string(mode)), r.opset)
	}
}

// batchNormalization with spatial=0 has statistics for each element of a sample. MXNet says so of those for each channel too.
func (r *rewriter) batchNormalization() {
	spatial, found := take[graph.Int](r, "spatial")
	if scale := r.input(1); !found || spatial != 0 || scale == nil || len(scale.Constant.Shape()) == 1 {
		return
	}
	for i := 1; i < len(r.Inputs); i++ {
		r.Inputs[i] = r.add("Reshape", nil, r.Inputs[i], vector[int64](-1))
	}
	r.onMatrix(1)
}

// groupNormalization once had a scale and a bias for each group, not for each channel.
func (r *rewriter) groupNormalization() {
	groups := need[graph.Int](r, "num_groups")
	r.Attributes["num_groups"] = groups
	channels := r.add("Shape", graph.Attributes{"start": graph.Int(1), "end": graph.Int(2)}, r.input(0))
	members := r.add("Div", nil, channels, vector(max(int64(groups), 1)))
	for i := 1; i <= 2; i++ {
		column := r.add("Reshape", nil, r.input(i), vector(int64(groups), 1))
		r.setInput(i, r.add("Reshape", nil, r.add("Expand", nil, column, members), vector[int64](-1)))
	}
}

func (r *rewriter) upsample() {
	if r.opset >= 10 {
		r.refuse("Resize replaced it at opset 10, and the model has %d", r.opset)
	}
	if r.opset < 9 {
		r.setInput(1, floatVector(need[graph.Floats](r, "scales")))
	}
	r.firstResize()
}

func (r *rewriter) resize() {
	if r.opset == 10 {
		r.firstResize()
		r.shrinkToCeiling()
		return
	}
	for i := 1; i < len(r.Inputs); i++ {
		if isEmpty(r.Inputs[i]) {
			r.Inputs[i] = nil
		}
	}
	// That mode is half_pixel plus a half, so its floor is the other's rounding.
	a := r.Attributes
	if a[coordinates] == graph.Text("tf_half_pixel_for_nn") && a["nearest_mode"] == graph.Text("floor") && (a["mode"] == nil || a["mode"] == graph.Text("nearest")) {
		a[coordinates], a["nearest_mode"] = graph.Text("half_pixel"), graph.Text("round_prefer_ceil")
	}
}

const coordinates = "coordinate_transformation_mode"

// alignAsPyTorch gives sizes for the scales of a Resize that aligns the corners. PyTorch aligns them with
// the last output, and ONNX with where that would be if the size were not rounded down.
func (r *rewriter) alignAsPyTorch() {
	scales, a := r.input(2), r.Attributes
	if a[coordinates] != graph.Text("align_corners") || a["axes"] != nil || scales == nil || isEmpty(scales) || enlarges(scales.Constant) || r.input(3) != nil {
		return
	}
	sizes := r.add("Mul", nil, r.add("CastLike", nil, r.add("Shape", nil, r.input(0)), scales), scales)
	r.setInput(2, nil)
	r.setInput(3, r.add("Cast", graph.Attributes{"to": graph.ElementType(tensor.TypeInt64)}, sizes))
}

// firstResize rewrites the form that Upsample and the Resize of opset 10 share.
func (r *rewriter) firstResize() {
	mode, found := take[graph.Text](r, "mode")
	if !found {
		mode = "nearest"
	}
	if mode != "nearest" && mode != "linear" {
		r.refuse("the mode is %s, want nearest or linear at opset %d", quote(string(mode)), r.opset)
	}
	if len(r.Attributes) > 0 {
		r.refuse("the attribute %s is not supported", quote(slices.Min(slices.Collect(maps.Keys(r.Attributes)))))
	}
	r.Op, r.Inputs = "Resize", []*graph.Value{r.input(0), nil, r.input(1)}
	r.Attributes = graph.Attributes{"mode": mode, coordinates: graph.Text("asymmetric"), "nearest_mode": graph.Text("floor")}
}

// shrinkToCeiling has the axes that get shorter take the next element, not the one before, as they did at opset 10.
func (r *rewriter) shrinkToCeiling() {
	scales := r.input(2)
	if r.Attributes["mode"] != graph.Text("nearest") || scales == nil || enlarges(scales.Constant) {
		return
	}
	shrink := maps.Clone(r.Attributes)
	shrink["nearest_mode"] = graph.Text("ceil")
	r.Inputs[0] = r.add("Resize", shrink, r.Inputs[0], nil, r.add("Min", nil, scales, scalar[float32](1)))
	r.Inputs[2] = r.add("Max", nil, scales, scalar[float32](1))
}

// enlarges reports whether scales are known to be at least 1.
func enlarges(scales graph.Tensor) bool {
	return !scales.IsAbsent() && scales.Type() == tensor.TypeFloat32 && scales.Len() <= tensor.MaxRank &&
		!slices.ContainsFunc(elem.Slice[float32](scales.Bytes()), func(scale float32) bool { return scale < 1 })
}
