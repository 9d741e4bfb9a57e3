"""The ways to make a module smaller. Each changes a function in place, and keeps it valid."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence

from iree.compiler import ir

from tf2iree.attributes import NO_INLINE
from tf2iree.dialects.tf import functions, regions
from tf2iree.ir import Declined, Rewriter, apply_patterns, dtype_of
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.attributes import to_attribute
from tf2iree.mlir.signatures import update_type
from tf2iree.passes.simplify.tf_inline import TfInline

_FREE_OPS = ("tf.Const", "arith.constant", "tensor.empty", "tensor.dim")
"""They go once nothing uses them."""


def working_ops(function: ir.Operation) -> list[ir.Operation]:
    """The ops of the function's own block that are worth cutting out."""
    return [op for op in ops.block_ops(ops.body(function))[:-1] if op.name not in _FREE_OPS]


def keep_only(module: ir.Module, function: ir.Operation) -> None:
    """Makes it the one export, with flat arguments and results."""
    for name in [*module.operation.attributes]:
        if name.startswith("tf2iree."):  # What the passes have recorded of the other exports.
            del module.operation.attributes[name]
    for other, _ in exports.exports(module):
        for name in [*other.attributes]:
            if name not in ("sym_name", "function_type", "arg_attrs"):
                del other.attributes[name]
        if other != function:
            ops.set_attribute(other, "sym_visibility", "private")
    tidy(module, function)


def inline_calls(module: ir.Module, function: ir.Operation) -> None:
    """Inlines even what asks to stay a call, such as the body that equal exports share."""
    for callee in ops.functions(module).values():
        if f"tf.{NO_INLINE}" in callee.attributes:
            del callee.attributes[f"tf.{NO_INLINE}"]
    TfInline().run(module)
    tidy(module, function)


def cut(module: ir.Module, function: ir.Operation, start: int, stop: int) -> None:
    """Cuts out a run of ops. What they gave becomes arguments, and what they took, results."""
    rewriter, block = Rewriter(module), ops.body(function)
    removed, end = working_ops(function)[start:stop], ops.terminator(block)
    given = [result for op in removed for result in op.results]
    taken = [value for op in removed for value in ops.used_values(op)]
    inputs = {value: _as_argument(value, rewriter) for value in given if _is_data(value)}
    candidates = dict.fromkeys([*end.operands, *filter(_is_computed_in(block), taken)])
    results = [
        value
        for value in candidates
        if value not in given and (value in end.operands or _is_only_for(value, removed))
    ]
    regions.set_yielded(block, results)
    for value, type_ in inputs.items():
        if type_ is not None:
            value.replace_all_uses_with(_add_argument(function, type_, value.type))
    for op in reversed(removed):
        if not any(map(ops.is_used, op.results)):
            op.erase()
    tidy(module, function)


def drop_result(module: ir.Module, function: ir.Operation, position: int) -> None:
    results = regions.yielded(ops.body(function))
    del results[position]
    regions.set_yielded(ops.body(function), results)
    tidy(module, function)


def nested_choices(function: ir.Operation) -> list[tuple[ir.Operation, int]]:
    """Each op of the function, with each of its regions and operands that could take its place."""
    return [
        (op, choice)
        for op in ops.host_ops(function)
        for choice in range(len(ops.blocks(op)) + len(op.operands))
        if _can_give_way(op, choice)
    ]


def give_way(module: ir.Module, function: ir.Operation, number: int) -> None:
    """Replaces a branch by one side, a loop by one iteration, or an op by its operand."""
    op, choice = nested_choices(function)[number]
    blocks = ops.blocks(op)
    if choice < len(blocks):
        for argument, initial in zip(blocks[choice].arguments, op.operands, strict=False):
            argument.replace_all_uses_with(initial)
        regions.splice(blocks[choice], op)
    else:
        ops.replace(op, [op.operands[choice - len(blocks)]])
    tidy(module, function)


