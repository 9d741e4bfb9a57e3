"""Passes a kernel its sizes in 32 bits, since Vulkan promises only 32 words for all arguments."""

from __future__ import annotations

from collections.abc import Sequence

from iree.compiler import ir

from tf2iree.ir.analysis.nests import scalar_constant
from tf2iree.mlir import ops
from tf2iree.mlir.executables import Dispatch
from tf2iree.mlir.signatures import update_type

_ANY_LENGTH = 2**31 - 1


def narrow_sizes(module: ir.Module, kernels: Sequence[ir.Operation]) -> None:
    """Passes each kernel its sizes as `i32`.

    IREE's own `--iree-stream-resource-index-bits=32` would drop signs, and spoil offsets.
    """
    # A shader never looks at a buffer's length, so a constant will do, which IREE need not pass.
    unneeded: dict[str, set[int]] = {ops.symbol_name(kernel): set() for kernel in kernels}
    for kernel in kernels:
        (function,) = ops.walk(kernel, "func.func")
        for argument in filter(_is_size, ops.body(function).arguments):
            if all(user.name == "stream.binding.subspan" for user in ops.users(argument)):
                unneeded[ops.symbol_name(kernel)].add(argument.arg_number)
            _narrow_argument(argument)
        update_type(function)
        for cast in ops.walk(function, "arith.index_cast", "arith.index_castui"):
            _choose_among_indices(cast)
    for op in ops.walk(module.operation, "flow.dispatch"):
        dispatch = Dispatch.of(op)
        if (lengths := unneeded.get(dispatch.entry.value[0])) is None:
            continue
        for number, (value, _) in enumerate(dispatch.arguments):
            if _is_size(value):
                with ir.InsertionPoint(op), op.location:
                    size = ops.integer(_ANY_LENGTH) if number in lengths else value
                    narrow = _cast(size, ir.IntegerType.get_signless(32))
                op.operands[len(dispatch.workload) + number] = narrow


def _narrow_argument(argument: ir.BlockArgument) -> None:
    argument.set_type(ir.IntegerType.get_signless(32))
    with ir.InsertionPoint.at_block_begin(argument.owner), argument.location:
        size = _cast(argument, ir.IndexType.get())
    argument.replace_all_uses_except(size, size.owner.operation)


def _choose_among_indices(cast: ir.Operation) -> None:
    """IREE makes a choice of 0 or 1 a cast from a bool, and has no such cast to an index."""
    source = cast.operands[0]
    while ops.is_result_of(source, "arith.extui"):
        source = source.owner.operands[0]
    if str(source.type) == "i1":
        condition, choices = source, list[float | None]([1, 0])
    elif ops.is_result_of(source, "arith.select"):
        condition, *sides = source.owner.operands
        choices = [scalar_constant(each) for each in sides]
    else:
        return
    if _is_size(cast.result) and {*choices} == {0, 1}:
        with ir.InsertionPoint(cast), cast.location:
            then, otherwise = (ops.integer(1 if each else 0) for each in choices)
            ops.replace(cast, [ops.select(condition, then, otherwise)])


def _is_size(value: ir.Value) -> bool:
    return isinstance(value.type, ir.IndexType)


def _cast(value: ir.Value, type_: ir.Type) -> ir.Value:
    return ops.create("arith.index_cast", [value], [type_]).result
