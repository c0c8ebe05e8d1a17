"""Writes version 1 of saved CTR sums from docs/formats.md alone. The file stays as it is for good."""

import pathlib
import struct
import zlib

payload = struct.pack("<5dq", 0.41, 0.9, 1.7, 1.90644, 1, 2**40 + 3)
record = b"\x89LNS\r\n\x1a\nCTRS" + struct.pack("<IQ", 1, len(payload)) + payload
pathlib.Path(__file__).with_name("ctr_v1.bin").write_bytes(record + struct.pack("<I", zlib.crc32(record)))
