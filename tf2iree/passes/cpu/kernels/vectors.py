"""Vector registers and pointers: the values that kernels compute with."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import DTypeLike

from tf2iree.arrays import Size, scopes, sizes, symbolic
from tf2iree.arrays.size_values import condition_value, index_value
from tf2iree.mlir import ops, types
from tf2iree.mlir.predicates import CmpFPredicate


@dataclass(frozen=True)
class Lanes:
    """The lanes of a vector that hold data. At the ragged end of a row, it is not all of them."""

    total: int
    used: Size

    @property
    def is_full(self) -> bool:
        return self.used == self.total

    def type(self, element: ir.Type | None = None) -> ir.Type:
        return ir.VectorType.get([self.total], element or ir.F32Type.get())

    def mask(self) -> ir.Value:
        def create() -> ir.Value:
            type_ = self.type(ir.IntegerType.get_signless(1))
            return ops.create("vector.create_mask", [index_value(self.used)], [type_]).result

        return scopes.current().once(self, create)

    def splat(self, number: float, dtype: DTypeLike = np.float32) -> Vector:
        element = types.signless_type(np.dtype(dtype))
        if isinstance(element, ir.FloatType):
            return self.constant(ir.FloatAttr.get(element, float(number)))
        return self.constant(ir.IntegerAttr.get(element, int(number)))

    def constant(self, scalar: ir.Attribute) -> Vector:
        value = ir.DenseElementsAttr.get_splat(self.type(scalar.type), scalar)
        create = functools.partial(ops.create, "arith.constant", [], [value.type], value=value)
        return Vector(scopes.current().once(value, create).result)

    def broadcast(self, scalar: ir.Value) -> Vector:
        return Vector(ops.create("vector.broadcast", [scalar], [self.type(scalar.type)]).result)


@dataclass(frozen=True)
class Vector:
    value: ir.Value

    @property
    def lanes(self) -> Lanes:
        return Lanes(self.value.type.shape[0], self.value.type.shape[0])

    @property
    def dtype(self) -> types.DType:
        return _element_dtype(self.value)

    def apply(self, name: str, *others: Vector | float, **attributes: Any) -> Vector:
        operands = [self.value, *map(self._operand, others)]
        return Vector(ops.create(name, operands, [self.value.type], **attributes).result)

    def __add__(self, other: Vector | float) -> Vector:
        return self._arithmetic("add", other)

    def __sub__(self, other: Vector | float) -> Vector:
        return self._arithmetic("sub", other)

    def __mul__(self, other: Vector | float) -> Vector:
        return self._arithmetic("mul", other)

    def __truediv__(self, other: Vector | float) -> Vector:
        return self.apply("arith.divf", other)

    def fma(self, factor: Vector | float, addend: Vector | float) -> Vector:
        return self.apply("vector.fma", factor, addend)

    def at_least(self, bound: Vector | float) -> Vector:
        """One instruction, where `arith.maximumf` is several. It keeps a NaN in `self` only."""
        return self._unless(CmpFPredicate.OLT, bound)

    def at_most(self, bound: Vector | float) -> Vector:
        return self._unless(CmpFPredicate.OGT, bound)

    def above(self, bound: float) -> Vector:
        """Like `at_least`, but a NaN gives the bound."""
        return self._unless(CmpFPredicate.ULE, bound)

    def unless_nan(self, other: float) -> Vector:
        return self._unless(CmpFPredicate.UNO, self, other)

    def converted(self, name: str, dtype: DTypeLike) -> Vector:
        type_ = self.lanes.type(types.signless_type(np.dtype(dtype)))
        return Vector(ops.create(name, [self.value], [type_]).result)

    def bitcast(self, dtype: DTypeLike) -> Vector:
        """The same bits, in as many lanes of another dtype as they fill."""
        dtype = np.dtype(dtype)
        if dtype.itemsize == self.dtype.itemsize:
            return self if dtype == self.dtype else self.converted("arith.bitcast", dtype)
        count = self.lanes.total * self.dtype.itemsize // dtype.itemsize
        type_ = ir.VectorType.get([count], types.signless_type(dtype))
        return Vector(ops.create("vector.bitcast", [self.value], [type_]).result)

    def widened_bfloat16(self) -> Vector:
        """The floats whose upper halves are these `int16`."""
        return self.converted("arith.extui", np.int32).apply("arith.shli", 16).bitcast(np.float32)

    def within(self, lanes: Lanes, elsewhere: float) -> Vector:
        if lanes.is_full:
            return self
        operands = [lanes.mask(), self.value, self._operand(elsewhere)]
        return Vector(ops.create("arith.select", operands, [self.value.type]).result)

    def across_lanes(self, combine: Callable[[Vector, Vector], Vector]) -> Vector:
        """Combines all lanes, and gives the result in each."""
        total, result = self.lanes.total, self
        for distance in (total >> n for n in range(1, total.bit_length())):
            result = combine(result, result.shuffled(result, [n ^ distance for n in range(total)]))
        return result

    def shuffled(self, other: Vector, picks: Sequence[int]) -> Vector:
        return self.apply("vector.shuffle", other, mask=ir.DenseI64ArrayAttr.get(picks))

    def _arithmetic(self, name: str, other: Vector | float) -> Vector:
        return self.apply(f"arith.{name}{self.dtype.kind}", other)

    def _unless(
        self, predicate: CmpFPredicate, bound: Vector | float, then: float | None = None
    ) -> Vector:
        limit, bits = self._operand(bound), self.lanes.type(ir.IntegerType.get_signless(1))
        is_past = ops.create("arith.cmpf", [self.value, limit], [bits], predicate=predicate).result
        choices = [limit if then is None else self._operand(then), self.value]
        return Vector(ops.create("arith.select", [is_past, *choices], [limit.type]).result)

    def _operand(self, x: Vector | float) -> ir.Value:
        return (x if isinstance(x, Vector) else self.lanes.splat(x, self.dtype)).value


@dataclass(frozen=True)
class Pointer:
    """A place in a flat buffer. Offsets count elements."""

    buffer: ir.Value
    offset: Size = 0

    def __add__(self, distance: Size) -> Pointer:
        return replace(self, offset=self.offset + distance)

    @property
    def dtype(self) -> types.DType:
        return _element_dtype(self.buffer)

    def load(self, lanes: Lanes, elsewhere: Vector | None = None) -> Vector:
        """Loads a vector. The unused lanes are 0 unless told, and their memory is not touched."""
        element = self.buffer.type.element_type
        if lanes.is_full:
            return Vector(ops.create("vector.load", self._place(), [lanes.type(element)]).result)
        number = ir.FloatAttr if isinstance(element, ir.FloatType) else ir.IntegerAttr
        rest = elsewhere or lanes.constant(number.get(element, 0))
        operands = [*self._place(), lanes.mask(), rest.value]
        return Vector(ops.create("vector.maskedload", operands, [rest.value.type]).result)

    def scalar(self) -> ir.Value:
        return ops.create("memref.load", self._place(), [self.buffer.type.element_type]).result

    def broadcast(self, lanes: Lanes) -> Vector:
        return lanes.broadcast(self.scalar())

    def may_be_positive(self) -> Size:
        """The condition that the float here is positive or NaN."""
        zero = ops.create("arith.constant", [], [ir.F32Type.get()], value=0.0).result
        bit, index = ir.IntegerType.get_signless(1), ir.IndexType.get()
        holds = ops.create("arith.cmpf", [self.scalar(), zero], [bit], predicate=CmpFPredicate.UGT)
        return symbolic.of_value(
            ops.create("arith.index_castui", holds.results, [index]).result, 0, 1
        )

    def store(self, vector: Vector, lanes: Lanes | None = None) -> None:
        if lanes is None or lanes.is_full:
            ops.create("vector.store", [vector.value, *self._place()])
        else:
            ops.create("vector.maskedstore", [*self._place(), lanes.mask(), vector.value])

    def load_row(self, lanes: Sequence[Lanes]) -> list[Vector]:
        """Vectors that lie side by side."""
        return [(self + n * each.total).load(each) for n, each in enumerate(lanes)]

    def store_row(self, vectors: Sequence[Vector], lanes: Sequence[Lanes] | None = None) -> None:
        for n, vector in enumerate(vectors):
            (self + n * vector.lanes.total).store(vector, lanes[n] if lanes else None)

    def prefetch(self) -> None:
        """Fetches a line into the L2 cache. The place may lie past the end of the buffer."""
        hint = ir.IntegerAttr.get(ir.IntegerType.get_signless(32), 2)
        ops.create(
            "memref.prefetch", self._place(), isWrite=False, localityHint=hint, isDataCache=True
        )

    def unless(self, condition: Size, other: Pointer) -> Pointer:
        """`other` where the condition holds at run time."""
        if isinstance(condition, int):
            return other if condition else self
        holds, choices = condition_value(condition), (other, self)
        element = self.buffer.type.element_type
        unsized = ir.MemRefType.get([ir.ShapedType.get_dynamic_size()], element)
        buffers = [ops.create("memref.cast", [each.buffer], [unsized]).result for each in choices]
        buffer = ops.create("arith.select", [holds, *buffers], [unsized]).result
        return Pointer(buffer, sizes.where(condition, other.offset, self.offset))

    def _place(self) -> list[ir.Value]:
        return [self.buffer, index_value(self.offset)]


def combiner(name: str) -> Callable[[Vector, Vector], Vector]:
    return lambda a, b: a.apply(name, b)


def totals_of(vectors: list[Vector]) -> Vector:
    """Sums each vector. Lane `n` gets the sum of vector `n`. Each round adds neighbouring lanes."""
    count = vectors[0].lanes.total
    for _ in range(count.bit_length() - 1):
        pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]], strict=False)
        evens, odds = range(0, 2 * count, 2), range(1, 2 * count, 2)
        vectors = [a.shuffled(b, list(evens)) + a.shuffled(b, list(odds)) for a, b in pairs]
    return vectors[0]


def transposed(vectors: list[Vector]) -> list[Vector]:
    """Transposes a square of vectors. Each round interleaves its first half with its second."""
    count = len(vectors)
    halves = [
        [lane // 2 + start + lane % 2 * count for lane in range(count)] for start in (0, count // 2)
    ]
    for _ in range(count.bit_length() - 1):
        pairs = zip(vectors[: count // 2], vectors[count // 2 :], strict=True)
        vectors = [a.shuffled(b, picks) for a, b in pairs for picks in halves]
    return vectors


def _element_dtype(value: ir.Value) -> types.DType:
    return _dtype_spelled(str(value.type.element_type))


@functools.cache
def _dtype_spelled(name: str) -> types.DType:
    return np.dtype(f"{'float' if name[0] == 'f' else 'int'}{name[1:]}")
