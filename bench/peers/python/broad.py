"""The calls of the broad race in NumPy, PyTorch and ONNX Runtime."""

from functools import partial

import numpy as np
import torch
from onnx import helper

from forms import OPERATORS, Form, buffer, operator
from runtimes import NUMPY, TORCH, onnx_operator, tensor, tensors

VERSIONS = {}


def in_onnx(name, inputs, like, constants=(), **attributes):
    """Yields nothing if ONNX Runtime lacks the operator for these types."""
    try:
        yield onnx_operator(name, inputs, [buffer(like.shape, like.dtype)], constants, **attributes)
    except Exception as error:
        if "NOT_IMPLEMENTED" not in str(error) and "INVALID_GRAPH" not in str(error):
            raise


def elementwise(numpy_function, torch_function, onnx_name, *inputs, **attributes):
    like = torch_function(*tensors(*inputs)).numpy()
    if numpy_function:
        yield Form(NUMPY, numpy_function.__name__, partial(numpy_function, *inputs, out=buffer(like.shape, like.dtype)))
    yield Form(TORCH, torch_function.__name__, partial(torch_function, *tensors(*inputs), out=tensor(like.shape, like.dtype)))
    if onnx_name:
        yield from in_onnx(onnx_name, inputs, like, **attributes)


for name, spellings in {
    "add": (np.add, torch.add, "Add"),
    "subtract": (np.subtract, torch.sub, "Sub"),
    "multiply": (np.multiply, torch.mul, "Mul"),
    "divide": (np.divide, torch.div, "Div"),
    "maximum": (np.maximum, torch.maximum, "Max"),
    "greater": (np.greater, torch.gt, "Greater"),
    "pow": (np.power, torch.pow, "Pow"),
    "mod": (np.mod, torch.remainder, "Mod"),
    "exp": (np.exp, torch.exp, "Exp"),
    "sigmoid": (None, torch.sigmoid, "Sigmoid"),
    "tanh": (np.tanh, torch.tanh, "Tanh"),
    "erf": (None, torch.erf, "Erf"),
    "sin": (np.sin, torch.sin, "Sin"),
    "log1p": (np.log1p, torch.log1p, None),
    "rsqrt": (None, torch.rsqrt, None),
}.items():
    OPERATORS[name] = partial(elementwise, *spellings)


def copies(source, like):
    """Assigning a view, or another type, to contiguous memory."""
    out = buffer(like.shape, like.dtype)
    yield Form(NUMPY, "copyto", partial(np.copyto, out, source, casting="unsafe"), out)
    if min(source.strides) >= 0:  # PyTorch has no negative strides
        yield Form(TORCH, "copy_", partial(tensor(like.shape, like.dtype).copy_, *tensors(source)))


def cast(dtype, x):
    like = x.astype(dtype)
    yield from copies(x, like)
    yield from in_onnx("Cast", [x], like, to=helper.np_dtype_to_tensor_dtype(like.dtype))


for name in "uint8", "int32", "int64", "float32", "float64":
    OPERATORS["to_" + name] = partial(cast, name)


@operator
def clip_bytes(x):
    bounds = np.uint8(16), np.uint8(235)
    yield Form(NUMPY, "clip", partial(x.clip, *bounds, out=buffer(x.shape, x.dtype)))
    yield Form(TORCH, "clamp", partial(torch.clamp, *tensors(x), 16, 235, out=tensor(x.shape, x.dtype)))
    yield from in_onnx("Clip", [x], x, bounds)


@operator
def masked_fill(keep, x):
    fill = np.array(-1e9, x.dtype)
    yield Form(NUMPY, "where", partial(np.where, keep, x, fill))
    yield Form(TORCH, "where", partial(torch.where, *tensors(keep, x, fill), out=tensor(x.shape)))
    yield from in_onnx("Where", [keep, x], x, [fill])


@operator
def permute(x, axes):
    turned = x.transpose(axes)
    yield from copies(turned, turned)
    yield from in_onnx("Transpose", [x], turned, perm=axes)


@operator
def slice_last(x, span):
    (end, step), part = span, x[..., : span[0]][..., :: span[1]]
    yield from copies(part, part)
    if step < 0:
        yield Form(TORCH, "flip", partial(torch.flip, *tensors(x[..., :end]), [-1]))
    start, stop = (0, end) if step > 0 else (end - 1, -x.shape[-1] - 1)
    yield from in_onnx("Slice", [x], part, [np.array([value]) for value in (start, stop, -1, step)])


@operator
def expand(x, shape):
    stretched = tensors(x)[0].expand(shape).numpy()
    yield from copies(stretched, stretched)
    yield from in_onnx("Expand", [x], stretched, [np.array(shape)])


@operator
def concat(*parts, axis):
    like = np.concatenate(parts, axis)
    yield Form(NUMPY, "concatenate", partial(np.concatenate, parts, axis, out=buffer(like.shape, like.dtype)))
    yield Form(TORCH, "cat", partial(torch.cat, tensors(*parts), axis, out=tensor(like.shape, like.dtype)))
    yield from in_onnx("Concat", parts, like, axis=axis)


