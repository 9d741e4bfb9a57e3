"""Finds the graph and the weights of a checkpoint that TF1's `Saver` wrote."""

from __future__ import annotations

import glob
import re
from pathlib import Path

from tf2iree.errors import InvalidValueError
from tf2iree.frontend import file_kinds

_PART = re.compile(r"\.(index|data-\d+-of-\d+)$")
_LATEST = re.compile(rb'model_checkpoint_path: "(?:[^"]*[/\\])?([^"/\\]+)"')
"""Only the last part of the path, since the rest names the machine that trained the model."""


def find_meta_file(path: Path) -> Path | None:
    """The `.meta` file of the checkpoint that a folder, a prefix or one of its files stands for."""
    if path.is_dir():
        prefix = _latest_in(path)
    elif path.name == "checkpoint" and _LATEST.match(file_kinds.head(path)):
        prefix = _latest_in(path.parent)
    else:
        prefix = path.with_name(_PART.sub("", path.name)) if path.name else None
        if prefix == path and path.is_file() and path.suffix != ".ckpt":
            return None
    if prefix is None:
        return None
    if (meta := _with_ending(prefix, ".meta")).is_file():
        return meta
    if _with_ending(prefix, ".index").is_file() or (prefix != path and path.is_file()):
        raise InvalidValueError(_only_weights(path, prefix))
    return None


def _latest_in(folder: Path) -> Path | None:
    """The checkpoint that the folder's `checkpoint` file names, or else its only one."""
    files = [*folder.glob("*.meta")] or [*folder.glob("*.index")]
    prefixes = sorted(each.with_suffix("") for each in files)
    if latest := _LATEST.match(file_kinds.head(folder / "checkpoint")):
        named = folder / latest[1].decode(errors="replace")
        if named in prefixes:
            return named
    if len(prefixes) > 1 and files[0].suffix == ".meta":
        names = ", ".join(each.name for each in prefixes[:8])
        raise InvalidValueError(f"'{folder}' has several checkpoints; give one of {names}")
    return prefixes[-1] if prefixes else None


def _only_weights(path: Path, prefix: Path) -> str:
    model = prefix.absolute().parent.parent
    if prefix.name == "variables" and any(model.glob("saved_model.pb*")):
        return f"'{path}' holds only the weights of a SavedModel; give its folder, '{model}'"
    stem = glob.escape(prefix.name.rpartition("-")[0])
    if other := min(prefix.parent.glob(f"{stem}*.meta"), default=None):
        return (
            f"'{path}' is a checkpoint without its graph; if '{other.name}' is that graph, copy it "
            f"to '{prefix.name}.meta'"
        )
    return (
        f"'{path}' is only a checkpoint: it has weights, and no graph in a '{prefix.name}.meta'; "
        "restore it into the model that it belongs to, and pass or save that"
    )


def _with_ending(prefix: Path, ending: str) -> Path:
    return prefix.with_name(prefix.name + ending)
