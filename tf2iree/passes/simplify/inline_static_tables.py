"""`tf-inline-static-tables`: lookups in a table become a search in its sorted keys."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree.dialects.tf import functions
from tf2iree.dialects.tf.expressions import (
    Expr,
    argsort_descending,
    constant,
    constant_value,
    tf,
    where,
)
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops, types

_IMPORTS = ("tf.InitializeTable", "tf.LookupTableImport")
_LOOKUPS = ("tf.LookupTableFind", "tf.LookupTableSize", "tf.LookupTableExport")


@register_pass
@dataclass(frozen=True)
class InlineStaticTables(Pass):
    """Replaces a `tf.HashTableV2` with numeric keys and values by plain ops.

    The keys are sorted, at compile time if they are constant, and each lookup is a `tf.LowerBound`
    and a gather. The table must be filled once, in the function that uses it, which the reader
    sees to. A table that nothing looks into is erased, whatever it holds.
    """

    name = "tf-inline-static-tables"

    def run(self, module: ir.Module) -> None:
        for table in ops.walk(module.operation, "tf.HashTable", "tf.HashTableV2"):
            users = ops.users(table.result)
            imports = [op for op in users if op.name.startswith(_IMPORTS)]
            lookups = [op for op in users if op.name.startswith(_LOOKUPS)]
            if len(imports) + len(lookups) < len(users):
                continue
            if lookups:
                is_filled_once = [op.parent for op in imports] == [table.parent]
                if not is_filled_once or not _is_numeric(imports[0]):
                    continue
                _replace_lookups(imports[0], lookups)
            for op in (*imports, table):
                op.erase()
        functions.match_types(module)


def _is_numeric(source: ir.Operation) -> bool:
    contents = list(source.operands)[1:]
    return len(contents) == 2 and all(types.dtype_of(each.type) is not None for each in contents)


def _replace_lookups(source: ir.Operation, lookups: list[ir.Operation]) -> None:
    with ir.InsertionPoint(source), source.location:
        keys, values = _sorted(Expr(source.operands[1]), Expr(source.operands[2]))
    for op in lookups:
        with ir.InsertionPoint(op), op.location:
            if "Find" in op.name:
                results = [_find(keys, values, Expr(op.operands[1]), Expr(op.operands[2]))]
            else:
                results = [keys.size.astype(np.int64)] if "Size" in op.name else [keys, values]
        ops.replace(op, [each.value for each in results])


def _sorted(keys: Expr, values: Expr) -> tuple[Expr, Expr]:
    known_keys, known_values = constant_value(keys.value), constant_value(values.value)
    if known_keys is None or known_values is None:
        order = tf("ReverseV2", argsort_descending(keys), constant([0]))
        return keys.take(order), values.take(order)
    ranks = np.argsort(known_keys)
    return constant(known_keys[ranks], keys.dtype), constant(known_values[ranks], values.dtype)


def _find(keys: Expr, values: Expr, wanted: Expr, default: Expr) -> Expr:
    if types.shape_of(keys.value.type) == (0,):
        return tf("BroadcastTo", default, wanted.shape)
    places = tf("LowerBound", keys.reshape([1, -1]), wanted.reshape([1, -1]), dtype=np.int32)
    places = places.reshape(wanted.shape).minimum(keys.size - 1)
    return where(tf("Equal", keys.take(places), wanted, dtype=bool), values.take(places), default)
