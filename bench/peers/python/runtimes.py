"""PyTorch and ONNX Runtime, set up for the race."""

import os

import numpy as np
import onnxruntime
import torch
from onnx import helper, numpy_helper

from forms import Form, bind, buffer

NUMPY, TORCH, ONNX = "NumPy", "PyTorch", "ONNX Runtime"
THREADS = int(os.environ["OMP_NUM_THREADS"])

torch.set_num_threads(THREADS)
torch.set_grad_enabled(False)


def tensors(*arrays):
    return [torch.from_numpy(array) for array in arrays]


def tensor(shape, dtype=np.float32):
    return torch.from_numpy(buffer(shape, dtype))


def session(nodes, inputs, outputs, constants):
    """inputs and outputs map names to arrays of the right type and shape."""

    def declare(arrays):
        return [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in arrays.items()
        ]

    initializers = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "peer", declare(inputs), declare(outputs), initializers)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def bound(nodes, inputs, outputs, constants=None):
    """A graph whose inputs and outputs are bound in advance, so a run copies and allocates none."""
    call = bind(session(nodes, inputs, outputs, constants or {}), inputs, outputs)
    name = ", ".join(node.op_type for node in nodes)
    return Form(ONNX, name, call, list(outputs.values()))


def onnx_operator(name, inputs, outputs, constants=(), **attributes):
    """One operator, whose arguments are the inputs and then the constants."""
    inputs, outputs, constants = (
        {f"{prefix}{i}": array for i, array in enumerate(arrays)}
        for prefix, arrays in (("x", inputs), ("y", outputs), ("c", constants))
    )
    node = helper.make_node(name, [*inputs, *constants], list(outputs), **attributes)
    return bound([node], inputs, outputs, constants)
