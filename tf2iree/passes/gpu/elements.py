"""One element of a tensor, inside a kernel: read from memory, or computed by its producer."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, scopes
from tf2iree.arrays.size_values import index_value
from tf2iree.arrays.values import scalar_index, scalar_value
from tf2iree.ir.analysis.nests import Nest
from tf2iree.mlir import ops
from tf2iree.passes.gpu.forms import can_generate
from tf2iree.passes.gpu.tensors import Tensors, real_users, scalar_of

Indices = Sequence[ir.Value]

_MOST_BUFFERS = 6
"""An offset takes two words and each size one, and Vulkan promises only 32 for all arguments."""
_MOST_FUSED = 32


class _Consumer(NamedTuple):
    op: ir.Operation
    runs_once: bool
    """For each of its elements."""
    is_in_step: bool
    """Whether its loops are the axes of the root's result."""


class Elements:
    """Decides what one kernel fuses, and emits it."""

    def __init__(self, root: ir.Operation, tensors: Tensors) -> None:
        """Chooses the producers to fuse into `root`."""
        self.root, self._tensors = root, tensors
        self.reduction: ir.Operation | None = None
        """One that the root follows element by element. Its loops are the kernel's."""
        self._fused: set[ir.Value] = set()
        self._buffers = len(_tensor_operands(root))
        is_in_step = _is_map(root) and _writes_in_order(root)
        queue = [_Consumer(root, runs_once=True, is_in_step=is_in_step)]
        for consumer in queue:
            for value, reads_once in _tensor_operands(consumer.op).items():
                if len(queue) < _MOST_FUSED and self._has_room_for(value):
                    queue += self._take(value, consumer, reads_once=reads_once)

    def _has_room_for(self, value: ir.Value) -> bool:
        """Whether the kernel could compute the value, and bind what it is computed from."""
        producer = ops.producer(value)
        if producer is None or value in self._fused or not can_generate(producer):
            return False
        more = _more_buffers(producer)
        return more <= 0 or self._buffers + more <= _MOST_BUFFERS

    def _take(self, value: ir.Value, consumer: _Consumer, *, reads_once: bool) -> list[_Consumer]:
        """Takes the value's producer in and gives it, unless that would repeat work."""
        producer, user = value.owner.operation, consumer.op
        is_private = _is_only_user(user, value, self._tensors) and producer.block == self.root.block
        is_only_use = is_private and consumer.runs_once and reads_once
        is_in_step = is_only_use and consumer.is_in_step and _reads_in_order(user, value)
        if is_in_step and self.reduction is None and _is_reduction(producer):
            self.reduction = producer
        elif (
            _is_free(producer)
            or (is_only_use and _is_map(producer))
            or (is_private and producer.name == "tensor.pad" and _is_reduction(user))
        ):
            self._fused.add(value)
        else:
            return []
        self._buffers += _more_buffers(producer)
        stays_in_step = is_in_step and _is_map(producer) and _writes_in_order(producer)
        return [_Consumer(producer, is_only_use, stays_in_step)]

    def finish(self, indices: Indices, value: ir.Value) -> ir.Value:
        """Gives an element of the root's result, from that of the kernel's own nest."""
        if self.reduction is None:
            return value
        scopes.current().once((self.reduction.result, *indices), lambda: value)
        return self.compute(self.root, indices)

    def at(self, tensor: ir.Value, indices: Indices) -> ir.Value:
        return scopes.current().once((tensor, *indices), lambda: self._emit(tensor, indices))

    def compute(self, op: ir.Operation, indices: Indices) -> ir.Value:
        """One element of the result of an op that has no reduction."""
        match op.name:
            case "linalg.fill":
                return self._outer(op.operands[0])
            case "tensor.cast":
                return self.at(op.operands[0], indices)
            case "tensor.extract_slice":
                return self.at(op.operands[0], self._tensors.box(op).place(indices))
            case "tensor.pad":
                return self._pad(op, indices)
        nest = Nest.of(op)
        positions = dict(zip(nest.loops_of(len(nest.inputs)), indices, strict=True))
        return self.run_body(nest, [positions[loop] for loop in range(nest.depth)])[0]

    def run_body(
        self, nest: Nest, loops: Indices, so_far: Sequence[ir.Value] = ()
    ) -> list[ir.Value]:
        """One iteration. `so_far` stands for the elements of the outputs."""
        mapping = dict(zip(nest.body.arguments[len(nest.inputs) :], so_far, strict=False))
        for position, argument in enumerate(nest.body.arguments):
            if argument not in mapping and ops.is_used(argument):
                mapping[argument] = self.operand(nest, position, loops)
        *body, last = ops.block_ops(nest.body)
        for op in body:
            self._copy(op, mapping, loops)
        return [self._mapped(value, mapping) for value in last.operands]

    def operand(self, nest: Nest, position: int, loops: Indices) -> ir.Value:
        indices = [_evaluate(index, loops) for index in nest.maps[position]]
        return self.at(nest.op.operands[position], indices)

    def _emit(self, tensor: ir.Value, indices: Indices) -> ir.Value:
        if tensor in self._fused:
            return self.compute(tensor.owner.operation, indices)
        return scalar_value(self._tensors.array(tensor)[tuple(map(scalar_of, indices))])

    def _pad(self, op: ir.Operation, indices: Indices) -> ir.Value:
        lows = self._tensors.rewriter.mixed_sizes(op, "static_low", 1)
        inner = [scalar_of(i) - low for i, low in zip(indices, lows, strict=True)]
        pairs = zip(inner, self._tensors.rewriter.shape(op.operands[0]), strict=True)
        tests = [(index >= 0) & (index < size) for index, size in pairs]
        filler = scalar_of(self._outer(ops.terminator(ops.body(op)).operands[0]))

        def read() -> list[Array]:
            return [scalar_of(self.at(op.operands[0], list(map(scalar_index, inner))))]

        is_inside = functools.reduce(xp.bitwise_and, tests)
        return scalar_value(xp.cond(is_inside, read, lambda: [filler])[0])

    def _copy(self, op: ir.Operation, mapping: dict[ir.Value, ir.Value], loops: Indices) -> None:
        if op.name == "linalg.index":
            mapping[op.result] = loops[ops.attribute(op, "dim")]
            return
        if op.name == "tensor.extract":
            tensor, *indices = op.operands
            mapping[op.result] = self.at(tensor, [self._mapped(i, mapping) for i in indices])
            return
        if _widens_bfloat16(op):
            mapping[op.result] = _widened_by_bits(self._mapped(op.operands[0], mapping))
            return
        copy = ops.recreate(op, [self._mapped(value, mapping) for value in op.operands])
        mapping.update(zip(op.results, copy.results, strict=True))
        outer = scopes.current()
        for region, new_region in zip(op.regions, copy.regions, strict=True):
            for block in region.blocks:
                new_block = new_region.blocks.append(*block.arguments.types)
                mapping.update(zip(block.arguments, new_block.arguments, strict=True))
                with scopes.Scope(ir.InsertionPoint(new_block), outer, outer.kernel).entered():
                    for inner in ops.block_ops(block):
                        self._copy(inner, mapping, loops)

    def _mapped(self, value: ir.Value, mapping: dict[ir.Value, ir.Value]) -> ir.Value:
        return mapping[value] if value in mapping else self._outer(value)

    def _outer(self, value: ir.Value) -> ir.Value:
        """A scalar of the host: an index becomes an argument, and a constant is made again."""
        if isinstance(value.type, ir.IndexType):
            return index_value(self._tensors.index(value))
        source = value.owner.operation
        return ops.recreate(source, [self._outer(each) for each in source.operands]).result


