"""Sampling at the points of a grid, by PyTorch."""

import itertools

import torch.nn.functional as F

from golden import case, draw, save

MODES = ["nearest", "bilinear", "bicubic"]
PADDINGS = ["zeros", "border", "reflection"]


def by_torch(mode, padding, aligned, shape, points):
    # The shift avoids ties, which PyTorch rounds after it mirrors and ONNX before.
    x, grid = draw(*shape), draw(shape[0], *points, len(points)) * 1.5 + 1 / 64
    options = dict(Interpolation=MODES.index(mode), Outside=PADDINGS.index(padding), AlignCorners=aligned)
    return case(f"{mode} {padding} {aligned} {len(points)}d", options, x=x, grid=grid, y=F.grid_sample(x, grid, mode, padding, aligned))


save(
    "gridsample",
    [by_torch(*options, (2, 2, 3, 4), (2, 5)) for options in itertools.product(MODES, PADDINGS, [False, True])]
    + [by_torch(*options, (1, 2, 3, 1, 4), (2, 3, 2)) for options in itertools.product(MODES[:2], PADDINGS, [False, True])],
)
