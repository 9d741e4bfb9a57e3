"""Plausible inputs for a function of which only the signature is known."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.artifact.description import FunctionDescription, TensorType
from tf2iree.artifact.reflection import IndexPath
from tf2iree.errors import InvalidValueError
from tf2iree.runtime.calls import Call
from tf2iree.support.dtypes import dtype_named
from tf2iree.support.spelling import not_among
from tf2iree.tools.composite_sampling import plan_inputs

DrawText = Callable[[np.random.Generator], bytes]

_WORDS = tuple("the a good bad 42 Hello, world! café 東京".encode().split())


def draw_word(random: np.random.Generator, words: Sequence[bytes] = ()) -> bytes:
    """Mostly one of these words, and sometimes another."""
    among = words if words and random.random() < 0.8 else _WORDS
    return among[int(random.integers(len(among)))]


def draw_sentence(random: np.random.Generator, words: Sequence[bytes] = ()) -> bytes:
    return b" ".join(draw_word(random, words) for _ in range(random.integers(3, 20)))


def draw_image(random: np.random.Generator, codec: str = "PNG") -> bytes:
    from PIL import Image

    drawn = 1 if codec == "JPEG" else 224  # JPEG decoders agree only on a plain colour.
    pixels = random.integers(0, 256, (drawn, drawn, 3), np.uint8)
    Image.fromarray(pixels).resize((224, 224)).save(file := io.BytesIO(), codec)
    return file.getvalue()


@dataclass(frozen=True)
class Sampler:
    batch: int
    """The size of an unknown first dimension."""
    length: int
    """The size of every other unknown dimension."""
    integers: range = range(1, 100)
    has_negatives: bool = False
    """Floats are normally distributed, and not uniform in [0, 1) as pixels are."""
    shapes: Mapping[str, Sequence[int | None]] = field(default_factory=dict)
    """Sizes that the user chose, by the input's name."""
    scale: float = 1
    """A factor for the floats."""
    depth: int | None = None
    """The size of an unknown last dimension, where that is not `length`."""
    limits: Mapping[str, int] = field(default_factory=dict)
    """The number of classes or rows that an input's integers choose among, by its name."""
    texts: Mapping[str, DrawText] = field(default_factory=dict)
    """How to draw an input's strings, by its name."""

    def call(self, function: FunctionDescription, random: np.random.Generator) -> Call:
        names = input_names(function)
        if unknown := sorted(self.shapes.keys() - names):
            raise InvalidValueError(not_among("input", unknown[0], names))
        named = zip(names, plan_inputs(function, self.batch, self.length).values(), strict=True)
        images = {names[position]: draw_image for position in function.image_inputs}
        sampler = replace(self, texts={**images, **self.texts})
        inputs = (
            sampler._sample(n, x, random) if isinstance(x, TensorType) else x for n, x in named
        )
        return Call(function, tuple(inputs))

    def _sample(self, name: str, type_: TensorType, random: np.random.Generator) -> NDArray[Any]:
        dtype, shape = dtype_named(type_.dtype), self._shape(name, type_)
        if type_.dtype == "string":
            draw_text = self.texts.get(name, draw_sentence)
            return np.array([draw_text(random) for _ in np.ndindex(shape)], object).reshape(shape)
        if "mask" in name:  # A random one could hide a whole row, whose result is then arbitrary.
            return np.ones(shape, dtype)
        if dtype.kind == "b":
            return np.asarray(random.random(shape) < 0.5)
        if name in self.limits:
            return np.asarray(random.integers(0, self.limits[name], shape), dtype)
        if dtype.kind in "iu":
            stop = min(self.integers.stop, 2) if "type" in name else self.integers.stop
            return np.asarray(random.integers(self.integers.start, stop, shape), dtype)
        if not shape and "keep" in name:  # With any less, dropout makes the results random.
            return np.ones(shape, dtype)
        if not shape and "size" in name:  # Such as the least size of a face, in pixels.
            return np.asarray(random.integers(10, 20), dtype)
        if not shape and re.search("factor|prob|rate|thresh", name):  # A loop may need it below 1.
            return np.asarray(random.uniform(0.3, 0.8), dtype)
        draw = random.standard_normal if self.has_negatives else random.random
        values = draw(shape) + 1j * draw(shape) if dtype.kind == "c" else draw(shape)
        return np.asarray(values * self.scale, dtype)

    def _shape(self, name: str, type_: TensorType) -> tuple[int, ...]:
        declared = (None,) if type_.shape is None else type_.shape
        chosen = self.shapes.get(name, declared)
        if not type_.admits(chosen):
            raise InvalidValueError(f"the input {name!r} is {type_}, so it cannot be {chosen}")
        filled = [self.length if axis else self.batch for axis in range(len(chosen))]
        if self.depth and len(filled) > 1:
            filled[-1] = self.depth
        layers = zip(chosen, type_.shape or chosen, filled, strict=True)
        return tuple(next(size for size in sizes if size is not None) for sizes in layers)


def input_names(function: FunctionDescription) -> list[str]:
    return [_input_name(function, path) for path in function.inputs]


def _input_name(function: FunctionDescription, path: IndexPath) -> str:
    """Names an input, as `image` or `batch.ids`."""
    first = path[0] if isinstance(path[0], str) else function.convention.parameters[path[0]].name
    return ".".join([first, *map(str, path[1:])])
