"""The parameter file inside the artifact of a very large model."""

from __future__ import annotations

import struct
import zipfile
from typing import Any

from tf2iree import manifest
from tf2iree.runtime.bindings import iree

_LOCAL_HEADER = struct.Struct("<26xHH")
"""It ends with the lengths of the name and of the extra fields, which follow it."""


def parameter_modules(instance: Any, artifact: Any) -> list[Any]:
    """The module that serves the parameters from the mapped artifact; none if it has none."""
    members = zipfile.ZipFile(artifact).NameToInfo if artifact[:2] == b"PK" else {}
    if (member := members.get(manifest.PARAMETER_FILE)) is None:
        return []
    lengths = _LOCAL_HEADER.unpack_from(artifact, member.header_offset)
    start = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
    file = iree.FileHandle.wrap_memory(memoryview(artifact)[start : start + member.file_size])
    index = iree.ParameterIndex()
    index.load_from_file_handle(file, "irpa")
    provider = index.create_provider(scope=manifest.PARAMETER_SCOPE)
    return [iree.create_io_parameters_module(instance, provider)]
