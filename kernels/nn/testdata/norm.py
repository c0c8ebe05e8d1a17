"""Writes norm.json: the normalisations, by PyTorch."""

import torch.nn.functional as F
from golden import case, draw, save

cases = []
for shape, axis, scaled, biased in [((3, 37), -1, True, True), ((2, 3, 5, 4), 2, True, False), ((2, 3, 7), 0, False, True), ((5, 1), 1, False, False)]:
    x, row = draw(*shape) + 3, shape[axis:]
    scale, bias = draw(*row) if scaled else None, draw(*row) if biased else None
    options = {"Axis": axis, "Epsilon": 1e-3}
    cases.append(case(f"layer {shape}", {"Kind": "LayerNorm", **options}, x=x, scale=scale, bias=bias, want=F.layer_norm(x, row, scale, bias, 1e-3)))
    cases.append(case(f"rms {shape}", {"Kind": "RMSNorm", **options}, x=x, scale=scale, want=F.rms_norm(x, row, scale, 1e-3)))

for shape, groups, affine in [((2, 6, 3, 5), 3, True), ((1, 4, 19), 1, False), ((2, 4, 2, 3, 2), 2, True), ((3, 8), 2, True)]:
    x, channels = draw(*shape) - 2, shape[1]
    scale, bias = (draw(channels), draw(channels)) if affine else (None, None)
    mean, variance = draw(channels), draw(channels).abs()
    given = {"x": x, "scale": scale, "bias": bias}
    cases.append(case(f"group {shape}", {"Kind": "GroupNorm", "Groups": groups, "Epsilon": 1e-5}, **given, want=F.group_norm(x, groups, scale, bias)))
    cases.append(case(f"batch {shape}", {"Kind": "BatchNorm", "Epsilon": 0.1}, **given, mean=mean, variance=variance,
                      want=F.batch_norm(x, mean, variance, scale, bias, eps=0.1)))
    if len(shape) > 2:
        cases.append(case(f"instance {shape}", {"Kind": "InstanceNorm", "Epsilon": 1e-5}, **given, want=F.instance_norm(x, weight=scale, bias=bias)))

save("norm", cases)
