"""The value of one `--input` flag: a file, a word or JSON."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from tf2iree.artifact.sip import MAX_DEPTH
from tf2iree.cli import string_files
from tf2iree.cli.streams import STANDARD_STREAM, read_input
from tf2iree.errors import InvalidValueError
from tf2iree.runtime import npz

_PYTHON_WORDS = {"True": True, "False": False, "None": None}


def read_flag(text: str) -> tuple[str | None, Any]:
    """The name before the `=`, if there is one, and the value."""
    name, has_name, value = text.partition("=")
    if not has_name or text.lstrip().startswith(("[", "{")) or _is_file(text):
        return None, _read_value(text, may_be_word=False)
    return name, _read_value(value, may_be_word=True)


def _read_value(text: str, *, may_be_word: bool) -> Any:
    path = Path(text).expanduser() if text.startswith("~/") else Path(text)
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return npz.read_npy(path)
    if suffix == ".npz":
        with npz.open_npz(path) as members:
            return {key: member.read() for key, member in members.items()}
    if suffix in string_files.SUFFIXES and (
        _is_file(str(path)) or not text.startswith(("[", "{", '"'))
    ):
        return string_files.StringFile(path, text)
    if suffix == ".json" or path == STANDARD_STREAM:
        return _parse_json(read_input(path), f"'{path}'")
    if text.lstrip().startswith(("[", "{")):
        return _parse_json(text, repr(text[:60]))
    try:
        return _PYTHON_WORDS[text] if text in _PYTHON_WORDS else json.loads(text)
    except ValueError:
        if may_be_word and not _is_file(text):
            return text
        raise InvalidValueError(
            f"the input {text!r} is neither a JSON value nor an .npy, .npz or .json file, "
            "nor a text, image or WAV file"
        ) from None


def _parse_json(source: str | bytes, label: str) -> Any:
    too_deep = InvalidValueError(f"{label} is nested more than {MAX_DEPTH} deep")
    try:
        value = json.loads(source, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise InvalidValueError(f"{label} is not valid JSON: {error}") from None
    if _is_deeper(value, MAX_DEPTH):
        raise too_deep
    return value


def _is_deeper(value: Any, depth: int) -> bool:
    if not isinstance(value, list | dict):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_is_deeper(item, depth - 1) for item in items)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise ValueError(f"it has the key {key!r} twice")
        entries[key] = value
    return entries


def _is_file(text: str) -> bool:
    return os.path.isfile(text)  # noqa: PTH113  `Path` raises on a text that is too long.
