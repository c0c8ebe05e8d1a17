"""Writes the golden files of Pillow and torchvision: python pillow.py

pillow_source.npy has black and white blocks with some noise, which the cubic overshoots. A row of pillow_cases.npy
is the source's width and height, the tensor's, Resampling, Orientation, ShortSide (−1 to stretch) and Grey.
pillow_levels.npy has the interleaved results, one after the other.
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from torchvision.transforms import functional

here = Path(__file__).parent
random = np.random.default_rng(5)
FILTERS = {1: Image.Resampling.BILINEAR, 2: Image.Resampling.BICUBIC, 3: Image.Resampling.NEAREST}

source = np.where(random.random(4099) < 0.2, random.integers(0, 256, 4099), 255 * random.integers(0, 2, 4099)).astype(np.uint8)
cases = [(23, 14, 9, 6, f, o, -1, 0) for f in FILTERS for o in range(1, 9)]
cases += [(5, 4, 11, 9, 2, o, -1, 0) for o in range(1, 9)]
for f in FILTERS:
    cases += [(w, h, x, y, f, o, -1, 0) for o in (1, 6) for w, h, x, y in [(4, 450, 7, 9), (450, 4, 9, 7), (5000, 3, 3, 5), (1, 1, 3, 2), (6, 14, 21, 3), (700, 600, 13, 11)]]
    cases += [(23, 14, 9, 6, f, 7, -1, 1)]
    cases += [(w, h, 6, 5, f, o, short, 0) for w, h, o, short in [(37, 20, 1, 8), (20, 39, 2, 7), (41, 20, 8, 9), (30, 11, 3, 3), (11, 30, 5, 4), (9, 9, 6, 2)]]

levels = []
for width, height, x, y, resampling, orientation, short, grey in cases:
    picture = Image.fromarray(np.resize(source, (height, width, 3)))
    picture.getexif()[0x0112] = orientation
    picture = ImageOps.exif_transpose(picture).convert("L" if grey else "RGB")
    if short < 0:
        picture = picture.resize((x, y), FILTERS[resampling])
    else:
        picture = functional.center_crop(functional.resize(picture, short, FILTERS[resampling]), (y, x))
    levels.append(np.asarray(picture).ravel())

np.save(here / "pillow_source.npy", source)
np.save(here / "pillow_cases.npy", np.array(cases, np.int32))
np.save(here / "pillow_levels.npy", np.concatenate(levels))
