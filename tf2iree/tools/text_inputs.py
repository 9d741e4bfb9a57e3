"""Plausible strings for an input, judged by the ops that come to read them."""

from __future__ import annotations

import base64
import functools
import io
import math
import wave
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.random import Generator

from tf2iree.mlir import ops, tensors, types
from tf2iree.support import packed_strings
from tf2iree.support.examples import serialize_example
from tf2iree.tools.sampling import DrawText, draw_image, draw_sentence, draw_word

_CLEANING = ("RegexReplace", "Split", "UnicodeDecode")


def text_for(value: ir.Value) -> DrawText:
    readers = list(_readers(value))
    for op in readers:
        name = op.name.removeprefix("tf.")
        if name.startswith("Parse") and name.endswith(("Example", "ExampleV2")):
            return functools.partial(_example, _features(op))
        if name == "DecodeCSV":
            columns = ops.attribute(op, "select_cols") or range(len(op.results))
            draws = dict(zip(columns, map(_values_for, op.results), strict=True))
            return functools.partial(_record, draws, ops.attribute(op, "field_delim", ",").encode())
        if name == "DecodeBase64":
            inner = text_for(op.result)
            return lambda random: base64.urlsafe_b64encode(inner(random))
        if name in _FIXED:
            return _FIXED[name]
    words = [
        word for op in readers if op.name == "tf._TableFind" for word in _strings(op.operands[0])
    ]
    if any(kind in op.name for op in readers for kind in _CLEANING):
        return functools.partial(draw_sentence, words=words)
    return functools.partial(draw_word, words=words)


def _readers(value: ir.Value) -> Iterator[ir.Operation]:
    """The ops that take the strings or others made of them, the nearest first."""
    unvisited, seen = deque([value]), set()
    while unvisited:
        for op in ops.users(unvisited.popleft()):
            if op not in seen:
                seen.add(op)
                yield op
                unvisited += (each for each in op.results if types.dtype_of(each.type) is None)


def _strings(value: ir.Value) -> list[bytes]:
    if not ops.is_result_of(value, "tf.Const") or not types.is_string(value.type):
        return []
    return (
        packed_strings.unpack(tensors.packed_value(value.owner.attributes["value"]))
        .ravel()
        .tolist()
    )


def _values_for(result: ir.Value) -> Any:
    """Draws one value of a parsed field. Its integers may be labels, so they are 0 or 1."""
    dtype = types.dtype_of(result.type)
    if dtype is None:
        return text_for(result)
    return Generator.random if dtype.kind == "f" else lambda random: int(random.integers(2))


def _features(op: ir.Operation) -> dict[bytes, tuple[Any, Sequence[int]]]:
    """Gives each feature's way to draw a value, and the numbers of values that it may have."""
    prefix = "context_" if "Sequence" in op.name else ""
    sparse = len(ops.attribute(op, f"{prefix}sparse_types", ()))
    shapes = ops.attribute(op, f"{prefix}dense_shapes", ())
    ragged = len(ops.attribute(op, f"{prefix}ragged_value_types", ()))
    if "dense_keys" in op.attributes:
        keys = [
            each.value_bytes
            for kind in ("sparse", "dense")
            for each in op.attributes[f"{kind}_keys"]
        ]
    else:
        keys = [key for each in list(op.operands)[2:] for key in _strings(each)]
    results = list(op.results)
    values = results[sparse : 2 * sparse] + results[3 * sparse : 3 * sparse + len(shapes) + ragged]
    dense = [[math.prod(size or 2 for size in shape)] for shape in shapes]
    counts = [[1, 2]] * sparse + dense + [[1, 2]] * ragged
    return dict(zip(keys, zip(map(_values_for, values), counts, strict=True), strict=False))


def _example(features: dict[bytes, tuple[Any, Sequence[int]]], random: Generator) -> bytes:

    return serialize_example(
        {
            key: [draw(random) for _ in range(random.choice(counts))]
            for key, (draw, counts) in features.items()
        }
    )


def _record(draws: dict[int, Any], delimiter: bytes, random: Generator) -> bytes:
    def field(column: int) -> bytes:
        value = draws[column](random) if column in draws else ""
        return (
            b'"%s"' % value.replace(b'"', b'""')
            if isinstance(value, bytes)
            else str(value).encode()
        )

    return delimiter.join(map(field, range(max(draws) + 1)))


def _sound(random: Generator) -> bytes:
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(random.integers(-8000, 8000, 16000, np.int16).tobytes())
    return file.getvalue()


_FIXED: dict[str, DrawText] = {
    "StringToNumber": lambda random: b"%d" % random.integers(100),
    "DecodeWav": _sound,
    **dict.fromkeys(
        ["DecodeAndCropJpeg", "ExtractJpegShape"], functools.partial(draw_image, codec="JPEG")
    ),
    "DecodeGif": functools.partial(draw_image, codec="GIF"),
    "DecodeBmp": functools.partial(draw_image, codec="BMP"),
    # The JPEG op takes a PNG too, which every decoder reads alike.
    **dict.fromkeys(["DecodeJpeg", "DecodePng", "DecodeImage"], draw_image),
}
