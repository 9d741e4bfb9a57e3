"""Writes IREE's parameter file, and stores it in the artifact, which is also a ZIP file."""

from __future__ import annotations

import shutil
import struct
import zipfile
from pathlib import Path

from iree.compiler import ir

from tf2iree.artifact.manifest import PARAMETER_FILE
from tf2iree.errors import FileError
from tf2iree.mlir.weights import bytes_of
from tf2iree.passes.exports.move_weights_to_parameters import PARAMETERS
from tf2iree.runtime.bindings import FAILURES, iree, reason

_ALIGNMENT = 4096
_PADDING_FIELD = 0xD935
_FIELD_HEADER = struct.Struct("<HH")


def take_parameters(module: ir.Module, archive: Path) -> None:
    """Moves the values that `move-weights-to-parameters` left, if any, out into a file."""
    if PARAMETERS not in module.operation.attributes:
        return
    index = iree.ParameterIndex()
    for each in module.operation.attributes[PARAMETERS]:
        index.add_buffer(each.name, bytes_of(each.attr))
    try:
        index.create_archive_file(str(archive))
    except FAILURES as error:
        raise FileError(f"cannot write '{archive}': {reason(error)}") from None
    del module.operation.attributes[PARAMETERS]


def store_parameters(archive: Path, artifact: Path) -> None:
    """Appends the file so that it starts on a page, where the runtime can use it in place."""
    with zipfile.ZipFile(artifact, "a") as members, archive.open("rb") as source:
        member = zipfile.ZipInfo(PARAMETER_FILE)
        member.CRC = member.compress_size = 0
        start = members.start_dir + len(member.FileHeader(zip64=True)) + _FIELD_HEADER.size
        padding = -start % _ALIGNMENT
        member.extra = _FIELD_HEADER.pack(_PADDING_FIELD, padding) + bytes(padding)
        with members.open(member, "w", force_zip64=True) as target:
            shutil.copyfileobj(source, target, 2**22)