def reduction(numpy_function, torch_function, onnx_name, x, axes):
    axes = tuple(axes)
    like = numpy_function(x, axes, keepdims=True)
    yield Form(NUMPY, numpy_function.__name__, partial(numpy_function, x, axes, out=buffer(like.shape, like.dtype), keepdims=True))
    options = {"correction": 0} if torch_function is torch.var else {}
    yield Form(TORCH, torch_function.__name__, partial(torch_function, *tensors(x), axes, keepdim=True, out=tensor(like.shape, like.dtype), **options))
    if onnx_name:
        yield from in_onnx(onnx_name, [x], like, [np.array(axes)])
    if numpy_function is np.sum:
        kept = [axis for axis in range(x.ndim) if axis not in axes]
        yield Form(NUMPY, "einsum", partial(np.einsum, x, range(x.ndim), kept, out=buffer(like.squeeze(axes).shape, like.dtype)))


for name, spellings in {
    "sum": (np.sum, torch.sum, "ReduceSum"),
    "mean": (np.mean, torch.mean, "ReduceMean"),
    "max": (np.max, torch.amax, "ReduceMax"),
    "variance": (np.var, torch.var, None),
}.items():
    OPERATORS[name] = partial(reduction, *spellings)


def position_of(extreme, x, axis):
    name = "arg" + extreme
    like = getattr(x, name)(axis, keepdims=True)
    yield Form(NUMPY, name, partial(getattr(x, name), axis, out=buffer(like.shape, like.dtype), keepdims=True))
    out = tensor(like.shape, x.dtype), tensor(like.shape, like.dtype)
    yield Form(TORCH, name, partial(getattr(torch, name), *tensors(x), axis, keepdim=True, out=out[1]))
    yield Form(TORCH, extreme, partial(getattr(torch, extreme), *tensors(x), axis, keepdim=True, out=out), out[1])
    yield from in_onnx("Arg" + extreme.title(), [x], like, axis=axis)


OPERATORS["argmax"], OPERATORS["argmin"] = partial(position_of, "max"), partial(position_of, "min")


@operator
def cumsum(x, axis):
    yield Form(NUMPY, "cumsum", partial(x.cumsum, axis, out=buffer(x.shape, x.dtype)))
    yield Form(TORCH, "cumsum", partial(torch.cumsum, *tensors(x), axis, out=tensor(x.shape, x.dtype)))
    yield from in_onnx("CumSum", [x], x, [np.array(axis)])


@operator
def softmax(x, axis):
    def in_steps(library, x, out):
        library.exp(library.subtract(x, library.amax(x, axis, keepdims=True), out=out), out=out)
        return library.divide(out, out.sum(axis, keepdims=True), out=out)

    yield Form(NUMPY, "in steps", partial(in_steps, np, x, buffer(x.shape, x.dtype)))
    yield Form(TORCH, "in steps", partial(in_steps, torch, *tensors(x), tensor(x.shape, x.dtype)))
    yield Form(TORCH, "softmax", partial(torch.softmax, *tensors(x), axis, out=tensor(x.shape, x.dtype)))
    yield from in_onnx("Softmax", [x], x, axis=axis)


@operator
def stable_argsort(x, axis):
    out = tensor(x.shape, x.dtype), tensor(x.shape, np.int64)
    yield Form(NUMPY, "argsort", partial(x.argsort, axis, kind="stable"))
    yield Form(TORCH, "sort", partial(torch.sort, *tensors(x), dim=axis, stable=True, out=out), out[1])


@operator
def take(x, index, axis):
    like = x.take(index, axis)
    for mode in "wrap", "clip":  # the default mode writes to a temporary first
        yield Form(NUMPY, f"take, {mode}", partial(x.take, index, axis, out=buffer(like.shape, like.dtype), mode=mode))
    source, positions = tensors(x, index)
    yield Form(TORCH, "index_select", partial(torch.index_select, source, axis, positions, out=tensor(like.shape, like.dtype)))
    yield from in_onnx("Gather", [x, index], like, axis=axis)


@operator
def take_along(x, index, axis):
    like = np.take_along_axis(x, index, axis)
    yield Form(NUMPY, "take_along_axis", partial(np.take_along_axis, x, index, axis))
    source, positions = tensors(x, index)
    yield Form(TORCH, "gather", partial(torch.gather, source, axis, positions, out=tensor(like.shape, like.dtype)))
    yield from in_onnx("GatherElements", [x, index], like, axis=axis)


def pad(mode, x, widths):
    like = np.pad(x, [(width, width) for width in widths], mode)
    out = buffer(like.shape, like.dtype)
    middle = [slice(width, width + size) for width, size in zip(widths, x.shape)]
    steps = [(out[tuple(middle)], x)]
    for axis, width in reversed(list(enumerate(widths))):
        if width:  # out, with this axis first and the earlier ones not yet padded
            side = np.moveaxis(out[tuple(middle[:axis])], axis, 0)
            sources = {
                "constant": (0, 0),
                "edge": (side[width : width + 1], side[-width - 1 : -width]),
                "reflect": (side[2 * width : width : -1], side[-width - 2 : -2 * width - 2 : -1]),
                "wrap": (side[-2 * width : -width], side[width : 2 * width]),
            }[mode]
            steps += zip((side[:width], side[-width:]), sources)

    def by_slices():
        for target, source in steps:
            target[...] = source

    yield Form(NUMPY, "slices", by_slices, out)
    if mode == "constant":
        sides = [width for width in reversed(widths) for _ in range(2)]
        yield Form(TORCH, "constant_pad_nd", partial(torch.constant_pad_nd, *tensors(x), sides))
    if mode != "wrap":
        yield from in_onnx("Pad", [x], like, [np.array(widths * 2)], mode=mode)


for name in "constant", "edge", "reflect", "wrap":
    OPERATORS[name + "_pad_axes"] = partial(pad, name)
