"""Compiles the smallest model of each `keras.applications` family, and compares with TensorFlow.

python -m tests.slow.keras_applications [NAME ...] [--keep FOLDER]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import keras
import numpy as np

import tf2iree

from .weights import calibrate, randomize

SIDES = {
    "ConvNeXtTiny": 32,
    "DenseNet121": 32,
    "EfficientNetB0": 32,
    "EfficientNetV2B0": 32,
    "InceptionResNetV2": 75,
    "InceptionV3": 75,
    "MobileNet": 32,
    "MobileNetV2": 32,
    "MobileNetV3Small": 32,
    "NASNetMobile": 32,
    "ResNet50": 32,
    "ResNet50V2": 32,
    "VGG16": 32,
    "Xception": 71,
}
"""The smallest image that each takes."""


def images(random, name, count):
    return random.uniform(0, 255, (count, SIDES[name], SIDES[name], 3)).astype(np.float32)


def export(name, folder):
    random = np.random.default_rng(0)
    calibration = images(random, name, 16)
    model = getattr(keras.applications, name)(
        weights=None, input_shape=calibration.shape[1:], classes=10, classifier_activation=None
    )
    randomize(model, random)
    calibrate(model, calibration)
    model.export(folder, verbose=False)
    keras.backend.clear_session()


def check(name, folder):
    if not folder.exists():
        export(name, folder)
    start = time.perf_counter()
    try:
        artifact = tf2iree.compile(folder, exported_names=["serve"])
    except tf2iree.Error as error:
        print(f"{name}: {error}", *getattr(error, "__notes__", ()), sep="\n", flush=True)
        return False
    seconds, random = time.perf_counter() - start, np.random.default_rng(1)
    calls = [(images(random, name, count),) for count in (1, 3)]
    report = tf2iree.verify(folder, artifact, inputs={"serve": calls})
    print(f"{name}: compiled in {seconds:.0f} s to {len(artifact) / 1e6:.0f} MB", flush=True)
    print(report, flush=True)
    return bool(report)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SIDES))
    parser.add_argument("--keep", type=Path, help="where to keep and find the SavedModels")
    options = parser.parse_args()
    if unknown := set(options.names) - set(SIDES):
        parser.error(f"no such model: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        root = options.keep or Path(scratch)
        failed = [name for name in options.names or SIDES if not check(name, root / name)]
    sys.exit(f"failed: {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
