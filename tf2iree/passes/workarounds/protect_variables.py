"""`protect-variables`: an update in place changes only its own variable, and no call half-way."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.arrays.copies import opaque_copy
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir.definitions import is_defined
from tf2iree.mlir import aliasing, global_ops, ops, tensor_ops
from tf2iree.mlir.global_ops import LOAD, STORE, accessed

_READERS = ("func.return", "tensor.dim", "tensor.extract", "tensor.pad", STORE)


@register_pass
@dataclass(frozen=True)
class ProtectVariables(Pass):
    """Copies a variable's value wherever IREE's updates in place could be seen.

    IREE writes `tensor.insert_slice` and scatters straight into a loaded global, and lets globals
    share a buffer. So a value is copied:

    - where it is loaded, if it is updated ahead of a run-time check, or updated and not assigned;
    - where it is stored or initialised, if a variable that is updated in place would share it.

    A constant is copied where it is stored, and where a loop or a branch may hand it on in place of
    a variable's value. IREE would find no lifetime that fits all its uses, and fail.

    The usual update, which follows its checks and goes back to its variable, copies nothing.
    """

    name = "protect-variables"
    stage = "exports"

    def run(self, module: ir.Module) -> None:
        variables = {
            ops.symbol_name(op): op
            for op in ops.block_ops(module.body)
            if op.name == global_ops.GLOBAL and "is_mutable" in op.attributes
        }
        if not variables:
            return
        functions = ops.functions(module).values()
        in_place = set()
        for function in functions:
            for use in _constants_beside_variables(function, variables):
                with use.op.location:
                    use.op.operands[use.position] = _copy(use.value, ir.InsertionPoint(use.op))
            for load in _exposed_loads(function):
                if accessed(load) in variables:
                    _copy_loaded(load)
            in_place |= {accessed(load) for load in _overwritten_loads(function)}
        for name in sorted(in_place & variables.keys()):
            _move_value_to_initializer(variables[name])
        for owner in ops.block_ops(module.body):
            for store in _sharing_stores(owner, in_place):
                with store.location:
                    store.operands[0] = _copy(store.operands[0], ir.InsertionPoint(store))


def _constants_beside_variables(
    function: ir.Operation, variables: Container[str]
) -> list[aliasing.Use]:
    """Where a constant is stored, or is handed on to where it may meet a loaded or stored value."""
    results = [result for op in aliasing.tensor_control_flow(function) for result in op.results]
    stores = ops.walk(function, STORE)
    stored = aliasing.buffers(store.operands[0] for store in stores)
    groups = [aliasing.buffers([each]) for each in results if isinstance(each.type, ir.ShapedType)]
    shared = {each for group in groups if group & stored or _loads(group) for each in group}
    if not stores and not shared:
        return []
    constants = _possible_constants(function, variables)
    handed_on = [
        aliasing.Use(op, position)
        for op in ops.host_ops(function)
        if op.name in aliasing.FORWARDERS
        for position, value in enumerate(op.operands)
        if value in constants and not shared.isdisjoint(aliasing.buffers([value]))
    ]
    return handed_on + [aliasing.Use(op, 0) for op in stores if op.operands[0] in constants]


def _possible_constants(function: ir.Operation, variables: Container[str]) -> set[ir.Value]:
    """The tensors that IREE may fold: those made of constants, and the likes of `x - x`."""
    found: set[ir.Value] = set()
    for op in ops.host_ops(function):
        if op.name == LOAD:
            may_fold = accessed(op) not in variables
        else:
            read = ops.used_values(op)
            varying = [x for x in read if isinstance(x.type, ir.ShapedType) and x not in found]
            may_fold = not varying or (op.name == "linalg.generic" and varying == varying[:1] * 2)
        if may_fold:
            found.update(x for x in op.results if isinstance(x.type, ir.ShapedType))
    return found


def _exposed_loads(function: ir.Operation) -> list[ir.Operation]:
    """The loads whose variable may keep its old buffer, though that has been written to."""
    body = [op for block in ops.blocks(function) for op in ops.block_ops(block)]
    assigned = {accessed(op) for op in body if op.name == STORE and not _changes_nothing(op)}
    last_check = next(filter(_may_fail, reversed(body)), None) if assigned else None
    early = body[: body.index(last_check) + 1] if last_check else []
    at_risk = {inner for op in early for inner in (op, *ops.walk(op))}
    overwritten = _overwritten_loads(function)

    def is_exposed(load: ir.Operation) -> bool:
        if accessed(load) in assigned:
            return not at_risk.isdisjoint(_writers(load.result))
        return load in overwritten

    return [op for op in body if op.name == LOAD and is_exposed(op)]


def _changes_nothing(store: ir.Operation) -> bool:
    value = aliasing.origin(store.operands[0])
    return ops.is_result_of(value, LOAD) and accessed(value.owner) == accessed(store)


def _may_fail(op: ir.Operation) -> bool:
    return any(each.name in ("util.status.check_ok", "func.call") for each in (op, *ops.walk(op)))


def _writers(value: ir.Value) -> Iterator[ir.Operation]:
    """The ops that may overwrite the value's storage."""
    for use in value.uses:
        user = use.owner.operation
        if user.name in aliasing.VIEWS_AND_SLICES:
            yield from _writers(user.result)
        elif not _only_reads(user, use.operand_number):
            yield user


def _only_reads(op: ir.Operation, operand: int) -> bool:
    if op.name.startswith("linalg.") and "operandSegmentSizes" in op.attributes:
        return operand < ops.attribute(op, "operandSegmentSizes")[0]
    if op.name == "tensor.insert_slice":
        return operand == 0
    return op.name in _READERS or is_defined(op.name)


def _overwritten_loads(function: ir.Operation) -> set[ir.Operation]:
    targets = [use.value for op in ops.host_ops(function) for use in aliasing.overwritten(op)]
    return _loads(aliasing.buffers(targets))


def _loads(values: Iterable[ir.Value]) -> set[ir.Operation]:
    return {op for op in map(ops.producer, values) if op is not None and op.name == LOAD}


def _sharing_stores(owner: ir.Operation, in_place: set[str]) -> Iterator[ir.Operation]:
    """The stores after which one of these variables may have its buffer in common with another."""
    stores = [op for op in ops.host_ops(owner) if op.name == STORE] if in_place else []
    # IREE merges equal values, and joins all the initializers first.
    may_be_merged = len(stores) > 1 or owner.name == global_ops.INITIALIZER
    for store in stores:
        buffers = aliasing.buffers([store.operands[0]])
        loads = _loads(buffers)
        others = {accessed(load) for load in loads} - {accessed(store)}
        may_be_shared = others or (may_be_merged and len(loads) < len(buffers))
        if others & in_place or (accessed(store) in in_place and may_be_shared):
            yield store


def _move_value_to_initializer(variable: ir.Operation) -> None:
    """Moves a global's value into an initializer.

    There it can be copied. IREE gives globals with equal inline values one buffer.
    """
    if "initial_value" in variable.attributes:
        value = variable.attributes["initial_value"]
        del variable.attributes["initial_value"]
        with ir.InsertionPoint.after(variable), variable.location, global_ops.initializer():
            global_ops.store(ops.symbol_name(variable), tensor_ops.constant_op(value))


def _copy_loaded(load: ir.Operation) -> None:
    uses = [(use.owner, use.operand_number) for use in load.result.uses]
    with load.location:
        value = _copy(load.result, ir.InsertionPoint.after(load))
    for user, position in uses:
        user.operands[position] = value


def _copy(value: ir.Value, point: ir.InsertionPoint) -> ir.Value:
    return opaque_copy(value, point)
