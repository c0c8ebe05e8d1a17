"""Writes smoothing.json: PyTorch's cross-entropy with label smoothing. It needs LANES_DATA."""

import json
import os
import pathlib

import numpy as np
import torch
import torch.nn.functional as F

torch.set_default_dtype(torch.float64)
torch.manual_seed(0)


def exact(x):
    return (x * 64).round() / 64


def listed(**arrays):
    return {key: [float(f"{v:.13g}") for v in x.detach().double().flatten().tolist()] for key, x in arrays.items()}


def results(x, target, weights):
    x = x.clone().requires_grad_()
    ignore = -100 if target.is_floating_point() else -1
    terms, total, mean = (F.cross_entropy(x, target, weights, ignore_index=ignore, reduction=r, label_smoothing=0.1) for r in ("none", "sum", "mean"))
    return dict(terms=terms, value=torch.stack([mean, total]), grad=torch.cat([torch.autograd.grad(v, x)[0] for v in (mean, total)]))


cases = {}
for layout, shape in {"planes": (2, 3, 5), "rows": (4, 13)}.items():
    x, weights = exact(2 * torch.randn(shape)), exact(torch.rand(shape[1])) + 0.5
    labels, targets = torch.randint(shape[1], shape[:1] + shape[2:]), exact(torch.rand(shape)) / 4
    labels.view(-1)[2] = -1
    given = dict(shape=torch.tensor(shape), x=x)
    cases[f"plain/{layout}"] = listed(**given, labels=labels, **results(x, labels, None))
    cases[f"weighted/{layout}"] = listed(**given, labels=labels, weights=weights, **results(x, labels, weights))
    cases[f"dense/{layout}"] = listed(**given, targets=targets, weights=weights, **results(x, targets, weights))

# The road's logits against its own labels, without every eleventh. Of the mean's gradient, every 997th element.
x, labels = (torch.from_numpy(np.load(pathlib.Path(os.environ["LANES_DATA"], f"seg_road/{name}.npy"))) for name in ("logits", "labels"))
labels.view(-1)[::11] = -1
road = results(x.double(), labels.long(), torch.tensor([0.25, 1]))
real = listed(value=road["value"][0], grad=road["grad"][0].flatten()[::997])

compact = {"separators": (",", ":")}
lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(case, **compact)}" for name, case in cases.items())
pathlib.Path(__file__).with_name("smoothing.json").write_text(f'{{"cases": {{\n{lines}\n}},\n"road": {json.dumps(real, **compact)}}}\n')
