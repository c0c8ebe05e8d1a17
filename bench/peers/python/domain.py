"""Detection, losses, quantisation and pose in NumPy, PyTorch, torchvision and ONNX Runtime."""

from functools import partial
from importlib.metadata import version

import numpy as np
import torch
from onnx.helper import make_node
from torch.nn import functional

from forms import Form, buffer, fill_letterbox_margins, letterbox_rows, operator, yolo_candidates
from hot_paths import count_rows, hardest
from runtimes import NUMPY, ONNX, TORCH, onnx_operator, session, tensor, tensors

VISION = "torchvision"
VERSIONS = {VISION: version(VISION)}


def vision_ops():
    import torchvision  # takes seconds, which a race of other rows is spared

    return torchvision.ops


@operator
def multibox_loss(logits, boxes, targets, labels, ratio):
    images, anchors, classes = logits.shape

    def with_topk(logits, boxes, targets, labels, out):
        loss = torch.log_softmax(logits, 2, out=out).gather(2, labels[..., None])[..., 0].neg_()
        at = (labels > 0).nonzero(as_tuple=True)
        counts = ratio * torch.bincount(at[0], minlength=images)[:, None]
        cls = torch.zeros(images).index_add_(0, at[0], loss[at])
        loss[at] = 0
        most = int(counts.max())
        cls += (loss.topk(most).values * (torch.arange(most) < counts)).sum(1)
        errors = functional.smooth_l1_loss(boxes[at], targets[at], reduction="none").sum(1)
        box = torch.zeros(images).index_add_(0, at[0], errors)
        return (cls + box) / len(errors), cls / len(errors), box / len(errors)

    wide_labels = labels.astype(np.int64)  # the type that PyTorch indexes with
    yield Form(TORCH, "topk", partial(with_topk, *tensors(logits, boxes, targets, wide_labels), tensor(logits.shape)))

    log_softmax = onnx_operator("LogSoftmax", [logits], [buffer(logits.shape)], axis=2)
    starts = np.arange(0, logits.size, classes).reshape(images, anchors)

    def with_partition():
        log_softmax.call()
        loss = -log_softmax.outputs[0].take(starts + labels)
        positive = labels > 0
        counts, at = ratio * count_rows(positive), np.divmod(np.flatnonzero(positive), anchors)
        mined = hardest(loss, positive, counts)
        cls = np.bincount(at[0], loss[at], images) + mined.sum(1, where=np.arange(mined.shape[1]) < counts[:, None])
        error = np.abs(boxes[at] - targets[at])
        box = np.bincount(at[0], np.where(error > 1, error - 0.5, error * error / 2).sum(1), images)
        return [(part / len(error)).astype(np.float32) for part in (cls + box, cls, box)]

    yield Form(f"{ONNX} and {NUMPY}", "LogSoftmax, partition", with_partition)


@operator
def nms(boxes, scores, iou):
    vision_ops()
    yield Form(VISION, "nms", partial(torch.ops.torchvision.nms, *tensors(boxes, scores), iou))

    inputs = {"boxes": boxes[None], "scores": scores[None, None]}
    constants = {"limit": [len(boxes)], "iou": np.float32([iou])}
    node = make_node("NonMaxSuppression", [*inputs, *constants], ["kept"])
    model = session([node], inputs, {"kept": np.empty((0, 3), np.int64)}, constants)
    yield Form(ONNX, node.op_type, lambda: model.run(None, inputs)[0][:, 2])


@operator
def yolov8(head, score, iou):
    vision_ops()

    def suppress(anchors, classes, scores, corners):
        apart = corners + classes[:, None].astype(np.float32) * 4096  # so that classes never overlap
        kept = torch.ops.torchvision.nms(*tensors(apart, scores), iou).numpy()
        return anchors[kept], classes[kept], scores[kept], corners[kept]

    yield Form(f"{NUMPY} and {VISION}", "threshold first", lambda: suppress(*yolo_candidates(head, score)))

    def in_torch(head):
        best = head[4:].amax(0)
        anchors = (best > score).nonzero()[:, 0]
        columns = head[:, anchors]
        centre, half = columns[:2], columns[2:4] / 2
        corners = torch.cat((centre - half, centre + half)).T.contiguous()
        return suppress(*(t.numpy() for t in (anchors, columns[4:].argmax(0), best[anchors], corners)))

    yield Form(f"{TORCH} and {VISION}", "threshold first", partial(in_torch, *tensors(head)))


@operator
def letterbox(image, side, fill):
    top, rows = letterbox_rows(image, side)
    out = buffer((3, side, side))
    source, inside = torch.from_numpy(image).permute(2, 0, 1)[None], torch.from_numpy(out[:, top : top + rows])

    def on_bytes():
        resized = functional.interpolate(source, (rows, side), mode="bilinear")[0]
        for plane in range(3):
            inside[plane].copy_(resized[2 - plane]).mul_(1 / 255)
        fill_letterbox_margins(out, top, rows, fill)

    yield Form(TORCH, "interpolate on bytes", on_bytes, out)


