"""Whole models in ONNX Runtime. This module imports no other peer, so that a fresh process holds only this one."""

import os

import onnxruntime

from forms import Form, bind, buffer, operator

ONNX = "ONNX Runtime"
VERSIONS = {ONNX: onnxruntime.__version__}


def load(file, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    feeds = {declared.name: array for declared, array in zip(session.get_inputs(), inputs, strict=True)}
    return session, feeds, session.run(None, feeds)


@operator
def model(*inputs, file):
    session, feeds, results = load(file, inputs)
    outputs = {declared.name: buffer(y.shape, y.dtype) for declared, y in zip(session.get_outputs(), results)}
    yield Form(ONNX, "all optimisations", bind(session, feeds, outputs), list(outputs.values()))


@operator
def first_result(*inputs, file):
    kept = []  # so that the session's end is not timed
    yield Form(ONNX, "file to first result", lambda: kept.append(load(file, inputs)))