def _is_only_user(op: ir.Operation, value: ir.Value, tensors: Tensors) -> bool:
    return set(real_users(value, tensors.rewriter)) == {op}


def _more_buffers(producer: ir.Operation) -> int:
    """Its operands take the place of its result."""
    return len(_tensor_operands(producer)) - 1


def _tensor_operands(op: ir.Operation) -> dict[ir.Value, bool]:
    """The tensors whose elements the op reads, and whether it reads each at most once."""
    if op.name == "linalg.fill":
        return {}
    if op.name != "linalg.generic":
        return dict.fromkeys(op.operands[:1], True)
    nest, found = Nest.of(op), dict[ir.Value, bool]()
    for position, value in enumerate(op.operands):
        if ops.is_used(nest.body.arguments[position]):
            found[value] = found.get(value, True) and nest.visits_once(position)
    return found | {read.operands[0]: False for read in ops.walk(op, "tensor.extract")}


def _is_free(op: ir.Operation) -> bool:
    """Whether computing an element again costs no more than reading it."""
    if op.name == "linalg.generic":
        return _is_map(op) and Nest.of(op).is_copy
    return op.name in ("linalg.fill", "tensor.cast", "tensor.extract_slice") and can_generate(op)


def _is_map(op: ir.Operation) -> bool:
    is_nest = op.name == "linalg.generic" and len(op.results) == 1
    return is_nest and not Nest.of(op).reductions and can_generate(op)


def _is_reduction(op: ir.Operation) -> bool:
    return op.name == "linalg.generic" and len(op.results) == 1 and bool(Nest.of(op).reductions)


def _writes_in_order(op: ir.Operation) -> bool:
    nest = Nest.of(op)
    return nest.loops_of(len(nest.inputs)) == list(range(nest.depth))


def _reads_in_order(op: ir.Operation, value: ir.Value) -> bool:
    nest = Nest.of(op)
    positions = (n for n, operand in enumerate(op.operands) if operand == value)
    return all(nest.loops_of(n) == list(range(nest.depth)) for n in positions)


def _widens_bfloat16(op: ir.Operation) -> bool:
    is_from_bfloat16 = op.name == "arith.extf" and isinstance(op.operands[0].type, ir.BF16Type)
    return is_from_bfloat16 and isinstance(op.result.type, ir.F32Type)


def _widened_by_bits(bfloat16: ir.Value) -> ir.Value:
    """Widens a `bfloat16` by its bits.

    For Vulkan, IREE would cancel `extf` against the rounding before it.
    """
    bits = xp.bitcast(scalar_of(bfloat16), "uint16").astype("uint32") << 16
    return scalar_value(xp.bitcast(bits, "float32"))


def _evaluate(index: ir.AffineExpr, loops: Indices) -> ir.Value:
    if isinstance(index, ir.AffineDimExpr):
        return loops[index.position]
    formula = ir.AffineMapAttr.get(ir.AffineMap.get(len(loops), 0, [index]))
    return ops.create("affine.apply", loops, [ir.IndexType.get()], map=formula).result
