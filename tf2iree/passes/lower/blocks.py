"""Lowers the ops of a block in order, and gathers all that cannot be lowered."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Sequence
from typing import Any

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape
from tf2iree.errors import CompileError, Diagnostic, Error
from tf2iree.mlir import ops, tensors, types
from tf2iree.passes.lower import control_flow, xla_fallback
from tf2iree.passes.lower.registry import rules, string_rules
from tf2iree.passes.lower.strings import moving
from tf2iree.passes.lower.strings.pools import StringList
from tf2iree.passes.lower.strings.tensor import Strings

_NO_STRING_RULE = "it has no rule for strings"
_LEFT_BY_EARLIER_PASSES = {
    "Table": "a table must be static and filled once, or a mutable one in a TF2 SavedModel",
    "File": "a compiled model opens no files; pass the contents, or cut the graph with `inputs`",
    "Optional": "the gradient of conditionals and loops, nested in this way, cannot be compiled",
    "StackP": "the gradient of a TF1 loop cannot be compiled",
    "TensorArray": "the gradient of a TF1 loop cannot be compiled",
    "VariantGradient": "the gradient of a `tf.map_fn` over ragged tensors cannot be compiled",
    "PartitionedCall": "a function that calls itself cannot be compiled",
}
"""Why an op with this in its name is still there. No rule could take its place."""
_VARIABLE_OPS = ("tf.ReadVariableOp", "tf.AssignVariableOp")
_STRUCTURAL_OPS = ("tf.Yield", *_VARIABLE_OPS, *control_flow.REGION_OPS)


class _Failed:
    """Stands for the results of an op that could not be lowered."""


class BlockLowering:
    """Maps each old value to what a rule sees: an `Array`, `Strings` or a tensor list."""

    def __init__(self, call: Callable[[ir.Operation, Sequence[Any]], Sequence[Any]]) -> None:
        self._call = call
        self._lowered: dict[ir.Value, Any] = {}
        self._cloned: dict[ir.Value, ir.Value] = {}
        self._problems: dict[tuple[Diagnostic, ir.Operation], None] = {}

    def lower_body(self, block: ir.Block, arguments: Sequence[Any]) -> list[Any]:
        """Like `lower_block`, but raises for any op that failed, even if no result needs it."""
        results = self.lower_block(block, arguments)
        if self._problems:
            raise self._failure()
        return results

    def lower_block(self, block: ir.Block, arguments: Sequence[Any]) -> list[Any]:
        """Emits the block's ops at the current insertion point, and gives what it yields."""
        self._bind(block.arguments, arguments)
        *body, terminator = ops.block_ops(block)
        for op in body:
            with op.location:
                self._bind(op.results, self._try(op))
        results = [self._lowered[value] for value in terminator.operands]
        if _Failed in map(type, results):
            raise self._failure()
        return results

    def shapes(self) -> dict[ir.Value, Shape]:
        """The shape of each old value that has been lowered to an array."""
        return {old: x.shape for old, x in self._lowered.items() if isinstance(x, Array)}

    def _failure(self) -> CompileError:
        return CompileError("cannot be compiled", [problem for problem, _ in self._problems])

    def _bind(self, old: Sequence[ir.Value], new: Sequence[Any]) -> None:
        for key, value in zip(old, new, strict=True):
            self._lowered[key] = value
            if isinstance(value, ir.Value):
                self._cloned[key] = value
                if types.dtype_of(value.type) and types.shape_of(value.type) is not None:
                    self._lowered[key] = xp.from_value(value)

    def _try(self, op: ir.Operation) -> Sequence[Any]:
        operands = [self._lowered[value] for value in op.operands]
        try:
            if _Failed not in map(type, operands):
                return self._lower(op, operands)
            for each in (op, *ops.walk(op)):
                if reason := obstacle(each):
                    self._problems[ops.diagnose(each, reason), each] = None
        except CompileError as error:  # From a region, which has noted its own, or from a callee.
            known = {problem for problem, _ in self._problems}
            self._problems.update({(p, op): None for p in error.diagnostics if p not in known})
        except Exception as error:
            self._problems[ops.diagnose(op, _explain(error)), op] = None
        return [_Failed()] * len(op.results)

    def _lower(self, op: ir.Operation, operands: Sequence[Any]) -> Sequence[Any]:
        if op.name == "func.call":
            return self._call(op, operands)
        if op.name in control_flow.REGION_OPS:
            return control_flow.REGION_OPS[op.name](op, operands, self.lower_block)
        if op.name == "tf.Const" and types.is_string(op.results[0].type):
            return [Strings.of_packed(tensors.packed_value(op.attributes["value"]))]
        if op.name == "tensor.cast" and isinstance(operands[0], Array):
            return operands  # It may hide the rank, and says nothing that the array does not.
        if op.name in _VARIABLE_OPS:
            return self._keep_variable_op(op, operands)
        if not op.name.startswith("tf."):
            return self._clone(op)
        op_type = op.name.removeprefix("tf.")
        if (reason := obstacle(op)) == xla_fallback.no_rule(op_type):
            return xla_fallback.lower(op, operands)
        if reason:
            xp.refuse(reason)
        if _involves_strings(op) or any(isinstance(each, StringList) for each in operands):
            return _lower_on_strings(op, operands)
        return checked_results(op, rules()[op_type].apply(op, operands))

    def _keep_variable_op(self, op: ir.Operation, operands: Sequence[Any]) -> Sequence[ir.Value]:
        handle, *written = operands
        content = types.resource_content(handle.type) if isinstance(handle, ir.Value) else None
        if content is None or types.shape_of(content) is None or not types.dtype_of(content):
            xp.refuse("needs a numeric variable of known rank that the model has saved")
        values = [xp.to_value(_fitted(x, content), content) for x in written]
        return list(ops.create(op.name, [handle, *values], [] if written else [content]).results)

    def _clone(self, op: ir.Operation) -> Sequence[ir.Value]:
        """Copies an op of another dialect as it is, with its operands in their old types."""
        used = set(ops.used_values(op))
        new = {value: self._as_before(value) for value in used if value in self._lowered}
        copy = op.clone(ir.InsertionPoint.current).operation
        for each in (copy, *ops.walk(copy)):
            for position, value in enumerate(each.operands):
                each.operands[position] = new.get(value, value)
        return list(copy.results)

    def _as_before(self, value: ir.Value) -> ir.Value:
        if value in self._cloned:
            return self._cloned[value]
        return xp.to_value(_fitted(self._lowered[value], value.type), value.type)


