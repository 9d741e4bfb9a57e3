"""Loops and branches. On the host they carry whole arrays, and in a kernel scalars."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from iree.compiler import ir

from tf2iree.arrays import dtypes, scopes
from tf2iree.arrays.array import Array, Operand, asarray, refuse
from tf2iree.arrays.carriers import Carrier, carrier_of
from tf2iree.arrays.size_values import condition_value
from tf2iree.arrays.values import index_array, scalar_index, scalar_value
from tf2iree.mlir import ops

Values = Sequence[Any]


def while_loop(
    condition: Callable[..., Operand], body: Callable[..., Values], initial: Values
) -> list[Any]:
    """Runs `values = body(*values)` while `condition(*values)` holds.

    Both are traced again whenever the body changes a size that was taken to stay the same.
    """
    carriers = [carrier_of(value) for value in initial]
    while True:
        after = scopes.Draft(_types(carriers))
        with after.scope.entered():
            results = body(*_unpack(carriers, after.block.arguments))
        if (widened := _widened(carriers, results)) == carriers:
            break
        after.discard()
        carriers = widened
    with after.scope.entered():
        ops.create("scf.yield", _pack(carriers, results))
    before = scopes.Draft(_types(carriers))
    with before.scope.entered():
        holds = _predicate(condition(*_unpack(carriers, before.block.arguments)))
        ops.create("scf.condition", [holds, *before.block.arguments])
    op = ops.create("scf.while", _pack(carriers, initial), _types(carriers), regions=2)
    before.move_into(op.regions[0])
    after.move_into(op.regions[1])
    return _unpack(carriers, op.results)


def for_loop(
    start: Operand,
    stop: Operand,
    body: Callable[..., Values | None],
    initial: Values = (),
    step: Operand = 1,
) -> list[Any]:
    """Runs `values = body(i, *values)` for `i` in `range(start, stop, step)`, with `step > 0`."""
    if not scopes.in_kernel():
        first, limit, stride = (asarray(x).as_size() for x in (start, stop, step))
        return while_loop(
            lambda i, *_: i < limit,
            lambda i, *values: (i + stride, *(body(i, *values) or ())),
            [first, *initial],
        )[1:]
    carriers = [carrier_of(value) for value in initial]
    draft = scopes.Draft([ir.IndexType.get(), *_types(carriers)])
    with draft.scope.entered():
        index, *arguments = draft.block.arguments
        results = body(index_array(index), *_unpack(carriers, arguments)) or ()
        ops.create("scf.yield", _pack(_widened(carriers, results), results))
    operands = [*(scalar_index(asarray(x)) for x in (start, stop, step)), *_pack(carriers, initial)]
    op = ops.create("scf.for", operands, _types(carriers), regions=1)
    draft.move_into(op.regions[0])
    return _unpack(carriers, op.results)


def cond(
    predicate: Operand,
    then: Callable[[], Values | None],
    otherwise: Callable[[], Values | None] = tuple,
) -> list[Any]:
    """Runs one of two branches, and gives its values."""
    predicate = asarray(predicate, dtypes.BOOL)
    if predicate.is_constant:
        return list((then if predicate else otherwise)() or ())
    holds = _predicate(predicate)
    drafts, outcomes = [scopes.Draft(), scopes.Draft()], []
    for draft, branch in zip(drafts, (then, otherwise), strict=True):
        with draft.scope.entered():
            outcomes.append(branch() or ())
    carriers = _widened([carrier_of(value) for value in outcomes[0]], outcomes[1])
    for draft, values in zip(drafts, outcomes, strict=True):
        with draft.scope.entered():
            ops.create("scf.yield", _pack(carriers, values))
    op = ops.create("scf.if", [holds], _types(carriers), regions=2)
    for draft, region in zip(drafts, op.regions, strict=True):
        draft.move_into(region)
    return _unpack(carriers, op.results)


def _predicate(condition: Operand) -> ir.Value:
    x: Array = asarray(condition, dtypes.BOOL)
    return scalar_value(x) if scopes.in_kernel() else condition_value(x.as_size())


def _widened(carriers: Sequence[Carrier], values: Values) -> list[Carrier]:
    if len(values) != len(carriers):
        refuse(f"a loop or a branch gives {len(values)} values, where {len(carriers)} are due")
    return [carrier.widened(value) for carrier, value in zip(carriers, values, strict=True)]


def _types(carriers: Sequence[Carrier]) -> list[ir.Type]:
    return [type_ for carrier in carriers for type_ in carrier.types()]


def _pack(carriers: Sequence[Carrier], values: Values) -> list[ir.Value]:
    return [part for c, value in zip(carriers, values, strict=True) for part in c.pack(value)]


def _unpack(carriers: Sequence[Carrier], values: Sequence[ir.Value]) -> list[Any]:
    remaining = iter(values)
    return [carrier.unpack(remaining) for carrier in carriers]
