"""Has ONNX Runtime's quantisers write an int8 model: quantize.py static|dynamic MODEL OUT INPUT.npy..."""

import logging
import sys

import numpy as np
import onnx
from onnxruntime import quantization


class OneSample(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.samples = iter([feeds])

    def get_next(self):
        return next(self.samples, None)


def main():
    logging.disable(logging.WARNING)  # its advice for each file
    method, source, out, *inputs = sys.argv[1:]
    model = onnx.load(source)
    if method == "dynamic":
        quantization.quantize_dynamic(model, out)
        return
    feeds = {declared.name: np.load(path) for declared, path in zip(model.graph.input, inputs, strict=True)}
    if "attention_mask" in feeds:  # with a hidden token in their range, all scores would round to one step
        feeds["attention_mask"].fill(1)
    quantization.quantize_static(model, out, OneSample(feeds), per_channel=True, activation_type=quantization.QuantType.QUInt8)


if __name__ == "__main__":
    main()
