"""`tf-inline-static-tables`: lookups in a table become a search in its keys."""

from __future__ import annotations

import functools

import numpy as np
from iree.compiler import ir

from tf2iree.dialects.tf.expressions import Expr, argsort_descending, constant, tf, where
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    constant_value,
    expect,
    pattern,
)
from tf2iree.mlir import types
from tf2iree.passes.simplify.vocabulary_files import read_vocabulary

_IMPORTS = ("tf.InitializeTable", "tf.LookupTableImport")
_LOOKUPS = ("tf.LookupTableFind", "tf.LookupTableSize", "tf.LookupTableExport")


@pattern("tf.HashTable", "tf.HashTableV2")
def inline_table(table: ir.Operation, rewriter: Rewriter) -> None:
    users = rewriter.users(table.result)
    imports = [op for op in users if op.name.startswith(_IMPORTS)]
    lookups = [op for op in users if op.name.startswith(_LOOKUPS)]
    expect(len(imports) + len(lookups) == len(users), "it is changed or handed on")
    if lookups:
        expect([op.parent for op in imports] == [table.parent], "it is not filled exactly once")
        expect("Dataset" not in imports[0].name, "it is filled from a dataset")
        _replace_lookups(imports[0], lookups, rewriter)
    for op in (*imports, table):
        rewriter.erase(op)


def _contents(source: ir.Operation) -> list[Expr]:
    if "FromTextFile" in source.name:
        return [constant(each, each.dtype) for each in read_vocabulary(source)]
    return [Expr(each) for each in source.operands][1:]


def _replace_lookups(source: ir.Operation, lookups: list[ir.Operation], rewriter: Rewriter) -> None:
    with rewriter.before(source):
        keys, values = _contents(source)
        is_numeric = not any(types.is_string(each.value.type) for each in (keys, values))
        if is_numeric:
            keys, values = _sorted(keys, values)
    find = _find if is_numeric else functools.partial(tf, "_TableFind", dtype=values.element_type)
    for op in lookups:
        with rewriter.before(op):
            if "Find" in op.name:
                results = [find(keys, values, Expr(op.operands[1]), Expr(op.operands[2]))]
            else:
                results = [keys.size.astype(np.int64)] if "Size" in op.name else [keys, values]
        rewriter.replace(op, [each.value for each in results])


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


@register_pass
class InlineStaticTables(RewritePass):
    """Replaces a `tf.HashTableV2` by plain ops on its keys and values.

    Numbers are sorted, at compile time if they are constant, and each lookup is a `tf.LowerBound`
    and a gather. With strings it is a `tf._TableFind`, which hashes. A vocabulary file becomes
    constants. The table must be filled once, in the function that uses it, which the reader
    sees to. A table that nothing looks into is erased, whatever it holds.
    """

    name = "tf-inline-static-tables"
    stage = "simplify"
    patterns = (inline_table,)
