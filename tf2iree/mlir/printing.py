"""Modules as text or bytecode."""

from __future__ import annotations

import functools
import io

from iree.compiler import ir

_MOST_ELEMENTS_SHOWN = 64


def outline(module: ir.Module) -> str:
    """The IR for people to read: large weights are left out."""
    return text(module, elide=True)


def text(module: ir.Module, *, elide: bool = False, locations: bool = False) -> str:
    limit = _MOST_ELEMENTS_SHOWN if elide else None
    printer = functools.partial(
        module.operation.get_asm,
        large_elements_limit=limit,
        large_resource_limit=limit,
        enable_debug_info=locations,
    )
    # A local scope puts each location beside its op, but leaves the weights' section out.
    printed = printer(use_local_scope=locations)
    return printer() if locations and not elide and "dense_resource<" in printed else printed


def bytecode(module: ir.Module) -> bytes:
    buffer = io.BytesIO()
    module.operation.write_bytecode(buffer)
    return buffer.getvalue()
