"""What `tf2iree.compile` gives."""

from __future__ import annotations

import os

from tf2iree.runtime.model import Model, load
from tf2iree.support.files import write_atomically


class Artifact(bytes):
    """A compiled model: the bytes of one self-contained `.vmfb` file."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file. If that fails, a file that was there stays whole."""
        write_atomically(path, self)

    def load(self, device: str | None = None, threads: int | None = None) -> Model:
        """The same as `tf2iree.load` on the saved file."""
        return load(self, device, threads)

    def __repr__(self) -> str:
        return f"<tf2iree.Artifact of {len(self):,} bytes>"

    __str__ = __repr__
