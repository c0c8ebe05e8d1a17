"""What the operators of both environments share.

An operator is a generator. It takes a job's inputs as NumPy arrays and its options by name, and
yields a Form for each way to compute it. What it does before yielding is not timed, so it may
allocate, take views and make constants, but not compute from the inputs.
"""

from functools import partial
from typing import Callable, NamedTuple

import numpy as np

OPERATORS = {}


def operator(function):
    OPERATORS[function.__name__] = function
    return function


class Form(NamedTuple):
    library: str
    name: str
    call: Callable
    outputs: object = None  # where call leaves its results, if it does not return them


def buffer(shape, dtype=np.float32):
    """Zeros that start on a cache line, as the tensors of lanes and PyTorch do."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def bind(session, inputs, outputs):
    """Returns a call of an ONNX Runtime session on arrays, given by name."""
    binding = session.io_binding()
    binding.arrays = inputs, outputs  # it holds only their addresses, so keep them alive
    for bind_one, arrays in (binding.bind_input, inputs), (binding.bind_output, outputs):
        for name, array in arrays.items():
            bind_one(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    return partial(session.run_with_iobinding, binding)


def yolo_candidates(head, threshold):
    """Anchors, classes, scores and corners above the threshold. Only they are decoded."""
    best = head[4:].max(0)
    anchors = np.flatnonzero(best > threshold)
    columns = head[:, anchors]
    centre, half = columns[:2], columns[2:4] / 2
    corners = np.concatenate((centre - half, centre + half)).T.copy()
    return anchors, columns[4:].argmax(0), best[anchors], corners


def fill_letterbox_margins(out, top, rows, fill):
    out[:, :top] = fill / 255
    out[:, top + rows :] = fill / 255


def letterbox_rows(image, side):
    """The first row and the number of rows that a wide image takes in the square."""
    rows = round(image.shape[0] * side / image.shape[1])
    return (side - rows) // 2, rows


def to_unit_planes(levels, out):
    np.multiply(levels, np.float32(1 / 255), out=out)
