"""The keys and values that a text file gives a table, line by line."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.dialects.tf import saved_model
from tf2iree.errors import CompileError
from tf2iree.mlir import ops, tensors, types
from tf2iree.support import packed_strings
from tf2iree.support.dtypes import dtype_named

_LINE_NUMBER, _WHOLE_LINE = -1, -2


def read_vocabulary(initializer: ir.Operation) -> list[NDArray[Any]]:
    """Does what `InitializeTableFromTextFile` does, with the contents that its path carries."""
    table, path = map(ops.producer, initializer.operands)
    option = functools.partial(ops.attribute, initializer)
    try:
        if path is None or saved_model.ASSET_CONTENTS not in path.attributes:
            problem = path is not None and ops.attribute(path, saved_model.ASSET_PROBLEM)
            raise ValueError(problem or "it is not among the assets of a SavedModel")
        lines = _lines(
            path.attributes[saved_model.ASSET_CONTENTS].value_bytes, option("vocab_size", -1)
        )
        delimiter = (
            initializer.attributes["delimiter"].value_bytes if option("delimiter") else b"\t"
        )
        assert table is not None
        return [
            _column(
                lines,
                option(f"{part}_index"),
                delimiter,
                option("offset", 0),
                table.attributes[f"{part}_dtype"].value,
            )
            for part in ("key", "value")
        ]
    except (ValueError, OverflowError) as error:
        name = f" {_name(path)!r}" if path is not None and path.name == "tf.Const" else ""
        reason = ops.diagnose(initializer, str(error))
        raise CompileError(f"the vocabulary file{name} cannot be read", [reason]) from None


def _name(path: ir.Operation) -> str:
    return (
        packed_strings.unpack(tensors.packed_value(path.attributes["value"]))
        .item()
        .decode(errors="replace")
    )


def _lines(contents: bytes, wanted: int) -> list[bytes]:
    lines = contents.replace(b"\r", b"").split(b"\n")
    if not lines[-1]:
        lines.pop()
    if len(lines) < wanted:
        raise ValueError(f"it has {len(lines)} lines, and the table needs {wanted}")
    lines = lines if wanted < 0 else lines[:wanted]
    if b"" in lines:
        raise ValueError(f"line {lines.index(b'') + 1} is empty, which TensorFlow refuses too")
    return lines


def _column(
    lines: list[bytes], index: int, delimiter: bytes, offset: int, type_: ir.Type
) -> NDArray[Any]:
    dtype = types.dtype_of(type_) or dtype_named("string")
    if index == _LINE_NUMBER:
        return np.arange(len(lines), dtype=dtype) + offset
    if index != _WHOLE_LINE:
        for number, line in enumerate(lines, 1):
            if line.count(delimiter) < index:
                raise ValueError(f"line {number} has no column {index}")
        lines = [line.split(delimiter)[index] for line in lines]
    return np.array(
        lines if dtype.kind == "O" else [*map(float if dtype.kind == "f" else int, lines)], dtype
    )
