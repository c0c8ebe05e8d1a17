"""From a model's outputs to results, losses and metrics in NumPy, PyTorch, torchvision and ONNX Runtime."""

from functools import partial

import numpy as np
import torch
from onnx.helper import make_node
from torch.nn import functional

from domain import VISION, vision_ops
from forms import Form, buffer, operator
from runtimes import NUMPY, TORCH, bound, tensor, tensors

VERSIONS = {}


def with_gradient(loss, x):
    leaf = x.detach().requires_grad_()
    with torch.enable_grad():
        value = loss(leaf)
        return value.detach(), torch.autograd.grad(value, leaf)[0]


@operator
def detr(logits, boxes, side):
    queries, classes = logits.shape

    def decode(best):
        at, kind = np.divmod(best, classes)
        centre, half = boxes[at, :2], boxes[at, 2:] / 2
        return at, kind, 1 / (1 + np.exp(-logits.take(best))), np.concatenate((centre - half, centre + half), 1) * np.float32(side)

    def with_partition(flat):
        best = flat.argpartition(-queries)[-queries:]
        return decode(best[(-flat[best]).argsort()])

    flat = logits.ravel()
    yield Form(NUMPY, "argpartition", partial(with_partition, flat))
    yield Form(f"{TORCH} and {NUMPY}", "topk", partial(lambda x: decode(x.topk(queries).indices.numpy()), *tensors(flat)))


