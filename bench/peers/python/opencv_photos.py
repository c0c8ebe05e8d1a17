"""The resamplings and warps that OpenCV has."""

from functools import partial

import cv2
import numpy as np

from forms import Form, buffer, operator, to_unit_planes
from opencv import OPENCV, WITH_NUMPY

VERSIONS = {}

INTERPOLATIONS = {3: cv2.INTER_NEAREST_EXACT, 4: cv2.INTER_AREA}  # by vision.Resampling


def forms(name, make, width, height):
    """make writes interleaved bytes into its argument dst."""
    out, pixels, planes = buffer((3, height, width)), buffer((height, width, 3), np.uint8), buffer((3, height, width), np.uint8)
    make, channels = partial(make, dst=pixels), list(planes)

    def split():
        cv2.split(make(), channels)
        out[...] = planes
        np.multiply(out, np.float32(1 / 255), out=out)

    yield Form(WITH_NUMPY, name, lambda: to_unit_planes(make().transpose(2, 0, 1), out), out)
    yield Form(WITH_NUMPY, name + ", split", split, out)
    yield Form(OPENCV, name + ", blobFromImage", lambda: cv2.dnn.blobFromImage(make(), 1 / 255))


@operator
def resize_photo(pixels, width, height, resampling, short_side, orientation):
    if resampling in INTERPOLATIONS and not short_side and not orientation:
        yield from forms("resize", partial(cv2.resize, pixels, (width, height), interpolation=INTERPOLATIONS[resampling]), width, height)


@operator
def warp_photo(pixels, matrix, width, height):
    warp, matrix = (cv2.warpPerspective, matrix) if matrix[2, :2].any() else (cv2.warpAffine, matrix[:2])
    yield from forms(warp.__name__, partial(warp, pixels, matrix, (width, height)), width, height)
