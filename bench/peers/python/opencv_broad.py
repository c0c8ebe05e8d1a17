"""The calls of the broad race that OpenCV has, for the shapes that are images or matrices to it."""

from functools import partial

import cv2
import numpy as np

from forms import OPERATORS, Form, buffer, operator
from opencv import OPENCV

VERSIONS = {}


def like(x):
    return buffer(x.shape, x.dtype)


def is_pixels(x):
    return x.ndim == 3 and x.shape[2] <= 4


def arithmetic(function, a, b):
    if a.dtype == np.int64 or a.dtype == np.uint8 and function is not cv2.max:  # absent, or saturating
        return
    if a.shape == b.shape:
        a, b = a.reshape(1, -1), b.reshape(1, -1)
        yield Form(OPENCV, function.__name__, partial(function, a, b, like(a)))
    elif b.shape == a.shape[-1:] and len(b) <= 4:
        pixels = a.reshape(1, -1, len(b))
        yield Form(OPENCV, function.__name__, partial(function, pixels, tuple(b.tolist()) + (0,) * (4 - len(b)), like(pixels)))


for name, function in {"add": cv2.add, "subtract": cv2.subtract, "multiply": cv2.multiply, "maximum": cv2.max}.items():
    OPERATORS[name] = partial(arithmetic, function)


@operator
def permute(x, axes):
    turned = x.transpose(axes)
    if x.dtype == np.int64:
        return
    order = [axis for axis in axes if x.shape[axis] > 1]
    first = order.index(min(order))
    if order[first:] + order[:first] == sorted(order):  # the axes only rotate, so this is one matrix
        matrix = x.reshape(int(np.prod([x.shape[axis] for axis in order[first:]])), -1)
        yield Form(OPENCV, "transpose", partial(cv2.transpose, matrix, buffer(matrix.T.shape, x.dtype)))
    if axes == [2, 0, 1] and is_pixels(x):
        out = like(turned)
        yield Form(OPENCV, "split", partial(cv2.split, x, list(out)), out)
    if axes == [1, 2, 0] and len(x) <= 16:
        yield Form(OPENCV, "merge", partial(cv2.merge, list(x), like(turned)))


@operator
def slice_last(x, span):
    code = {(3, 3, -1): cv2.COLOR_BGR2RGB, (4, 3, 1): cv2.COLOR_BGRA2BGR}.get((x.shape[-1], *span))
    if code is not None and is_pixels(x):
        yield Form(OPENCV, "cvtColor", partial(cv2.cvtColor, x, code, like(x[..., :3])))


@operator
def concat(*parts, axis):
    out = like(np.concatenate(parts, axis))
    if axis == out.ndim - 1 and out.shape[axis] <= 16 and out.dtype != np.int64:
        images = [part.reshape(1, -1, part.shape[-1]) for part in parts]
        yield Form(OPENCV, "merge", partial(cv2.merge, images, out.reshape(1, -1, out.shape[-1])))


def reduction(code, x, axes):
    if x.ndim == 2 and len(axes) == 1 and x.dtype != np.int64:
        yield Form(OPENCV, "reduce", partial(cv2.reduce, x, axes[0], code, like(x.max(axes[0], keepdims=True))))


OPERATORS["sum"], OPERATORS["max"] = partial(reduction, cv2.REDUCE_SUM), partial(reduction, cv2.REDUCE_MAX)


def pad(border, x, widths):
    if x.shape[0] == 1 and x.ndim == 4:
        x, widths = x[0], widths[1:]
    if x.ndim == 3 and widths[2] == 0 and x.shape[2] <= 4:
        top, left, _ = widths
        out = buffer((x.shape[0] + 2 * top, x.shape[1] + 2 * left, x.shape[2]), x.dtype)
        yield Form(OPENCV, "copyMakeBorder", partial(cv2.copyMakeBorder, x, top, top, left, left, border, out))


for name, border in {"constant": cv2.BORDER_CONSTANT, "edge": cv2.BORDER_REPLICATE, "reflect": cv2.BORDER_REFLECT_101, "wrap": cv2.BORDER_WRAP}.items():
    OPERATORS[name + "_pad_axes"] = partial(pad, border)