@operator
def iou(a, b):
    def on_columns(library, a, b, out, height, spare):
        ax0, ay0, ax1, ay1 = (column[:, None] for column in a)
        bx0, by0, bx1, by1 = b
        for extent, a0, a1, b0, b1 in (out, ax0, ax1, bx0, bx1), (height, ay0, ay1, by0, by1):
            library.minimum(a1, b1, out=extent)
            extent -= library.maximum(a0, b0, out=spare)
            library.clip(extent, 0, None, out=extent)
        out *= height
        library.add((ax1 - ax0) * (ay1 - ay0), (bx1 - bx0) * (by1 - by0), out=spare)
        spare -= out
        out /= spare
        return out

    shape = len(a), len(b)
    arrays, scratch = [buffer(shape) for _ in range(3)], [tensor(shape) for _ in range(3)]
    turned, out = [buffer(shape[::-1]) for _ in range(3)], buffer(shape)
    first, second = tensors(a, b)
    yield Form(NUMPY, "in place on columns", lambda: on_columns(np, a.T.copy(), b.T.copy(), *arrays))
    yield Form(
        NUMPY, "in place, transposed", lambda: np.copyto(out, on_columns(np, b.T.copy(), a.T.copy(), *turned).T), out
    )
    yield Form(
        TORCH, "in place on columns", lambda: on_columns(torch, first.T.contiguous(), second.T.contiguous(), *scratch)
    )
    yield Form(VISION, "box_iou", partial(vision_ops().box_iou, first, second))


@operator
def cross_entropy(logits, labels):
    x, target = tensors(logits, labels)
    index, share = target[:, None], 1 / labels.size
    minus_share = torch.full(index.shape, -share)

    def by_autograd():
        leaf = x.detach().requires_grad_()
        with torch.enable_grad():
            value = functional.cross_entropy(leaf, target)
            return value.detach(), torch.autograd.grad(value, leaf)[0]

    def from_log_softmax(out):
        torch.log_softmax(x, 1, out=out)
        return -out.gather(1, index).mean(), out.exp_().mul_(share).scatter_add_(1, index, minus_share)

    def in_steps(out):
        shifted = torch.sub(x, x.amax(1, keepdim=True), out=out).gather(1, index)
        sums = out.exp_().sum(1, keepdim=True)
        out.mul_(share / sums).scatter_add_(1, index, minus_share)
        return (sums.log_() - shifted).mean(), out

    yield Form(TORCH, "cross_entropy, autograd", by_autograd)
    yield Form(TORCH, "log_softmax, in place", partial(from_log_softmax, tensor(x.shape)))
    yield Form(TORCH, "in steps, in place", partial(in_steps, tensor(x.shape)))


@operator
def fake_quantise(x, levels):
    source, out, result = torch.from_numpy(x), buffer(x.shape), tensor(x.shape)

    def in_numpy():
        step = max(x.max(), -x.min()) / np.float32(levels)
        np.rint(np.multiply(x, 1 / step, out=out), out=out)
        return np.multiply(out, step, out=out)

    def torch_step():
        low, high = source.aminmax()
        return max(-float(low), float(high)) / levels

    def in_torch():
        step = torch_step()
        return torch.mul(source, 1 / step, out=result).round_().mul_(step)

    def built_in():
        return torch.fake_quantize_per_tensor_affine(source, torch_step(), 0, -levels, levels)

    yield Form(NUMPY, "in place", in_numpy)
    yield Form(TORCH, "in place", in_torch)
    yield Form(TORCH, "fake_quantize_per_tensor_affine", built_in)


@operator
def heatmap_peaks(heatmaps):
    width = heatmaps.shape[3]
    maps = heatmaps.reshape(-1, heatmaps.shape[2] * width)
    rows, source = np.arange(len(maps)), torch.from_numpy(maps)

    def peaks(at):  # every peak is positive here, so none has to be moved to (0, 0)
        coords = np.empty((len(maps), 2), np.float32)
        coords[:, 1], coords[:, 0] = np.divmod(at, width)
        return coords, maps[rows, at]

    arg_max = onnx_operator("ArgMax", [maps], [buffer(len(maps), np.int64)], axis=1, keepdims=0)

    def in_onnx():
        arg_max.call()
        return peaks(arg_max.outputs[0])

    yield Form(NUMPY, "argmax", lambda: peaks(maps.argmax(1)))
    yield Form(TORCH, "max", lambda: peaks(source.max(1).indices.numpy()))
    yield Form(ONNX, "ArgMax", in_onnx)
