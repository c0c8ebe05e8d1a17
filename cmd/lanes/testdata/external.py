"""Writes external.onnx: y = x + w, where w is the last 8 bytes of a y.npy that holds two floats."""

from onnx import TensorProto, helper

w = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[2], data_location=TensorProto.EXTERNAL)
for key, value in {"location": "y.npy", "offset": "128", "length": "8"}.items():
    w.external_data.add(key=key, value=value)
x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 2]) for name in "xy")
graph = helper.make_graph([helper.make_node("Add", ["x", "w"], ["y"])], "external", [x], [y], [w])
with open("external.onnx", "wb") as file:
    file.write(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString())
