"""Writes the race's PyTorch models, with seeded random weights, as ONNX files: export.py FOLDER NAME..."""

import math
import os
import sys
import warnings
from typing import Callable, NamedTuple

import torch
import torchvision
from torch import nn
from torch.nn import functional as F


class SelfAttention(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads, self.head_size = heads, width // heads
        self.query, self.key, self.value, self.dense = (nn.Linear(width, width) for _ in range(4))

    def by_head(self, x):
        return x.view(x.size()[:-1] + (self.heads, self.head_size)).permute(0, 2, 1, 3)

    def forward(self, x, mask):
        query, key, value = (self.by_head(layer(x)) for layer in (self.query, self.key, self.value))
        scores = torch.matmul(query, key.transpose(-1, -2)) / math.sqrt(self.head_size) + mask
        context = torch.matmul(scores.softmax(dim=-1), value).permute(0, 2, 1, 3).contiguous()
        return self.dense(context.view(context.size()[:-2] + (self.heads * self.head_size,)))


class EncoderLayer(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.attention, self.attention_norm = SelfAttention(width, heads), nn.LayerNorm(width, eps=1e-12)
        self.intermediate, self.output = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.output_norm = nn.LayerNorm(width, eps=1e-12)

    def forward(self, x, mask):
        x = self.attention_norm(self.attention(x, mask) + x)
        return self.output_norm(self.output(F.gelu(self.intermediate(x))) + x)


class Bert(nn.Module):
    """Takes the steps of Hugging Face's BertModel, so that it exports to the same nodes."""

    def __init__(self, layers=6, width=384, heads=12, vocabulary=30522, positions=512):
        super().__init__()
        self.words, self.positions, self.types = (nn.Embedding(n, width) for n in (vocabulary, positions, 2))
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.layers = nn.ModuleList(EncoderLayer(width, heads) for _ in range(layers))
        self.register_buffer("position_ids", torch.arange(positions)[None])
        self.register_buffer("type_ids", torch.zeros(1, positions, dtype=torch.int64))

    def forward(self, input_ids, attention_mask):
        batch, length = input_ids.size()
        mask = (1.0 - attention_mask[:, None, None, :].to(torch.float32)) * torch.finfo(torch.float32).min
        x = self.words(input_ids) + self.types(self.type_ids[:, :length].expand(batch, length))
        x = self.norm(x + self.positions(self.position_ids[:, :length]))
        for layer in self.layers:
            x = layer(x, mask)
        return x


class DecoderLayer(nn.Module):
    def __init__(self, width, heads, positions):
        super().__init__()
        self.heads = heads
        self.attention_norm, self.hidden_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query_key_value, self.dense = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.intermediate, self.output = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.register_buffer("causal", torch.ones(1, 1, positions, positions).tril())

    def forward(self, x):
        batch, length, width = x.size()
        parts = self.query_key_value(self.attention_norm(x)).split(self.dense.in_features, dim=2)
        query, key, value = (part.view(batch, length, self.heads, -1).transpose(1, 2) for part in parts)
        scores = query @ key.transpose(-2, -1) * (self.dense.in_features // self.heads) ** -0.5
        scores = scores.masked_fill(self.causal[:, :, :length, :length] == 0, -math.inf)
        x = x + self.dense((scores.softmax(dim=-1) @ value).transpose(1, 2).reshape(batch, length, width))
        return x + self.output(F.gelu(self.intermediate(self.hidden_norm(x)), approximate="tanh"))


class Decoder(nn.Module):
    """A small GPT-2: the scores of the next token at every position."""

    def __init__(self, layers=4, width=256, heads=4, vocabulary=8192, positions=256):
        super().__init__()
        self.words, self.positions = nn.Embedding(vocabulary, width), nn.Embedding(positions, width)
        self.layers = nn.Sequential(*(DecoderLayer(width, heads, positions) for _ in range(layers)))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, vocabulary, bias=False)

    def forward(self, input_ids):
        x = self.words(input_ids) + self.positions(torch.arange(input_ids.size(1)))
        return self.head(self.norm(self.layers(x)))


class UNet(nn.Module):
    def __init__(self, widths=(16, 32, 64, 128), classes=2):
        super().__init__()
        self.down = nn.ModuleList(self.block(i, o) for i, o in zip((3, *widths), widths))
        self.bottom = self.block(widths[-1], 2 * widths[-1])
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(2 * w, w, 2, stride=2) for w in reversed(widths))
        self.up = nn.ModuleList(self.block(2 * w, w) for w in reversed(widths))
        self.head = nn.Conv2d(widths[0], classes, 1)

    @staticmethod
    def block(inputs, outputs):
        return nn.Sequential(*(torchvision.ops.Conv2dNormActivation(i, outputs) for i in (inputs, outputs)))

    def forward(self, x):
        skips = []
        for block in self.down:
            skips.append(block(x))
            x = F.max_pool2d(skips[-1], 2)
        x = self.bottom(x)
        for enlarge, block in zip(self.enlarge, self.up):
            x = block(torch.cat([skips.pop(), enlarge(x)], dim=1))
        return self.head(x)


def vit_tiny():
    return torchvision.models.VisionTransformer(224, patch_size=16, num_layers=12, num_heads=3, hidden_dim=192, mlp_dim=768)


def images(batch):
    return {"image": torch.rand(batch, 3, 224, 224) * 2 - 1}


def tokens(batch):
    return {"input_ids": torch.randint(1000, (batch, 128))}


def masked_tokens(batch):
    return tokens(batch) | {"attention_mask": torch.ones(batch, 128, dtype=torch.int64)}


class Export(NamedTuple):
    build: Callable[[], nn.Module]
    inputs: Callable[[int], dict[str, torch.Tensor]]
    opset: int
    open_axes: dict[int, str] = {}


BATCH, TEXT = {0: "batch"}, {0: "batch", 1: "sequence"}

EXPORTS = {
    "mobilenet_v2": Export(torchvision.models.mobilenet_v2, images, 13),
    "resnet18": Export(torchvision.models.resnet18, images, 17),
    "bert": Export(Bert, masked_tokens, 14, TEXT),
    "efficientnet_b0": Export(torchvision.models.efficientnet_b0, images, 11, BATCH),
    "shufflenet_v2": Export(torchvision.models.shufflenet_v2_x1_0, images, 12, BATCH),
    "convnext_tiny": Export(lambda: torchvision.models.convnext_tiny(layer_scale=0.3), images, 20),
    "vit_tiny": Export(vit_tiny, images, 17),
    "unet": Export(UNet, images, 9, BATCH | {2: "height", 3: "width"}),
    "decoder": Export(Decoder, tokens, 18, TEXT),
}


@torch.no_grad()
def randomize(model, inputs):
    """Gives every weight an effect on the result, and keeps activations near 1 as training would."""
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):
            parameter.normal_(0, 0.2)
        elif parameter.dim() == 1:
            parameter.uniform_(0.5, 1.5)
        elif name.endswith("weight"):
            parameter.normal_(0, parameter[0].numel() ** -0.5)
    model.eval()
    norms = [module for module in model.modules() if isinstance(module, nn.BatchNorm2d)]
    for norm in norms:
        norm.train().momentum = 1.0
    if norms:
        model(*inputs.values())
    return model.eval()


def export(name, path):
    torch.manual_seed(1)
    e = EXPORTS[name]
    model, inputs = randomize(e.build(), e.inputs(4)), e.inputs(1)
    unfinished = f"{path}.{os.getpid()}"
    torch.onnx.export(
        model, tuple(inputs.values()), unfinished, dynamo=False, opset_version=e.opset,
        input_names=list(inputs), output_names=["output"], dynamic_axes=dict.fromkeys([*inputs, "output"], e.open_axes),
    )
    os.replace(unfinished, path)


def main():
    warnings.simplefilter("ignore")  # of the tracing exporter, which wrote most of the files in use
    torch.backends.mha.set_fastpath_enabled(False)  # its fused operator has no ONNX form
    folder, *names = sys.argv[1:]
    os.makedirs(folder, exist_ok=True)
    for name in names:
        export(name, os.path.join(folder, f"{name}.onnx"))


if __name__ == "__main__":
    main()