def obstacle(op: ir.Operation) -> str:
    """Why the op cannot be lowered, whatever its operands hold; empty if it may be."""
    op_type = op.name.removeprefix("tf.")
    if op_type == op.name or op.name in _STRUCTURAL_OPS or op_type == "Const":
        return ""
    if op_type in ("PyFunc", "PyFuncStateless", "EagerPyFunc"):
        return "a compiled model cannot call Python"
    if "Dataset" in op_type or "Iterator" in op_type:
        return "datasets cannot run on IREE; pass the data as an argument"
    has_strings = _involves_strings(op)
    if _takes_strings(op_type) if has_strings else op_type in rules():
        return ""
    reasons = (reason for word, reason in _LEFT_BY_EARLIER_PASSES.items() if word in op_type)
    return next(reasons, _NO_STRING_RULE if has_strings else xla_fallback.no_rule(op_type))


def _involves_strings(op: ir.Operation) -> bool:
    involved = [value.type for value in (*op.operands, *op.results)]
    if "element_dtype" in op.attributes:
        involved.append(op.attributes["element_dtype"].value)
    return any(map(types.is_string, involved))


def _takes_strings(op_type: str) -> bool:
    return op_type in string_rules() or op_type in moving.MOVING_OPS


def _lower_on_strings(op: ir.Operation, operands: Sequence[Any]) -> Sequence[Any]:
    op_type = op.name.removeprefix("tf.")
    if not _takes_strings(op_type):
        xp.refuse(_NO_STRING_RULE)
    if op_type in moving.MOVING_OPS:
        return checked_results(op, moving.lower(op, operands))
    return checked_results(op, string_rules()[op_type].apply(op, operands))


def checked_results(op: ir.Operation, results: Sequence[Any]) -> Sequence[Any]:
    if len(results) != len(op.results):
        xp.refuse(f"its rule gives {len(results)} results, not {len(op.results)}")
    for result, old in zip(results, op.results, strict=True):
        dtype = types.dtype_of(old.type)
        if dtype is not None and getattr(result, "dtype", None) != dtype:
            xp.refuse(f"its rule gives {result!r}, not an array of {dtype}")
    return results


def _fitted(x: Array, type_: ir.Type) -> Array:
    static = types.shape_of(type_)
    if static is None:
        return x
    if len(static) != x.ndim:
        xp.refuse(f"{x} does not fit a {type_}")
    shape = [own if size is None else size for size, own in zip(static, x.shape, strict=True)]
    return xp.with_shape(x, shape, "a value does not have its variable's shape")


def _explain(error: Exception) -> str:
    if isinstance(error, Error):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"its rule raised {type(error).__name__}: {error} (at {frame.filename}:{frame.lineno})"
