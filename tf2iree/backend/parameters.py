"""Writes IREE's parameter file, and stores it in the artifact, which is also a ZIP file."""

from __future__ import annotations

import shutil
import struct
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.errors import FileError
from tf2iree.mlir.weights import bytes_of
from tf2iree.passes.exports.move_weights_to_parameters import PARAMETERS
from tf2iree.runtime.bindings import FAILURES, iree, reason

_ALIGNMENT = 4096
_PADDING_FIELD = 0xD935
_FIELD_HEADER = struct.Struct("<HH")


def take_parameters(module: ir.Module) -> dict[str, NDArray[np.uint8]]:
    """Takes out the values that `move-weights-to-parameters` left, if any."""
    attributes = module.operation.attributes
    if PARAMETERS not in attributes:
        return {}
    values = {each.name: bytes_of(each.attr) for each in attributes[PARAMETERS]}
    del attributes[PARAMETERS]
    return values


def write_parameters(values: Mapping[str, NDArray[np.uint8]], archive: Path) -> None:
    index = iree.ParameterIndex()
    for name, data in values.items():
        index.add_buffer(name, data)
    try:
        index.create_archive_file(str(archive))
    except FAILURES as error:
        raise FileError(f"cannot write '{archive}': {reason(error)}") from None


def parameter_offsets(archive: Path) -> dict[str, int]:
    index = iree.ParameterIndex()
    index.load(str(archive))
    return {name: entry.file_storage[1] for name, entry in index.items()}


def append_member(artifact: Path, name: str, file: Path) -> None:
    """Appends a file so that it starts on a page, where the runtime can use it in place."""
    with zipfile.ZipFile(artifact, "a") as members, file.open("rb") as source:
        member = zipfile.ZipInfo(name)
        member.CRC = member.compress_size = 0
        start = members.start_dir + len(member.FileHeader(zip64=True)) + _FIELD_HEADER.size
        padding = -start % _ALIGNMENT
        member.extra = _FIELD_HEADER.pack(_PADDING_FIELD, padding) + bytes(padding)
        with members.open(member, "w", force_zip64=True) as target:
            shutil.copyfileobj(source, target, 2**22)
