"""Replaces one op, and the producers that it fuses, with a procedure."""

from __future__ import annotations

from collections.abc import Sequence

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Shape, sizes
from tf2iree.arrays.size_values import index_value
from tf2iree.arrays.values import index_array, scalar_index, scalar_value
from tf2iree.ir.analysis.nests import Nest
from tf2iree.mlir import ops
from tf2iree.passes.gpu.elements import Elements
from tf2iree.passes.gpu.kinds import combiner_of, identity_of, is_product
from tf2iree.passes.gpu.tensors import Tensors, scalar_of

_FEW_RESULTS = 1024
_LONG_REDUCTION = 1024
_MOST_PARTS = 512
_LEAST_STEPS = 32


def generate(op: ir.Operation, tensors: Tensors, elements: Elements) -> Sequence[Array]:
    """The op's results."""
    if op.name == "tensor.insert_slice":
        return _insert(op, tensors, elements)
    if op.name == "linalg.generic":
        return _Loops(Nest.of(op), tensors, elements).generate()
    result = tensors.array(op.result)

    def work(worker: Array, out: Buffer) -> None:
        indices = _unravel(worker, result.shape)
        out[_key(indices)] = scalar_of(elements.compute(op, indices))

    return xp.procedure(op.name.partition(".")[2], work, _like(result), workers=result.size)


def _insert(op: ir.Operation, tensors: Tensors, elements: Elements) -> Sequence[Array]:
    box = tensors.box(op)

    def work(worker: Array, whole: Buffer) -> None:
        indices = _unravel(worker, box.sizes)
        whole[_key(box.place(indices))] = scalar_of(elements.at(op.operands[0], indices))

    whole = tensors.array(op.operands[1])
    return xp.procedure("insert_slice", work, whole, workers=sizes.product(box.sizes))


class _Loops:
    """A thread for each point of the parallel loops, which runs the reductions in turn."""

    def __init__(self, nest: Nest, tensors: Tensors, elements: Elements) -> None:
        self._nest, self._elements = nest, elements
        self._results = [tensors.array(result) for result in nest.op.results]
        self._outputs = range(len(nest.inputs), len(nest.op.operands))
        extents = nest.lengths(tensors.rewriter)
        self._parallel = {n: extents[n] for n in range(nest.depth) if n not in nest.reductions}
        self._serial = {n: extents[n] for n in nest.reductions}
        self._points = sizes.product(self._parallel.values())
        self._steps = sizes.product(self._serial.values())

    def generate(self) -> Sequence[Array]:
        if self._needs_more_threads() and (combiner := combiner_of(self._nest)) is not None:
            return self._in_two_stages(combiner)

        def work(worker: Array, *buffers: Buffer) -> None:
            loops = self._place(worker)
            if self._serial:
                found = self._reduce(loops, list(self._serial), self._starts(loops))
            else:
                found = self._step(loops, [])
            self._store(buffers, loops, found)

        name = "reduce" if self._serial else "map"
        return xp.procedure(name, work, *map(_like, self._results), workers=self._points)

    def _needs_more_threads(self) -> bool:
        """Whether the reduction is known to have few results or to be long, and may be both."""
        knows_points, knows_steps = isinstance(self._points, int), isinstance(self._steps, int)
        if (knows_points and self._points > _FEW_RESULTS) or is_product(self._nest):
            return False
        return bool(self._steps >= _LONG_REDUCTION) if knows_steps else knows_points

    def _in_two_stages(self, combiner: ir.Operation) -> Sequence[Array]:
        """Reduces in two kernels.

        Too few results would leave a GPU idle, so many threads share each.
        """
        (result,) = self._results
        parts = sizes.clamp(self._steps // _LEAST_STEPS, 1, _MOST_PARTS)
        identity = identity_of(combiner)

        def fold_part(worker: Array, out: Buffer) -> None:
            point, part = map(index_array, _unravel(worker, (self._points, parts)))
            loops = self._place(point)

            def step(number: Array, *so_far: Array) -> list[Array]:
                inner = _unravel(number, tuple(self._serial.values()))
                return self._step(loops | dict(zip(self._serial, inner, strict=True)), so_far)

            if identity is None:
                start = self._starts(loops)
            else:
                start = [xp.asarray(identity, result.dtype)]
            (out[point, part],) = xp.for_loop(part, self._steps, step, start, step=parts)

        table = xp.empty((self._points, parts), result.dtype)
        (partial,) = xp.procedure("reduce_parts", fold_part, table, workers=table.size)

        def join(point: Array, out: Buffer) -> None:
            def step(part: Array, so_far: Array) -> list[Array]:
                operands = [scalar_value(partial[point, part]), scalar_value(so_far)]
                return [scalar_of(ops.recreate(combiner, operands).result)]

            loops = self._place(point)
            self._store([out], loops, xp.for_loop(0, parts, step, self._starts(loops)))

        return xp.procedure("join_parts", join, _like(result), workers=self._points)

    def _place(self, point: Array) -> dict[int, ir.Value]:
        indices = _unravel(point, tuple(self._parallel.values()))
        first = dict.fromkeys(self._serial, index_value(0))
        return first | dict(zip(self._parallel, indices, strict=True))

    def _starts(self, loops: dict[int, ir.Value]) -> list[Array]:
        operands = (self._elements.operand(self._nest, n, _in_order(loops)) for n in self._outputs)
        return list(map(scalar_of, operands))

    def _reduce(
        self, loops: dict[int, ir.Value], remaining: list[int], so_far: Sequence[Array]
    ) -> list[Array]:
        if not remaining:
            return self._step(loops, so_far)
        loop, *inner = remaining

        def body(index: Array, *values: Array) -> list[Array]:
            return self._reduce(loops | {loop: scalar_index(index)}, inner, values)

        return xp.for_loop(0, self._serial[loop], body, so_far)

    def _step(self, loops: dict[int, ir.Value], so_far: Sequence[Array]) -> list[Array]:
        values = [scalar_value(each) for each in so_far]
        return list(map(scalar_of, self._elements.run_body(self._nest, _in_order(loops), values)))

    def _store(
        self, buffers: Sequence[Buffer], loops: dict[int, ir.Value], values: Sequence[Array]
    ) -> None:
        for buffer, position, value in zip(buffers, self._outputs, values, strict=True):
            axes = self._nest.loops_of(position)
            buffer[_key([index_value(0) if n is None else loops[n] for n in axes])] = value


def _unravel(flat: Array, shape: Shape) -> list[ir.Value]:
    """The indices of an element, from its position in row-major order."""
    rest, indices = scalar_index(flat), []
    for size in reversed(shape[1:]):
        operands = [rest, index_value(size)]
        indices.append(ops.create("arith.remui", operands, [rest.type]).result)
        rest = ops.create("arith.divui", operands, [rest.type]).result
    return [rest, *reversed(indices)] if shape else []


def _in_order(loops: dict[int, ir.Value]) -> list[ir.Value]:
    return [loops[number] for number in range(len(loops))]


def _key(indices: Sequence[ir.Value]) -> tuple[Array, ...]:
    return tuple(map(index_array, indices))


def _like(x: Array) -> Array:
    return xp.empty(x.shape, x.dtype)
