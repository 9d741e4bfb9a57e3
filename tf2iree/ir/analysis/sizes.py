"""The sizes of tensors, as polynomials. Sizes that the lowering knew to be equal are so again."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Shape, Size, sizes, symbolic
from tf2iree.arrays.values import dimension
from tf2iree.ir import definitions
from tf2iree.ir.matching import Declined
from tf2iree.mlir import ops, types
from tf2iree.mlir.executables import Dispatch

RESHAPES = ("tensor.expand_shape", "tensor.collapse_shape", "tensor.cast")

Inference: TypeAlias = Callable[[ir.Operation], Mapping[ir.Value, Shape]]
"""Gives the shapes that it can find in a function of `tf` ops."""

_tf_inference: list[Inference] = []


def register_tf_inference(inference: Inference) -> None:
    """Sets what infers the shapes of `tf` ops.

    The lowering does, since only its rules know them.
    """
    _tf_inference[:] = [inference]


class SizeAnalysis:
    """Remembers its answers, so it serves only until an op is erased."""

    def __init__(self, module: ir.Module) -> None:
        self._module = module
        self._shapes: dict[ir.Value, Shape] = {}
        self._sizes: dict[ir.Value, Size] = {}
        self._inferred: dict[ir.Value, Shape | None] = {}

    def shape(self, value: ir.Value) -> Shape:
        """A tensor's sizes. One that no op states is read with a new `tensor.dim`."""
        if value in self._shapes:
            return self._shapes[value]
        static = types.shape_of(value.type)
        if not isinstance(value.type, ir.ShapedType):
            return ()
        if static is not None and None not in static:
            self._shapes[value] = tuple(value.type.shape)
        elif is_among_tf_ops(value):
            self._shapes[value] = self._tf_shape(value)
        elif static is None:
            raise Declined("the rank of a value is unknown")
        else:
            found = self._produced_shape(value)
            self._shapes[value] = tuple(found[n] if s is None else s for n, s in enumerate(static))
            # Only now, since a loop's body may ask for the shape of what it carries.
            self._shapes[value] = self._invariant_shape(value) or self._shapes[value]
        return self._shapes[value]

    def assume_shape(self, value: ir.Value, shape: Shape) -> None:
        self._shapes.setdefault(value, shape)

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

    def inferred_shape(self, value: ir.Value) -> Shape | None:
        """The shape of a value among `tf` ops, whatever its type says; `None` if none is found."""
        if value not in self._inferred:
            function = _owner(value)
            while function.name != "func.func":
                function = function.parent
            for inference in _tf_inference:
                self._inferred.update(inference(function))
            for op in ops.host_ops(function):
                for result in op.results:
                    self._inferred.setdefault(result, None)
        return self._inferred.setdefault(value, None)

    def _tf_shape(self, value: ir.Value) -> Shape:
        if (inferred := self.inferred_shape(value)) is not None:
            return inferred
        if (hint := types.shape_of(value.type)) is None:
            raise Declined("the rank of a value is unknown")
        return tuple(symbolic.opaque() if n is None else n for n in hint)

    def _invariant_shape(self, value: ir.Value) -> Shape | None:
        """The shape that a value keeps all through a counted loop, if it does."""
        op = _owner(value)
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
            case "tensor.pad":
                lows = self.mixed_sizes(op, "static_low", 1)
                highs = self.mixed_sizes(op, "static_high", 2)
                axes = zip(lows, self.shape(op.operands[0]), highs, strict=True)
                return tuple(map(sizes.total, axes))
            case "flow.dispatch":
                dynamic = map(self.size, Dispatch.of(op).results[value.result_number][1])
                return tuple(n if n >= 0 else next(dynamic) for n in value.type.shape)
            case name if name.startswith("linalg.") or definitions.is_defined(name):
                return self.shape(op.operands[value.result_number - len(op.results)])
        point = ir.InsertionPoint.after(op) if op else ir.InsertionPoint.at_block_begin(value.owner)
        with xp.building(point):
            return tuple(dimension(value, axis) for axis in range(value.type.rank))


def _owner(value: ir.Value) -> ir.Operation:
    """The op that gives the value, or that holds the block whose argument it is."""
    return ops.producer(value) or value.owner.owner.operation


def is_among_tf_ops(value: ir.Value) -> bool:
    neighbours = [_owner(value)] if ops.producer(value) else [_owner(value), *ops.users(value)]
    return any(op.name.startswith("tf.") for op in neighbours)


def _before_updates(value: ir.Value) -> ir.Value:
    while (update := ops.producer(value)) is not None and update.name == "tensor.insert_slice":
        value = update.operands[1]
    return value


def _has_constant_axis(dim: ir.Operation) -> bool:
    axis = ops.producer(dim.operands[1])
    is_ranked = types.shape_of(dim.operands[0].type) is not None
    return is_ranked and axis is not None and axis.name == "arith.constant"


def _are_natural(product: ir.Operation) -> bool:
    """Whether no constant factor of a product is negative.

    A size may be the product of a negative constant and a negative sum.
    """
    factors = (ops.producer(factor) for factor in product.operands)
    return all(
        op is None or op.name != "arith.constant" or ops.attribute(op, "value") > 0
        for op in factors
    )
