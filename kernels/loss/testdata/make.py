"""Writes golden.json: small inputs, and PyTorch's losses and gradients for them.

Run it in this folder, with PyTorch and torchvision installed. Inputs are
multiples of 1/64, which float32 holds exactly; the results are float64.
"""

import json
import math

import torch
import torch.nn.functional as F
from torchvision.ops import sigmoid_focal_loss

torch.set_default_dtype(torch.float64)
torch.manual_seed(0)
cases = {}


def exact(x):
    return (x * 64).round() / 64


def normal(*shape):
    return exact(2 * torch.randn(shape))


def uniform(*shape):
    return exact(torch.rand(shape))


def record(name, loss, x, **inputs):
    x = x.clone().requires_grad_()
    value = loss(x)
    (grad,) = torch.autograd.grad(value, x)
    arrays = {"shape": torch.tensor(x.shape), "x": x, "value": value, "grad": grad, **inputs}
    cases[name] = {
        key: [float(f"{v:.13g}") for v in array.detach().double().flatten().tolist()] for key, array in arrays.items()
    }


for layout, shape in {"planes": (2, 4, 9), "rows": (5, 11)}.items():
    x, weights = normal(*shape), uniform(shape[1]) + 0.5
    labels = torch.randint(-1, shape[1], shape[:1] + shape[2:])
    targets = uniform(*shape) * (uniform(*shape) < 0.5)
    record(f"sparse/{layout}", lambda x: F.cross_entropy(x, labels, weights, ignore_index=-1), x, labels=labels, weights=weights)
    record(f"dense/{layout}", lambda x: F.cross_entropy(x, targets, weights), x, targets=targets, weights=weights)


def ohem(x, threshold=0.05, min_keep=10):
    terms = F.cross_entropy(x, labels, ignore_index=-1, reduction="none")
    q = (-terms).exp().detach()
    cut = max(threshold, q.flatten().kthvalue(min_keep).values)
    return terms[(labels >= 0) & (q <= cut)].mean()


labels = torch.randint(-1, 3, (2, 12))
record("ohem", ohem, normal(2, 3, 12), labels=labels)

x, targets, mask = 2 * normal(37), uniform(37), uniform(37) < 0.7
targets[::2] = targets[::2].round()
for name, loss in {
    "smoothl1/0.5": lambda x, t: F.smooth_l1_loss(x, t, beta=0.5),
    "smoothl1/0": lambda x, t: F.smooth_l1_loss(x, t, beta=0),
    "sigmoid": F.binary_cross_entropy_with_logits,
    "focal/default": lambda x, t: sigmoid_focal_loss(x, t, reduction="mean"),
    "focal/unweighted": lambda x, t: sigmoid_focal_loss(x, t, alpha=-1, gamma=1.5, reduction="mean"),
}.items():
    record(name, lambda x: loss(x[mask], targets[mask]), x, targets=targets, mask=mask)


def rotation(x):
    x, rows = x.view(-1, 2, 4), len(x)
    choice = F.cross_entropy((x[..., :2] * mask.view(-1, 1, 1)).reshape(-1, 2), labels.flatten(), reduction="sum")
    wanted = torch.stack([angles.sin(), angles.cos()], -1)
    return choice / (2 * rows) + F.smooth_l1_loss(x[..., 2:][labels > 0], wanted[labels > 0], reduction="sum") / rows


labels, angles, mask = torch.randint(2, (7, 2)), normal(7, 2), uniform(7) < 0.7
record("rotation", rotation, normal(7, 8), labels=labels, targets=angles, mask=mask)


def multibox(x, ratio=1.5, at_least=2, beta=0.5, box_weight=2):
    """Each anchor's row of x is its logits and then its box."""
    logits, boxes, positive = x[..., :-4], x[..., -4:], labels > 0
    terms = F.cross_entropy(logits.transpose(1, 2), labels, ignore_index=-1, reduction="none")
    total = terms[positive].sum() + box_weight * F.smooth_l1_loss(boxes[positive], targets[positive], beta=beta, reduction="sum")
    for image in range(len(x)):
        negatives = terms[image][labels[image] == 0]
        wanted = math.ceil(max(at_least, ratio * positive[image].sum().item()))
        total = total + negatives.topk(min(wanted, len(negatives))).values.sum()
    return total / positive.sum()


labels = torch.tensor([[0, 2, 0, 0, -1, 0, 1, 0, 0, 2, 0, 0], [0, 0, 0, -1, 0, 0, 0, 0, 0, 0, 0, 0]])
targets = normal(2, 12, 4)
record("multibox", multibox, normal(2, 12, 7), labels=labels, targets=targets)

with open("golden.json", "w") as out:
    lines = (f"{json.dumps(name)}: {json.dumps(case, separators=(',', ':'))}" for name, case in cases.items())
    out.write("{\n" + ",\n".join(lines) + "\n}\n")
