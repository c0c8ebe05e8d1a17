"""Writes the golden files of this folder. Needs NumPy and PyTorch, on x86-64 for its long double."""

import pathlib

import numpy as np
import torch

HERE = pathlib.Path(__file__).parent
rng = np.random.default_rng(1)
assert np.finfo(np.longdouble).nmant >= 63


def save_exact(name, x, function):
    """Saves three rows: x, the nearest float64 to function(x), and by how many ULP that falls short."""
    exact = function(x.astype(np.longdouble))
    nearest = exact.astype(np.float64)
    shortfall = (exact - nearest) / np.spacing(np.abs(nearest))
    np.save(HERE / name, np.stack([x, nearest, shortfall.astype(np.float64)]))


exponents = np.concatenate([rng.normal(0, 3, 200), rng.uniform(-745, 709, 150), rng.uniform(709, 709.78, 25), rng.uniform(-745, -708, 25)])
save_exact("exp", exponents, np.exp)
save_exact("sigmoid", exponents, lambda x: 1 / (1 + np.exp(-x)))
save_exact("log", np.concatenate([rng.uniform(0.5, 2, 200), 1 + rng.normal(0, 1e-6, 25), np.exp(exponents[200:])]), np.log)

# Every size that a half float can have and some beyond, half of them with few digits, so that many are ties.
x = (rng.normal(0, 1, 600) * 2.0 ** rng.integers(-27, 18, 600)).astype(np.float32)
x.view(np.uint32)[:300] &= (0xFFFFFFFF << rng.integers(12, 22, 300)).astype(np.uint32)
x[-8:] = [0, -0.0, np.inf, -np.inf, 65519.996, 65520, 3.4e38, 1e-40]
with np.errstate(over="ignore"):
    halves = np.stack([x.astype(np.float16).view(np.uint16), torch.from_numpy(x).bfloat16().view(torch.uint16).numpy()])
widened = [halves[0].view(np.float16).astype(np.float32), torch.from_numpy(halves[1]).view(torch.bfloat16).float().numpy()]
np.save(HERE / "halves", halves)
np.save(HERE / "halves_float32", np.stack([x, *widened]))
