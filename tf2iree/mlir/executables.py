"""Builds the executables that hold our own device code, and the dispatches that run them."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

from iree.compiler import ir

from tf2iree.mlir import ops, types

_ENTRY = "run"
_WORKERS = "tf2iree.workers"
_MOST_CPU_WORKGROUPS = 1024

Sized: TypeAlias = tuple[ir.Value, Sequence[ir.Value]]
"""A value, and its unknown sizes."""


@dataclass
class Dispatch:
    """A `flow.dispatch`, taken apart. Arguments and result types come with their unknown sizes."""

    entry: ir.Attribute
    workload: list[ir.Value]
    arguments: list[Sized]
    results: list[tuple[ir.Type, Sequence[ir.Value]]]
    tied: list[int]
    """For each result, the argument that it overwrites, or -1."""

    @classmethod
    def of(cls, op: ir.Operation) -> Dispatch:
        operands = iter(op.operands)
        counts = ops.attribute(op, "operandSegmentSizes")
        workload, arguments = (list(islice(operands, count)) for count in counts[:2])

        def unknown_sizes(type_: ir.Type) -> list[ir.Value]:
            return list(islice(operands, (types.shape_of(type_) or ()).count(None)))

        return cls(
            op.attributes["entry_points"][0],
            workload,
            [(value, unknown_sizes(value.type)) for value in arguments],
            [(type_, unknown_sizes(type_)) for type_ in op.results.types],
            list(ops.attribute(op, "tied_operands", [-1] * len(op.results))),
        )

    def write_into(self, target: Sized) -> None:
        """Makes the first result overwrite a tensor. Its binding stays where it was."""
        self.tied[0], self.results[0] = len(self.arguments), (target[0].type, target[1])
        self.arguments.append(target)

    def create(self) -> ir.Operation:
        segments = [
            self.workload,
            [value for value, _ in self.arguments],
            [size for _, unknown in self.arguments for size in unknown],
            [size for _, unknown in self.results for size in unknown],
        ]
        return ops.create(
            "flow.dispatch",
            [value for segment in segments for value in segment],
            [type_ for type_, _ in self.results],
            entry_points=[self.entry],
            tied_operands=[ir.IntegerAttr.get(ir.IndexType.get(), n) for n in self.tied],
            operandSegmentSizes=ir.DenseI32ArrayAttr.get(list(map(len, segments))),
        )


class Executable:
    """A `stream.executable` under construction, whose workgroups are numbered along one axis.

    Fill `block`, adding arguments as they are needed, and then call `dispatch`.
    """

    def __init__(self, *, skips_codegen: bool = False, has_workers: bool = False) -> None:
        """Begins an executable.

        With `has_workers`, the code strides over as many workers as `dispatch` is told.
        """
        index = ir.IndexType.get()
        self._op = ir.Operation.create("stream.executable", regions=1, ip=False)
        self._op.attributes["sym_visibility"] = ir.StringAttr.get("private")
        with ir.InsertionPoint(self._op.regions[0].blocks.append()):
            entry = ir.FlatSymbolRefAttr.get(_ENTRY)
            export = ops.create(
                "stream.executable.export", regions=1, sym_name=_ENTRY, function_ref=entry
            )
            module = ops.create("builtin.module", regions=1)
            ops.create("stream.executable.end")
        with ir.InsertionPoint(counts := export.regions[0].blocks.append(index)):
            one = ops.integer(1)
            ops.create("stream.return", [counts.arguments[0], one, one])
        if has_workers:
            self._op.attributes[_WORKERS] = ir.UnitAttr.get()
            _count_workgroups(export, 1, _MOST_CPU_WORKGROUPS)
        with ir.InsertionPoint(module.regions[0].blocks.append()):
            self._function = ops.create("func.func", regions=1, sym_name=_ENTRY)
        if skips_codegen:
            _skip_codegen(self._function)
        self._is_portable = not skips_codegen
        self._export = export
        self.block = self._function.regions[0].blocks.append()

    def add_index(self) -> ir.Value:
        return self.block.add_argument(ir.IndexType.get(), ir.Location.current)

    def add_buffer(self, element: ir.Type, length: int | ir.Value) -> ir.Value:
        """Adds a tensor argument, and views it as a flat memref at the current insertion point."""
        binding = self.block.add_argument(ir.Type.parse("!stream.binding"), ir.Location.current)
        offset, layout = ops.integer(0), None
        if self._is_portable:
            # IREE may add an offset. CUDA silently ignores one unless the type has room for it,
            # and then Vulkan needs one that is not constant. This one is always 0.
            offset, layout = self.workgroup("id", 1), ir.Attribute.parse("strided<[1], offset: ?>")
        dynamic = [] if isinstance(length, int) else [length]
        shape = [ir.ShapedType.get_dynamic_size() if dynamic else length]
        type_ = ir.MemRefType.get(shape, element, layout)
        return ops.create("stream.binding.subspan", [binding, offset, *dynamic], [type_]).result

    @staticmethod
    def local_buffer(floats: int) -> ir.Value:
        """On a CPU, memory that each thread keeps from one workgroup to the next."""
        type_ = ir.Type.parse(f"memref<{floats}xf32, #iree_codegen.workgroup_local>")
        segments = ir.DenseI32ArrayAttr.get([0, 0])
        return ops.create("memref.alloc", [], [type_], operandSegmentSizes=segments).result

    def move_to_end(self, positions: Sequence[int]) -> None:
        """Makes these arguments the last, where the buffers of results belong."""
        for old in [self.block.arguments[position] for position in positions]:
            old.replace_all_uses_with(self.block.add_argument(old.type, ir.Location.current))
        for position in sorted(positions, reverse=True):
            self.block.erase_argument(position)

    @staticmethod
    def workgroup(what: str, axis: int = 0) -> ir.Value:
        """Inside the block, the `id` of this workgroup or the `count` of all."""
        index = ir.IndexType.get()
        name, dimension = f"stream.dispatch.workgroup.{what}", ir.IntegerAttr.get(index, axis)
        return ops.create(name, [], [index], dimension=dimension).result

    def dispatch(
        self,
        name: str,
        workgroups: ir.Value,
        arguments: Sequence[Sized],
        results: Sequence[tuple[ir.Type, Sequence[ir.Value]]],
        tied: Mapping[int, int] | None = None,
    ) -> list[ir.Value]:
        """Calls the code from the current insertion point.

        `tied` maps a result to the argument that it overwrites. Each other result has a buffer of
        its own, after the arguments.
        """
        symbol = self._publish(name)
        positions = [(tied or {}).get(n, -1) for n in range(len(results))]
        entry = ir.SymbolRefAttr.get([symbol, symbol])
        call = Dispatch(entry, [workgroups], list(arguments), list(results), positions)
        return list(call.create().results)

    def _publish(self, name: str) -> str:
        """The symbol ends in a digest of the code, so that equal kernels are stored once."""
        with ir.InsertionPoint(self.block):
            ops.create("func.return")
        signature = ir.FunctionType.get([argument.type for argument in self.block.arguments], [])
        self._function.attributes["function_type"] = ir.TypeAttr.get(signature)
        code = self._function.get_asm(
            print_generic_op_form=True, use_local_scope=True, assume_verified=True
        )
        symbol = f"{name}_{hashlib.sha256(code.encode()).hexdigest()[:12]}"
        module = ir.InsertionPoint.current.block.owner.operation
        while module.name != "builtin.module":
            module = module.parent
        if symbol in ir.SymbolTable(module):
            self._op.erase()
            return symbol
        for op in (self._op, self._export, self._function):
            op.attributes["sym_name"] = ir.StringAttr.get(symbol)
        self._export.attributes["function_ref"] = ir.FlatSymbolRefAttr.get(symbol)
        ir.InsertionPoint.at_block_begin(ops.body(module)).insert(self._op)
        return symbol


def finished_entry(op: ir.Operation) -> ir.Operation | None:
    """Gives an executable's only function, if that needs none of IREE's tiling and vectorising."""
    if op.name != "stream.executable":
        return None
    modules = [each for each in ops.block_ops(ops.body(op)) if each.name == "builtin.module"]
    match [inner for each in modules for inner in ops.block_ops(ops.body(each))]:
        case [entry] if "no_pipeline" in str(entry.attributes.get("translation_info")):
            return entry
    return None


def has_workers(op: ir.Operation) -> bool:
    return _WORKERS in op.attributes


def spread_workers(executable: ir.Operation, threads: int, most_workgroups: int) -> None:
    """Spreads a procedure's workers over a GPU's threads.

    Each thread of a workgroup becomes a worker, where each workgroup was one.
    """
    del executable.attributes[_WORKERS]
    (export,) = ops.walk(executable, "stream.executable.export")
    _count_workgroups(export, threads, most_workgroups)
    (function,) = ops.walk(executable, "func.func")
    _skip_codegen(function, f" workgroup_size = [{threads}, 1, 1]")
    for op in ops.walk(function, "stream.dispatch.workgroup.id", "stream.dispatch.workgroup.count"):
        if ops.attribute(op, "dimension"):
            continue
        with ir.InsertionPoint(op), op.location:
            value = ops.binary("muli", ops.recreate(op, []).result, ops.integer(threads))
            if op.name.endswith(".id"):
                axis = ir.Attribute.parse("#gpu.dim<x>")
                thread = ops.create("gpu.thread_id", [], [value.type], dimension=axis).result
                value = ops.binary("addi", value, thread)
        ops.replace(op, [value])


def _count_workgroups(export: ir.Operation, workers_each: int, most: int) -> None:
    block = ops.body(export)
    for op in reversed(ops.block_ops(block)):
        op.erase()
    with ir.InsertionPoint(block):
        one = ops.integer(1)
        needed = ops.binary("ceildivui", block.arguments[0], ops.integer(workers_each))
        count = ops.binary("minui", ops.binary("maxui", needed, one), ops.integer(most))
        ops.create("stream.return", [count, one, one])


def _skip_codegen(function: ir.Operation, settings: str = "") -> None:
    function.attributes["translation_info"] = ir.Attribute.parse(
        f"#iree_codegen.translation_info<pipeline = #iree_codegen.no_pipeline{settings}>"
    )
