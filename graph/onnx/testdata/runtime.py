"""Has ONNX Runtime run every model of a folder on pictures from that folder, for the tests of this package.

    python runtime.py expect DATA OUT     # writes inputs and outputs, laid out as ONNX's node tests are
    python runtime.py check WRITTEN OUT   # the models as Write gave them must be valid, and give those outputs
    python runtime.py resemble INT8 OUT   # as lanes quantize gave them, they must be valid, and come within 20 dB
    python runtime.py accept WRITTEN NODE_TESTS   # they must be valid, and load wherever the originals do
"""

import itertools
import pathlib
import sys
import typing

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper
from PIL import Image

PEOPLE = ["photos/calibration/204805.jpg", "photos/validation/397133.jpg"]


class Feed(typing.NamedTuple):
    """What a model is shown. It must find something there: ONNX Runtime's sigmoid moves in steps of 6e-8,
    so an output that is near 0 throughout holds only rounding errors."""

    pictures: list = PEOPLE  # one for each sample of a batch, in turn
    crop: tuple = None
    levels: tuple = (-1, 1)  # of black and white
    sizes: list = [(1, 3, 224, 224), (2, 3, 224, 224)]  # for the dynamic axes


FEEDS = {
    "yolox_nano": Feed(levels=(0, 255)),
    "FastestDet": Feed(levels=(0, 1)),
    "SqueezeNet_fp16": Feed(levels=(-115, 140)),
    "yunet_n_dynamic": Feed(levels=(0, 255), sizes=[(1, 3, 480, 640), (2, 3, 320, 416)]),
    "en_PP-OCRv3_det_infer": Feed(["photos/text.png"], levels=(-2, 2.4), sizes=[(1, 3, 192, 640), (2, 3, 96, 320)]),
    "en_number_mobile_v2.0_rec_infer": Feed(
        ["photos/text.png"], crop=(12, 26, 330, 76), sizes=[(1, 3, 32, 320), (3, 3, 32, 100), (1, 3, 32, 17)]
    ),
}


def session(path, entries={}, **settings):
    options = onnxruntime.SessionOptions()
    for entry in entries.items():
        options.add_session_config_entry(*entry)
    for name, value in settings.items():
        setattr(options, name, value)
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options)


def batch(data, feed, shape):
    channels_last = shape[3] == 3
    height, width = shape[1:3] if channels_last else shape[2:]
    names = itertools.islice(itertools.cycle(feed.pictures), shape[0])
    pixels = np.stack([Image.open(data / name).convert("RGB").crop(feed.crop).resize((width, height)) for name in names])
    return np.interp(pixels if channels_last else pixels.transpose(0, 3, 1, 2), (0, 255), feed.levels)


def samples(data, name, model):
    feed = FEEDS.get(name.stem, Feed())
    (image,) = model.get_inputs()
    element = {"tensor(float)": np.float32, "tensor(float16)": np.float16}[image.type]
    shapes = dict.fromkeys(
        tuple(n if isinstance(n, int) and n >= 0 else size for n, size in zip(image.shape, sizes)) for sizes in feed.sizes
    )
    return ({image.name: batch(data, feed, shape).astype(element)} for shape in shapes)


def save(case, **roles):
    case.mkdir(parents=True, exist_ok=True)
    for role, arrays in roles.items():
        for i, array in enumerate(arrays):
            onnx.save_tensor(numpy_helper.from_array(array), case / f"{role}_{i}.pb")


def expect(data, name, folder):
    model = session(data / name)
    for number, inputs in enumerate(samples(data, name, model)):
        save(folder / f"test_data_set_{number}", input=inputs.values(), output=model.run(None, inputs))


def results(model, folder):
    """Yields each case with an output of the model, and the one that was expected."""
    for case in sorted(folder.glob("test_data_set_*")):

        def load(name):
            return numpy_helper.to_array(onnx.load_tensor(case / f"{name}.pb"))

        inputs = {v.name: load(f"input_{i}") for i, v in enumerate(model.get_inputs())}
        for i, got in enumerate(model.run(None, inputs)):
            yield case, got, load(f"output_{i}")


def check(written, name, folder):
    if name.stem != "untidy":  # whose If gives outputs of an unknown rank, which only the checker minds
        onnx.checker.check_model(written / name, full_check=True)
    for case, got, want in results(session(written / name), folder):
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-3 * np.abs(want).max(), strict=True, err_msg=str(case))


def resemble(written, name, folder):
    onnx.checker.check_model(written / name, full_check=True)
    for exact in "01":
        model = session(written / name, {"session.x64quantprecision": exact})
        noise = max(np.linalg.norm(got - want) / np.linalg.norm(want) for _, got, want in results(model, folder))
        assert noise < 0.1, f"{name} is off by {noise:.2f} of its outputs"


def accept(written, name, original):
    onnx.checker.check_model(written / name, full_check=True)
    try:
        session(original)
    except Exception:  # its errors have no other base
        return
    session(written / name)


if __name__ == "__main__":
    action = {"expect": expect, "check": check, "resemble": resemble, "accept": accept}[sys.argv[1]]
    models, out = map(pathlib.Path, sys.argv[2:])
    names = sorted(path.relative_to(models) for path in models.rglob("*.onnx") if path.is_file())
    if not names:
        sys.exit(f"{models} has no models")
    for name in names:
        action(models, name, out / name)
