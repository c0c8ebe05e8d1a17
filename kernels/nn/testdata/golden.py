"""Writes the cases that golden_test.go reads. Run each script beside this one in the environment of bench/peers."""

import json
import pathlib

import torch

torch.manual_seed(0)
torch.set_grad_enabled(False)


def draw(*shape):
    """Multiples of 1/8, which float32 holds exactly and JSON writes briefly."""
    return (torch.randn(shape, dtype=torch.float64) * 8).round() / 8


def case(name, options=None, **arrays):
    """options has the fields of a Go struct. Arrays that are None are left out."""

    def encode(array):
        array = torch.as_tensor(array, dtype=torch.float64)
        return {"Shape": list(array.shape), "Data": [float(f"{x:.10g}") for x in array.flatten().tolist()]}

    return {"Name": name, "Options": options or {}, "Arrays": {k: encode(a) for k, a in arrays.items() if a is not None}}


def save(name, cases):
    lines = ",\n".join(json.dumps(c, separators=(",", ":"), allow_nan=False) for c in cases)
    pathlib.Path(__file__).with_name(name + ".json").write_text(f"[\n{lines}\n]\n")
