"""Writes recurrent.json: LSTM and GRU over a sequence, by PyTorch and by ONNX Runtime."""

import onnx
import onnxruntime
import torch
from golden import case, draw, save

STEPS, BATCH, INPUTS, UNITS = 4, 2, 5, 9
GATES = {"LSTM": 4, "GRU": 3}
ONNX_ORDER = {"LSTM": [0, 3, 1, 2], "GRU": [1, 0, 2], "peepholes": [0, 2, 1]}  # ONNX's gates, by their place in ours


def operands(kind):
    rows = GATES[kind] * UNITS
    return {
        "input": draw(rows, INPUTS) / 2, "hidden": draw(rows, UNITS) / 2, "inputBias": draw(rows), "hiddenBias": draw(rows),
        "x": draw(STEPS, BATCH, INPUTS), "h": draw(BATCH, UNITS), "c": draw(BATCH, UNITS) if kind == "LSTM" else None,
    }


def by_pytorch(kind, bare):
    a = operands(kind)
    layer = getattr(torch.nn, kind)(INPUTS, UNITS, bias=not bare, dtype=torch.float64)
    for parameter, name in zip(layer.parameters(), ["input", "hidden", "inputBias", "hiddenBias"]):
        parameter.copy_(a[name])
    state = (a["h"][None], a["c"][None]) if kind == "LSTM" else a["h"][None]
    if bare:
        state = a["inputBias"] = a["hiddenBias"] = a["h"] = a["c"] = None
    y, last = layer(a["x"], state)
    return case(f"PyTorch {kind}" + " without bias and state" * bare, {"Kind": kind, "Tolerance": 1e-9}, **a, y=y, newC=last[1][0] if kind == "LSTM" else None)


def by_onnx_runtime(name, kind, options, peepholes=None, **attributes):
    def reordered(array, order=ONNX_ORDER[kind]):
        return torch.cat([array.split(UNITS)[gate] for gate in order])

    a = operands(kind)
    feeds = {"X": a["x"], "W": reordered(a["input"])[None], "R": reordered(a["hidden"])[None],
             "B": torch.cat([reordered(a["inputBias"]), reordered(a["hiddenBias"])])[None], "": None, "h": a["h"][None]}
    outputs = ["y", "newH"]
    if kind == "LSTM":
        feeds |= {"c": a["c"][None], "P": reordered(peepholes, ONNX_ORDER["peepholes"])[None]}
        outputs.append("newC")
    node = onnx.helper.make_node(kind, list(feeds), outputs, hidden_size=UNITS, **attributes)
    feeds = {key: array.float().numpy() for key, array in feeds.items() if key}
    declared = [[onnx.helper.make_tensor_value_info(key, onnx.TensorProto.FLOAT, None) for key in keys] for keys in (feeds, outputs)]
    model = onnx.helper.make_model(onnx.helper.make_graph([node], name, *declared), ir_version=9, opset_imports=[onnx.helper.make_opsetid("", 14)])
    y, _, *c = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)
    return case(name, {"Kind": kind, "Tolerance": 1e-6, **options}, **a, peepholes=peepholes, y=y[:, 0], newC=c[0][0] if c else None)


save("recurrent", [by_pytorch(kind, bare) for kind in GATES for bare in (False, True)] + [
    by_onnx_runtime("ONNX LSTM with peepholes", "LSTM", {}, peepholes=draw(3 * UNITS)),
    by_onnx_runtime("ONNX GRU, linear before reset", "GRU", {}, linear_before_reset=1),
    by_onnx_runtime("ONNX GRU, reset first", "GRU", {"ResetFirst": True}, linear_before_reset=0),
])
