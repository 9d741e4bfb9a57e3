"""Loops and branches. On the host they carry whole arrays, and in a kernel scalars."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from iree.compiler import ir

from tf2iree.arrays import counting, dtypes, scopes, sizes, symbolic
from tf2iree.arrays.array import Array, Operand, asarray, refuse
from tf2iree.arrays.carriers import Carrier, carrier_of
from tf2iree.arrays.size_values import condition_value, index_value
from tf2iree.arrays.symbolic import Size
from tf2iree.arrays.values import index_array, scalar_index, scalar_value
from tf2iree.mlir import ops

Values = Sequence[Any]


def while_loop(
    condition: Callable[..., Operand], body: Callable[..., Values], initial: Values
) -> list[Any]:
    """Runs `values = body(*values)` while `condition(*values)` holds.

    Both are traced again whenever the body changes a size that was taken to stay the same. A loop
    that only counts up to a limit becomes an `scf.for`, in which indices need fewer checks.
    """
    after, carriers, current, results = _trace(body, [carrier_of(x) for x in initial])
    before = scopes.Draft(_types(carriers))
    with before.scope.entered():
        tested = _unpack(carriers, before.block.arguments)
        goes_on = asarray(condition(*tested), dtypes.BOOL)
        ops.create("scf.condition", [_predicate(goes_on), *before.block.arguments])
    steps = {} if scopes.in_kernel() else counting.steps(current, results)
    has_checks = any(op.name.startswith(("util.", "scf.if")) for op in ops.block_ops(before.block))
    if not has_checks and (limits := counting.limits(goes_on, tested, initial, steps)):
        before.discard()
        after.discard()
        return _counted_loop(limits, steps, body, carriers, initial)
    op = ops.create("scf.while", _pack(carriers, initial), _types(carriers), regions=2)
    before.move_into(op.regions[0])
    after.move_into(op.regions[1])
    return _unpack(carriers, op.results)


def _trace(
    body: Callable[..., Values], carriers: list[Carrier], limits: Sequence[Size] = ()
) -> tuple[scopes.Draft, list[Carrier], list[Any], Values]:
    """Traces until the carriers suffice. With `limits`, the body also takes an index."""
    while True:
        draft = scopes.Draft([ir.IndexType.get()] * bool(limits) + _types(carriers))
        with draft.scope.entered():
            arguments = list(draft.block.arguments)
            current = _unpack(carriers, arguments[bool(limits) :])
            index = [symbolic.of_value(arguments[0], low=0, below=limits)] if limits else []
            results = body(*index, *current)
        if (widened := _widened(carriers, results)) == carriers:
            with draft.scope.entered():
                ops.create("scf.yield", _pack(carriers, results))
            return draft, carriers, current, results
        draft.discard()
        carriers = widened


def _counted_loop(
    limits: Sequence[Size],
    steps: Mapping[int, int],
    body: Callable[..., Values],
    carriers: Sequence[Carrier],
    initial: Values,
) -> list[Any]:
    """The counters are not carried: each follows from the loop's index."""
    count = sizes.maximum(functools.reduce(sizes.minimum, limits), 0)

    def others(values: Values) -> list[Any]:
        return [value for position, value in enumerate(values) if position not in steps]

    def with_counters(index: Size, carried: Values) -> list[Any]:
        remaining = iter(carried)
        return [
            counting.advanced(first, steps[position] * index)
            if position in steps
            else next(remaining)
            for position, first in enumerate(initial)
        ]

    def step(index: Size, *carried: Any) -> list[Any]:
        return others(body(*with_counters(index, carried)))

    if count in (0, 1):
        return with_counters(count, step(0, *others(initial)) if count else others(initial))
    draft, carriers, _, _ = _trace(step, others(carriers), limits)
    operands = [*map(index_value, (0, count, 1)), *_pack(carriers, others(initial))]
    op = ops.create("scf.for", operands, _types(carriers), regions=1)
    draft.move_into(op.regions[0])
    return with_counters(count, _unpack(carriers, op.results))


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
