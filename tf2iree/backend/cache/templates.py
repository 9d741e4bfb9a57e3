"""An artifact with its weights cut out, which takes other weights of the same sizes."""

from __future__ import annotations

import hashlib
import io
import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tf2iree.artifact.archive import renew_checksums

WORD = np.dtype("<u4")
_ALIGNMENT = 64
"""That of each constant in an artifact."""
_MOST_CANDIDATES = 256


@dataclass(frozen=True)
class Fingerprint:
    """Enough of a weight to find it in an artifact, once its own memory has been freed."""

    size: int
    digest: bytes
    probe_offset: int
    probe: int
    """The word at that offset. It is not zero, if that can be helped, since zeros are common."""

    @classmethod
    def of(cls, weight: NDArray[np.uint8]) -> Fingerprint:
        words = _aligned_words(weight.data)
        position = int(np.argmax(words != 0))
        digest = hashlib.sha256(weight.data).digest()
        return cls(weight.size, digest, position * _ALIGNMENT, int(words[position]))

    def find(self, artifact: memoryview, words: NDArray[np.uint32]) -> list[int]:
        """Gives its offsets. It has several if IREE has stored it under several shapes."""
        candidates = np.flatnonzero(words == self.probe) * _ALIGNMENT - self.probe_offset
        if len(candidates) > _MOST_CANDIDATES:
            return []
        return [
            start
            for start in candidates.tolist()
            if start >= 0
            and hashlib.sha256(artifact[start : start + self.size]).digest() == self.digest
        ]


def cut_template(
    artifact: bytes, weights: Sequence[Fingerprint], largest_kept: int
) -> bytes | None:
    """Gives a line with the weights' offsets, and then all the other bytes.

    There is no template unless each weight has places of its own. One that would fit in a constant
    that stays, of up to `largest_kept` bytes, may have only one.
    """
    whole = memoryview(artifact)
    words = np.ascontiguousarray(_aligned_words(whole))
    starts = [each.find(whole, words) for each in weights]
    found = list(zip(weights, starts, strict=True))
    if not all(starts) or any(len(own) > 1 and each.size <= largest_kept for each, own in found):
        return None
    spans = sorted((start, start + each.size) for each, own in found for start in own)
    edges = [0, *itertools.chain(*spans), len(artifact)]
    if edges != sorted(edges):
        return None
    pieces = (whole[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return b"".join([json.dumps(starts).encode(), b"\n", *pieces])


def fill_template(template: bytes, weights: Sequence[NDArray[np.uint8]]) -> memoryview:
    line, _, rest = template.partition(b"\n")
    artifact, others = io.BytesIO(), io.BytesIO(rest)
    places = [(start, number) for number, own in enumerate(json.loads(line)) for start in own]
    for start, number in sorted(places):
        artifact.write(others.read(start - artifact.tell()))
        artifact.write(weights[number].data)
    artifact.write(others.read())
    renew_checksums(artifact, artifact.getbuffer())
    return artifact.getbuffer()


def _aligned_words(data: memoryview) -> NDArray[np.uint32]:
    words = np.frombuffer(data, WORD, len(data) // WORD.itemsize)
    return words[:: _ALIGNMENT // WORD.itemsize]
