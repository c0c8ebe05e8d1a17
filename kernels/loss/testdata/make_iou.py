"""Writes iou.json, beside this file, with torchvision's IoU losses and their gradients on random boxes."""

import json
import pathlib

import torch
from torchvision import ops

LOSSES = {"GIoU": ops.generalized_box_iou_loss, "DIoU": ops.distance_box_iou_loss, "CIoU": ops.complete_box_iou_loss}


def write(path, boxes, targets):
    golden = {"Boxes": boxes.flatten().tolist(), "Targets": targets.flatten().tolist(), "Terms": {}, "Grads": {}}
    for name, loss in LOSSES.items():
        x = boxes.double().requires_grad_()
        terms = loss(x, targets.double())
        terms.sum().backward()
        for key, values in ("Terms", terms), ("Grads", x.grad):
            golden[key][name] = [round(v, 13) for v in values.flatten().tolist()]
    path.write_text("{\n" + ",\n".join(f'"{name}": {json.dumps(value)}' for name, value in golden.items()) + "\n}\n")


def random_boxes(n):
    """On a coarse grid, so that edges often meet."""
    low = torch.randint(0, 5, (n, 2))
    return torch.cat([low, low + torch.randint(1, 6, (n, 2))], 1) / 4


if __name__ == "__main__":
    torch.manual_seed(0)
    boxes, targets = random_boxes(27), random_boxes(27)
    boxes[0] = targets[0]
    boxes[1] = boxes[1, [2, 1, 0, 3]]  # flipped
    boxes[2, 2] = boxes[2, 0]  # no width
    write(pathlib.Path(__file__).with_name("iou.json"), boxes, targets)
