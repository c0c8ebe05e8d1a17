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

for name, size in {"area_smaller": (12, 7), "area_larger": (35, 19)}.items():
    np.save(here / f"{name}.npy", cv2.resize(bgr.astype(np.float32), size, interpolation=cv2.INTER_AREA))

corners = np.float32([[3, -2], [31, 4], [25, 15], [-1, 18]]), np.float32([[0, 0], [16, 0], [16, 9], [0, 9]])
matrices = np.array([np.vstack([cv2.getRotationMatrix2D((9, 4), 25, 0.7), [0, 0, 1]]), cv2.getPerspectiveTransform(*corners)])
np.save(here / "matrices.npy", matrices)
warps = []
for flags in cv2.INTER_LINEAR, cv2.INTER_NEAREST:
    for warp, matrix in (cv2.warpAffine, matrices[0, :2]), (cv2.warpPerspective, matrices[1]):
        warps.append(warp(bgr.astype(np.float32), matrix, (16, 9), flags=flags, borderValue=(10, 120, 250)))
np.save(here / "warps.npy", np.array(warps))
