"""A module's exports and global tensors, as the `tf_saved_model` dialect marks them."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

from iree.compiler import ir

from tf2iree.mlir import ops, types
from tf2iree.mlir.attributes import to_attribute

EXPORTED_NAMES = "tf_saved_model.exported_names"
INDEX_PATH = "tf_saved_model.index_path"
BOUND_INPUT = "tf_saved_model.bound_input"
STRING_SHAPE = "tf2iree.string_shape"
"""On an argument or result that is packed strings. An unknown size is -1."""
WITH_PIXELS = "tf2iree.with_pixels"
"""On an argument of packed strings that the pixels of its images must follow."""
REFLECTION = "iree.reflection"

Attributes = dict[str, ir.Attribute]


def has_saved_model_semantics(module: ir.Module) -> bool:
    return "tf_saved_model.semantics" in module.operation.attributes or any(
        EXPORTED_NAMES in function.attributes for function in ops.functions(module).values()
    )


def exports(module: ir.Module) -> list[tuple[ir.Operation, tuple[str, ...]]]:
    """Each exported function with its names. In a plain module, they are the public ones."""
    functions = ops.functions(module)
    if has_saved_model_semantics(module):
        named = [(op, ops.attribute(op, EXPORTED_NAMES)) for op in functions.values()]
        return [(op, names) for op, names in named if names]
    return [
        (op, (name,))
        for name, op in functions.items()
        if ops.attribute(op, "sym_visibility", "public") == "public"
    ]


def global_tensors(module: ir.Module) -> dict[str, ir.Operation]:
    return {
        ops.symbol_name(op): op
        for op in ops.block_ops(module.body)
        if op.name == "tf_saved_model.global_tensor"
    }


def variable_type(global_tensor: ir.Operation) -> ir.Type:
    """What the variable may hold. IREE needs a rank, so an unknown one is the initial value's."""
    declared = global_tensor.attributes["type"].value
    if isinstance(declared, ir.RankedTensorType) or "value" not in global_tensor.attributes:
        return declared
    rank = global_tensor.attributes["value"].type.rank
    return types.tensor_type([None] * rank, declared.element_type)


def symbols(module: ir.Module) -> dict[str, ir.Operation]:
    return {
        ops.symbol_name(op): op for op in ops.block_ops(module.body) if "sym_name" in op.attributes
    }


def unused_symbol(wanted: str, taken: Container[str]) -> str:
    symbol, count = wanted, 0
    while symbol in taken:
        count += 1
        symbol = f"{wanted}_{count}"
    return symbol


def bound_inputs(function: ir.Operation) -> dict[int, str]:
    """The symbol of the global tensor behind each bound argument, by position."""
    return {
        position: attributes[BOUND_INPUT].value
        for position, attributes in enumerate(argument_attributes(function))
        if BOUND_INPUT in attributes
    }


def function_type(function: ir.Operation) -> ir.FunctionType:
    return function.attributes["function_type"].value


def argument_attributes(function: ir.Operation) -> list[Attributes]:
    return _attribute_lists(function, "arg_attrs", len(function_type(function).inputs))


def result_attributes(function: ir.Operation) -> list[Attributes]:
    return _attribute_lists(function, "res_attrs", len(function_type(function).results))


def _attribute_lists(function: ir.Operation, key: str, count: int) -> list[Attributes]:
    if key not in function.attributes:
        return [{} for _ in range(count)]
    return [{item.name: item.attr for item in each} for each in function.attributes[key]]


def create_function(
    name: str, inputs: Sequence[ir.Type], results: Sequence[ir.Type], attributes: Mapping[str, Any]
) -> ir.Operation:
    """A `func.func` with an empty entry block, at the current insertion point."""
    signature = {"sym_name": name, "function_type": ir.FunctionType.get(inputs, results)}
    function = ops.create("func.func", regions=1, **{**attributes, **signature})
    function.regions[0].blocks.append(*inputs)
    return function


def erase_arguments(function: ir.Operation, positions: Iterable[int]) -> None:
    """Erases arguments that have no users, with their attributes."""
    block, attributes = ops.body(function), argument_attributes(function)
    for position in sorted(positions, reverse=True):
        block.erase_argument(position)
        del attributes[position]
    type_ = ir.FunctionType.get(list(block.arguments.types), function_type(function).results)
    function.attributes["function_type"] = to_attribute(type_)
    function.attributes["arg_attrs"] = to_attribute(attributes)


def reflect(function: ir.Operation, entries: Mapping[str, Any]) -> None:
    """Adds entries to the function's reflection data, which IREE copies into the artifact."""
    present = function.attributes[REFLECTION] if REFLECTION in function.attributes else ()  # noqa: SIM401
    merged = {**{item.name: item.attr for item in present}, **entries}
    function.attributes[REFLECTION] = to_attribute(merged)


def reflect_on_module(module: ir.Module, entries: Mapping[str, Any]) -> None:
    """Adds entries about the whole model. They go on the last public function, if there is one."""
    public = [
        op
        for op in ops.block_ops(module.body)
        if op.name in ("func.func", "util.func")
        and ops.attribute(op, "sym_visibility", "public") == "public"
    ]
    if public:
        reflect(public[-1], entries)
