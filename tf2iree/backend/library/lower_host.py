"""`stream-lower-host`: the host's program joins the kernels, and then needs no IREE runtime."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from iree.compiler import ir

from tf2iree.artifact import manifest
from tf2iree.backend.library.emitter import Emitter, Unit, pointer_type
from tf2iree.backend.library.entries import EntryPoint
from tf2iree.backend.library.functions import Function, body_name, signature_of
from tf2iree.backend.library.interface import Entry, entries_of
from tf2iree.backend.library.program import (
    ALIGNMENT,
    Program,
    Weights,
    executable_members,
    globals_of,
    lowered_type,
)
from tf2iree.backend.library.rules import RULES
from tf2iree.backend.library.templates import filled
from tf2iree.backend.parameters import parameter_offsets
from tf2iree.framework.base import Pass
from tf2iree.framework.native import run_native
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, ops

CONSTANTS = "tf2iree.constants"
"""On the lowered module: the end of the weights' file, as the text of a `#util.composite`."""
HEAD_BYTES = ALIGNMENT
"""The weights' file starts with `tf2iree`, a zero, and the fingerprint."""

_PREPARING = "iree-llvmcpu-link-executables{target=llvm-cpu},lower-affine,convert-scf-to-cf"
_PUBLIC = "public."
_MOST_BYTES = {"wasm32": 2**30}
"""Of one buffer. It is 2**46 elsewhere."""


