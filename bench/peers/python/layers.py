"""Layers with constant weights in PyTorch and ONNX Runtime."""

from functools import partial

import torch
import torch.nn.functional as F

from forms import Form, buffer, operator
from runtimes import TORCH, onnx_operator, tensor, tensors

VERSIONS = {}


@operator
def product(x, weights):
    shape = x.shape[0], weights.shape[1]
    yield onnx_operator("MatMul", [x], [buffer(shape)], [weights])
    a, b = tensors(x, weights)
    yield Form(TORCH, "mm", partial(torch.mm, a, b, out=tensor(shape)))
    yield Form(TORCH, "linear", partial(F.linear, a, b.T.contiguous()))


def either_convolution(onnx_name, function, x, weights, stride, padding, groups):
    call = partial(function, stride=stride, padding=padding, groups=int(groups))
    shape = call(*tensors(x, weights)).shape
    yield onnx_operator(onnx_name, [x], [buffer(shape)], [weights], strides=stride, pads=padding * 2, group=int(groups))
    for name, layout in ("channels first", torch.contiguous_format), ("channels last", torch.channels_last):
        yield Form(TORCH, name, partial(call, *(t.contiguous(memory_format=layout) for t in tensors(x, weights))))


@operator
def convolution(x, weights, **options):
    return either_convolution("Conv", F.conv2d, x, weights, **options)


@operator
def transposed_convolution(x, weights, **options):
    return either_convolution("ConvTranspose", F.conv_transpose2d, x, weights, **options)
