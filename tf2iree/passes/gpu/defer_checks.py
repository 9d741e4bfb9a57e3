"""`defer-checks`: checks of indices note a failure on the device, which the host reads once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays.size_values import condition_value
from tf2iree.arrays.values import from_value
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir.analysis import effects
from tf2iree.mlir import ops
from tf2iree.mlir.checks import MAY_WAIT, fail_unless, is_check, steps_from_read

_COUNTED = ("scf.for", "scf.if")


@register_pass
@dataclass(frozen=True)
class DeferChecks(Pass):
    """Makes the checks of gathers' and scatters' indices set a flag, which the host reads once.

    Such ops are safe on any index, so the work can go on. The flag holds the number of the first
    check that failed. It is carried through counted loops and branches, and read ahead of the next
    effect: a store to a variable, a loop that may never end, or the function's end.
    """

    name = "defer-checks"
    stage = "optimize"

    def run(self, module: ir.Module) -> None:
        for function in ops.functions(module).values():
            for block in ops.blocks(function):
                _defer(block)


def _defer(block: ir.Block) -> None:
    flag = _Flag()
    for op in (body := ops.block_ops(block))[:-1]:
        if _may_run_ahead(op):
            flag.take(op)
            continue
        flag.read_before(op)
        flag = _Flag()
        for inner in ops.blocks(op) if op.name.startswith("scf.") else ():
            _defer(inner)
    flag.read_before(body[-1])


def _may_run_ahead(op: ir.Operation) -> bool:
    if op.name in _COUNTED and not is_check(op):
        inner = (each for block in ops.blocks(op) for each in ops.block_ops(block)[:-1])
        return all(map(_may_run_ahead, inner))
    return is_check(op) or effects.is_pure(op)


def _can_defer(op: ir.Operation) -> bool:
    steps = steps_from_read(op) if MAY_WAIT in op.attributes else []
    return bool(steps) and str(steps[0].operands[0].type) == "tensor<i1>"


class _Flag:
    def __init__(self) -> None:
        self._messages: list[str] = []
        self._value: ir.Value | None = None

    def take(self, op: ir.Operation) -> None:
        """Takes over a check, or those within a loop or a branch."""
        if _can_defer(op):
            self._note(op)
        elif op.name in _COUNTED and any(map(_can_defer, ops.host_ops(op))):
            self._carry_through(op)

    def read_before(self, op: ir.Operation) -> None:
        if self._value is None:
            return
        with op.location, xp.building(ir.InsertionPoint(op)):
            failed = from_value(self._value).as_size()
            for number, message in enumerate(self._messages, 1):
                fail_unless(condition_value(1 - xp.sizes.equal(failed, number)), message)

    def _current(self) -> ir.Value:
        return xp.to_value(xp.constant(0, np.int32)) if self._value is None else self._value

    def _note(self, check: ir.Operation) -> None:
        steps = steps_from_read(check)
        (failure,) = ops.walk(check, "util.status.check_ok")
        self._messages.append(ops.attribute(failure, "message"))
        with check.location, xp.building(ir.InsertionPoint(check)):
            holds, old = from_value(steps[0].operands[0]), from_value(self._current())
            self._value = xp.to_value(xp.where(holds | (old != 0), old, len(self._messages)))
        for step in reversed(steps):
            step.erase()

    def _carry_through(self, op: ir.Operation) -> None:
        is_loop, operands = op.name == "scf.for", list(op.operands)
        with op.location, xp.building(ir.InsertionPoint(op)):
            before = self._current()
            types = [*op.results.types, before.type]
            operands += [before] * is_loop
            new = ops.create(op.name, operands, types, regions=len(op.regions), **op.attributes)
            ops.move_regions(op, new)
            for region in new.regions:
                block = region.blocks[0] if len(region.blocks) else _empty_block(region)
                self._value = block.add_argument(before.type, op.location) if is_loop else before
                *body, end = ops.block_ops(block)
                for inner in body:
                    self.take(inner)
                with ir.InsertionPoint(end):
                    ops.create("scf.yield", [*end.operands, self._value])
                end.erase()
        *results, self._value = new.results
        ops.replace(op, results)


def _empty_block(region: ir.Region) -> ir.Block:
    with ir.InsertionPoint(block := region.blocks.append()):
        ops.create("scf.yield")
    return block
