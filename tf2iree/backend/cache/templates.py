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

    def find(self, artifact: memoryview, words: NDArray[np.uint32]) -> int | None:
        """Gives its offset, if it has exactly one."""
        candidates = np.flatnonzero(words == self.probe) * _ALIGNMENT - self.probe_offset
        if len(candidates) > _MOST_CANDIDATES:
            return None
        found = [
            start
            for start in candidates.tolist()
            if start >= 0
            and hashlib.sha256(artifact[start : start + self.size]).digest() == self.digest
        ]
        return found[0] if len(found) == 1 else None


def cut_template(artifact: bytes, weights: Sequence[Fingerprint]) -> bytes | None:
    """Gives a line with the weights' offsets, and then all the other bytes.

    There is no template unless each weight has a place of its own.
    """
    whole = memoryview(artifact)
    words = np.ascontiguousarray(_aligned_words(whole))
    starts = [start for each in weights if (start := each.find(whole, words)) is not None]
    if len(starts) < len(weights):
        return None
    spans = sorted((start, start + each.size) for start, each in zip(starts, weights, strict=True))
    edges = [0, *itertools.chain(*spans), len(artifact)]
    if edges != sorted(edges):
        return None
    pieces = (whole[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return b"".join([json.dumps(starts).encode(), b"\n", *pieces])


def fill_template(template: bytes, weights: Sequence[NDArray[np.uint8]]) -> memoryview:
    line, _, rest = template.partition(b"\n")
    artifact, others = io.BytesIO(), io.BytesIO(rest)
    for start, number in sorted((start, n) for n, start in enumerate(json.loads(line))):
        artifact.write(others.read(start - artifact.tell()))
        artifact.write(weights[number].data)
    artifact.write(others.read())
    renew_checksums(artifact)
    return artifact.getbuffer()


def _aligned_words(data: memoryview) -> NDArray[np.uint32]:
    words = np.frombuffer(data, WORD, len(data) // WORD.itemsize)
    return words[:: _ALIGNMENT // WORD.itemsize]
