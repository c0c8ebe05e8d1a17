"""Writes golden.json, which has scikit-learn's metrics. It needs LANES_DATA."""

import json
import os
import pathlib

import numpy as np
from sklearn.metrics import accuracy_score, confusion_matrix, jaccard_score, roc_auc_score

rng = np.random.default_rng(0)


def real(name):
    return np.load(pathlib.Path(os.environ["LANES_DATA"], name + ".npy"))


def confusion(predictions, labels, classes, ignore):
    p, y = predictions[labels != ignore], labels[labels != ignore]
    return {
        "Matrix": confusion_matrix(y, p, labels=range(classes)).tolist(),
        "IoU": jaccard_score(y, p, average=None).tolist(),  # of the classes that occur
        "MeanIoU": jaccard_score(y, p, average="macro"),
        "Accuracy": accuracy_score(y, p),
    }


clicks = rng.integers(2, size=150)
scores = np.round((rng.normal(size=150) + clicks) * 4) / 4  # with many ties, and both zeros
labels = rng.choice([0, 1, 2, 3, 255], size=150)
predictions = np.where((rng.random(150) < 0.6) & (labels != 255), labels, rng.integers(5, size=150))  # class 5 never occurs

# The road's map against itself seven rows further on, without every eleventh pixel.
road = real("seg_road/labels").ravel()
moved = np.where(np.arange(road.size) % 11 == 0, 255, np.roll(road, -7 * 320))

golden = {
    "Scores": scores.tolist(),
    "Clicks": clicks.tolist(),
    "AUC": roc_auc_score(clicks, scores),
    "Predictions": predictions.tolist(),
    "Labels": labels.tolist(),
    "Confusion": {ignore: confusion(predictions, np.where(labels == 255, ignore, labels), 6, ignore) for ignore in (255, -1, 0)},
    "FaceAUC": roc_auc_score(real("ssd_loss/matches").ravel() >= 0, real("ssd_loss/logits")[..., 1].ravel()),
    "RoadAUC": roc_auc_score(np.roll(road, -7 * 320), real("seg_road/probs")[0, 1].ravel()),
    "Road": confusion(road, moved, 2, 255),
}
lines = (f"{json.dumps(name)}: {json.dumps(value, separators=(',', ':'))}" for name, value in golden.items())
pathlib.Path(__file__).with_name("golden.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
