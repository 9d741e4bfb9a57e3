"""MLIR's own errors as our diagnostics."""

from __future__ import annotations

import re

from iree.compiler import ir

from tf2iree.errors import Diagnostic
from tf2iree.mlir import ops


def native_diagnostics(error: ir.MLIRError) -> list[Diagnostic]:
    return [
        ops.diagnose_at(_downcast(each.location), op_named_in(each.message), each.message)
        for each in error.error_diagnostics
    ]


def _downcast(location: ir.Location) -> ir.Location:
    """The bindings hand a diagnostic's location over without its subclass."""
    return ir.Location.from_attr(location.attr, location.context)


def op_named_in(message: str) -> str:
    match = re.search(r"'(\w+\.[\w.]+)'", message)
    return match[1] if match else ""
