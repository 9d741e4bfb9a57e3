"""Adding global tensors and their handles, and naming traces."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.attributes import to_attribute

OPTIONAL = "tf2iree.optional"
"""On an export that nobody asked for by name."""
RANK_VARIANT = "tf2iree.rank_variant"
"""On each of the copies of an export whose inputs had no known rank."""
MUTABLE_TABLE = "tf._MutableTable"
"""Gives the handle of a table, from those of the variables that hold its keys and its values."""
ASSET_CONTENTS = "tf2iree.contents"
"""On the constant that names a file among the model's assets."""
ASSET_PROBLEM = "tf2iree.problem"
"""In place of the contents: why the file cannot be read."""


def trace_name(name: str, number: int) -> str:
    return f"{name}${number}" if number else name


def create_global(
    module: ir.Module,
    symbol: str,
    value: NDArray[Any],
    shape: Sequence[int | None] | None,
    names: Sequence[str] = (),
) -> ir.Operation:
    """A mutable global tensor. One without names is hidden from users."""
    attributes = {
        "is_mutable": ir.UnitAttr.get(),
        "sym_name": symbol,
        "type": types.tensor_type(shape, types.element_type(value.dtype)),
        "value": value,
        **({exports.EXPORTED_NAMES: names} if names else {}),
    }
    with ir.InsertionPoint.at_block_begin(module.body):
        return ops.create("tf_saved_model.global_tensor", **attributes)


def add_handle(function: ir.Operation, global_tensor: ir.Operation) -> ir.Value:
    """A new last argument for the variable. `declare_handles` must follow."""
    type_ = types.resource_type(exports.variable_type(global_tensor))
    return ops.body(function).add_argument(type_, global_tensor.location)


def declare_handles(function: ir.Operation, global_tensors: Sequence[ir.Operation]) -> None:
    """Binds the arguments that were added since the function's type was last set."""
    bound: list[Mapping[str, ir.Attribute]] = [
        {exports.BOUND_INPUT: ir.FlatSymbolRefAttr.get(ops.symbol_name(each))}
        for each in global_tensors
    ]
    function.attributes["arg_attrs"] = to_attribute(exports.argument_attributes(function) + bound)
    results = exports.function_type(function).results
    type_ = ir.FunctionType.get(list(ops.body(function).arguments.types), results)
    function.attributes["function_type"] = to_attribute(type_)
