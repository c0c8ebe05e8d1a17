"""Writes heads.json, beside this file, with the results of transformers, Ultralytics and PyTorch on random heads."""

import json
import pathlib
from types import SimpleNamespace

import torch
import torch.nn.functional as F
import transformers
from torchvision import ops
from torchvision.models.detection.anchor_utils import DefaultBoxGenerator
from ultralytics.utils.ops import process_mask_native, scale_masks

TIE = 1e-4  # a pixel that is decided by less is written as "?"


def numbers(x):
    return [round(v, 8) for v in x.flatten().tolist()]


def array(x):
    return {"Shape": list(x.shape), "Data": x.flatten().tolist()}


def normal(*shape):
    """Multiples of 1/64, which are short and exact."""
    return (torch.randn(shape) * 64).round() / 64


def rectangle(x0, y0, x1, y1):
    return {"Min": {"X": x0, "Y": y0}, "Max": {"X": x1, "Y": y1}}


def frame(size, photo, content):
    return {"InputWidth": size[0], "InputHeight": size[1], "Source": rectangle(0, 0, *photo), "Content": rectangle(*content)}


def picture(labels, is_tie):
    """A letter for each pixel, from "a" for 0."""
    return "".join(map(chr, torch.where(is_tie, ord("?"), labels + ord("a")).flatten().tolist()))


def detr(processor, logits, boxes, decoder, **options):
    size = [(decoder["InputHeight"], decoder["InputWidth"])]
    outputs = SimpleNamespace(logits=logits, pred_boxes=boxes)
    found = processor().post_process_object_detection(outputs, decoder["Score"], size, **options)[0]
    order = found["scores"].argsort(descending=True, stable=True)
    return {
        "Decoder": decoder, "Logits": array(logits), "Boxes": array(boxes), "Classes": found["labels"][order].tolist(),
        "Scores": numbers(found["scores"][order]), "Found": numbers(found["boxes"][order]),
    }


def letterbox(size, photo):
    gain = min(size[0] / photo[0], size[1] / photo[1])
    width, height = round(photo[0] * gain), round(photo[1] * gain)
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    return left, top, left + width, top + height


def masks(prototypes, coefficients, boxes, size, photo):
    inside = process_mask_native(prototypes, coefficients, boxes, photo[::-1])
    sums = scale_masks(torch.einsum("nk,khw->nhw", coefficients, prototypes)[None], photo[::-1])[0]
    return {
        "Frame": frame(size, photo, letterbox(size, photo)), "Prototypes": array(prototypes), "Coefficients": array(coefficients),
        "Boxes": numbers(boxes), "Want": picture(inside.long(), sums.abs() < TIE),
    }


def label_map(logits, size, photo, content):
    """The content must lie on whole cells."""
    x0, y0, x1, y1 = (v * logits.shape[-1 - i % 2] // size[i % 2] for i, v in enumerate(content))
    large = F.interpolate(logits[..., y0:y1, x0:x1].double(), photo[::-1], mode="bilinear")[0]
    best = large.topk(2, 0).values
    return {"Frame": frame(size, photo, content), "Logits": array(logits), "Want": picture(large.argmax(0), best[0] - best[1] < TIE)}


def overlaps(a, b):
    measures = {"GIoU": ops.generalized_box_iou, "DIoU": ops.distance_box_iou, "CIoU": ops.complete_box_iou}
    return {"A": array(a), "B": array(b), "Want": {name: numbers(f(a.double(), b.double())) for name, f in measures.items()}}


def random_boxes(n, width, height):
    corners = (torch.rand(n, 2, 2) * torch.tensor([width, height]) * 8).round() / 8
    return corners.sort(1).values.reshape(n, 4)


def anchor_centers():
    """Those of a map of 3 rows and 5 columns, in an input of 100×90."""
    images = SimpleNamespace(tensors=torch.zeros(1, 3, 90, 100), image_sizes=[(90, 100)])
    corners = DefaultBoxGenerator([[2]], clip=False)(images, [torch.zeros(1, 1, 3, 5)])[0]
    return numbers(ops.box_convert(corners, "xyxy", "cxcywh")[:, :2])


def write(path, golden):
    lines = [f'"{name}": {json.dumps(value, separators=(",", ":"))}' for name, value in golden.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main():
    torch.manual_seed(0)
    logits, boxes = (torch.randperm(120).view(1, 20, 6) - 90) / 16, torch.randint(1, 64, (1, 20, 4)) / 64
    size = {"InputWidth": 640, "InputHeight": 480}
    a = random_boxes(6, 40, 40)
    photos = [(37, 23), (21, 34), (40, 40), (47, 29), (11, 7)]
    write(pathlib.Path(__file__).with_name("heads.json"), {
        "DETR": [
            detr(transformers.DetrImageProcessor, logits, boxes, {"Scoring": 0, "Score": 0.4, **size}),
            detr(transformers.DeformableDetrImageProcessor, logits, boxes, {"Scoring": 1, "Score": 0.3, "Limit": 7, **size}, top_k=7),
            detr(transformers.RTDetrImageProcessor, logits, boxes, {"Scoring": 1, "Score": 0.3, "Limit": 20, **size}),
            detr(transformers.RTDetrImageProcessor, logits, boxes, {"Scoring": 1, "Score": 0.75, "Limit": 20, **size}),
        ],
        "Masks": [
            masks(normal(3, 8, 8), normal(2, 3), torch.cat([torch.tensor([[0, 0, *photo]]), random_boxes(1, *photo)]), (32, 32), photo)
            for photo in photos
        ],
        "LabelMaps": [
            label_map(normal(1, 5, 6, 8), (32, 24), (45, 31), (0, 0, 32, 24)),
            label_map(normal(1, 3, 8, 8), (32, 32), (40, 20), (0, 8, 32, 24)),
            label_map(normal(1, 2, 12, 12), (12, 12), (5, 7), (0, 0, 9, 12)),
        ],
        "Overlaps": [overlaps(a, torch.cat([a[:2], random_boxes(15, 40, 40)]))],
        "AnchorCenters": anchor_centers(),
    })


if __name__ == "__main__":
    main()
