"""Lowered IR as arrays again, with the sizes that the lowering knew to be equal."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TypeAlias

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, sizes, symbolic
from tf2iree.ir import statistics
from tf2iree.mlir import ops, tensors, types

RESHAPES = ("tensor.expand_shape", "tensor.collapse_shape", "tensor.cast")

_PURE = ("arith.", "linalg.", "math.", "nn.", "tensor.", "complex.", "flow.dispatch")
_SOURCES = ("arith.constant", "tensor.empty")

Pattern: TypeAlias = Callable[[ir.Operation, "Graph"], None]


class Declined(Exception):  # noqa: N818
    """A pattern does not apply. The message says why."""


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise Declined(otherwise)


class Graph:
    """A module that is being rewritten. What is replaced stays in place until `sweep`."""

    def __init__(self, module: ir.Module) -> None:
        self._module = module
        self.sweep()

    def sweep(self) -> None:
        """Erases the ops that nothing needs."""
        live = []
        for op in reversed([op for op in ops.host_ops(self._module.operation) if len(op.results)]):
            if is_pure(op) and not any(map(ops.is_used, op.results)):
                op.erase()
            else:
                live.append(op.results[0])
        # An op goes by its first result here, because its own hash changes with its operands.
        self._positions = {value: n for n, value in enumerate(reversed(live))}
        self._retired: set[ir.Value] = set()
        self._shapes: dict[ir.Value, Shape] = {}
        self._sizes: dict[ir.Value, Size] = {}

    def find(self, *names: str, backwards: bool = False) -> Iterator[ir.Operation]:
        """The ops of these names, in order, but for those that are replaced on the way."""
        for value in reversed(self._positions) if backwards else self._positions:
            if value not in self._retired and value.owner.operation.name in names:
                yield value.owner.operation

    def position(self, op: ir.Operation) -> int:
        """Orders the original ops of a block."""
        return self._positions[op.results[0]]

    def is_original(self, op: ir.Operation) -> bool:
        """False for an op that is new or replaced, or gives no result."""
        first = op.results[0] if len(op.results) else None
        return first in self._positions and first not in self._retired

    def shape(self, value: ir.Value) -> Shape:
        if value not in self._shapes:
            static = types.shape_of(value.type) or ()
            found = self._produced_shape(value) if None in static else value.type.shape
            self._shapes[value] = tuple(found[n] if s is None else s for n, s in enumerate(static))
            # Only now, since a loop's body may ask for the shape of what it carries.
            self._shapes[value] = self._steady_shape(value) or self._shapes[value]
        return self._shapes[value]

    def array(self, value: ir.Value) -> Array:
        source, dtype = ops.producer(value), types.dtype_of(value.type)
        expect(dtype is not None and types.shape_of(value.type) is not None, "not a ranked tensor")
        assert dtype is not None
        if source is not None and source.name == "arith.constant":
            return xp.constant(tensors.tensor_value(source.attributes["value"]))
        return Array(dtype, self.shape(value), value=value)

    def size(self, index: ir.Value) -> Size:
        """An `index` that is a size or an offset. Products are taken apart, and nothing else."""
        if index not in self._sizes:
            op = ops.producer(index)
            if op is not None and op.name == "arith.constant":
                self._sizes[index] = ops.attribute(op, "value")
            elif op is not None and op.name == "tensor.dim" and _has_constant_axis(op):
                self._sizes[index] = self.shape(op.operands[0])[self.size(op.operands[1])]
            elif op is not None and op.name == "arith.muli" and _are_natural(op):
                self._sizes[index] = sizes.product(map(self.size, op.operands))
            else:
                with xp.building(ir.InsertionPoint(self._module.body)):
                    self._sizes[index] = symbolic.of_value(index, low=0)
        return self._sizes[index]

    def mixed_sizes(self, op: ir.Operation, attribute: str, segment: int) -> Shape:
        """A list such as a slice's offsets, which an op splits between attribute and operands."""
        counts = ops.attribute(op, "operandSegmentSizes", (1, len(op.operands) - 1))
        dynamic = iter(list(op.operands)[sum(counts[:segment]) :])
        unknown = ir.ShapedType.get_dynamic_size()
        static = ops.attribute(op, attribute)
        return tuple(self.size(next(dynamic)) if n == unknown else n for n in static)

    @contextmanager
    def before(self, op: ir.Operation, location: ir.Location | None = None) -> Iterator[None]:
        with location or op.location, xp.building(ir.InsertionPoint(op)):
            yield

    def replace(self, value: ir.Value, new: Array) -> None:
        """Call it under `before`. `new` may have any shape with as many elements."""
        shape = self.shape(value)
        twin = xp.to_value(xp.reshaping.assume_reshape(new, shape), value.type)
        self._shapes.setdefault(twin, shape)
        value.replace_all_uses_with(twin)
        self._retire(value)

    def users(self, value: ir.Value) -> list[ir.Operation]:
        return [op for op in ops.users(value) if self._retired.isdisjoint(op.results)]

    def _retire(self, replaced: ir.Value) -> None:
        pending = [replaced]
        while pending:
            op = ops.producer(pending.pop())
            if op is None or not self.is_original(op) or op.name in _SOURCES:
                continue
            if is_pure(op) and not any(map(self.users, op.results)):
                inner = ops.host_ops(op) if op.name.startswith("scf.") else ()
                self._retired.update(each.results[0] for each in (op, *inner) if len(each.results))
                pending += (each for each in op.operands if isinstance(each.type, ir.ShapedType))

    def _steady_shape(self, value: ir.Value) -> Shape | None:
        """The shape that a value keeps all through a counted loop, if it does."""
        op = ops.producer(value) or value.owner.owner.operation
        if op.name != "scf.for":
            return None
        position = value.result_number if ops.producer(value) else value.arg_number - 1
        first = self.shape(op.operands[3 + position])
        last = _before_updates(ops.terminator(ops.body(op)).operands[position])
        carried = ops.body(op).arguments[1 + position]
        return first if last == carried or self.shape(last) == first else None

    def _produced_shape(self, value: ir.Value) -> Shape:
        op: ir.Operation = ops.producer(value)
        match op.name if op is not None else "":
            case "tensor.empty":
                dynamic = map(self.size, op.operands)
                return tuple(n if n >= 0 else next(dynamic) for n in value.type.shape)
            case "tensor.expand_shape":
                return self.mixed_sizes(op, "static_output_shape", 1)
            case "tensor.collapse_shape":
                source, groups = self.shape(op.operands[0]), ops.attribute(op, "reassociation")
                return tuple(sizes.product(source[axis] for axis in group) for group in groups)
            case "tensor.extract_slice" if value.type.rank == op.operands[0].type.rank:
                return self.mixed_sizes(op, "static_sizes", 2)
            case "tensor.cast" if types.shape_of(op.operands[0].type) is not None:
                return self.shape(op.operands[0])
            case "tensor.insert_slice":
                return self.shape(_before_updates(value))
            case name if name.startswith(("nn.", "linalg.")):
                return self.shape(op.operands[value.result_number - len(op.results)])
        point = ir.InsertionPoint.after(op) if op else ir.InsertionPoint.at_block_begin(value.owner)
        with xp.building(point):
            return tuple(xp.values.dimension(value, axis) for axis in range(value.type.rank))


