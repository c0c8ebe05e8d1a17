"""Writes the files that the tests read. Run it in this folder; it needs NumPy."""

import itertools

import numpy as np

block = np.arange(24).reshape(2, 3, 4)

for version, (endian, mark), order in itertools.product((1, 2, 3), (("little", "<"), ("big", ">")), "CF"):
    with open(f"v{version}_{endian}_{order}.npy", "wb") as file:
        np.lib.format.write_array(file, block.astype(mark + "f4", order=order), (version, 0))

for code in "f8", "i1", "u1", "i2", "u2", "i4", "i8":
    np.save(np.dtype(code).name, block.astype(">" + code, order="F"))

for code in "f2", "c8", "?":
    np.save(np.dtype(code).name, np.zeros(2, code))

np.save("scalar", np.float32(2.5))
np.save("empty", np.zeros((3, 0, 2), "f4"))
np.save("special", np.array([np.nan, np.inf, -np.inf, -0.0, 1e-45], ">f4"))
np.save("text", np.array(["ab"]))
np.save("dates", np.array(["2020-01-01"], "M8[D]"))
np.save("objects", np.array([None]))
np.save("records", np.zeros(2, [("shape", "f4"), ("descr", "i4", (2,))]))
np.savez("archive", block)
with open("two.npy", "wb") as file:
    np.save(file, np.zeros(1, "f4"))
    np.save(file, np.zeros(1, "f4"))
