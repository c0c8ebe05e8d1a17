"""Writes the golden files of this folder with OpenCV: python golden.py"""

from pathlib import Path

import cv2
import numpy as np

here = Path(__file__).parent
random = np.random.default_rng(4)

bgr = random.integers(0, 256, (17, 29, 3), np.uint8)
np.save(here / "bgr.npy", bgr)
for name, size in {"smaller": (12, 7), "larger": (35, 19)}.items():
    np.save(here / f"{name}.npy", cv2.resize(bgr.astype(np.float32), size, interpolation=cv2.INTER_LINEAR))

nv12 = random.integers(0, 256, (12, 36), np.uint8)  # 36 by 8 pixels
np.save(here / "nv12.npy", nv12)
np.save(here / "nv12_rgb.npy", cv2.cvtColor(nv12, cv2.COLOR_YUV2RGB_NV12))
