"""The passes that give the ops that are defined in Python their plain form."""

from __future__ import annotations

import functools
from collections.abc import Collection

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.dialects.nn.codes import Codes
from tf2iree.dialects.nn.lookups import read_instead, tables_of
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    apply_patterns,
    definitions,
    expect,
    pattern,
)
from tf2iree.mlir import ops


def lower_defined_op(op: ir.Operation, rewriter: Rewriter) -> None:
    definition = definitions.all_definitions()[op.name]
    result = definitions.lowered(definition.of(op), [*map(xp.from_value, op.operands)])
    rewriter.replace(op, xp.to_value(result, op.result.type))


@pattern("linalg.generic", where=tables_of)
def look_up_in_codes(op: ir.Operation, rewriter: Rewriter) -> None:
    """A lookup in weights that are stored small widens only the elements that it reads."""
    tables = {table: codes for table in tables_of(op) if (codes := Codes.stored_for(table))}
    expect(tables, "none of its tables is stored small")
    for table, codes in tables.items():
        read_instead(op, table, functools.partial(codes.element_as, tuple(table.type.shape)))


def lower_defined_ops(module: ir.Module, names: Collection[str]) -> None:
    if names:
        apply_patterns(module, [pattern(*names)(lower_defined_op)])


@register_pass
class ExpandPluginOps(Pass):
    """Replaces each op that a plug-in defines with its lowering. `nn` ops stay whole."""

    name = "expand-plugin-ops"
    stage = "kernels"

    def run(self, module: ir.Module) -> None:
        names = definitions.all_definitions()
        lower_defined_ops(module, [name for name in names if not name.startswith("nn.")])


@register_pass
class ExpandNnOps(Pass):
    """Replaces each `nn` op, and any other that is defined in Python, with plain `linalg`.

    This form serves the GPUs, and CPUs wherever no kernel applies. The kernels are tested
    against it.
    """

    name = "nn-expand-to-linalg"
    stage = "kernels"

    def run(self, module: ir.Module) -> None:
        if any(op.name == "nn.dequantize" for op in ops.host_ops(module.operation)):
            apply_patterns(module, [look_up_in_codes], once=True)
        lower_defined_ops(module, definitions.all_definitions())
