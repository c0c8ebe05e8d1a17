"""The operators that OpenCV has. It has an environment of its own."""

import os
from functools import partial

import cv2
import numpy as np

from forms import Form, buffer, fill_letterbox_margins, letterbox_rows, operator, yolo_candidates

OPENCV, WITH_NUMPY = "OpenCV", "OpenCV and NumPy"
VERSIONS = {OPENCV: cv2.__version__}

cv2.setNumThreads(int(os.environ["OMP_NUM_THREADS"]))


@operator
def where(cond, a, b):
    mask, a, b, out = (row[None] for row in (cond.view(np.uint8), a, b, buffer(a.shape)))

    def masked_copy():
        np.copyto(out, b)
        return cv2.copyTo(a, mask, out)

    yield Form(OPENCV, "copyTo", masked_copy)


@operator
def argsort(x):
    yield Form(OPENCV, "sortIdx", partial(cv2.sortIdx, x, cv2.SORT_EVERY_ROW, buffer(x.shape, np.int32)))


@operator
def edge_pad(x, by):
    out = buffer((len(x), x.shape[1] + 2 * by, x.shape[2] + 2 * by))
    planes = list(zip(x, out))

    def by_planes():
        for source, target in planes:
            cv2.copyMakeBorder(source, by, by, by, by, cv2.BORDER_REPLICATE, target)

    yield Form(OPENCV, "copyMakeBorder", by_planes, out)


def rectangles(corners):
    return np.hstack((corners[:, :2], corners[:, 2:] - corners[:, :2]), dtype=np.float64)


@operator
def nms(boxes, scores, iou):
    yield Form(OPENCV, "NMSBoxes", lambda: cv2.dnn.NMSBoxes(rectangles(boxes), scores, 0, iou))


@operator
def yolov8(head, score, iou):
    def threshold_first():
        anchors, classes, scores, corners = yolo_candidates(head, score)
        kept = cv2.dnn.NMSBoxesBatched(rectangles(corners), scores, classes.astype(np.int32), score, iou)
        return anchors[kept], classes[kept], scores[kept], corners[kept]

    yield Form(WITH_NUMPY, "threshold first", threshold_first)


@operator
def letterbox(image, side, fill):
    top, rows = letterbox_rows(image, side)
    resized, planes = buffer((rows, side, 3), np.uint8), buffer((3, rows, side), np.uint8)
    channels, scale = list(planes), np.float32(1 / 255)
    table = np.arange(256, dtype=np.float32) * scale

    def into_place(out, normalise):
        cv2.resize(image, (side, rows), resized, interpolation=cv2.INTER_LINEAR)
        normalise(out[::-1, top : top + rows])  # its planes in the image's order
        fill_letterbox_margins(out, top, rows, fill)
        return out

    def multiply(inside):
        np.multiply(resized.transpose(2, 0, 1), scale, out=inside)

    def split_and_multiply(inside):
        for channel, plane in zip(cv2.split(resized, channels), inside):
            plane[...] = channel
            plane *= scale

    def split_and_look_up(inside):
        for channel, plane in zip(cv2.split(resized, channels), inside):
            cv2.LUT(channel, table, plane)

    for normalise in multiply, split_and_multiply, split_and_look_up:
        name = "resize, " + normalise.__name__.replace("_and_", ", ").replace("_", " ")
        yield Form(WITH_NUMPY, name, partial(into_place, buffer((3, side, side)), normalise))

    params = cv2.dnn.Image2BlobParams()
    params.scalefactor, params.size, params.swapRB = (1 / 255,) * 3, (side, side), True
    params.paddingmode, params.borderValue = cv2.dnn.DNN_PMODE_LETTERBOX, (fill,) * 3
    yield Form(OPENCV, "blobFromImageWithParams", partial(cv2.dnn.blobFromImageWithParams, image, params))
