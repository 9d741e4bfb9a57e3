"""Says what a file is when it holds no TensorFlow graph, and what to do about it."""

from __future__ import annotations

import re
from pathlib import Path

_HEAD_SIZE = 4096
_ORIGINAL = "give the TensorFlow model that it came from"
_CONVERT = "only TensorFlow and Keras models are read, so convert it to a SavedModel first"
_ONLY_WEIGHTS = "load them into the model that they belong to, and pass or save that"
_WHOLE_FOLDER = "is a part of a SavedModel, without its graph; give the folder"
_LITE_RT = f"is a LiteRT model (.tflite); {_ORIGINAL}"
_ONNX = f"is an ONNX model; {_ORIGINAL}, or import it with iree-import-onnx"
_PYTORCH = "is a PyTorch file; compile it with iree-turbine"

_BY_ENDING = {
    ".vmfb": f"is compiled already; {_ORIGINAL}",
    ".tflite": _LITE_RT,
    ".onnx": _ONNX,
    ".caffemodel": f"is a Caffe model; {_CONVERT}",
    ".mlmodel": f"is a Core ML model; {_ORIGINAL}",
    "keras_metadata.pb": _WHOLE_FOLDER,
    "fingerprint.pb": _WHOLE_FOLDER,
}
_STAND_INS = {
    rb"version https://git-lfs": "is a Git LFS pointer, not the file; get that with `git lfs pull`",
    rb"(\.\./|\.git)*/annex/objects/": "is a git-annex pointer; get the file with `git annex get`",
    rb"\s*<(?i:!doctype html|html)": "is a web page; download the raw file that it shows",
}
_BY_CONTENTS = {
    **_STAND_INS,
    rb"\Z": "is empty, so it was cut short; copy or download it again",
    rb"....TFL3": _LITE_RT,
    # The version of ONNX's format, and then its producer. A SavedModel's version is 1.
    rb"\x08[\x03-\x10][\x12\x1a\x28\x32\x3a]": _ONNX,
    rb"PK\x03\x04.{26,300}data\.pkl": _PYTORCH,
    rb"\x80\x02\x8a\x0al\xfc\x9cF": _PYTORCH,
    rb"\x80[\x02-\x05]": "is a Python pickle, which runs code; load the model yourself",
    rb"\x93NUMPY|PK\x03\x04.{26,300}\.npy": f"holds only NumPy arrays; {_ONLY_WEIGHTS}",
    rb'....\0\0\0\0\{"': f"holds only weights, as safetensors; {_ONLY_WEIGHTS}",
    rb'\s*\{.*"(modelTopology|weightsManifest)"': f"is a TensorFlow.js model; {_ORIGINAL}",
    rb'\s*\{.*"class_name"': (
        "is a Keras architecture without weights; build the model with model_from_json and "
        "load_weights, and pass that"
    ),
    rb"(\s|#[^\n]*\n)*+(item|model)\s*\{": (
        "is a label map or a configuration of the Object Detection API; give the exported "
        "saved_model folder or frozen_inference_graph.pb"
    ),
    rb"\x1f\x8b|BZh|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd": (
        "is compressed, and is no whole zip or tar archive; unpack it first"
    ),
}


def head(path: Path) -> bytes:
    """The first bytes of a file, or none if it cannot be read."""
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_SIZE)
    except OSError:
        return b""


def kind_by_name(path: Path) -> str | None:
    """The rest of a sentence about a file whose name shows that it is no TensorFlow model."""
    name = path.name.lower()
    return next((what for ending, what in _BY_ENDING.items() if name.endswith(ending)), None)


def kind_by_contents(data: bytes) -> str | None:
    """The rest of a sentence about a file of a known other kind, from its first bytes."""
    return _match(_BY_CONTENTS, data[:_HEAD_SIZE])


def stand_in_kind(path: Path) -> str | None:
    """The rest of a sentence about a file that only stands for the one of its name."""
    return _match(_STAND_INS, head(path))


def _match(kinds: dict[bytes, str], data: bytes) -> str | None:
    return next((what for start, what in kinds.items() if re.match(start, data, re.DOTALL)), None)
