"""The bodies of loop nests, once `widen-half-floats` has widened the tensors around them."""

from __future__ import annotations

import numpy as np
from iree.compiler import ir

from tf2iree.arrays import Array, scopes
from tf2iree.arrays.floats import rounded_to_bfloat16
from tf2iree.arrays.values import scalar_value
from tf2iree.dialects.nn.lookups import Host
from tf2iree.mlir import ops

_CHOOSING = ("arith.maximumf", "arith.minimumf", "arith.negf", "math.absf", "arith.select")
"""The result of these has no more digits than their operands."""


class HalfScalars:
    """First converts each scalar where it meets a widened tensor, and then drops what cancels."""

    def __init__(self) -> None:
        self._exact: dict[ir.Value, ir.Type] = {}
        """Values of `float32` that a 16-bit type holds exactly."""

    def follow_tensors(self, op: ir.Operation) -> None:
        """Converts the scalars that an op reads from its tensors, and writes to them."""
        for read in (op, *ops.walk(op)):
            if read.name == "tensor.extract" and _is_wide(read.operands[0]):
                self._widen(read.result, ir.InsertionPoint.after(read))
        if not len(op.regions):
            return
        body, end = ops.body(op), ops.terminator(ops.body(op))
        if op.name == "linalg.fill" and _is_half(op.operands[0]):
            op.operands[0] = self._extended(op.operands[0], op)
            for argument in body.arguments:
                argument.set_type(ir.F32Type.get())
        elif op.name == "linalg.generic":
            for argument, operand in zip(body.arguments, op.operands, strict=True):
                if _is_wide(operand):
                    self._widen(argument, ir.InsertionPoint.at_block_begin(body))
        for position, value in enumerate(end.operands):
            if _is_half(value):
                end.operands[position] = self._extended(value, end)

    def simplify(self, function: ir.Operation) -> None:
        for op in ops.walk(function, "arith.extf", "arith.select"):
            if op.name == "arith.select" and _is_half(op.result):
                self._widen_select(op)
            elif op.name == "arith.extf" and _is_half(op.operands[0]):
                self._simplify_extension(op)
        for op in reversed(ops.walk(function, "arith.truncf", "arith.extf", "arith.constant")):
            if _is_half(op.result) and not ops.is_used(op.result):
                op.erase()

    def _simplify_extension(self, op: ir.Operation) -> None:
        if isinstance(op.result.type, ir.F32Type):
            wide = self._extended(op.operands[0], op)
            ops.replace(op, [wide])

    def _widen_select(self, op: ir.Operation) -> None:
        condition, *choices = op.operands
        operands = [condition, *(self._extended(each, op) for each in choices)]
        with ir.InsertionPoint(op), op.location:
            chosen = ops.create("arith.select", operands, [ir.F32Type.get()]).result
            self._exact[chosen] = op.result.type
            ops.replace(op, [ops.create("arith.truncf", [chosen], [op.result.type]).result])

    def _widen(self, value: ir.Value, point: ir.InsertionPoint) -> None:
        if not _is_half(value):
            return
        self._exact[value] = half = value.type
        value.set_type(ir.F32Type.get())
        if ops.is_used(value):
            with point:
                narrow = ops.create("arith.truncf", [value], [half])
            value.replace_all_uses_except(narrow.result, narrow)

    def _extended(self, half: ir.Value, user: ir.Operation) -> ir.Value:
        """Gives a 16-bit scalar as a `float32`, ahead of its user."""
        source, float32, point = ops.producer(half), ir.F32Type.get(), ir.InsertionPoint(user)
        with point, user.location:
            if source is not None and source.name == "arith.constant":
                number = ir.FloatAttr.get(float32, source.attributes["value"].value)
                result = ops.create("arith.constant", [], [float32], value=number).result
            elif (
                source is None
                or source.name != "arith.truncf"
                or source.operands[0].type != float32
            ):
                result = ops.create("arith.extf", [half], [float32]).result
            elif self._is_exact(wide := source.operands[0], half.type):
                result = wide
            elif isinstance(half.type, ir.BF16Type):
                with scopes.Scope(point, kernel=Host(scopes.Scope(point), point)).entered():
                    x = Array(np.dtype(np.float32), (), value=wide)
                    result = scalar_value(rounded_to_bfloat16(x))
            else:
                result = ops.create("arith.extf", [half], [float32]).result
        self._exact[result] = half.type
        return result

    def _is_exact(self, value: ir.Value, half: ir.Type) -> bool:
        op = ops.producer(value)
        if value in self._exact or op is None:
            return self._exact.get(value) == half
        if op.name == "arith.constant":
            number = op.attributes["value"].value
            return ir.FloatAttr.get(half, number).value == number
        floats = [each for each in op.operands if each.type == value.type]
        return op.name in _CHOOSING and all(self._is_exact(each, half) for each in floats)


def _is_half(scalar: ir.Value) -> bool:
    return isinstance(scalar.type, ir.F16Type | ir.BF16Type)


def _is_wide(tensor: ir.Value) -> bool:
    return isinstance(getattr(tensor.type, "element_type", None), ir.F32Type)
