"""What each op of the host's program becomes in a library."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TypeAlias

from iree.compiler import ir

from tf2iree.backend.library.emitter import buffer_type, integer_type, pointer_type
from tf2iree.backend.library.functions import Function, Rule, unsupported
from tf2iree.backend.library.lifetimes import is_buffer
from tf2iree.backend.library.program import WEIGHTS_CELL, lowered_type
from tf2iree.mlir import global_ops, ops
from tf2iree.mlir.predicates import CmpIPredicate

Value: TypeAlias = ir.Value
Values: TypeAlias = Sequence[ir.Value]

RULES: dict[str, Rule] = {}
"""By the name of an op, or of its dialect."""


def _rule(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, rule))
        return rule

    return register


@_rule(
    *("hal.buffer_view.assert", "hal.device.allocator", "hal.devices.get"),
    *("stream.cmd.discard", "stream.cmd.flush", "stream.cmd.invalidate"),
    *("stream.resource.dealloca", "stream.resource.retain"),
    *("stream.timepoint.immediate", "stream.timepoint.join"),
)
def nothing(f: Function, op: ir.Operation, *operands: Value) -> None:
    """Ops run in order, buffers have counts of their own, and the entry has checked the sizes."""


@_rule(
    *("hal.element_type", "hal.encoding_type", "ub.poison"),
    *("stream.resource.is_terminal", "stream.resource.release"),
)
def unimportant(f: Function, op: ir.Operation, *operands: Value) -> Values:
    type_ = lowered_type(op.result.type)
    return [f.zero(type_)] if type_ else []


@_rule("stream.timepoint.await", "util.assume.int", "util.optimization_barrier")
def same(f: Function, op: ir.Operation, *operands: Value) -> Values:
    return operands


@_rule("arith", "math")
def scalar(f: Function, op: ir.Operation, *operands: Value) -> Values:
    types = list(map(lowered_type, op.results.types))
    attributes = {name: op.attributes[name] for name in op.attributes if name != "overflowFlags"}
    if op.name == "arith.constant" and isinstance(op.result.type, ir.IndexType):
        return [f.integer(attributes["value"].value)]
    results = f.create(op.name, operands, *types, **attributes) if all(types) else []
    return results if isinstance(results, list) else [results]


@_rule("arith.index_cast", "arith.index_castui")
def index_cast(f: Function, op: ir.Operation, number: Value) -> Values:
    type_ = lowered_type(op.result.type)
    assert type_ is not None
    if type_ == number.type:
        return [number]
    extension = "arith.extui" if op.name.endswith("ui") else "arith.extsi"
    return [f.create(extension if type_.width == 64 else "arith.trunci", [number], type_)]


@_rule("util.align")
def align(f: Function, op: ir.Operation, size: Value, multiple: Value) -> Values:
    return [f.call("align", size, multiple)]


@_rule("util.status.check_ok")
def check(f: Function, op: ir.Operation, status: Value) -> None:
    failure = f.unit.failure(ops.attribute(op, "message", "a check has failed"))
    f.require(f.compare(CmpIPredicate.eq, status, f.zero(status.type)), f.address_of(failure))


@_rule("util.call")
def call(f: Function, op: ir.Operation, *operands: Value) -> list[Value | None]:
    outputs = {each: f.output_for(each) for each in op.results if lowered_type(each.type)}
    for old, new in zip(op.operands, operands, strict=True):
        if is_buffer(old.type):
            f.call("retain", new)
    callee, passed = op.attributes["callee"].value, [each for each in operands if each is not None]
    failure = f.call(f"body.{callee}", f.context, *outputs.values(), *passed)
    f.require(f.call("is_null", failure), failure)
    return [
        f.load(outputs[each], lowered_type(each.type)) if each in outputs else None
        for each in op.results
    ]


@_rule("util.global.load")
def load_global(f: Function, op: ir.Operation) -> Values:
    if (type_ := lowered_type(op.result.type)) is None:
        return []
    cell = f.call("cell", f.context, f.program.cells[global_ops.accessed(op)])
    if type_ != buffer_type():
        return [f.load(f.call("number_in", cell), type_)]
    buffer = f.load(cell, type_)
    if global_ops.accessed(op) in f.program.variables:
        f.call("put", f.context, f.slot_of(op.result), buffer)
    return [buffer]


@_rule("util.global.store")
def store_global(f: Function, op: ir.Operation, value: Value | None) -> None:
    if value is None:
        return
    cell = f.call("cell", f.context, f.program.cells[global_ops.accessed(op)])
    if value.type == buffer_type():
        f.call("put", f.context, cell, value)
    else:
        f.store(f.call("number_in", cell), value)


@_rule("hal.device.query")
def query(f: Function, op: ir.Operation, device: None) -> Values:
    if ops.attribute(op, "key") != "concurrency":
        raise unsupported(op)
    return [f.integer(1, 1), f.call("thread_count", f.context)]


@_rule("hal.allocator.allocate", "stream.resource.alloc", "stream.resource.alloca")
def allocate(f: Function, op: ir.Operation, *operands: Value) -> Values:
    size, slot = operands[-1 if op.name.startswith("hal.") else 0], f.slot_of(op.results[0])
    f.require(f.call("allocate", f.context, slot, size), f.address_of("out_of_memory"))
    return [f.load(slot, buffer_type())]


@_rule("util.buffer.constant")
def constant(f: Function, op: ir.Operation) -> Values:
    is_key = isinstance(value := op.attributes["value"], ir.StringAttr)
    return [] if is_key else [f.call("part_of", _weights(f), *f.program.weights.add(value))]


@_rule("stream.resource.try_map")
def try_map(f: Function, op: ir.Operation, *operands: Value) -> Values:
    return [f.integer(1, 1), f.call("part_of", *operands)]


@_rule("stream.resource.subview", "stream.file.constant")
def subview(f: Function, op: ir.Operation, buffer: Value, _: Value, *span: Value) -> Values:
    return [f.call("part_of", buffer, *span)]


@_rule("stream.resource.size")
def size_of(f: Function, op: ir.Operation, buffer: Value) -> Values:
    return [f.call("size_of", buffer)]


@_rule("stream.resource.load")
def load(f: Function, op: ir.Operation, buffer: Value, _: Value, offset: Value) -> Values:
    return [f.load(f.call("address", buffer, offset), lowered_type(op.result.type))]


@_rule("stream.resource.store")
def store(f: Function, op: ir.Operation, buffer: Value, _: Value, at: Value, x: Value) -> None:
    f.store(f.call("address", buffer, at), x)


@_rule("hal.buffer_view.dim")
def dim(f: Function, op: ir.Operation, view: Value) -> Values:
    return [f.shapes[op.operands[0]][ops.attribute(op, "index")]]


@_rule("stream.tensor.import")
def import_(f: Function, op: ir.Operation, source: Value, *sizes: Value) -> Values:
    return [f.call("part_of", source, 0, sizes[-1])]


@_rule("stream.tensor.export")
def export(f: Function, op: ir.Operation, source: Value, *sizes: Value) -> Values:
    unknown, shape = iter(sizes), op.attributes["source_encoding"].value.shape
    f.shapes[op.result] = [f.integer(size) if size >= 0 else next(unknown) for size in shape]
    return [source]


@_rule("stream.cmd.execute", "stream.cmd.concurrent", "stream.cmd.serial")
def execute(f: Function, op: ir.Operation, *operands: Value) -> None:
    f.lower_ops(ops.body(op), operands)


@_rule("stream.cmd.copy")
def copy(f: Function, op: ir.Operation, *operands: Value) -> None:
    source, _, start, target, _, offset, length = operands
    f.call("copy", f.call("address", target, offset), f.call("address", source, start), length)


@_rule("stream.file.read")
def read_file(f: Function, op: ir.Operation, *operands: Value) -> None:
    source, start, target, _, offset, length = operands[:6]
    f.call("copy", f.call("address", target, offset), f.call("address", source, start), length)


@_rule("stream.cmd.fill")
def fill(f: Function, op: ir.Operation, *operands: Value) -> None:
    target, _, offset, length, pattern = operands
    start, bits = f.call("address", target, offset), pattern.type.width
    if bits < 64:
        wide = f.create("arith.extui", [pattern], integer_type())
        pattern = f.create("arith.muli", [wide, (2**64 - 1) // (2**bits - 1)], wide.type)
    f.call("fill", start, length, pattern)


@_rule("stream.cmd.dispatch")
def dispatch(f: Function, op: ir.Operation, *operands: Value) -> None:
    workload, words, buffers, _, offsets, _ = _segments(op, operands)
    kernel = op.attributes["entry_points"][0].value[-1]
    counts = f.lower_ops(ops.body(f.program.kernels[kernel]), [None, *workload])
    for number, word in enumerate(words):
        f.store(f.element(f.words, word.type, number), word)
    for number, binding in enumerate(zip(buffers, offsets, strict=True)):
        f.store(f.element(f.bindings, pointer_type(), number), f.call("address", *binding))
    f.call("dispatch", f.context, f.address_of(kernel), *counts, f.words, f.bindings)


@_rule("stream.cmd.parameter.load")
def load_parameters(f: Function, op: ir.Operation, *operands: Value) -> Values:
    _, _, offsets, sizes, _ = _segments(op, operands)
    keys = _segments(op, list(op.operands))[1]
    starts = (_parameter(f, *each) for each in zip(keys, offsets, strict=True))
    return [f.call("part_of", _weights(f), *span) for span in zip(starts, sizes, strict=True)]


@_rule("stream.cmd.parameter.read", "stream.cmd.parameter.gather")
def read_parameters(f: Function, op: ir.Operation, *operands: Value) -> None:
    _, _, starts, (target,), _, offsets, lengths, _ = _segments(op, operands)
    keys = _segments(op, list(op.operands))[1]
    for key, start, offset, length in zip(keys, starts, offsets, lengths, strict=True):
        source = f.call("address", _weights(f), _parameter(f, key, start))
        f.call("copy", f.call("address", target, offset), source, length)


def _parameter(f: Function, key: Value, offset: Value) -> Value:
    """Gives the place of a parameter's byte among the weights."""
    first = f.program.weights.parameters[key.owner.attributes["value"].value]
    return f.create("arith.addi", [first, offset], offset.type)


def _weights(f: Function) -> Value:
    return f.load(f.call("cell", f.context, WEIGHTS_CELL), buffer_type())


def _segments(op: ir.Operation, operands: Values) -> list[list[Value]]:
    remaining = iter(operands)
    return [list(islice(remaining, count)) for count in ops.attribute(op, "operandSegmentSizes")]
