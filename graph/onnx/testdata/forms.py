"""Writes forms/*.onnx: small models in the forms of older opsets, and with branches and functions.

Each has seeded inputs, and ONNX Runtime's outputs, as unused initialisers named input_N and output_N.
"""

import pathlib

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import helper, numpy_helper

X = "(float[2,3,4] x)"
IMAGE = "(float[1,2,5,7] x)"
STATISTICS = "(float[2,3,2] x, float[3,2] s, float[3,2] b, float[3,2] m, float[3,2] v)"
GRID = "(float[1,2,4,5] x, float[1,3,2,2] grid)"

# name: opset, signature, body, and perhaps functions
FORMS = {
    "softmax_default": (11, f"{X} => (y)", "y = Softmax(x)"),
    "softmax_last": (11, f"{X} => (y)", "y = Softmax<axis=-1>(x)"),
    "log_softmax_first": (7, f"{X} => (y)", "y = LogSoftmax<axis=0>(x)"),
    "clip": (7, f"{X} => (y, z)", "y = Clip<min=-0.5, max=0.25>(x) z = Clip<max=0.5>(x)"),
    "pad": (10, "(double[2,3] x) => (y, z)", 'y = Pad<pads=[0,1,2,0], value=1.5>(x) z = Pad<pads=[1,2,0,1], mode="reflect">(x)'),
    "slice": (9, f"{X} => (y, z)", "y = Slice<starts=[1,-3], ends=[9,-1], axes=[1,2]>(x) z = Slice<starts=[1], ends=[2]>(x)"),
    "split_attribute": (11, f"{X} => (a, b, c, d)", "a, b = Split<axis=-1, split=[1,3]>(x) c, d = Split(x)"),
    "split_equal": (13, f"{X} => (a, b, c)", "a, b, c = Split<axis=1>(x)"),
    "squeeze": (11, "(float[1,3,1] x) => (a, b, c)", "a = Squeeze<axes=[-1]>(x) b = Squeeze(x) c = Unsqueeze<axes=[4,1]>(x)"),
    "top_k": (9, f"{X} => (y, i)", "y, i = TopK<k=2, axis=1>(x)"),
    "reduce_12": (12, f"{X} => (a, b)", "a = ReduceSum<axes=[0,-1], keepdims=0>(x) b = ReduceSum(x)"),
    "reduce_17": (
        17,
        f"{X} => (a, b, c, d, e)",
        "a = ReduceMean<axes=[1]>(x) b = ReduceMax<axes=[0]>(x) c = ReduceMin<axes=[2]>(x) d = ReduceProd<axes=[1]>(x) e = ReduceL2<axes=[1,2]>(x)",
    ),
    "dropout": (10, f"{X} => (y)", "y, mask = Dropout<ratio=0.3>(x)"),
    "upsample_7": (7, f"{IMAGE} => (y, z)", 'y = Upsample<scales=[1.,1.,2.,1.5]>(x) z = Upsample<scales=[1.,1.,2.,3.], mode="linear">(x)'),
    "upsample_9": (9, f"{IMAGE} => (y) <float[4] s = {{1,1,2.5,2}}>", "y = Upsample(x, s)"),
    "pytorch_resize": (
        13,
        f"{IMAGE} => (y) <float[4] s = {{1,1,0.7,0.6}}>",
        'y = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, , s)',
    ),
    "resize_10": (
        10,
        f"{IMAGE} => (a, b, c) <float[4] up = {{1,1,1.7,2}}, float[4] mixed = {{1,1,0.6,1.7}}>",
        'a = Resize(x, up) b = Resize(x, mixed) c = Resize<mode="linear">(x, mixed)',
    ),
    "resize_11": (
        11,
        f"{IMAGE} => (y, z) <float[0] none = {{}}, int64[4] sizes = {{1,2,8,3}}>",
        'y = Resize<mode="linear">(x, none, none, sizes)'
        'z = Resize<coordinate_transformation_mode="tf_half_pixel_for_nn", nearest_mode="floor">(x, none, none, sizes)',
    ),
    "grid_sample": (16, f"{GRID} => (a, b, c)", 'a = GridSample(x, grid) b = GridSample<mode="bicubic">(x, grid) c = GridSample<mode="bilinear">(x, grid)'),
    "batch_normalization": (7, f"{STATISTICS} => (y)", "positive = Abs(v) y = BatchNormalization<spatial=0>(x, s, b, m, positive)"),
    "group_normalization": (18, "(float[2,6,3] x, float[2] s, float[2] b) => (y)", "y = GroupNormalization<num_groups=2>(x, s, b)"),
    "constants": (
        13,
        "(float[2] x) => (y, i, j)",
        "a = Constant<value_float=1.5>() b = Constant<value_floats=[2.,3.]>() y = Sum(x, a, b)"
        "i = Constant<value_int=-7>() j = Constant<value_ints=[1,-2]>()",
    ),
    "lists": (
        21,
        "() => (a, b, c, d, e, f, g, h) <double[2] a = {0.1,-2}, int8[2] b = {-128,127}, uint8[2] c = {0,255}, int16[1] d = {-300},"
        "int32[1] e = {-70000}, int64[2] f = {-1,1099511627776}, bool[2] g = {1,0}, float16[2] half = {15360,49152}>",
        "h = Identity(half)",
    ),
    "branches": (
        13,
        "(float[3] x) => (y, z) <float zero = {0}>",
        """sum = ReduceSum<keepdims=0>(x) yes = Greater(sum, zero) no = Not(yes)
        y = If(yes) <then_branch = a () => (r) { r = Neg(x) }, else_branch = b () => (r) { r = Add(x, sum) }>
        z = If(no) <
            then_branch = c () => (r) <float[3] k = {1,2,3}> { r = Mul(y, k) },
            else_branch = d () => (r) { r = If(yes) <then_branch = e () => (s) { s = Exp(y) }, else_branch = f () => (s) { s = Abs(x) }> }
        >""",
    ),
    "functions": (
        18,
        f"{X} => (y, z)",
        "y = local.Twice<slope=0.5>(x) z = local.Leak(y)",
        """<domain: "local", opset_import: ["": 18]> Leak <slope: float = 0.25> (x, top) => (y) { t = LeakyRelu<alpha: float = @slope>(x) y = Clip(t, , top) }
        <domain: "local", opset_import: ["": 18, "local": 1]> Twice <slope> (x) => (y) {
            one = Constant<value = float {1}>() t = local.Leak<slope: float = @slope>(x, one) y = local.Leak(t)
        }""",
    ),
}


def make(name, opset, signature, body, functions=""):
    imports = f'"": {opset}' + (', "local": 1' if functions else "")
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]> {name} {signature} {{ {body} }} {functions}")
    if name.startswith("pytorch"):
        model.producer_name = "pytorch"
    random, inputs = np.random.default_rng(1), {}
    for v in model.graph.input:
        declared = v.type.tensor_type
        inputs[v.name] = random.normal(size=[d.dim_value for d in declared.shape.dim]).astype(helper.tensor_dtype_to_np_dtype(declared.elem_type))
    outputs = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)
    for role, arrays in (("input", inputs.values()), ("output", outputs)):
        model.graph.initializer.extend(numpy_helper.from_array(array, f"{role}_{i}") for i, array in enumerate(arrays))
    onnx.save(model, pathlib.Path(__file__).parent / "forms" / f"{name}.onnx")


for name, form in FORMS.items():
    make(name, *form)
