"""The resamplings and warps that Pillow has. It is given its own kind of image, ready made."""

import numpy as np
import PIL
from PIL import Image

from forms import Form, buffer, operator, to_unit_planes

PILLOW = "Pillow"
VERSIONS = {PILLOW: PIL.__version__}

# By vision.Resampling and vision.Orientation.
FILTERS = {1: Image.Resampling.BILINEAR, 2: Image.Resampling.BICUBIC, 3: Image.Resampling.NEAREST}
TURNS = {0: None, 6: Image.Transpose.ROTATE_270}


def forms(name, make, width, height):
    out = buffer((3, height, width))

    def by_bands():
        for band, plane in zip(make().split(), out):
            to_unit_planes(np.asarray(band), plane)

    yield Form(PILLOW, name, lambda: to_unit_planes(np.asarray(make()).transpose(2, 0, 1), out), out)
    yield Form(PILLOW, name + ", split", by_bands, out)


@operator
def resize_photo(pixels, width, height, resampling, short_side, orientation):
    if resampling not in FILTERS:
        return
    picture, turn, resampling = Image.fromarray(pixels), TURNS[orientation], FILTERS[resampling]

    def resize():
        upright = picture if turn is None else picture.transpose(turn)
        if not short_side:
            return upright.resize((width, height), resampling)
        x, y = (int(short_side * side / min(upright.size)) for side in upright.size)
        left, top = round((x - width) / 2), round((y - height) / 2)
        box = np.array([left, top, left + width, top + height]) * np.tile(np.divide(upright.size, (x, y)), 2)
        return upright.resize((width, height), resampling, tuple(box))  # only what the crop keeps

    yield from forms("resize", resize, width, height)


@operator
def warp_photo(pixels, matrix, width, height):
    picture, half = Image.fromarray(pixels), np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])  # its whole coordinates are corners
    back = half @ np.linalg.inv(half @ matrix)
    method = Image.Transform.PERSPECTIVE if matrix[2, :2].any() else Image.Transform.AFFINE
    terms = (back / back[2, 2]).ravel()[:8].tolist()
    yield from forms("transform", lambda: picture.transform((width, height), method, terms, Image.Resampling.BILINEAR), width, height)