@register_pass
@dataclass(frozen=True)
class LowerHost(Pass):
    """Turns a module after IREE's `executable-targets` phase into one executable, for a library.

    The host's `stream` ops become calls of support code, which counts references to buffers, and
    deals workgroups out to threads. Each export gets a C function that checks its arguments.
    """

    name = "stream-lower-host"

    prefix: str = "model_"
    """What each exported symbol starts with."""
    suffix: str = ""
    """What it ends with."""
    triple: str = "x86_64-unknown-linux-gnu"
    """The system to write an object for."""
    output: str = "model.o"
    """Where IREE is to write it."""
    parameters: str | None = None
    """The `.irpa` file of a large model."""
    fingerprint: int = 0
    """A number that the head of the weights' file must hold."""

    def run(self, module: ir.Module) -> None:
        run_native(_PREPARING, module)
        program, entries = Program.of(module, self._weights()), exported_entries(module)
        result_count = max((len(each.results) for each in entries), default=0)
        result_cells = range(program.first_result_cell, program.first_result_cell + result_count)
        # The size of the weights is known only once the functions are lowered.
        unit = Unit(ir.Module.create())
        unit.signatures = Unit(self._support(program, result_cells)).signatures
        _lower_functions(module, unit, program, entries)
        for entry in entries:
            EntryPoint(unit, entry, result_cells).emit()
        support = self._support(program, result_cells)
        ops.functions(support)["initialize"].erase()
        kernels = _kernel_ops(module)
        holder = self._executable(module, [support, unit.module], list(program.kernels))
        with ir.InsertionPoint(ops.body(ops.walk(holder, "builtin.module")[0])) as point:
            for op in kernels:
                point.insert(op.detach_from_parent())
        for op in reversed(ops.block_ops(module.body)):
            op.erase()
        ir.InsertionPoint(module.body).insert(ops.block_ops(holder.body)[0].detach_from_parent())
        for name in list(module.operation.attributes):
            del module.operation.attributes[name]
        ops.set_attribute(module.operation, CONSTANTS, program.weights.constants())

    def _weights(self) -> Weights:
        if self.parameters is None:
            return Weights({}, HEAD_BYTES)
        offsets, size = (
            parameter_offsets(Path(self.parameters)),
            Path(self.parameters).stat().st_size,
        )
        moved = {name: HEAD_BYTES + offset for name, offset in offsets.items()}
        return Weights(moved, HEAD_BYTES + size + -size % ALIGNMENT)

    def _support(self, program: Program, result_cells: range) -> ir.Module:
        architecture = self.triple.partition("-")[0]
        names = ("types", "memory", "threads", "contexts", architecture)
        needs = (ops.attribute(op, "workgroup_local_memory", 0) for op in program.kernels.values())
        scratch = -(-max(needs, default=0) // ALIGNMENT) * ALIGNMENT
        numbers = {
            "cells": result_cells.stop,
            "constant_cells": program.first_result_cell - len(program.variables),
            "fingerprint": self.fingerprint,
            "most_bytes": _MOST_BYTES.get(architecture, 2**46),
            "scratch_bytes": scratch,
            "weights_bytes": program.weights.size,
            "worker_bytes": ALIGNMENT + scratch,
        }
        return ir.Module.parse("\n".join(filled(f"{name}.mlir", **numbers) for name in names))

    def _executable(
        self, module: ir.Module, parts: Sequence[ir.Module], kernels: Sequence[str]
    ) -> ir.Module:
        """Gives a module whose executable has the host's code in the `llvm` dialect."""
        self_name = ir.StringAttr.get(self.prefix.removesuffix("_"))
        holder = ir.Module.parse(
            f"hal.executable private @{self_name} {{ hal.executable.variant @library "
            f"target({self._target(module)}) {{ builtin.module {{}} }} }}"
        )
        (inner,) = ops.walk(holder, "builtin.module")
        signature = ir.TypeAttr.get(ir.Type.parse("!llvm.func<i32 (ptr, ptr, ptr)>"))
        with ir.InsertionPoint(ops.body(inner)) as point:
            for op in (op for part in parts for op in ops.block_ops(part.body)):
                point.insert(op.detach_from_parent())
            for name in kernels:
                ops.create("llvm.func", regions=1, sym_name=name, function_type=signature)
        nest = "hal.executable(hal.executable.variant(builtin.module({})))"
        run_native(nest.format("convert-scf-to-cf,iree-convert-to-llvm"), holder)
        for op in ops.block_ops(ops.body(inner)):
            if op.name == "llvm.func" and ops.symbol_name(op) in kernels:
                op.erase()
            elif op.name == "llvm.func" and len(op.regions[0].blocks):
                self._set_linkage(op)
        return holder

    def _target(self, module: ir.Module) -> str:
        """The processor that the kernels were compiled for, on the library's system."""
        devices = (op for op in ops.block_ops(module.body) if op.name == "util.global")
        text = "".join(str(op.attributes["initial_value"]) for op in devices if _is_device(op))
        kept = re.findall(r'\b(?:cpu|cpu_features|data_layout) = "[^"]*"', text)
        texts = {"target_triple": self.triple, "static_library_output": self.output}
        settings = [
            *kept,
            *(f"{key} = {ir.StringAttr.get(value)}" for key, value in texts.items()),
            "debug_symbols = false, link_embedded = false, link_static = true",
        ]
        return f'<"llvm-cpu", "static", {{{", ".join(settings)}}}>'

    def _set_linkage(self, function: ir.Operation) -> None:
        """IREE makes every function internal in the end, but no alias."""
        if not (name := ops.symbol_name(function)).startswith(_PUBLIC):
            function.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<internal>")
            return
        with ir.InsertionPoint(function):
            alias = ops.create(
                "llvm.mlir.alias",
                regions=1,
                sym_name=self.prefix + name.removeprefix(_PUBLIC) + self.suffix,
                alias_type=function.attributes["function_type"],
                linkage=ir.Attribute.parse("#llvm.linkage<external>"),
            )
        with ir.InsertionPoint(alias.regions[0].blocks.append()):
            target = ir.FlatSymbolRefAttr.get(name)
            address = ops.create("llvm.mlir.addressof", [], [pointer_type()], global_name=target)
            ops.create("llvm.return", address.results)


def exported_entries(module: ir.Module) -> list[Entry]:
    reflections: dict[str, Mapping[str, str]] = {}
    for op in ops.block_ops(module.body):
        if op.name == "util.func" and exports.REFLECTION in op.attributes:
            found = {each.name: str(each.attr.value) for each in op.attributes[exports.REFLECTION]}
            if manifest.FUNCTION_KEY in found:
                reflections[ops.symbol_name(op)] = found
    return entries_of(reflections)


def _lower_functions(
    module: ir.Module, unit: Unit, program: Program, entries: Sequence[Entry]
) -> None:
    top = ops.block_ops(module.body)
    ranks = {e.symbol: [len(field.held.shape or ()) for field in e.inputs] for e in entries}
    functions = [
        op
        for op in top
        if op.name == "util.func"
        if ops.symbol_name(op) in ranks or ops.attribute(op, "sym_visibility") == "private"
    ]
    for op in functions:
        unit.signatures[body_name(op)] = ir.FunctionType.get(*signature_of(op))
    for op in functions:
        Function(unit, program, op, body_name(op), RULES).lower(ranks.get(ops.symbol_name(op), ()))
    initializers = [op for op in top if op.name == "util.initializer"]
    for number, op in enumerate(initializers):
        Function(unit, program, op, f"initializer.{number}", RULES).lower()
    _emit_start(module, unit, program, len(initializers))


def _emit_start(module: ir.Module, unit: Unit, program: Program, initializers: int) -> None:
    code = Emitter(unit, "initialize", [pointer_type()], [pointer_type()])
    (context,), end, mode = (
        code.arguments,
        code.new_block(pointer_type()),
        code.call("flush_subnormals"),
    )
    for op in globals_of(module):
        if "initial_value" in op.attributes:
            value, type_ = op.attributes["initial_value"], lowered_type(op.attributes["type"].value)
            cell = code.call("cell", context, program.cells[ops.symbol_name(op)])
            number = code.create("arith.constant", [], type_, value=value.get(type_, value.value))
            code.store(code.call("number_in", cell), number)
    for number in range(initializers):
        failure = code.call(f"initializer.{number}", context)
        code.leave_unless(code.call("is_null", failure), end, failure)
    code.jump("cf.br", [code.zero(pointer_type())], [end])
    code.block = end
    code.call("restore_float_mode", mode)
    code.create("func.return", end.arguments)


def _kernel_ops(module: ir.Module) -> list[ir.Operation]:
    """The kernels, with the functions and the tables that they use."""
    inner = [op for op in executable_members(module) if op.name == "builtin.module"]
    return [op for each in inner for op in ops.block_ops(ops.body(each))]


def _is_device(global_op: ir.Operation) -> bool:
    return str(global_op.attributes["type"].value) == "!hal.device"