@operator
def masks(prototypes, coefficients, boxes, width, height):
    stride, corners = width // prototypes.shape[2], boxes.astype(int).tolist()
    top = (width - height) // 2 // stride
    cells, weights = tensors(prototypes[:, top : top + height // stride].copy(), coefficients)

    def weighed():
        return (weights @ cells.flatten(1)).view(-1, *cells.shape[1:])

    def whole():
        large = functional.interpolate(weighed()[None], (height, width), mode="bilinear")[0].numpy()
        return [mask[y0:y1, x0:x1] > 0 for mask, (x0, y0, x1, y1) in zip(large, corners)]

    def in_boxes():
        found = []
        for small, (x0, y0, x1, y1) in zip(weighed(), corners):
            x, y = max(0, x0 // stride - 1), max(0, y0 // stride - 1)
            part = small[None, None, y : y1 // stride + 2, x : x1 // stride + 2]
            large = functional.interpolate(part, scale_factor=stride, mode="bilinear")[0, 0].numpy()
            found.append(large[y0 - y * stride : y1 - y * stride, x0 - x * stride : x1 - x * stride] > 0)
        return found

    yield Form(TORCH, "interpolate", whole)
    yield Form(TORCH, "interpolate in each box", in_boxes)


@operator
def label_map(logits, stride):
    def enlarged(layout):
        return functional.interpolate(source.contiguous(memory_format=layout), scale_factor=stride, mode="bilinear")[0]

    source = torch.from_numpy(logits)[None]
    yield Form(TORCH, "interpolate, max", lambda: enlarged(torch.contiguous_format).max(0).indices)
    yield Form(f"{TORCH} and {NUMPY}", "channels last", lambda: enlarged(torch.channels_last).permute(1, 2, 0).numpy().argmax(2))
    nodes = [make_node("Resize", ["x", "", "scales"], ["large"], mode="linear"), make_node("ArgMax", ["large"], ["y"], axis=1, keepdims=0)]
    labels = buffer((1, stride * logits.shape[1], stride * logits.shape[2]), np.int64)
    yield bound(nodes, {"x": logits[None]}, {"y": labels}, {"scales": np.float32([1, 1, stride, stride])})


@operator
def ciou(a, b):
    yield Form(VISION, "complete_box_iou", partial(vision_ops().complete_box_iou, *tensors(a, b)))


@operator
def ciou_loss(predicted, targets):
    x, y = tensors(predicted, targets)
    loss = partial(vision_ops().complete_box_iou_loss, boxes2=y, reduction="sum")
    yield Form(VISION, "autograd", partial(with_gradient, loss, x))


@operator
def smoothed_cross_entropy(logits, labels, smoothing):
    x, target = tensors(logits, labels)
    index, kept, spread = target[:, None], 1 - smoothing, smoothing / logits.shape[1]
    minus_kept = torch.full(index.shape, -kept)

    def in_place(out):
        torch.log_softmax(x, 1, out=out)
        return -kept * out.gather(1, index).sum() - spread * out.sum(), out.exp_().sub_(spread).scatter_add_(1, index, minus_kept)

    loss = partial(functional.cross_entropy, target=target, label_smoothing=smoothing, reduction="sum")
    yield Form(TORCH, "autograd", partial(with_gradient, loss, x))
    yield Form(TORCH, "log_softmax, in place", partial(in_place, tensor(x.shape)))


@operator
def ctc(scores):
    def decode():
        best = scores.argmax(2)
        kept = best != 0
        kept[:, 1:] &= best[:, 1:] != best[:, :-1]
        return best[kept], np.take_along_axis(scores, best[..., None], 2)[..., 0][kept]

    yield Form(NUMPY, "argmax", decode)


@operator
def chances(logits, temperature, k, p):
    x, out = logits[0], buffer(logits.size)

    def nucleus(best):
        """Takes the largest logits in falling order."""
        odds = np.exp((best - best[0]) / np.float32(temperature))
        totals = odds.cumsum(dtype=np.float64)
        n = totals.searchsorted(p * totals[-1]) + 1
        kept = np.flatnonzero(x >= best[n - 1])
        out.fill(0)
        out[kept] = np.exp((x[kept] - best[0]) / np.float32(temperature)) / totals[n - 1]
        return out

    if k:
        yield Form(NUMPY, "partition", lambda: nucleus(np.sort(np.partition(x, -k)[-k:])[::-1]))
        yield Form(f"{TORCH} and {NUMPY}", "topk", partial(lambda x: nucleus(x.topk(k).values.numpy()), *tensors(x)))
    else:
        yield Form(NUMPY, "sort", lambda: nucleus(np.sort(x)[::-1]))


@operator
def embeddings(tokens, mask):
    def in_numpy():
        sums = (mask[:, None].astype(np.float32) @ tokens)[:, 0]
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    yield Form(NUMPY, "matmul", in_numpy)
    yield Form(TORCH, "bmm", partial(lambda x, m: functional.normalize(m[:, None].float().bmm(x)[:, 0]), *tensors(tokens, mask)))


@operator
def masked_softmax(scores, mask):
    """No row is wholly masked, so the peers need not look for one."""

    def in_torch(x, mask, out):
        bias = torch.where(mask == 0, -torch.inf, 0)[:, None, None]
        return torch.softmax(torch.add(x, bias, out=out), -1, out=out)

    yield Form(TORCH, "add, softmax", partial(in_torch, *tensors(scores, mask), tensor(scores.shape)))
    nodes = [make_node("Where", ["counts", "zero", "never"], ["bias"]), make_node("Add", ["x", "bias"], ["sum"]), make_node("Softmax", ["sum"], ["y"])]
    inputs = {"x": scores, "counts": mask.astype(bool)[:, None, None]}
    yield bound(nodes, inputs, {"y": buffer(scores.shape)}, {"zero": np.float32(0), "never": np.float32(-np.inf)})


@operator
def auc(scores, labels):
    def by_ranks():
        positive = labels == 1
        high, low = np.sort(scores[positive]), np.sort(scores[~positive])
        return (low.searchsorted(high, "left").sum() + low.searchsorted(high, "right").sum()) / 2 / len(high) / len(low)

    yield Form(NUMPY, "sort, searchsorted", by_ranks)


@operator
def confusion(predictions, labels, classes, ignored):
    def count(cells):
        np.add(np.multiply(labels, classes, out=cells), predictions, out=cells)
        return np.bincount(cells, minlength=(ignored + 1) * classes)[: classes * classes]

    yield Form(NUMPY, "bincount", partial(count, buffer(labels.shape, labels.dtype)))
