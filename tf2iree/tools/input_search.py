"""Finds inputs that a model takes, for a function of which only the signature is known."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np

from tf2iree.artifact.description import FunctionDescription
from tf2iree.errors import Error
from tf2iree.runtime.calls import Call
from tf2iree.support.dtypes import dtype_named
from tf2iree.tools.sampling import DrawText, Sampler, input_names

_OUT_OF_RANGE = re.compile(
    r"(\d+) (?:is not in|which is outside the valid range of|is out of range) \[0, ([1-9]\d*)\)"
)
"""How TensorFlow refuses an index or a label."""
_DEPTHS = (3, 1, 4)
_IMAGE_SIZES = (224, 299, 300)
_MOST_WIDTHS = 12


class Facts(Protocol):
    def widths(self) -> Sequence[int]:
        """The sizes that the model's weights take, such as an image's depth."""

    def texts(self, function: FunctionDescription) -> Mapping[str, DrawText]: ...


class Search:
    """The attempts at one trace's inputs. It learns ranges from TensorFlow's refusals."""

    def __init__(self, trace: FunctionDescription, facts: Facts | None) -> None:
        self._trace, self._widths = trace, facts.widths if facts else list[int]
        self._texts = facts.texts(trace) if facts else {}
        self._limits: dict[str, int] = {}
        self._has_learned = False

    def calls(self, sampler: Sampler, random: np.random.Generator) -> Iterator[Call]:
        """The calls to try in turn, until one is not `refused`."""
        for attempt in self._attempts(sampler):
            self._has_learned = True
            while self._has_learned:
                self._has_learned = False
                limited = dataclasses.replace(attempt, limits=dict(self._limits), texts=self._texts)
                yield limited.call(self._trace, random)

    def refused(self, call: Call, error: Error) -> None:
        """Keeps the inputs that had an index out of range within that range from now on."""
        if not (match := _OUT_OF_RANGE.search(str(error.__cause__))):
            return
        value, limit = int(match[1]), int(match[2])
        for name, array in zip(input_names(self._trace), call.inputs, strict=True):
            is_news = limit < self._limits.get(name, limit + 1)
            if is_news and array.dtype.kind in "iu" and value in array.ravel().tolist():
                self._limits[name], self._has_learned = limit, True

    def _attempts(self, sampler: Sampler) -> Iterator[Sampler]:
        """Ever tamer inputs: smaller indices, images that survive pooling, and square matrices.

        After those come the depths and sizes that images have, and the widths of the weights.
        """
        replace = dataclasses.replace
        large = replace(sampler, integers=range(2), length=sampler.length + 64)
        shapes = [each.shape or () for each in self._trace.inputs.values()]
        has_depth = any(len(shape) > 1 and shape[-1] is None for shape in shapes)
        has_image = any(len(shape) > 2 and None in shape[1:-1] for shape in shapes)
        yield sampler
        if any(dtype_named(each.dtype).kind in "iu" for each in self._trace.inputs.values()):
            yield replace(sampler, integers=range(2))
        yield large
        yield replace(sampler, integers=range(1), length=sampler.batch, has_negatives=False)
        depths = [*_DEPTHS, *self._widths()[:_MOST_WIDTHS]] if has_depth else []
        for depth in dict.fromkeys(depths):
            yield replace(sampler, depth=depth)
            yield replace(large, depth=depth)
        for length in _IMAGE_SIZES if has_image else ():
            for depth in _DEPTHS if has_depth else _DEPTHS[:1]:
                yield replace(large, length=length, depth=depth)
