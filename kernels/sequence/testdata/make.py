"""Writes golden.json. It needs PyTorch, transformers and sentence-transformers, and LANES_DATA.

Inputs are multiples of 1/8, which float32 holds exactly and which tie often. null stands for -Inf.
"""

import itertools
import json
import math
import os
import pathlib

import numpy as np
import torch
from sentence_transformers.models import Normalize, Pooling
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

torch.set_default_dtype(torch.float64)
torch.manual_seed(0)


def draw(*shape):
    return (torch.randn(shape) * 8).round() / 8


def array(x):
    values = x.double().flatten().tolist()
    return {"Shape": list(x.shape), "Data": [None if v == -math.inf else float(f"{v:.9g}") for v in values]}


def warp(x, temperature, k, p):
    order = x.argsort(descending=True, stable=True)
    x = TemperatureLogitsWarper(float(temperature))(None, x)
    x = TopKLogitsWarper(k)(None, x) if k else x
    x = TopPLogitsWarper(p)(None, x) if p else x
    # The warper's sort is not stable, so it says how many of equal tokens stay, but not which: take the first.
    return x.scatter(-1, order, x.sort(descending=True).values).softmax(-1)


def options(temperature, k, p):
    return {"Temperature": temperature, "TopK": k, "TopP": p}


logits = draw(2, 40)
logits[1] = logits[1].round().masked_fill(torch.rand(40) < 0.3, -math.inf)
settings = [(1, 0, 0), (0.7, 5, 0), (2, 35, 0), (1, 99, 1e-6), (1, 0, 0.5), (0.5, 0, 0.9), (1.5, 12, 0.8)]
sampling = [{"Options": options(*s), "Want": array(warp(logits, *s))} for s in settings]

# A segmenter's 115,200 logits stand in for a large vocabulary.
real = torch.from_numpy(np.load(pathlib.Path(os.environ["LANES_DATA"], "seg_road/logits.npy"))).double().view(1, -1)
real_sampling = []
for s in [(1, 50, 0), (0.1, 0, 0.9), (0.7, 0, 0.5), (1, 0, 0.95), (0.3, 5000, 0.8)]:
    p = warp(real, *s)[0]
    kept = p.nonzero()
    real_sampling.append({"Options": options(*s), "Kept": len(kept), "SumOfKept": kept.sum().item(), "Peak": p.max().item()})

tokens = draw(4, 6, 19)
mask = torch.tensor([[1, 1, 1, 1, 0, 0], [0, 0, 1, 1, 1, 1], [1, 0, 1, 1, 0, 1], [0, 0, 0, 0, 0, 0]])
features = Pooling(19, "mean")({"token_embeddings": tokens, "attention_mask": mask})
pooled = features["sentence_embedding"]
normalized = Normalize()(features)["sentence_embedding"]

scores = draw(4, 3, 6)
softmax = torch._safe_softmax(scores.masked_fill(mask[:, None] == 0, -math.inf), -1)


def transcript(probabilities, blank):
    """The rule of PaddleOCR's CTCLabelDecode: a run has the confidence of its first step."""
    runs = itertools.groupby(enumerate(probabilities.numpy().argmax(-1).tolist()), key=lambda pair: pair[1])
    firsts = [next(run) for best, run in runs if best != blank]
    symbols = [{"Class": c, "Step": t, "Confidence": probabilities[t, c].item()} for t, c in firsts]
    return {"Symbols": symbols, "Confidence": np.mean([s["Confidence"] for s in symbols] or [0])}


frames, lengths = draw(3, 16, 3), [16, 9, 0]
ctc = {blank: [transcript(x[:n].softmax(-1), blank % 3) for x, n in zip(frames, lengths)] for blank in (0, 1, -1)}

arrays = dict(Logits=logits, Tokens=tokens, Mask=mask, Pooled=pooled, Normalized=normalized, Scores=scores, Softmax=softmax, Frames=frames)
golden = {name: array(x) for name, x in arrays.items()} | dict(Sampling=sampling, RealSampling=real_sampling, Lengths=lengths, CTC=ctc)
lines = (f"{json.dumps(name)}: {json.dumps(value, separators=(',', ':'))}" for name, value in golden.items())
pathlib.Path(__file__).with_name("golden.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
