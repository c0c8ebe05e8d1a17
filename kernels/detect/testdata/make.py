"""Writes golden.json, beside this file, with torchvision's results on random boxes."""

import json
import pathlib

import torch
from torchvision import ops
from torchvision.models.detection._utils import BoxCoder, SSDMatcher

torch.manual_seed(0)


def random_boxes(n):
    """Corners on a grid of 1/8, so that the inputs are exact in float32."""
    low = torch.randint(0, 160, (n, 2))
    return torch.cat([low, low + torch.randint(40, 160, (n, 2))], 1).double() / 8


anchors, truth = random_boxes(48), random_boxes(5)
scores, classes = torch.randperm(48).double() + 1, torch.randint(0, 2, (48,))
iou = ops.box_iou(truth, anchors)
matches = SSDMatcher(0.4)(iou)
codes = BoxCoder((10, 10, 5, 5)).encode_single(truth[matches.clamp(min=0)], anchors)

golden = {
    "Anchors": anchors,
    "Truth": truth,
    "Scores": scores,
    "Classes": classes,
    "IoU": iou,
    "Matches": matches,
    "Codes": torch.where(matches[:, None] >= 0, codes, 0),
    "Kept": ops.batched_nms(anchors, scores, classes, 0.3),
    "KeptAgnostic": ops.nms(anchors, scores, 0.3),
}
lines = [
    f'"{name}": {json.dumps([round(v, 8) for v in values.flatten().tolist()])}'
    for name, values in golden.items()
]
pathlib.Path(__file__).with_name("golden.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
