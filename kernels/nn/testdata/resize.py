"""Resizing by ONNX Runtime, by ONNX's reference where the two differ, and by PyTorch."""

import numpy as np
import torch.nn.functional as F

import onnxnode
from golden import case, draw, save

# In the order of the constants in Go.
MODES = ["nearest", "linear", "cubic"]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
RULES = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"]


def by_onnx(mode, rule, shape, sizes=None, scales=None, crop=None, rounding=ROUNDINGS[0], a=-0.75, exclude=False, antialias=False, reference=False):
    x = draw(*shape).float()
    opset, absent = (11, np.float32([])) if rule == "tf_half_pixel_for_nn" else (19, None)
    inputs = {
        "x": x,
        "roi": np.float32([0, 0, *crop[0], 1, 1, *crop[1]]) if crop else absent,
        "scales": np.float32([1, 1, *scales]) if scales else absent,
        "sizes": sizes and np.int64([*shape[:2], *sizes]),
    }
    attributes = dict(mode=mode, coordinate_transformation_mode=rule, nearest_mode=rounding, cubic_coeff_a=a, exclude_outside=exclude)
    if antialias:
        attributes["antialias"] = 1
    y = onnxnode.run("Resize", inputs, opset, reference, extrapolation_value=10.0, **attributes)
    options = dict(Interpolation=MODES.index(mode), Coordinates=RULES.index(rule), Rounding=ROUNDINGS.index(rounding), CubicA=a)
    options |= dict(ExcludeOutside=exclude, Antialias=antialias, Scales=scales and np.float32(scales).tolist())
    if crop:
        options |= dict(CropStart=crop[0], CropEnd=crop[1], Extrapolation=10)
    return case(f"{mode} {rule}", {k: v for k, v in options.items() if v}, x=x, y=y)


def by_torch(mode, options, shape, sizes, **arguments):
    x = draw(*shape)
    return case(f"torch {mode}", options, x=x, y=F.interpolate(x, sizes, mode=mode, **arguments))


cases = []
for rule in RULES:
    crop = ([0.25, -0.125], [1.125, 0.75]) if rule == "tf_crop_and_resize" else None
    for rounding in ROUNDINGS:
        cases.append(by_onnx("nearest", rule, (1, 1, 6, 4), sizes=[3, 8], crop=crop, rounding=rounding))
    for mode in MODES:
        cases.append(by_onnx(mode, rule, (1, 1, 7, 4), sizes=[4, 7], crop=crop))
        cases.append(by_onnx(mode, rule, (1, 1, 5, 5), sizes=[1, 3], crop=crop))
        # ONNX Runtime rounds the length that these two rules divide by.
        fractional = rule in ("align_corners", "tf_crop_and_resize")
        cases.append(by_onnx(mode, rule, (1, 1, 7, 4), scales=[0.625, 1.7], crop=crop, reference=fractional))
for mode in MODES[1:]:
    for exclude in (False, True):
        cases.append(by_onnx(mode, "half_pixel", (1, 2, 11, 4), sizes=[3, 6], a=-0.5, exclude=exclude, antialias=True, reference=True))
        cases.append(by_onnx(mode, "asymmetric", (1, 1, 9, 8), scales=[0.6, 0.3], exclude=exclude, antialias=True, reference=True))
cases += [
    by_onnx("linear", "tf_half_pixel_for_nn", (1, 1, 3, 4), sizes=[3, 8]),
    by_onnx("nearest", "tf_half_pixel_for_nn", (1, 1, 3, 4), sizes=[3, 8], rounding="ceil"),
    by_onnx("cubic", "half_pixel", (1, 2, 4, 4), scales=[2.0, 0.8], a=-0.5, exclude=True),
    by_onnx("linear", "tf_crop_and_resize", (1, 2, 4, 5), sizes=[5, 4], crop=([1.25, 1], [-0.25, 0])),
    by_torch("nearest", dict(Coordinates=4, Rounding=2), (2, 2, 3, 5), (7, 10)),
    by_torch("nearest-exact", dict(Rounding=1), (1, 2, 3, 8), (7, 4)),
    by_torch("linear", dict(Interpolation=1), (2, 3, 7), (12,)),
    by_torch("trilinear", dict(Interpolation=1, Coordinates=3), (1, 2, 3, 5, 4), (5, 3, 6), align_corners=True),
    by_torch("bicubic", dict(Interpolation=2), (1, 2, 5, 6), (9, 4)),
    by_torch("bilinear", dict(Interpolation=1, Antialias=True, ExcludeOutside=True), (1, 2, 13, 9), (4, 5), antialias=True),
    by_torch("bicubic", dict(Interpolation=2, CubicA=-0.5, Antialias=True, ExcludeOutside=True), (1, 2, 13, 9), (4, 11), antialias=True),
]
save("resize", cases)