def is_pure(op: ir.Operation) -> bool:
    if op.name in ("scf.for", "scf.if"):
        blocks = (block for region in op.regions for block in region.blocks)
        return all(is_pure(each) for block in blocks for each in ops.block_ops(block)[:-1])
    return op.name.startswith(_PURE)


def _before_updates(value: ir.Value) -> ir.Value:
    while (update := ops.producer(value)) is not None and update.name == "tensor.insert_slice":
        value = update.operands[1]
    return value


def _has_constant_axis(dim: ir.Operation) -> bool:
    axis = ops.producer(dim.operands[1])
    is_ranked = types.shape_of(dim.operands[0].type) is not None
    return is_ranked and axis is not None and axis.name == "arith.constant"


def _are_natural(product: ir.Operation) -> bool:
    """A size may be the product of a negative constant and a negative sum."""
    factors = (ops.producer(factor) for factor in product.operands)
    return all(
        op is None or op.name != "arith.constant" or ops.attribute(op, "value") > 0
        for op in factors
    )


def rewrite(module: ir.Module, patterns: Mapping[str, Pattern], *, backwards: bool = False) -> None:
    """Tries its pattern on each op, by the op's name."""
    graph = Graph(module)
    for pattern in patterns.values():
        statistics.count(pattern, 0)
    for op in graph.find(*patterns, backwards=backwards):
        with suppress(Declined):
            pattern = patterns[op.name]
            pattern(op, graph)
            statistics.count(pattern)
    graph.sweep()
