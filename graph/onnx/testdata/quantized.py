"""Has ONNX Runtime quantise models and run them, for the tests of this package: quantized.py DATA OUT

Each gets a folder with the int8 model, its inputs, its outputs, and those of the float model.
"""

import logging
import pathlib
import sys
import tempfile

import numpy as np
import onnx
import onnx.parser
import onnx.version_converter
from onnx import numpy_helper
from onnxruntime import GraphOptimizationLevel
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_dynamic, quantize_static

from runtime import samples, save, session

INT8, UINT8 = QuantType.QInt8, QuantType.QUInt8

# Without VNNI, its products of uint8 and int8 saturate. So such weights have 7 bits, or are multiplied as floats.
RECIPES = {
    "dynamic_uint8": dict(weight_type=UINT8),
    "dynamic_int8_channels": dict(weight_type=INT8, per_channel=True, reduce_range=True),
    "qdq_uint8_channels": dict(activation_type=UINT8, per_channel=True),
    "qdq_int8": dict(activation_type=INT8),
    "operators_uint8": dict(quant_format=QuantFormat.QOperator, activation_type=UINT8, weight_type=UINT8),
    "operators_uint8_channels": dict(quant_format=QuantFormat.QOperator, activation_type=UINT8, per_channel=True, reduce_range=True),
    "operators_int8": dict(quant_format=QuantFormat.QOperator, activation_type=INT8),
}

EVERY_OPERATOR = {"ForceQuantizeNoInputCheck": True}

MODELS = {
    "mobilenet_v1_0.25_224": RECIPES,
    "yolox_nano": ["qdq_uint8_channels"],
    "FastestDet": ["operators_int8", "dynamic_uint8"],
    "deeplab_v3_1_default_1": ["operators_uint8"],
    "en_number_mobile_v2.0_rec_infer": ["dynamic_uint8"],
}

# An output for each operator that the quantisers have a form of, so that no error hides in the noise of others.
OPERATORS = """
<ir_version: 8, opset_import: ["": 13]>
operators (float[2,6,8,8] x, float[2,6,8,8] y, float[40,48] rows, bool[2,6,8,8] which) => (
    float[2,6,8,8] sum, float[2,6,8,8] product, float[2,6,8,8] sigmoid, float[2,6,8,8] leaky, float[2,6,8,8] softmax,
    float[2,6,8,8] chosen, float[2,12,8,8] joined, float[2,6,4,4] mean, float[2,6,1,1] means, float[2,6,4,4] most,
    float[2,6,10,8] padded, float[2,6,3,3] convolved, float[40,20] multiplied, float[40,48] gemm
) <int64[8] pads = {0, 0, 1, 0, 0, 0, 1, 0}> {
    sum = Add(x, y)
    product = Mul(x, y)
    sigmoid = Sigmoid(x)
    leaky = LeakyRelu<alpha = 0.3>(x)
    softmax = Softmax<axis = 1>(x)
    chosen = Where(which, x, y)
    joined = Concat<axis = 1>(x, y)
    mean = AveragePool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1], count_include_pad = 1>(x)
    means = GlobalAveragePool(x)
    most = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(leaky)
    padded = Pad(x, pads)
    convolved = Conv<group = 2, strides = [2, 2]>(x, filters, bias)
    multiplied = MatMul(rows, matrix)
    gemm = Gemm<transB = 1>(rows, square, added)
}
"""

RECURRENT = """
<ir_version: 8, opset_import: ["": 13]>
recurrent (float[9,2,24] x) => (float[9,2,2,8] y) {
    y = LSTM<hidden_size = 8, direction = "bidirectional">(x, w, r, b)
}
"""


class OneSample(CalibrationDataReader):
    def __init__(self, inputs):
        self.samples = iter([inputs])

    def get_next(self):
        return next(self.samples, None)


def write(out, name, model, inputs, recipes):
    floats = session(model.SerializeToString()).run(None, inputs)
    for recipe in recipes:
        folder = out / f"{name}.{recipe}"
        folder.mkdir(parents=True)
        copy = onnx.load_from_string(model.SerializeToString())  # which the quantisers change
        if recipe.startswith("dynamic"):
            quantize_dynamic(copy, folder / "model.onnx", **RECIPES[recipe])
        else:
            quantize_static(copy, folder / "model.onnx", OneSample(inputs), extra_options=EVERY_OPERATOR, **RECIPES[recipe])
        literal = session(folder / "model.onnx", graph_optimization_level=GraphOptimizationLevel.ORT_DISABLE_ALL)
        save(folder, input=inputs.values(), output=literal.run(None, inputs), float=floats)


def drawn(text, **weights):
    """Returns a model with random weights of the given shapes, and random inputs for it."""
    model, random, inputs = onnx.parser.parse_model(text), np.random.default_rng(1), {}
    for name, shape in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(random.standard_normal(shape, np.float32) / 4, name))
    for node in model.graph.node:
        node.name = node.output[0]
    for i, declared in enumerate(model.graph.input):
        array = random.normal(i / 2, 1 + i, [axis.dim_value for axis in declared.type.tensor_type.shape.dim])
        inputs[declared.name] = array > 0 if declared.type.tensor_type.elem_type == onnx.TensorProto.BOOL else np.float32(array)
    return model, inputs


def prepared(path):
    """The quantisers want weights as initialisers, and an opset that has a scale for each channel."""
    with tempfile.NamedTemporaryFile(suffix=".onnx") as folded:
        session(path, graph_optimization_level=GraphOptimizationLevel.ORT_ENABLE_BASIC, optimized_model_filepath=folded.name)
        model = onnx.load(folded.name)
    opset = next(imported.version for imported in model.opset_import if not imported.domain)
    model.ClearField("opset_import")
    model.opset_import.add(version=opset)
    return onnx.version_converter.convert_version(model, max(opset, 13))


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # the quantisers' advice for each file
    data, out = map(pathlib.Path, sys.argv[1:])
    static = [recipe for recipe in RECIPES if not recipe.startswith("dynamic")]
    weights = dict(filters=(6, 3, 3, 3), bias=6, matrix=(48, 20), square=(48, 48), added=48)
    write(out, "operators", *drawn(OPERATORS, **weights), static)
    write(out, "recurrent", *drawn(RECURRENT, w=(2, 32, 24), r=(2, 32, 8), b=(2, 64)), ["dynamic_int8_channels"])  # always int8
    for stem, recipes in MODELS.items():
        (path,) = data.rglob(f"{stem}.onnx")
        write(out, stem, prepared(path), next(samples(data, path, session(path))), recipes)
