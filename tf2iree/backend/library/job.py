"""Has IREE compile a module's kernels and schedule its program, and makes a library of that."""

from __future__ import annotations

import hashlib
import mmap
import struct
from dataclasses import replace
from pathlib import Path

from iree.compiler import ir

from tf2iree.artifact import archive
from tf2iree.backend import late_passes
from tf2iree.backend.driver import IreeJob, run_tool, write_input
from tf2iree.backend.library.folders import PLACEHOLDER, CLibrary, Folder, WasmLibrary
from tf2iree.backend.library.lower_host import CONSTANTS, HEAD_BYTES, LowerHost, exported_entries
from tf2iree.backend.library.program import ALIGNMENT
from tf2iree.backend.targets.libraries import LibraryTarget, Wasm
from tf2iree.framework.manager import PassManager
from tf2iree.mlir.context import new_context

_SERIALIZE = "--pass-pipeline=builtin.module(hal.executable(iree-hal-serialize-all-executables))"
_FOR_LLVM = "--disable-machine-licm"
_RETURNING_CONSTANTS = """
util.func public @constants() -> !util.buffer {{
  %0 = util.buffer.constant <mime_type = "application/octet-stream"> : !util.buffer = {}
  util.return %0 : !util.buffer
}}
"""


def build_library(job: IreeJob, target: LibraryTarget, *, show_log: bool) -> Folder:
    scheduled = job.run_to("executable-targets", show_log=show_log)
    scheduled = scheduled.replace(scheduled.with_name("scheduled.mlir"))
    code, kind = (
        late_passes.read_code(scheduled),
        WasmLibrary if isinstance(target, Wasm) else CLibrary,
    )
    module, object_file = ir.Module.parse(code, new_context()), scheduled.with_name("model.o")
    lowering = LowerHost(
        triple=target.triple,
        output=str(object_file),
        parameters=str(job.parameters) if job.parameters.exists() else None,
        fingerprint=int.from_bytes(hashlib.sha256(code).digest()[:7]),
    )
    if kind is CLibrary:
        lowering = replace(lowering, prefix=f"{PLACEHOLDER}_", suffix="$")
    entries = exported_entries(module)
    PassManager(lowering).run(module)
    head = struct.pack("<8sq", b"tf2iree", lowering.fingerprint).ljust(HEAD_BYTES, b"\0")
    parameters = job.parameters.read_bytes() if lowering.parameters else b""
    constants = _serialized(module.operation.attributes[CONSTANTS].value, scheduled)
    weights = b"".join([head, parameters, bytes(-len(parameters) % ALIGNMENT), constants])
    del module.operation.attributes[CONSTANTS]
    flags = [_SERIALIZE, *(each for each in job.flags if each == _FOR_LLVM)]
    run_tool("iree-opt", write_input(module, scheduled.parent), flags, show_log)
    return kind(target, entries, object_file.read_bytes(), weights)


def _serialized(constants: str, scheduled: Path) -> bytes:
    """The bindings cannot read what IREE has packed, so it writes a module with only that."""
    if constants.startswith("#util.composite<0x"):
        return b""
    source = scheduled.with_name("constants.mlir")
    late_passes.write_with_weights(
        source, _RETURNING_CONSTANTS.format(constants).encode(), scheduled
    )
    output = run_tool("iree-compile", source, ["--iree-execution-model=host-only"], show_log=False)
    with output.open("rb") as file:
        members = archive.read_members(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return bytes(next(data for name, data in members.items() if name.endswith(".bin")))
