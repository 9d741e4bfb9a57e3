"""The rewriter: a pattern's view of the module, through which it replaces and erases ops."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size
from tf2iree.arrays.reshaping import assume_reshape
from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.ir.analysis import effects
from tf2iree.ir.analysis.sizes import SizeAnalysis, is_among_tf_ops
from tf2iree.ir.matching import Declined
from tf2iree.mlir import ops, tensors, types
from tf2iree.support.spelling import counted

_RETIRED = "tf2iree.retired"
"""Marks an op that the next sweep erases. Python would crash on one that is erased at once."""
_SHARED_SOURCES = ("arith.constant", "tensor.empty")


class _Visit(NamedTuple):
    op: ir.Operation
    name: str
    depth: int
    first_result: ir.Value | None


class Rewriter:
    """Answers a pattern's questions, and makes its changes. `apply_patterns` hands one out.

    An op that is replaced or erased stays readable until the round ends, and no longer counts as
    a user.
    """

    def __init__(self, module: ir.Module, *, _enters_kernels: bool = False) -> None:
        self._module, self._enters_kernels = module, _enters_kernels
        self._changes = 0
        """The calls of `replace` and `erase` in this round."""
        self._replaced_tf_values: list[tuple[ir.Value, Shape | None]] | None = None
        """While the driver asks for them: each new value, with the shape that it must have."""
        self._sweep()

    def shape(self, value: ir.Value) -> Shape:
        """Gives a tensor's sizes. Each is an `int`, or symbolic if it is known only at run time.

        Two symbolic sizes are `==` if they are sure to be equal. The types of `tf` ops are only
        hints, so their shapes are inferred. The pattern declines if the rank is unknown.
        """
        return self._sizes.shape(value)

    def size(self, index: ir.Value) -> Size:
        """Gives the size that an `index` holds, which must not be negative."""
        return self._sizes.size(index)

    def mixed_sizes(self, op: ir.Operation, attribute: str, segment: int) -> Shape:
        """Gives a list such as a slice's `"static_offsets"`, with its unknown entries filled in.

        Those are the operands in the op's group number `segment`.
        """
        return self._sizes.mixed_sizes(op, attribute, segment)

    def array(self, value: ir.Value) -> Array:
        """Gives a lowered tensor as an array of `tf2iree.arrays`, with the sizes of `shape`."""
        source, dtype = ops.producer(value), types.dtype_of(value.type)
        if is_among_tf_ops(value):
            raise InvalidValueError("arrays are for lowered IR; build on tf ops with dialects.tf")
        if dtype is None or types.shape_of(value.type) is None:
            raise Declined("an operand is not a ranked tensor")
        if source is not None and source.name == "arith.constant":
            return xp.constant(tensors.tensor_value(source.attributes["value"]))
        return Array(dtype, self.shape(value), value=value)

    def users(self, value: ir.Value) -> list[ir.Operation]:
        """Gives the op of each use of the value, in the order of the program. New ops come last."""
        users = [op for op in ops.users(value) if not is_retired(op)]
        return sorted(users, key=self.position) if len(users) > 1 else users

    @contextmanager
    def before(self, op: ir.Operation, location: ir.Location | None = None) -> Iterator[None]:
        """Puts new ops ahead of `op`. They get its location, unless another is given."""
        with location or op.location, xp.building(ir.InsertionPoint(op)):
            yield

    def replace(
        self,
        old: ir.Value | ir.Operation,
        new: ir.Value | ir.Operation | Array | Sequence[ir.Value | Array],
        *,
        reshapes: bool = False,
    ) -> None:
        """Makes the users of a value, or of an op's results, use others. The op is then erased.

        Dtypes and shapes must stay, unless `reshapes` says that an array only has as many elements.
        If `new` is computed from `old`, that use stays.
        """
        values = _as_list(new)
        results = [old] if isinstance(old, ir.Value) else list(old.results)
        if len(values) != len(results):
            raise InvalidValueError(
                f"{counted(len(results), 'value')} cannot be replaced by {len(values)}"
            )
        self._changes += 1
        for result, value in zip(results, values, strict=True):
            is_array = isinstance(value, Array)
            self._replace_value(
                result, self._to_value(value, result, reshapes) if is_array else value
            )
        if isinstance(old, ir.Value):
            self._retire_if_unused(old)
        elif not self._is_used(old):
            self.erase(old)

    def erase(self, op: ir.Operation) -> None:
        """Erases an op, even one with an effect. Nothing may use its results."""
        if self._is_used(op):
            raise InvalidValueError(f"{op.name} cannot be erased while it is used; replace it")
        self._changes += 1
        _retire(op)
        for operand in op.operands:
            self._retire_if_unused(operand)

    def is_original(self, op: ir.Operation) -> bool:
        """Whether the op gives a result, was there when the round began, and is not replaced."""
        return len(op.results) > 0 and op.results[0] in self._positions and not is_retired(op)

    def position(self, op: ir.Operation) -> int:
        """Gives a key that orders the ops of a block. A new op, or one with no result, is last."""
        first = op.results[0] if len(op.results) else None
        return self._positions.get(first, len(self._positions))

    def _is_used(self, op: ir.Operation) -> bool:
        return any(not is_retired(use.owner) for result in op.results for use in result.uses)

    def _replace_value(self, old: ir.Value, new: object) -> None:
        if not isinstance(new, ir.Value):
            raise InvalidTypeError(f"a value is replaced by a value or an array, not by {new!r}")
        _check_compatible(old, new)
        if self._replaced_tf_values is not None and is_among_tf_ops(old):
            self._replaced_tf_values.append((new, self._sizes.inferred_shape(old)))
        if self._is_new_without_shape(new) and types.dtype_of(old.type) is not None:
            new.set_type(old.type)  # The hint at the shape is kept.
        if kept := self._new_ops_between(old, new):
            old.replace_all_uses_except(new, kept)
        else:
            old.replace_all_uses_with(new)

    def _is_new_without_shape(self, value: ir.Value) -> bool:
        op = ops.producer(value)
        if op is None or not isinstance(value.type, ir.UnrankedTensorType):
            return False
        return op.name.startswith("tf.") and op.results[0] not in self._positions

    def _to_value(self, new: Array, old: ir.Value, reshapes: bool) -> ir.Value:
        shape = self.shape(old)
        if not reshapes:
            new = xp.with_shape(new, shape, f"{new} does not have the shape of a {old.type}")
        count = xp.sizes.product(shape)
        is_other_size = isinstance(count, int) and isinstance(new.size, int) and count != new.size
        if is_other_size or types.signless_type(new.dtype) != _signless_element(old):
            raise InvalidValueError(f"{new} cannot replace a {old.type}")
        value = xp.to_value(assume_reshape(new, shape), old.type)
        self._sizes.assume_shape(value, shape)
        return value

    def _new_ops_between(self, old: ir.Value, new: ir.Value) -> list[ir.Operation]:
        """The ops of this round that use `old`, and that `new` is computed from."""
        if all(self.position(use.owner) < len(self._positions) for use in old.uses):
            return []
        found, pending, seen = [], [new], {new, old}
        while pending:
            op = ops.producer(pending.pop())
            if op is not None and op.results[0] not in self._positions:
                if old in list(op.operands):
                    found.append(op)
                pending += (fresh := set(op.operands) - seen)
                seen |= fresh
        return found

    def _retire_if_unused(self, value: ir.Value) -> None:
        """Retires what only a replaced op needed, so that later patterns see the true users."""
        pending = [value]
        while pending:
            op = ops.producer(pending.pop())
            if op is None or not self.is_original(op) or op.name in _SHARED_SOURCES:
                continue
            if not self._is_used(op) and not effects.has_effect(op):
                _retire(op)
                pending += (each for each in op.operands if isinstance(each.type, ir.ShapedType))

    def _sweep(self) -> None:
        """Erases the ops that nothing needs, and begins a round with the others."""
        self._ops: list[_Visit] = []
        self._sweep_block(self._module.body, 0)
        self._ops.reverse()
        # An op goes by its first result here, because its own hash changes with its operands.
        firsts = (visit.first_result for visit in self._ops if visit.first_result is not None)
        self._positions = {value: position for position, value in enumerate(firsts)}
        self._sizes = SizeAnalysis(self._module)
        self._changes = 0

    def _sweep_block(self, block: ir.Block, depth: int) -> None:
        for op in reversed(ops.block_ops(block)):
            results, is_marked = list(op.results), self._changes and is_retired(op)
            is_unused = not any(map(ops.is_used, results))
            if is_unused and (is_marked or (results and not effects.has_effect(op))):
                op.erase()
                continue
            if is_marked:  # A later pattern found a use for it.
                del op.attributes[_RETIRED]
            name = op.name
            if len(op.regions) and (
                self._enters_kernels or name.startswith(ops.HOST_REGION_OWNERS)
            ):
                for inner in reversed(ops.blocks(op)):
                    self._sweep_block(inner, depth + 1)
            self._ops.append(_Visit(op, name, depth, results[0] if results else None))


def is_retired(op: ir.Operation) -> bool:
    """Whether the op has been replaced or erased in this round."""
    return _RETIRED in op.attributes


def _as_list(new: Any) -> list[Any]:
    if isinstance(new, ir.Operation | ir.OpView):
        return list(new.results)
    return (
        list(new) if isinstance(new, list | tuple | ir.OpResultList | ir.OpOperandList) else [new]
    )


def _retire(op: ir.Operation) -> None:
    inner = ops.host_ops(op) if op.name.startswith(ops.HOST_REGION_OWNERS) else ()
    for each in (op, *(each for each in inner if len(each.results))):
        each.attributes[_RETIRED] = ir.UnitAttr.get()


def _signless_element(value: ir.Value) -> ir.Type | None:
    dtype = types.dtype_of(value.type)
    return None if dtype is None else types.signless_type(dtype)


def _check_compatible(old: ir.Value, new: ir.Value) -> None:
    if old.type == new.type:
        return
    dtypes = [types.dtype_of(value.type) for value in (old, new)]
    if all(dtype is not None for dtype in dtypes) and dtypes[0] != dtypes[1]:
        raise InvalidValueError(f"a {new.type} cannot replace a {old.type}")
