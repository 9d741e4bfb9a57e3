"""Loops and branches. On the host they carry whole arrays, and in a kernel scalars."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from iree.compiler import ir

from tf2iree.arrays import counting, dtypes, scopes, sizes, symbolic
from tf2iree.arrays.array import Array, Operand, asarray, refuse
from tf2iree.arrays.carried_types import CarriedType, carried_type_of
from tf2iree.arrays.size_values import condition_value, index_value
from tf2iree.arrays.symbolic import Size
from tf2iree.arrays.values import index_array, scalar_index, scalar_value
from tf2iree.mlir import ops

Values = Sequence[Any]

_LOOPS = ("scf.for", "scf.while")


def while_loop(
    condition: Callable[..., Operand], body: Callable[..., Values], initial: Values
) -> list[Any]:
    """Runs `values = body(*values)` while `condition(*values)` holds.

    Both are traced again whenever the body changes a size that was taken to stay the same. A loop
    that only counts up to a limit becomes an `scf.for`, in which indices need fewer checks.
    """
    after, carried, current, results = _trace(body, [carried_type_of(x) for x in initial])
    before = scopes.Draft(_types(carried))
    with before.scope.entered():
        tested = _unpack(carried, before.block.arguments)
        goes_on = asarray(condition(*tested), dtypes.BOOL)
        ops.create("scf.condition", [_predicate(goes_on), *before.block.arguments])
    if scopes.in_kernel() and any(op.name in _LOOPS for op in ops.block_ops(before.block)):
        before.discard()
        after.discard()
        return _tested_at_the_end(condition, body, _unpack(carried, _pack(carried, initial)))
    steps = {} if scopes.in_kernel() else counting.steps(current, results)
    has_checks = any(op.name.startswith(("util.", "scf.if")) for op in ops.block_ops(before.block))
    if not has_checks and (limits := counting.limits(goes_on, tested, initial, steps)):
        before.discard()
        after.discard()
        return _counted_loop(limits, steps, body, carried, initial)
    op = ops.create("scf.while", _pack(carried, initial), _types(carried), regions=2)
    before.move_into(op.regions[0])
    after.move_into(op.regions[1])
    return _unpack(carried, op.results)


def _tested_at_the_end(
    condition: Callable[..., Operand], body: Callable[..., Values], initial: Values
) -> list[Any]:
    """Carries the condition's value. A loop within a loop's test would become invalid SPIR-V."""

    def with_test(values: Values) -> list[Any]:
        return [asarray(condition(*values), dtypes.BOOL), *values]

    def step(_: Array, *values: Any) -> list[Any]:
        return with_test([asarray(each) for each in body(*values)])

    return while_loop(lambda goes_on, *_: goes_on, step, with_test(initial))[1:]


def _trace(
    body: Callable[..., Values], carried: list[CarriedType], limits: Sequence[Size] = ()
) -> tuple[scopes.Draft, list[CarriedType], list[Any], Values]:
    """Traces until the carried types suffice. With `limits`, the body also takes an index."""
    while True:
        index_types = [ir.IndexType.get()] if limits else []
        draft = scopes.Draft([*index_types, *_types(carried)])
        with draft.scope.entered():
            arguments = list(draft.block.arguments)
            current = _unpack(carried, arguments[len(index_types) :])
            index = [symbolic.of_value(arguments[0], low=0, below=limits)] if limits else []
            results = body(*index, *current)
        if (widened := _widened(carried, results)) == carried:
            with draft.scope.entered():
                ops.create("scf.yield", _pack(carried, results))
            return draft, carried, current, results
        draft.discard()
        carried = widened


def _counted_loop(
    limits: Sequence[Size],
    steps: Mapping[int, int],
    body: Callable[..., Values],
    carried: Sequence[CarriedType],
    initial: Values,
) -> list[Any]:
    """Emits a loop that only counts as an `scf.for`.

    The counters are not carried: each follows from the loop's index.
    """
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
    draft, carried, _, _ = _trace(step, others(carried), limits)
    operands = [*map(index_value, (0, count, 1)), *_pack(carried, others(initial))]
    op = ops.create("scf.for", operands, _types(carried), regions=1)
    draft.move_into(op.regions[0])
    return with_counters(count, _unpack(carried, op.results))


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
    return _kernel_loop(start, stop, body, initial, step)


def vector_loop(
    start: Operand, stop: Operand, body: Callable[..., Values | None], initial: Values = ()
) -> list[Any]:
    """In a kernel, a `for_loop` that LLVM may vectorize. It may then add in another order."""
    hint = ir.Attribute.parse("#llvm.loop_annotation<vectorize = <disable = false>>")
    return _kernel_loop(start, stop, body, initial, 1, loop_annotation=hint)


def _kernel_loop(
    start: Operand,
    stop: Operand,
    body: Callable[..., Values | None],
    initial: Values,
    step: Operand,
    **attributes: Any,
) -> list[Any]:
    carried = [carried_type_of(value) for value in initial]
    draft = scopes.Draft([ir.IndexType.get(), *_types(carried)])
    with draft.scope.entered():
        index, *arguments = draft.block.arguments
        results = body(index_array(index), *_unpack(carried, arguments)) or ()
        ops.create("scf.yield", _pack(_widened(carried, results), results))
    operands = [
        *(scalar_index(asarray(x)) for x in (start, stop, step)),
        *_pack(carried, initial),
    ]
    op = ops.create("scf.for", operands, _types(carried), regions=1, **attributes)
    draft.move_into(op.regions[0])
    return _unpack(carried, op.results)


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
    carried = _widened([carried_type_of(value) for value in outcomes[0]], outcomes[1])
    for draft, values in zip(drafts, outcomes, strict=True):
        with draft.scope.entered():
            ops.create("scf.yield", _pack(carried, values))
    op = ops.create("scf.if", [holds], _types(carried), regions=2)
    for draft, region in zip(drafts, op.regions, strict=True):
        draft.move_into(region)
    return _unpack(carried, op.results)


def _predicate(condition: Operand) -> ir.Value:
    x: Array = asarray(condition, dtypes.BOOL)
    return scalar_value(x) if scopes.in_kernel() else condition_value(x.as_size())


def _widened(carried: Sequence[CarriedType], values: Values) -> list[CarriedType]:
    if len(values) != len(carried):
        refuse(f"a loop or a branch gives {len(values)} values, where {len(carried)} are due")
    return [
        carried_type.widened(value) for carried_type, value in zip(carried, values, strict=True)
    ]


def _types(carried: Sequence[CarriedType]) -> list[ir.Type]:
    return [type_ for carried_type in carried for type_ in carried_type.types()]


def _pack(carried: Sequence[CarriedType], values: Values) -> list[ir.Value]:
    return [part for c, value in zip(carried, values, strict=True) for part in c.pack(value)]


def _unpack(carried: Sequence[CarriedType], values: Sequence[ir.Value]) -> list[Any]:
    remaining = iter(values)
    return [carried_type.unpack(remaining) for carried_type in carried]
