"""Writes version 1 of saved quantisers and models from docs/formats.md alone. The files stay as they are for good.

marshal_test.go takes the same steps through the library.
"""

import pathlib
import struct
import zlib

import numpy as np

ABS_MAX, RANGE, MOVING = range(3)
ACTIVATION, WEIGHT = range(2)
TRAINING, FROZEN, INT8 = range(3)
RATE = np.float32(0.9)


def write(name, kind, payload):
    record = b"\x89LNS\r\n\x1a\n" + kind + struct.pack("<IQ", 1, len(payload)) + payload
    pathlib.Path(__file__).with_name(name).write_bytes(record + struct.pack("<I", zlib.crc32(record)))


def config(rule):
    return struct.pack("<BBIf", rule, 8, 3, RATE)


def array(code, values):
    return struct.pack(f"<q{len(values)}{code}", len(values), *values)


def moving_history(observations):
    total = weight = np.float32(1)
    for a in observations:
        total, weight = RATE * total + np.float32(a), RATE * weight + np.float32(1)
    return struct.pack("<fqff", total / weight, len(observations), total, weight)


def model(stage, activation, weight):
    head = config(ABS_MAX) + config(RANGE) + struct.pack("<Bq", stage, 2)
    return head + array("B", b"a") + bytes([ACTIVATION]) + activation + array("B", b"w") + bytes([WEIGHT]) + weight


write("range_v1.bin", b"QNTZ", config(RANGE) + b"\0" + struct.pack("<fq", 2, 4) + array("f", [2, 1, 1]))
write("moving_v1.bin", b"QNTZ", config(MOVING) + b"\1" + moving_history([2, 4]))
ranged, plain = struct.pack("<qfq", 7, 4, 1) + array("f", [0, 4, 0]), struct.pack("<qfq", 7, 0.5, 1)
write("training_v1.bin", b"QMDL", model(TRAINING, ranged, plain))
for name, stage, code in ("frozen_v1.bin", FROZEN, "h"), ("int8_v1.bin", INT8, "b"):
    write(name, b"QMDL", model(stage, struct.pack("<f", 4), struct.pack("<f", 0.5) + array(code, [127, -64, 25])))
