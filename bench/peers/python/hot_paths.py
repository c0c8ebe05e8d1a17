"""The hot paths in NumPy, PyTorch and ONNX Runtime."""

from functools import partial

import numpy as np
import onnxruntime
import torch
from onnx.helper import make_node

from forms import Form, buffer, operator
from runtimes import NUMPY, ONNX, TORCH, bound, onnx_operator, tensor, tensors

VERSIONS = {NUMPY: np.__version__, TORCH: torch.__version__, ONNX: onnxruntime.__version__}


@operator
def where(cond, a, b):
    yield Form(NUMPY, "where", partial(np.where, cond, a, b))
    yield Form(TORCH, "where", partial(torch.where, *tensors(cond, a, b), out=tensor(a.shape)))
    yield onnx_operator("Where", [cond, a, b], [buffer(a.shape)])


@operator
def clip(x, lo, hi):
    bounds = np.float32(lo), np.float32(hi)
    yield Form(NUMPY, "clip", partial(x.clip, *bounds, out=buffer(x.shape)))
    yield Form(TORCH, "clamp", partial(torch.clamp, *tensors(x), float(lo), float(hi), out=tensor(x.shape)))
    yield onnx_operator("Clip", [x], [buffer(x.shape)], bounds)


@operator
def clip_columns(x, lo, hi):
    def two_passes(library, x, lo, hi, out):
        return library.minimum(library.maximum(x, lo, out=out), hi, out=out)

    yield Form(NUMPY, "clip", partial(x.clip, lo, hi, out=buffer(x.shape)))
    yield Form(NUMPY, "maximum, minimum", partial(two_passes, np, x, lo, hi, buffer(x.shape)))
    yield Form(TORCH, "clamp", partial(torch.clamp, *tensors(x, lo, hi), out=tensor(x.shape)))
    yield Form(TORCH, "maximum, minimum", partial(two_passes, torch, *tensors(x, lo, hi), tensor(x.shape)))
    nodes = [make_node("Max", ["x", "lo"], ["raised"]), make_node("Min", ["raised", "hi"], ["y"])]
    yield bound(nodes, {"x": x, "lo": lo, "hi": hi}, {"y": buffer(x.shape)})


@operator
def gather(x, index):
    for mode in "wrap", "clip":  # the default mode writes to a temporary first
        yield Form(NUMPY, f"take, {mode}", partial(x.take, index, out=buffer(index.shape), mode=mode))
    source, positions = tensors(x, index)
    for function in torch.index_select, torch.gather:
        yield Form(TORCH, function.__name__, partial(function, source, 0, positions, out=tensor(index.shape)))
    for name in "Gather", "GatherElements":
        yield onnx_operator(name, [x, index], [buffer(index.shape)])


@operator
def pick(x, index):
    column = index[:, None]
    flat, starts = x.reshape(-1), np.arange(0, x.size, x.shape[1])
    positions, out = buffer(index.shape, np.int64), buffer(index.shape)
    yield Form(NUMPY, "add, take", lambda: flat.take(np.add(starts, index, out=positions), out=out, mode="wrap"))
    source, columns = tensors(x, column)
    yield Form(TORCH, "gather", partial(torch.gather, source, 1, columns, out=tensor(column.shape)))
    yield onnx_operator("GatherElements", [x, column], [buffer(column.shape)], axis=1)


@operator
def log_softmax(x, axis):
    def in_steps(library, x, out, exps):
        library.subtract(x, library.amax(x, axis, keepdims=True), out=out)
        sums = library.exp(out, out=exps).sum(axis, keepdims=True)
        return library.subtract(out, library.log(sums, out=sums), out=out)

    yield Form(NUMPY, "in steps", partial(in_steps, np, x, buffer(x.shape), buffer(x.shape)))
    yield Form(TORCH, "in steps", partial(in_steps, torch, *tensors(x), tensor(x.shape), tensor(x.shape)))
    yield Form(TORCH, "log_softmax", partial(torch.log_softmax, *tensors(x), axis, out=tensor(x.shape)))
    yield onnx_operator("LogSoftmax", [x], [buffer(x.shape)], axis=axis)


