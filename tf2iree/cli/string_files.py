"""Text, image and WAV files as the values of string inputs."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tf2iree.artifact.description import TensorType
from tf2iree.cli.streams import read_input
from tf2iree.errors import InvalidValueError

_TEXT = (".txt", ".csv", ".tsv")
SUFFIXES = (*_TEXT, ".jpg", ".jpeg", ".png", ".gif", ".bmp", ".wav", ".bin")


@dataclass(frozen=True)
class StringFile:
    path: Path
    word: str
    """As it was typed, for a parameter that is no tensor."""

    def value_for(self, type_: TensorType) -> Any:
        """A text file gives a batch of its lines, or all as one string; any other its bytes."""
        if type_.dtype != "string":
            raise InvalidValueError(
                f"'{self.path}' is read as a string, and the input is {type_}; give an .npy file"
            )
        if self.path.suffix.lower() not in _TEXT:
            return in_batch([read_input(self.path)], type_)
        lines = self._lines()
        return b"\n".join(lines) if type_.shape == () else in_batch(lines, type_)

    def _lines(self) -> list[bytes]:
        try:
            text = read_input(self.path).decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InvalidValueError(f"'{self.path}' is not UTF-8 text: {error}") from None
        if "\0" in text:
            raise InvalidValueError(
                f"'{self.path}' is not UTF-8 text: it holds NUL, as UTF-16 does"
            )
        lines = text.encode().splitlines()
        while lines and not lines[-1].strip():
            lines.pop()
        return lines


def in_batch(items: list[Any], type_: TensorType) -> Any:
    """Gives the items along the first axis."""
    rank = 1 if type_.shape is None else len(type_.shape)
    return np.array(items, object).reshape([len(items), *[1] * rank][:rank])
