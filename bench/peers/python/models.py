"""Whole models in ONNX Runtime. This module imports no other peer, so that a fresh process holds only this one."""

import logging
import os

import onnxruntime

from forms import Form, bind, buffer, operator

ONNX = "ONNX Runtime"
VERSIONS = {ONNX: onnxruntime.__version__}


def load(source, inputs, sizes=(), adjust=lambda options: None):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    options.log_severity_level = 3
    adjust(options)
    for axis, size in sizes:
        options.add_free_dimension_override_by_name(axis, size)
    session = onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
    feeds = {declared.name: array for declared, array in zip(session.get_inputs(), inputs, strict=True)}
    return session, feeds, session.run(None, feeds)


def bound(name, session, feeds, results):
    outputs = {declared.name: buffer(y.shape, y.dtype) for declared, y in zip(session.get_outputs(), results)}
    return Form(ONNX, name, bind(session, feeds, outputs), list(outputs.values()))


@operator
def model(*inputs, file):
    session, feeds, results = load(file, inputs)
    yield bound("all optimisations", session, feeds, results)

    axes = (pair for declared in session.get_inputs() for pair in zip(declared.shape, feeds[declared.name].shape))
    if sizes := [(axis, size) for axis, size in axes if isinstance(axis, str)]:
        yield bound("open sizes fixed", *load(file, inputs, sizes))

    if "attention_mask" in feeds:  # a session does not fuse BERT's attention by itself
        from onnxruntime.transformers.optimizer import optimize_model

        logging.disable(logging.WARNING)  # that a quantiser wrote the file, and not PyTorch
        fused = optimize_model(file, model_type="bert", opt_level=0).model
        yield bound("rewritten by its optimiser for transformers", *load(fused.SerializeToString(), inputs, sizes))


@operator
def exact_model(*inputs, file):
    import onnx

    def adjust(options):
        if any(node.op_type == "MatMulInteger" for node in onnx.load(file).graph.node):
            options.add_session_config_entry("session.x64quantprecision", "1")
        else:  # that setting fails where weights share their zero points
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL

    yield bound("without byte products that saturate", *load(file, inputs, adjust=adjust))


@operator
def first_result(*inputs, file):
    kept = []  # so that the session's end is not timed
    yield Form(ONNX, "file to first result", lambda: kept.append(load(file, inputs)))
