"""Writes the golden files of this folder. Needs NumPy, mpmath and PyTorch, on x86-64 for its long double."""

import pathlib

import mpmath
import numpy as np
import torch

HERE = pathlib.Path(__file__).parent
rng = np.random.default_rng(1)
mpmath.mp.prec = 200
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


def save_from_mpmath(name, function, *arguments):
    """Is save_exact for what long double lacks, with a row for each argument."""
    exact = [function(*map(mpmath.mpf, point)) for point in zip(*arguments)]
    nearest = np.array([float(mpmath.nstr(value, 40)) for value in exact])
    shortfall = [float((value - near) / np.spacing(abs(near))) for value, near in zip(exact, nearest)]
    np.save(HERE / name, np.stack([*arguments, nearest, shortfall]))


def of_any_size(count, least, greatest):
    """Returns numbers of both signs, from 2^least to 2^greatest."""
    return rng.choice([-1, 1], count) * 2.0 ** rng.uniform(least, greatest, count)


small = np.concatenate([rng.normal(0, 0.5, 150), rng.normal(0, 3, 150), of_any_size(50, -60, 0), of_any_size(25, -1074, -60)])
save_from_mpmath("tanh", mpmath.tanh, np.concatenate([small, rng.uniform(5, 25, 25)]))
save_from_mpmath("erf", mpmath.erf, np.concatenate([small, rng.uniform(3, 7, 25)]))
save_from_mpmath("expm1", mpmath.expm1, np.concatenate([small, rng.uniform(-45, 709, 50), rng.uniform(709, 709.78, 10)]))
save_from_mpmath("log1p", mpmath.log1p, np.concatenate([np.expm1(small), abs(of_any_size(50, 0, 1024)), [1e308, 1.7e308, 2.0**-53 - 1]]))
save_from_mpmath("rsqrt", lambda x: 1 / mpmath.sqrt(x), abs(of_any_size(100, -1074, 1024)))
# Much cancels beside the multiples of π/2, and at the last angle the most of any float64.
beside_zeros = [float(int(n) * mpmath.pi / 2) for n in [*range(1, 30), *of_any_size(70, 5, 54)]]
angles = np.concatenate([small[::3], beside_zeros, of_any_size(75, 0, 60), 1.1 * 2.0 ** np.arange(40, 1024, 7), [np.ldexp(6381956970095103, 797)]])
save_from_mpmath("sin", mpmath.sin, angles)
save_from_mpmath("cos", mpmath.cos, angles)
# Results of every size, above all from the bases whose logarithms are hardest: those around 1 and √2.
bases = np.concatenate([rng.uniform(0.6, 1.5, 200), 1 + of_any_size(75, -52, -4), abs(of_any_size(125, -1074, 1024))])
save_from_mpmath("pow", mpmath.power, bases, rng.uniform(-745, 709.7, len(bases)) / np.log(bases))


def power(a, b):
    """Leaves signed integers to PyTorch, since NumPy refuses their negative powers."""
    if a.dtype.kind == "i":
        return torch.pow(torch.from_numpy(a), torch.from_numpy(b)).numpy()
    return np.power(a.astype(np.longdouble), b).astype(a.dtype) if a.dtype.kind == "f" else a**b


# Rows of a, b and NumPy's results, for every pair of some awkward values.
for dtype in np.float32, np.float64, np.int8, np.uint8, np.int16, np.uint16, np.int32, np.int64:
    if np.issubdtype(dtype, np.floating):
        info = np.finfo(dtype)
        sizes = [0, 3 * info.smallest_subnormal, 0.1, 0.5, 1, 2, 3, 5, 2 / info.eps - 1, info.max, np.inf]
        values = np.array([*sizes, *np.negative(sizes), np.nan], dtype)
    else:
        info = np.iinfo(dtype)
        values = np.array([0, 1, 2, 3, 7, 100, -1, -2, -7, info.min, info.min + 1, info.max, info.max // 3]).astype(dtype)
    a, b = np.repeat(values, len(values)), np.tile(values, len(values))
    with np.errstate(all="ignore"):
        np.save(HERE / f"pairs_{values.dtype}", np.stack([a, b, np.mod(a, b), np.fmod(a, b), power(a, b)]))
