"""Prints the polynomials of this package, from x^0 up, with their largest weighted errors. Needs mpmath."""

import itertools

from mpmath import atanh, cos, coth, erf, erfc, exp, expm1, ln, lu_solve, matrix, mp, mpf, pi, polyval, sin, sqrt

mp.dps = 120
POINTS = 400


def remez(xs, ys, weights, terms):
    """Returns the polynomial with the least largest weighted error at the points."""
    reference = [round((i + 0.5) * len(xs) / (terms + 1)) for i in range(terms + 1)]
    for _ in range(40):
        rows = [[xs[at] ** k for k in range(terms)] + [(-1) ** i / weights[at]] for i, at in enumerate(reference)]
        c = list(lu_solve(matrix(rows), [ys[at] for at in reference]))[:terms]
        errors = [w * (polyval(c[::-1], x) - y) for x, y, w in zip(xs, ys, weights)]
        runs = itertools.groupby(range(len(xs)), lambda at: errors[at] > 0)
        peaks = [max(run, key=lambda at: abs(errors[at])) for _, run in runs]
        while len(peaks) > terms + 1:  # drop an end or two neighbours, so that the signs still alternate
            pairs = zip(peaks, peaks[1:]) if len(peaks) > terms + 2 else []
            dropped = min([peaks[:1], peaks[-1:], *pairs], key=lambda some: max(abs(errors[at]) for at in some))
            peaks = [at for at in peaks if at not in dropped]
        if peaks == reference or len(peaks) <= terms:
            break
        reference = peaks
    return c


def fit(name, bits, terms, low, high, function, weight):
    """Rounds one coefficient at a time, and fits the rest to make up for it."""
    xs = [low + (high - low) * (1 - cos(pi * (i + 0.5) / POINTS)) / 2 for i in range(POINTS)]
    ys, weights, rounded, rest = [function(x) for x in xs], [weight(x) for x in xs], [], []

    def worst(c):
        return max(abs(w * (polyval(c[::-1], x) - y)) for x, y, w in zip(xs, ys, weights))

    for left in range(terms, 0, -1):
        c, *rest = min(remez(xs, ys, weights, left), rest, key=worst)
        with mp.workprec(bits):
            rounded.append(+c)
        ys, weights = [(y - rounded[-1]) / x for x, y in zip(xs, ys)], [w * abs(x) for x, w in zip(xs, weights)]
    digits = ", ".join(f"{float(c):.9g}" if bits == 24 else repr(float(c)) for c in rounded)
    print(f"{name}, {bits} bits: {{{digits}}}, // {float(worst([])):.2g}", flush=True)


def fit_even(name, bits, terms, high, function, weight):
    """Fits a polynomial in the square of the argument."""
    fit(name, bits, terms, 0, mpf(high) ** 2, lambda u: function(sqrt(u)), lambda u: weight(sqrt(u)))


for bits, n in (24, dict(expm1=5, tanh=2, erf=9, sin=3, cos=4, atanh=3)), (53, dict(expm1=11, tanh=5, erf=25, sin=6, cos=7, atanh=8)):
    eighth_turn, erf_limit = (0.83, 4) if bits == 24 else (0.79, 6)
    fit("expm1", bits, n["expm1"], -0.347, 0.347, lambda r: (exp(r) - 1 - r) / r**2, lambda r: r**2 / abs(expm1(r)))
    fit_even("tanh", bits, n["tanh"], 0.1735, lambda r: (r * coth(r) - 1) / r**2, lambda r: r**2)
    fit_even("sin", bits, n["sin"], eighth_turn, lambda r: (sin(r) - r) / r**3, lambda r: r**3 / sin(r))
    fit_even("cos", bits, n["cos"], eighth_turn, lambda r: (cos(r) - 1) / r**2, lambda r: r**2 / cos(r))
    fit_even("atanh", bits, n["atanh"], 0.1716, lambda s: 2 * (atanh(s) - s - s**3 / 3) / s**5, lambda s: s**4 / 2)
    # The least weight keeps the far end close enough for erf to reach 1 there.
    fit("erf", bits, n["erf"], -erf_limit, 0, lambda x: ln(erfc(-x)) / x - 1, lambda x: x * max(erfc(-x), mpf(2) ** (2 - bits)) / erf(x))
