"""Reductions whose order is free, with several threads for each result."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Size, sizes
from tf2iree.arrays.values import scalar_value
from tf2iree.mlir import ops
from tf2iree.passes.gpu.kinds import identity_of
from tf2iree.passes.gpu.loops import Loops, Position
from tf2iree.passes.gpu.tensors import divide, scalar_of
from tf2iree.passes.gpu.workgroups import THREADS, barrier, shared_buffer

_MOST_PARTS = 512
_LEAST_STEPS = 32


@dataclass(frozen=True)
class Split:
    """A reduction in parts, each of which takes every so many steps."""

    loops: Loops
    combiner: ir.Operation

    def fold_part(self, point: Position, part: Array, parts: Size) -> Array:
        loops, identity = self.loops, identity_of(self.combiner)
        start = loops.starts(point) if identity is None else [xp.asarray(identity, *loops.dtypes)]

        def step(number: Array, *so_far: Array) -> list[Array]:
            return loops.step(point | loops.steps.at(number), so_far)

        return xp.for_loop(part, loops.steps.size, step, start, step=parts)[0]

    def join(
        self, out: Buffer, point: Position, table: Array | Buffer, row: Array, parts: Size
    ) -> None:
        """Stores the result of the parts in one row of a table."""

        def step(part: Array, so_far: Array) -> list[Array]:
            operands = [scalar_value(table[row, part]), scalar_value(so_far)]
            return [scalar_of(ops.recreate(self.combiner, operands).result)]

        self.loops.store([out], point, xp.for_loop(0, parts, step, self.loops.starts(point)))

    def in_two_kernels(self) -> Array:
        """Too few results would leave a GPU idle, so many workgroups share each."""
        loops, points = self.loops, self.loops.points
        parts = sizes.clamp(loops.steps.size // _LEAST_STEPS, 1, _MOST_PARTS)

        def fold(worker: Array, out: Buffer) -> None:
            point, part = divide(worker, parts)
            out[point, part] = self.fold_part(points.at(point), part, parts)

        def join(point: Array, out: Buffer) -> None:
            self.join(out, points.at(point), partial, point, parts)

        table = xp.empty((points.size, parts), *loops.dtypes)
        (partial,) = xp.procedure("reduce_parts", fold, table, workers=table.size)
        (result,) = loops.results
        blank = xp.empty(result.shape, result.dtype)
        return xp.procedure("join_parts", join, blank, workers=points.size)[0]


@dataclass(frozen=True)
class Teams:
    """Some threads of a workgroup share each result, as for a softmax or a matrix and a vector."""

    split: Split
    along_rows: bool
    """Whether a team's threads are neighbours. Else those of neighbouring results are."""

    @property
    def members(self) -> int:
        return 32 if self.along_rows else 8

    @property
    def groups(self) -> Size:
        return sizes.ceil_divide(self.split.loops.points.size, THREADS // self.members)

    def emit(self, group: Array, thread: Array, out: Buffer) -> None:
        loops, teams = self.split.loops, THREADS // self.members
        if self.along_rows:
            team, member = divide(thread, self.members)
        else:
            member, team = divide(thread, teams)
        number = group * teams + team
        point = loops.points.at(xp.minimum(number, loops.points.size - 1))
        table = shared_buffer((teams, self.members + 1), *loops.dtypes)
        table[team, member] = self.split.fold_part(point, member, self.members)
        barrier()
        is_leader = (member == 0) & (number < loops.points.size)
        xp.cond(is_leader, lambda: self.split.join(out, point, table, team, self.members))
        barrier()
