"""Writes classes.json, MobileNet's answers by torchvision and ONNX Runtime: LANES_DATA=... python torchvision_classes.py"""

import json
import os
from pathlib import Path

import onnxruntime
import torch
from PIL import Image, ImageOps
from torchvision import transforms

data = Path(os.environ["LANES_DATA"])
session = onnxruntime.InferenceSession(data / "models/mobilenet_v1/mobilenet_v1_0.25_224.onnx")
prepare = transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor(), transforms.Normalize(0.5, 0.5)])

lines = []
for path in sorted((data / "photos/validation").glob("*.jpg")):
    x = prepare(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))
    (logits,) = session.run(None, {session.get_inputs()[0].name: x[None].numpy()})
    chances, classes = torch.from_numpy(logits[0]).softmax(0).topk(2)
    lines.append(json.dumps({"photo": path.name, "classes": classes.tolist(), "chances": [round(c, 4) for c in chances.tolist()]}))
(Path(__file__).parent / "classes.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
