"""The manifest of a library's folder, which says what a `.vmfb` says in its reflection data."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from tf2iree.artifact.reflection import expect, read_json

MANIFEST = "tf2iree.json"


def is_library(path: Path) -> bool:
    return (path / MANIFEST).is_file()


@dataclass(frozen=True)
class Manifest:
    system: str
    """`linux`, `android`, `macos`, `windows` or `wasm`."""
    code: str
    """The name of the shared library, or of the WebAssembly module."""
    weights: str
    checksums: Mapping[str, int]
    """The CRC-32 of those two."""
    prefix: str
    """What the library's symbols start with."""
    names: Mapping[str, str]
    """What follows that, for each function."""
    reflection: Mapping[str, Mapping[str, str]]

    def to_json(self) -> str:
        return json.dumps({"version": 1, **asdict(self)}, indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Manifest:
        with read_json(text) as data:
            files = {key: expect(data[key], str) for key in ("code", "weights")}
            return cls(
                system=expect(data["system"], str),
                **files,
                checksums={name: expect(data["checksums"][name], int) for name in files.values()},
                prefix=expect(data["prefix"], str),
                names={key: expect(data["names"][key], str) for key in data["reflection"]},
                reflection={key: _texts(each) for key, each in data["reflection"].items()},
            )


def _texts(entries: object) -> dict[str, str]:
    return {key: expect(value, str) for key, value in expect(entries, dict).items()}
