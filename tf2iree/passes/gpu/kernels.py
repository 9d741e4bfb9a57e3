"""Replaces one op, and the producers that it fuses, with the kernel that suits it."""

from __future__ import annotations

from collections.abc import Sequence

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Size, sizes, symbolic
from tf2iree.arrays.values import index_array, scalar_index
from tf2iree.ir.analysis.nests import Nest
from tf2iree.passes.gpu.elements import Elements
from tf2iree.passes.gpu.kinds import combiner_of, is_product
from tf2iree.passes.gpu.loops import Loops, Position
from tf2iree.passes.gpu.reductions import Split, Teams
from tf2iree.passes.gpu.tensors import Tensors, scalar_of, unravel
from tf2iree.passes.gpu.tiles import Tiles
from tf2iree.passes.gpu.workgroups import Schedule, by_workgroup

_FEW_RESULTS = 1024
_FEW_LINES = 4
"""A product with so few rows or columns has nothing to reuse."""
_SHORT_REDUCTION = 48
_LONG_REDUCTION = 1024
_LONGEST_FOR_A_TEAM = 16384


def generate(op: ir.Operation, tensors: Tensors) -> Sequence[Array]:
    """Gives the op's results."""
    elements = Elements(op, tensors)
    if op.name == "tensor.insert_slice":
        return _insert(op, tensors, elements)
    if op.name == "linalg.generic":
        return _nest(Loops(Nest.of(elements.reduction or op), tensors, elements))
    result = tensors.array(op.result)

    def work(worker: Array, out: Buffer) -> None:
        indices = unravel(worker, result.shape)
        out[_key(indices)] = scalar_of(elements.compute(op, indices))

    return xp.procedure(op.name.partition(".")[2], work, _like(result), workers=result.size)


def _insert(op: ir.Operation, tensors: Tensors, elements: Elements) -> Sequence[Array]:
    box = tensors.box(op)

    def work(worker: Array, whole: Buffer) -> None:
        indices = unravel(worker, box.sizes)
        whole[_key(box.place(indices))] = scalar_of(elements.at(op.operands[0], indices))

    whole = tensors.array(op.operands[1])
    return xp.procedure("insert_slice", work, whole, workers=sizes.product(box.sizes))


def _nest(loops: Loops) -> Sequence[Array]:
    points, steps = loops.points.size, loops.steps.size
    if steps in (0, 1) or (combiner := combiner_of(loops.nest)) is None:
        return _one_thread_each(loops)
    split, multiplies = Split(loops, combiner), is_product(loops.nest)
    if multiplies and _has_reuse(tiles := Tiles.of(loops)):
        return [_product(tiles, split)]
    if _at_most(steps, _SHORT_REDUCTION):
        return _one_thread_each(loops)
    teams = _teams(split)
    suits_teams = loops.dtypes[0] in ("float32", "int32") and (teams.along_rows or multiplies)
    is_long = not _at_most(steps, _LONGEST_FOR_A_TEAM if suits_teams else _LONG_REDUCTION)
    has_few_results = points <= _FEW_RESULTS if isinstance(points, int) else isinstance(steps, int)
    if is_long and has_few_results:
        return [split.in_two_kernels()]
    return [_run("reduce_in_teams", teams, loops)] if suits_teams else _one_thread_each(loops)


def _has_reuse(tiles: Tiles) -> bool:
    return not any(_at_most(axis.size, _FEW_LINES) for axis in (tiles.rows, tiles.columns))


def _product(tiles: Tiles, split: Split) -> Array:
    """If the rows are only an unknown batch, there may be too few for a tile."""
    rows, loops = tiles.rows, tiles.loops
    is_only_a_batch = [type(n) for n in rows.extents.values() if n != 1] == [symbolic.Symbolic]
    if not is_only_a_batch or _at_most(loops.steps.size, _SHORT_REDUCTION):
        return _run("product", tiles, loops)
    teams = _teams(split)

    def emit(group: Array, thread: Array, out: Buffer) -> None:
        xp.cond(
            xp.asarray(rows.size) <= _FEW_LINES,
            lambda: teams.emit(group, thread, out),
            lambda: tiles.emit(group, thread, out),
        )

    groups = sizes.where(rows.size <= _FEW_LINES, teams.groups, tiles.groups)
    return by_workgroup("product", emit, groups, *loops.results)


def _teams(split: Split) -> Teams:
    """The first operand that the last parallel loop moves through decides who are neighbours."""
    loops = split.loops
    moving = {n for n, size in loops.points.extents.items() if size != 1}
    last = max(moving, default=None)
    operands = range(len(loops.nest.inputs))
    leading = max(operands, key=lambda n: last in loops.moving(n), default=None)
    return Teams(split, leading is not None and loops.steps_along_rows(leading))


def _run(name: str, schedule: Schedule, loops: Loops) -> Array:
    return by_workgroup(name, schedule.emit, schedule.groups, *loops.results)


def _one_thread_each(loops: Loops) -> Sequence[Array]:
    """A thread for each point, which takes all its steps in turn."""

    def reduce(position: Position, remaining: list[int], so_far: Sequence[Array]) -> list[Array]:
        if not remaining:
            return loops.step(position, so_far)
        loop, *inner = remaining

        def body(index: Array, *values: Array) -> list[Array]:
            return reduce(position | {loop: scalar_index(index)}, inner, values)

        return xp.for_loop(0, loops.steps.extents[loop], body, so_far)

    def work(worker: Array, *buffers: Buffer) -> None:
        point, serial = loops.points.at(worker), list(loops.steps.extents)
        loops.store(buffers, point, reduce(point, serial, loops.starts(point) if serial else []))

    name = "reduce" if loops.steps.extents else "map"
    return xp.procedure(name, work, *map(_like, loops.results), workers=loops.points.size)


def _at_most(size: Size, limit: int) -> bool:
    return symbolic.bounds(size)[1] <= limit


def _key(indices: Sequence[ir.Value]) -> tuple[Array, ...]:
    return tuple(map(index_array, indices))


def _like(x: Array) -> Array:
    return xp.empty(x.shape, x.dtype)