def into_values_and_indices(name, function, shape):
    """A PyTorch form of which only the indices are checked."""
    out = tensor(shape), tensor(shape, np.int64)
    return Form(TORCH, name, partial(function, out=out), out[1])


def onnx_top_k(x, k, **attributes):
    shape = len(x), k
    form = onnx_operator("TopK", [x], [buffer(shape), buffer(shape, np.int64)], [np.array([k])], **attributes)
    return form._replace(outputs=form.outputs[1])


@operator
def argsort(x):
    yield Form(NUMPY, "argsort, unstable", x.argsort)
    yield Form(NUMPY, "argsort, stable", partial(x.argsort, kind="stable"))
    yield into_values_and_indices("sort", partial(torch.sort, *tensors(x), stable=True), x.shape)
    yield onnx_top_k(x, x.shape[1], largest=0)


@operator
def top_k(x, k, any_order=False):
    rows = np.arange(len(x))[:, None]

    def unsorted():
        return x.argpartition(-k)[:, -k:]

    def sorted_after():
        indices = unsorted()
        return indices[rows, x[rows, indices].argsort()[:, ::-1]]

    if k == 1:
        yield Form(NUMPY, "argmax", partial(x.argmax, 1))
    elif any_order:
        yield Form(NUMPY, "argpartition, unsorted", unsorted)
    else:
        yield Form(NUMPY, "argpartition, argsort", sorted_after)
    if 4 * k >= x.shape[1]:
        yield Form(NUMPY, "argsort", lambda: x.argsort()[:, : -k - 1 : -1])
    yield into_values_and_indices("topk", partial(torch.topk, *tensors(x), k, sorted=not any_order), (len(x), k))
    yield onnx_top_k(x, k, sorted=int(not any_order))


def hardest(loss, positive, counts):
    """The losses of each row's negatives, falling, as far as the largest count needs."""
    most = max(1, counts.max())
    negatives = loss.copy()
    negatives[positive] = -np.inf
    negatives.partition(-most)
    return np.sort(negatives[:, -most:])[:, ::-1]


def count_rows(mask):
    """Several times faster than a sum over the axis."""
    return np.array([np.count_nonzero(row) for row in mask])


@operator
def hard_negatives(loss, labels, ratio):
    rows, out = np.arange(len(loss)), buffer(loss.shape, bool)

    def by_threshold():  # takes too many if losses tie at the cut, which these do not
        positive = labels > 0
        counts = ratio * count_rows(positive)
        cut = np.where(counts > 0, hardest(loss, positive, counts)[rows, counts - 1], np.inf)
        np.greater_equal(loss, cut[:, None], out=out)
        return np.greater(out, positive, out=out)

    yield Form(NUMPY, "partition, compare", by_threshold)

    def with_topk(loss, labels, out):
        positive = labels > 0
        counts = ratio * positive.sum(1, keepdim=True)
        most = int(counts.max())
        indices = loss.masked_fill(positive, -np.inf).topk(most).indices
        return out.zero_().scatter_(1, indices, torch.arange(most) < counts)

    yield Form(TORCH, "topk", partial(with_topk, *tensors(loss, labels), tensor(loss.shape, bool)))


@operator
def edge_pad(x, by):
    planes, height, width = x.shape
    shape = planes, height + 2 * by, width + 2 * by
    out = buffer(shape)
    copies = [
        (out[:, by:-by, by:-by], x),
        (out[:, by:-by, :by], x[:, :, :1]),
        (out[:, by:-by, -by:], x[:, :, -1:]),
        (out[:, :by], out[:, by : by + 1]),
        (out[:, -by:], out[:, -by - 1 : -by]),
    ]

    def by_slices():
        for target, source in copies:
            target[...] = source

    yield Form(NUMPY, "slices", by_slices, out)
    # This is what functional.pad calls, and it takes out=.
    pad = torch._C._nn.replication_pad2d
    yield Form(TORCH, "replication_pad2d", partial(pad, *tensors(x), [by] * 4, out=tensor(shape)))
    yield onnx_operator("Pad", [x], [buffer(shape)], [np.array([0, by, by] * 2)], mode="edge")
