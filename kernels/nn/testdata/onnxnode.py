"""Runs a single ONNX operator, for the scripts beside this one."""

import numpy as np
import onnx
import onnx.reference
import onnxruntime


def run(op, inputs, opset=19, reference=False, **attributes):
    """inputs has arrays by name, in the operator's order, and None for those left out."""
    feeds = {name: np.asarray(a) for name, a in inputs.items() if a is not None}
    helper = onnx.helper
    graph = helper.make_graph(
        [helper.make_node(op, [name if name in feeds else "" for name in inputs], ["y"], **attributes)],
        op,
        [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape) for name, a in feeds.items()],
        [helper.make_empty_tensor_value_info("y")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)
    runner = onnx.reference.ReferenceEvaluator(model) if reference else onnxruntime.InferenceSession(model.SerializeToString())
    return runner.run(None, feeds)[0]
