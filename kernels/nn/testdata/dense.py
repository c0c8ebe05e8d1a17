"""Activations, matrix products and convolutions, by PyTorch in float64."""

import torch
import torch.nn.functional as F

from golden import case, draw, save

ACTIVATIONS = {
    "ReLU": F.relu,
    "ReLU6": F.relu6,
    "LeakyReLU": lambda x: F.leaky_relu(x, 0.125),
    "ELU": lambda x: F.elu(x, 1.5),
    "Sigmoid": torch.sigmoid,
    "SiLU": F.silu,
    "HardSigmoid": F.hardsigmoid,
    "HardSwish": F.hardswish,
    "GELU": F.gelu,
    "GELUTanh": lambda x: F.gelu(x, approximate="tanh"),
    "Tanh": torch.tanh,
    "Softplus": lambda x: F.softplus(x, threshold=700),
    "Mish": F.mish,
}


def activations():
    x = torch.cat((draw(60) * 3, torch.tensor([0, 3, -3, 6, 20, -20, 88, -88, 104, -104, 1e4, -1e4])))
    return [case(name, {"Activation": name}, x=x, want=function(x)) for name, function in ACTIVATIONS.items()]


def product(name, a, b, activation=None, alpha=1, beta=1, bias=False, residual=None):
    a, b = draw(*a), draw(*b)
    want = alpha * (a @ b)
    bias = draw(b.shape[-1]) if bias else None
    residual = None if residual is None else draw(*residual)
    want = want + (0 if bias is None else bias) + (0 if residual is None else beta * residual)
    options = {"Activation": activation or "", "Alpha": alpha, "Beta": beta}
    return case(name, options, a=a, b=b, bias=bias, residual=residual, want=ACTIVATIONS[activation](want) if activation else want)


def convolution(name, x, weights, stride=None, dilation=None, before=None, after=None, groups=1, transposed=False, extra=None, activation=None):
    x, weights, axes = draw(*x), draw(*weights), len(x) - 2
    stride, dilation, before = stride or [1] * axes, dilation or [1] * axes, before or [0] * axes
    after = after or before
    if transposed:
        whole = getattr(F, f"conv_transpose{axes}d")(x, weights, None, stride, 0, extra or 0, groups, dilation)
        want = F.pad(whole, [-n for pair in zip(before[::-1], after[::-1]) for n in pair])
    else:
        padded = F.pad(x, [n for pair in zip(before[::-1], after[::-1]) for n in pair])
        want = getattr(F, f"conv{axes}d")(padded, weights, None, stride, 0, dilation, groups)
    bias, residual = draw(want.shape[1]), draw(*want.shape) if activation else None
    want = want + bias.view(-1, *[1] * axes)
    options = {
        "Stride": stride, "Dilation": dilation, "Before": before, "After": after, "Groups": groups,
        "Transposed": transposed, "OutputPadding": extra, "Activation": activation or "",
    }  # fmt: skip
    want = ACTIVATIONS[activation](want + residual) if activation else want
    return case(name, options, x=x, weights=weights, bias=bias, residual=residual, want=want)


x, slope = draw(2, 3, 4, 5), draw(3)
save("activations", activations())
save("prelu", [case("by channel", x=x, slope=slope.view(3, 1, 1), want=F.prelu(x, slope))])
save("matmul", [
    product("plain", (7, 13), (13, 19)),
    product("linear", (2, 5, 9), (9, 17), "GELU", bias=True),
    product("gemm", (6, 8), (8, 16), alpha=-0.5, beta=2, residual=(6, 1)),
    product("residual", (8, 5), (5, 32), "ReLU", bias=True, residual=(8, 32)),
    product("broadcast batches", (2, 1, 3, 4), (3, 4, 5)),
    product("one row", (11,), (11, 70), "SiLU", bias=True),
    product("one column", (2, 9, 37), (37,)),
    product("dot", (41,), (41,)),
    product("no terms", (3, 0), (0, 5), "Sigmoid", bias=True),
])  # fmt: skip
save("conv", [
    convolution("first layer", (1, 3, 9, 10), (8, 3, 3, 3), stride=[2, 2], before=[1, 1], activation="HardSwish"),
    convolution("3×3", (1, 16, 6, 5), (16, 16, 3, 3), before=[1, 1], activation="ReLU"),
    convolution("pointwise", (2, 5, 3, 4), (9, 5, 1, 1)),
    convolution("depthwise", (1, 10, 6, 7), (10, 1, 5, 5), stride=[2, 2], before=[1, 2], after=[2, 2], groups=10, activation="ReLU6"),
    convolution("depth multiplier", (1, 3, 5, 5), (6, 1, 2, 3), groups=3),
    convolution("groups and dilation", (1, 4, 7, 8), (6, 2, 3, 2), dilation=[2, 3], before=[2, 0], after=[1, 3], groups=2),
    convolution("1D", (2, 3, 17), (5, 3, 4), stride=[3], dilation=[2], before=[3], activation="Mish"),
    convolution("3D", (1, 2, 4, 5, 4), (3, 2, 2, 3, 2), stride=[1, 2, 1], before=[1, 1, 0]),
    convolution("transposed", (1, 3, 4, 3), (3, 5, 4, 4), stride=[2, 2], before=[1, 1], transposed=True, activation="LeakyReLU"),
    convolution("transposed with gaps", (1, 4, 3, 3), (4, 3, 2, 3), stride=[3, 2], dilation=[1, 2], groups=2, transposed=True, extra=[2, 1]),
    convolution("transposed 1D", (2, 2, 5), (2, 3, 5), stride=[2], before=[3], after=[0], transposed=True),
    convolution("transposed 3D", (1, 2, 2, 2, 3), (2, 2, 2, 3, 2), stride=[2, 2, 1], before=[0, 1, 1], transposed=True),
])  # fmt: skip