def tidy(module: ir.Module, function: ir.Operation) -> None:
    """Drops what is no longer used, and gives the function the signature that it now has."""
    update_type(function)
    apply_patterns(module, [])
    arguments = ops.body(function).arguments
    exports.erase_arguments(function, [n for n, x in enumerate(arguments) if not ops.is_used(x)])
    bound = exports.bound_inputs(function)
    _declare_signature(module, function, bound)
    functions.erase_unused(module)
    used = {
        name
        for each in ops.functions(module).values()
        for name in exports.bound_inputs(each).values()
    }
    for symbol, variable in exports.global_tensors(module).items():
        if symbol not in used:
            variable.erase()


def _declare_signature(module: ir.Module, function: ir.Operation, bound: dict[int, str]) -> None:
    """Writes the attributes of the function's signature.

    A function without variables is left plain.
    """
    for owner, name in [
        (module.operation, "tf_saved_model.semantics"),
        (function, exports.EXPORTED_NAMES),
        (function, "arg_attrs"),
        (function, "res_attrs"),
    ]:
        if name in owner.attributes:
            del owner.attributes[name]
    if not bound:
        return
    type_, free = exports.function_type(function), iter(range(len(ops.body(function).arguments)))
    arguments = [
        {exports.BOUND_INPUT: ir.FlatSymbolRefAttr.get(bound[position])}
        if position in bound
        else {exports.INDEX_PATH: [next(free)]}
        for position in range(len(type_.inputs))
    ]
    ops.set_attribute(function, exports.EXPORTED_NAMES, ["main"])
    ops.set_attribute(function, "arg_attrs", arguments)
    results = [{exports.INDEX_PATH: [position]} for position in range(len(type_.results))]
    ops.set_attribute(function, "res_attrs", results)


def _is_data(value: ir.Value) -> bool:
    return isinstance(value.type, ir.ShapedType) and dtype_of(value) is not None


def _is_computed_in(block: ir.Block) -> Callable[[ir.Value], bool]:
    def is_computed(value: ir.Value) -> bool:
        op = ops.producer(value)
        return op is not None and op.block == block and op.name not in _FREE_OPS and _is_data(value)

    return is_computed


def _is_only_for(value: ir.Value, removed: Sequence[ir.Operation]) -> bool:
    """Whether the value would be dead without those ops."""

    def outermost(op: ir.Operation) -> ir.Operation:
        return op if op.parent.name == "func.func" else outermost(op.parent)

    return all(outermost(user) in removed for user in ops.users(value))


def _as_argument(value: ir.Value, rewriter: Rewriter) -> ir.Type | None:
    """Gives the type of an argument that can stand for the value.

    It is `None` for what must still be computed, such as a shape.
    """
    with contextlib.suppress(Declined):
        shape = [size if isinstance(size, int) else None for size in rewriter.shape(value)]
        is_shape = isinstance(value.type.element_type, ir.IntegerType) and len(shape) <= 1
        if not is_shape or value.type.element_type.width < 32:
            return types.tensor_type(shape, value.type.element_type)
    return None


def _add_argument(function: ir.Operation, type_: ir.Type, old_type: ir.Type) -> ir.Value:
    """Adds an argument to the function.

    The types of lowered ops must stay as they are, and those of `tf` ops are only hints.
    """
    attributes = exports.argument_attributes(function)
    is_lowered = not functions.has_tf_ops(function)
    argument = ops.body(function).add_argument(old_type if is_lowered else type_, function.location)
    function.attributes["arg_attrs"] = to_attribute([*attributes, {}])
    update_type(function)
    return argument


def _can_give_way(op: ir.Operation, choice: int) -> bool:
    blocks = ops.blocks(op)
    if choice < len(blocks):
        is_branch = op.name in (*regions.BRANCHES, "scf.if")
        return is_branch or (op.name == regions.LOOP and choice == 1)
    if len(op.results) != 1 or op.name in _FREE_OPS:
        return False
    operand = op.operands[choice - len(blocks)]
    if not op.name.startswith("tf."):
        return operand.type == op.result.type and not ops.is_result_of(operand, *_FREE_OPS)
    is_alike = _is_data(operand) and dtype_of(operand) == dtype_of(op.result)
    return is_alike and not ops.is_result_of(operand, *_FREE_OPS)
