"""A loop nest that looks whole rows up, as a resize or an embedding does."""

from __future__ import annotations

import re
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.ir import Rewriter, expect
from tf2iree.ir.analysis.nests import PlainNest
from tf2iree.mlir import ops, types

_VECTOR_TYPES = ("f32", "f16", "i1", "i8", "i16", "i32", "i64")


@dataclass(frozen=True)
class Lookup:
    """The last loop's index picks the column of what is read, and does nothing else."""

    nest: PlainNest
    varying: frozenset[ir.Value]
    """The body's values that differ from column to column."""

    @classmethod
    def of(cls, op: ir.Operation, rewriter: Rewriter) -> Lookup:
        nest = PlainNest.of(op, rewriter)
        expect(nest.is_parallel and len(nest.loops) > 1, "it is not a table")
        for position, loops in nest.inputs.items():
            expect(len(nest.loops) - 1 not in loops, "an input differs from column to column")
            expect(
                str(nest.body.arguments[position].type) in ("i32", "i64"), "an input is no index"
            )
        expect(types.dtype_of(op.result.type) == "float32", "it is not of float32")
        expect(nest.loops[-1] not in (0, 1), "its rows are single numbers")
        expect(not ops.is_used(nest.body.arguments[-1]), "it reads its own result")
        columns: set[ir.Value] = set()
        varying: set[ir.Value] = set()
        for step in ops.block_ops(nest.body)[:-1]:
            _check_operands(step, nest.body)
            if step.name == "linalg.index":
                if ops.attribute(step, "dim") == len(nest.loops) - 1:
                    columns.add(step.result)
            elif step.name == "tensor.extract":
                *row, column = step.operands
                is_along_row = columns.isdisjoint(row) and varying.isdisjoint(step.operands)
                expect(is_along_row, "it gathers single numbers")
                is_row = column in columns
                expect(not is_row or str(step.result.type) != "i1", "it reads rows of booleans")
                varying.update(step.results if is_row else ())
            else:
                is_scalar = step.name.startswith(("arith.", "math.")) and step.name != "arith.remf"
                expect(is_scalar, f"it has {step.name}")
                expect(columns.isdisjoint(step.operands), "it computes with the column")
                varying.update(() if varying.isdisjoint(step.operands) else step.results)
        expect(all(str(each.type) in _VECTOR_TYPES for each in varying), "it has a rare dtype")
        expect(ops.terminator(nest.body).operands[0] in varying, "it reads no row")
        return cls(nest, frozenset(varying))


def _check_operands(step: ir.Operation, body: ir.Block) -> None:
    """Declines a nest that uses a value that no kernel can take.

    A kernel can be passed tensors and sizes, and no other value of the host's.
    """
    for value in step.operands:
        source = ops.producer(value)
        is_local = source is not None and (source.block == body or source.name == "arith.constant")
        is_passed = value.owner == body or isinstance(
            value.type, ir.RankedTensorType | ir.IndexType
        )
        expect(is_local or is_passed, "it uses a host value")
        expect(not re.search("complex|ui[0-9]", str(value.type)), "it has a rare dtype")
