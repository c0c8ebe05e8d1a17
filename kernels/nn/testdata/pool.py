"""Pooling by PyTorch, and by ONNX Runtime where PyTorch lacks an option."""

import torch.nn.functional as F

import onnxnode
from golden import case, draw, save


def by_torch(name, shape, size, stride, padding, ceil=False):
    x, axes = draw(*shape), len(size)
    max_pool, avg_pool = getattr(F, f"max_pool{axes}d"), getattr(F, f"avg_pool{axes}d")
    return case(
        name,
        dict(Size=size, Stride=stride, Before=padding, After=padding, Ceil=ceil),
        x=x,
        max=max_pool(x, size, stride, padding, ceil_mode=ceil),
        mean=avg_pool(x, size, stride, padding, ceil, count_include_pad=False),
        paddedMean=avg_pool(x, size, stride, padding, ceil, count_include_pad=True),
        globalMax=getattr(F, f"adaptive_max_pool{axes}d")(x, 1),
        globalMean=getattr(F, f"adaptive_avg_pool{axes}d")(x, 1),
    )


def by_runtime(name, shape, size, stride, dilation, before, after, ceil=False):
    x = {"x": draw(*shape).float()}
    window = dict(kernel_shape=size, strides=stride, dilations=dilation, pads=before + after, ceil_mode=ceil)
    return case(
        name,
        dict(Size=size, Stride=stride, Dilation=dilation, Before=before, After=after, Ceil=ceil),
        **x,
        max=onnxnode.run("MaxPool", x, **window),
        mean=onnxnode.run("AveragePool", x, **window),
        paddedMean=onnxnode.run("AveragePool", x, count_include_pad=1, **window),
        globalMax=onnxnode.run("GlobalMaxPool", x),
        globalMean=onnxnode.run("GlobalAveragePool", x),
    )


save(
    "pool",
    [
        by_torch("stem", (2, 3, 9, 10), [3, 3], [2, 2], [1, 1]),
        by_torch("pyramid", (1, 2, 6, 7), [9, 9], [1, 1], [4, 4]),
        by_torch("ceil", (1, 2, 8, 7), [3, 2], [2, 2], [1, 0], ceil=True),
        by_torch("ceil drops a window after the image", (1, 2, 5, 2), [2, 3], [2, 3], [1, 1], ceil=True),
        by_torch("ceil with a window beyond the image", (1, 2, 2, 3), [3, 4], [2, 3], [0, 0], ceil=True),
        by_torch("line", (2, 3, 17), [4], [3], [2], ceil=True),
        by_torch("volume", (1, 2, 4, 5, 6), [2, 3, 3], [2, 1, 2], [1, 1, 0]),
        by_runtime("uneven", (1, 3, 6, 6), [2, 3], [1, 2], [1, 1], [0, 2], [1, 0]),
        by_runtime("dilated", (1, 2, 9, 8), [3, 2], [1, 2], [2, 3], [2, 0], [1, 1]),
        by_runtime("dilated volume", (1, 1, 6, 7, 5), [2, 3, 2], [2, 2, 1], [2, 2, 1], [0, 1, 0], [1, 0, 1], ceil=True),
    ],
)
