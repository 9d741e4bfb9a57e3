"""Keeps the weights from a compilation that is stopped, and puts them into its artifact.

At each stop IREE writes them as text, and reads them again. So they wait in a file, and IREE gets
blobs that have only a name. At the last stop each name becomes a marker and zeros.
"""

from __future__ import annotations

import mmap
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from iree.compiler import ir

from tf2iree.artifact.archive import renew_checksums
from tf2iree.errors import CompileError
from tf2iree.mlir import types
from tf2iree.mlir.weights import Weight, bytes_of, find_weights

_LEAST_BYTES = 2**16
_NAME = re.compile(rb"dense_resource<tf2iree_withheld_(\d+)> : tensor<\w*(?:<\w+>)?>")
_NUMBER_SIZE = 8


class _Span(NamedTuple):
    start: int
    size: int


class WithheldWeights:
    """Those of one module. IREE must have been told to evaluate no constants."""

    def __init__(self, module: ir.Module, stored: BinaryIO) -> None:
        """Moves the module's large weights to an open file."""
        self._file, self._marker = Path(stored.name), secrets.token_bytes(32)
        self._spans: list[_Span] = []
        self._marked: list[int] = []
        names: dict[ir.Attribute, ir.Attribute] = {}
        with module.context:
            for weight in filter(_is_worth_withholding, find_weights(module)):
                if weight.value not in names:
                    name = f"dense_resource<tf2iree_withheld_{len(names)}> : {weight.value.type}"
                    names[weight.value] = ir.Attribute.parse(name)
                    self._spans.append(_Span(stored.tell(), weight.size))
                    stored.write(bytes_of(weight.value).data)
                weight.op.attributes[weight.key] = names[weight.value]

    def mark(self, vm_file: Path) -> None:
        """Puts something that IREE can store in the place of each name."""
        marked = _NAME.sub(lambda name: self._stand_in(int(name[1])), vm_file.read_bytes())
        vm_file.write_bytes(marked)

    def restore(self, artifact: Path) -> None:
        """Writes the weights where their markers are."""
        with artifact.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
            places = list(self._find_markers(data))
            if sorted(number for _, number in places) != sorted(self._marked):
                raise CompileError("IREE did not store the weights as it was told to")
            with self._file.open("rb") as stored, memoryview(data) as view:
                for place, number in places:
                    start, size = self._spans[number]
                    stored.seek(start)
                    stored.readinto(view[place : place + size])
                renew_checksums(file, view)

    def _find_markers(self, artifact: mmap.mmap) -> Iterator[tuple[int, int]]:
        """Yields the place and the number of each weight."""
        end = 0
        while (place := artifact.find(self._marker, end)) >= 0:
            artifact.seek(place + len(self._marker))
            number = int.from_bytes(artifact.read(_NUMBER_SIZE))
            yield place, number
            end = place + self._spans[number].size

    def _stand_in(self, number: int) -> bytes:
        self._marked.append(number)
        marker, size = self._marker + number.to_bytes(_NUMBER_SIZE), self._spans[number].size
        head = f'dense<"0x{marker.hex()}"> : tensor<{len(marker)}xi8>'
        zeros = f"#util.byte_pattern<0> : tensor<{size - len(marker)}xi8>"
        return f"#util.composite<{size}xi8, [{head}, {zeros}]>".encode()


def _is_worth_withholding(weight: Weight) -> bool:
    return weight.size >= _LEAST_BYTES and types.dtype_of(weight.value.type) != np.bool
