"""Writes golden.json with NumPy and PyTorch: python golden.py > golden.json"""

import json

import numpy as np
import torch
import torch.nn.functional as F

rng = np.random.default_rng(0)
arrays = {}


def keep(name, array):
    array = array.detach().numpy() if torch.is_tensor(array) else np.asarray(array)
    arrays[name] = {"Shape": array.shape, "Data": [float(f"{v:.12g}") for v in array.ravel()]}
    return array


def weights(shape):
    """The gradient that comes in for an output: the same as in golden_test.go."""
    return torch.arange(np.prod(shape), dtype=torch.float64).reshape(shape) % 7 - 3


def differentiable(name, f):
    t = torch.tensor(x, requires_grad=True)
    y = f(t)
    y.backward(weights(y.shape))
    keep(name, y)
    keep(name + " grad", t.grad)


x = keep("x", rng.integers(-8, 9, (2, 3, 4)) / 4)  # with ties
column = keep("column", rng.integers(-8, 9, (3, 1)) / 4 + 0.125)
idx = keep("idx", rng.integers(0, 3, (2, 2, 3)))
labels = keep("labels", rng.integers(0, 3, (2, 4)))

keep("subtract", x.transpose(2, 1, 0)[::-1] - column)
keep("sum", x.sum((0, 2)))
keep("mean", x.mean(1, keepdims=True))
keep("max", x.max(0))
keep("logsumexp", torch.tensor(x).logsumexp((1, 2)))
keep("argmax", x.argmax(1))
keep("argsort", x.argsort(1, kind="stable"))
top = torch.tensor(x).sort(dim=2, descending=True, stable=True)
keep("top values", top.values[..., :2])
keep("top indices", top.indices[..., :2])
keep("take", x.take(idx, 2))
keep("concat", np.concatenate([x, x[:, ::2]], 1))
keep("stack", np.stack([x, x[::-1]], -1))
keep("repeat", x.repeat(2, 1))
keep("tile", np.tile(column, (2, 1, 3)))
keep("far reflect", np.pad(x[0], ((5, 0), (1, 7)), "reflect"))

bound = torch.tensor(column)
differentiable("where", lambda t: torch.where(bound > 0, t, bound))
differentiable("maximum", lambda t: torch.maximum(t, bound))
differentiable("clip", lambda t: t.clamp(-1, 0.5))
differentiable("softmax", lambda t: t.softmax(1))
differentiable("log-softmax", lambda t: t.log_softmax(-1))
differentiable("gather", lambda t: t.gather(1, torch.tensor(idx)))
differentiable("pick", lambda t: t.gather(1, torch.tensor(labels)[:, None])[:, 0])
for mode in "constant", "replicate", "reflect", "circular":
    differentiable(mode, lambda t: F.pad(t[None], (-1, 2, 2, 1), mode)[0])

print("{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v, separators=(',', ':'))}" for k, v in arrays.items()) + "\n}")
