"""Writes version 1 of each saved metric from docs/formats.md alone. The files stay as they are for good."""

import pathlib
import struct
import zlib


def save(name, kind, payload):
    record = b"\x89LNS\r\n\x1a\n" + kind + struct.pack("<IQ", 1, len(payload)) + payload
    pathlib.Path(__file__).with_name(name).write_bytes(record + struct.pack("<I", zlib.crc32(record)))


def auc_bin(score, positives, negatives):
    (magnitude,) = struct.unpack("<I", struct.pack("<f", abs(score)))
    return struct.pack("<I2q", 2**31 + (magnitude if score > 0 else -magnitude), positives, negatives)


save("ctr_v1.bin", b"CTRS", struct.pack("<5dq", 0.41, 0.9, 1.7, 1.90644, 1, 2**40 + 3))
save("auc_v1.bin", b"AUCC", struct.pack("<Bq", 0, 3) + auc_bin(-1.5, 0, 1) + auc_bin(0, 1, 1) + auc_bin(0.25, 2, 0))
save("confusion_v1.bin", b"CONF", struct.pack("<Iq4q", 2, 4, 2**40, 1, 2, 3))
