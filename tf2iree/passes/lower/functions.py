"""Lowers whole functions: exports, and what they call."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.arrays.values import emit_return
from tf2iree.errors import CompileError
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.attributes import to_attribute
from tf2iree.passes.lower.blocks import BlockLowering, checked_results
from tf2iree.passes.lower.registry import rules
from tf2iree.passes.lower.strings import packing
from tf2iree.passes.lower.strings.tensor import Strings


class FunctionLowering:
    """Writes a new function beside each old one that is needed. The old ones stay as they are."""

    def __init__(self, module: ir.Module) -> None:
        self._functions = ops.functions(module)
        self._taken = set(exports.symbols(module))
        self._callees: dict[Hashable, ir.Operation] = {}
        self._active: list[ir.Operation] = []

    def lower_export(self, function: ir.Operation) -> ir.Operation:
        """Gives the new function, of the same name; raises `CompileError` if there is none."""
        attributes = dict(function.attributes)
        inputs = list(exports.function_type(function).inputs)
        return self._lower(function, ops.symbol_name(function), inputs, {}, attributes)

    def _lower(
        self,
        function: ir.Operation,
        name: str,
        inputs: Sequence[ir.Type],
        known: Mapping[int, Any],
        attributes: Mapping[str, Any],
    ) -> ir.Operation:
        """Writes the lowered form of a function.

        `known` gives some arguments by position; the new function takes only the others.
        """
        with ir.InsertionPoint(function), function.location:
            lowered = exports.create_function(name, [*map(_packed_type, inputs)], [], attributes)
            block, old_block = ops.body(lowered), ops.body(function)
            self._active.append(function)
            try:
                with xp.building(ir.InsertionPoint(block)):
                    _check_boundary(function, [*filter(types.is_string, inputs)], [])
                    given = map(_argument, block.arguments, inputs)
                    count = len(old_block.arguments)
                    arguments = [known[n] if n in known else next(given) for n in range(count)]
                    results = BlockLowering(self._call).lower_body(old_block, arguments)
                    _check_boundary(function, inputs, results)
                    emit_return(lowered, [_result_value(result) for result in results])
                _mark_strings(lowered, arguments, results)
            except BaseException:
                lowered.erase()
                raise
            finally:
                self._active.pop()
        return lowered

    def _call(self, op: ir.Operation, operands: Sequence[Any]) -> Sequence[Any]:
        callee = self._functions[ops.attribute(op, "callee")]
        if (rule := rules().get(ops.attribute(callee, "tf._implements"))) is not None:
            return checked_results(op, rule.apply(op, operands))
        if callee in self._active:
            xp.refuse("a function that calls itself cannot be compiled")
        if not len(callee.regions[0].blocks):
            xp.refuse(f"'{ops.symbol_name(callee)}' has no body")
        if any(types.dtype_of(value.type) is None for value in (*op.operands, *op.results)):
            return BlockLowering(self._call).lower_body(ops.body(callee), operands)
        known = {n: x for n, x in enumerate(operands) if isinstance(x, Array) and x.is_constant}
        values = [_result_value(x) for n, x in enumerate(operands) if n not in known]
        inputs = [value.type for value in values]
        key = (callee, *inputs, *known.items())
        if key not in self._callees:
            attributes = {
                "sym_visibility": "private",
                "inlining_policy": ir.Attribute.parse("#util.inline.never"),
            }
            name = exports.unused_symbol(ops.symbol_name(callee), self._taken)
            self._taken.add(name)
            self._callees[key] = self._lower(callee, name, inputs, known, attributes)
        lowered = self._callees[key]
        symbol = ir.FlatSymbolRefAttr.get(ops.symbol_name(lowered))
        outputs = exports.function_type(lowered).results
        return list(ops.create("func.call", values, outputs, callee=symbol).results)


def _packed_type(type_: ir.Type) -> ir.Type:
    return types.packed_strings_type() if types.is_string(type_) else type_


def _argument(value: ir.Value, declared: ir.Type) -> ir.Value | Strings:
    if types.is_string(declared):
        packed = xp.from_value(value)
        pool = packing.ArgumentPool(packed.dtype, packed.shape, value=xp.to_value(packed))
        return packing.unpack(pool, types.shape_of(declared) or ())
    return value


def _mark_strings(function: ir.Operation, arguments: Sequence[Any], results: Sequence[Any]) -> None:
    """Notes which vectors of bytes are packed strings, for the function's signature."""
    for key, values, attributes in (
        ("arg_attrs", arguments, exports.argument_attributes(function)),
        ("res_attrs", results, exports.result_attributes(function)),
    ):
        for position, x in enumerate(values):
            if isinstance(x, Strings):
                shape = [size if isinstance(size, int) else -1 for size in x.shape]
                attributes[position][exports.STRING_SHAPE] = to_attribute(shape)
                if key == "arg_attrs" and getattr(x.pool, "needs_pixels", False):
                    attributes[position][exports.WITH_PIXELS] = ir.UnitAttr.get()
                function.attributes[key] = to_attribute(attributes)


def _result_value(result: Array | Strings | ir.Value) -> ir.Value:
    if isinstance(result, Strings):
        result = packing.pack(result)
    if not isinstance(result, Array):
        return result
    static = [size if isinstance(size, int) else None for size in result.shape]
    return xp.to_value(result, types.tensor_type(static, types.element_type(result.dtype)))


def _check_boundary(
    function: ir.Operation, inputs: Sequence[ir.Type], results: Sequence[Any]
) -> None:
    gives_tensors = all(isinstance(x, Array | Strings | ir.Value) for x in results)
    reason = ""
    if any(map(types.is_variant, inputs)) or not gives_tensors:
        reason = "only tensors of numbers or strings can be arguments and results"
    elif any(isinstance(type_, ir.UnrankedTensorType) for type_ in inputs):
        reason = "the rank of an argument is unknown; give it with `shapes`"
    if reason:
        raise CompileError("cannot be compiled", [ops.diagnose(function, reason)])
