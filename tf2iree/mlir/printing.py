"""Modules as text or bytecode."""

from __future__ import annotations

import io

from iree.compiler import ir

_MOST_ELEMENTS_SHOWN = 64


def outline(module: ir.Module) -> str:
    """The IR for people to read: large weights are left out."""
    return module.operation.get_asm(
        large_elements_limit=_MOST_ELEMENTS_SHOWN, large_resource_limit=_MOST_ELEMENTS_SHOWN
    )


def bytecode(module: ir.Module) -> bytes:
    buffer = io.BytesIO()
    module.operation.write_bytecode(buffer)
    return buffer.getvalue()
