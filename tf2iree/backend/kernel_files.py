"""Keeps the code of our CPU kernels out of IREE's sight until it generates code.

Most of IREE's passes work on the host's program, yet walk and verify every kernel too. So a
kernel keeps only the ops that bind its arguments, and calls the rest, which waits in a file.
"""

from __future__ import annotations

import re
from pathlib import Path

from iree.compiler import ir

from tf2iree.mlir import exports, ops
from tf2iree.mlir.executables import finished_entry

FOLDER = "kernels"
_BODY = "body"
_PLAIN_PATH = re.compile(r"[\w./:~ -]+")
"""A pipeline's text has no way to escape a quote."""


def outline_kernels(module: ir.Module, scratch: Path) -> list[str]:
    """Moves the kernels' code to a folder, and gives the flags that make IREE link it in again."""
    folder = scratch / FOLDER
    entries = [each for each in map(finished_entry, ops.block_ops(module.body)) if each is not None]
    entries = list(filter(_binds_arguments_first, entries))
    if not entries or not _PLAIN_PATH.fullmatch(folder.as_posix()):
        return []
    folder.mkdir()
    for number, entry in enumerate(entries):
        name = f"kernel{number}"
        with module.context, entry.location, (folder / f"{name}.mlirbc").open("wb") as file:
            library = _outline(entry, name)
            library.operation.write_bytecode(file)
    link = f'iree-util-link-modules{{library-path="{folder.as_posix()}"}}'
    steps = f"{link},inline{{default-pipeline=}},symbol-dce"
    pipeline = f"builtin.module(hal.executable.variant(builtin.module({steps})))"
    return [f"--iree-hal-preprocess-executables-with={pipeline}"]


def _binds_arguments_first(entry: ir.Operation) -> bool:
    """Whether no `stream` op lies in a loop or a branch. IREE converts them before it links."""
    parents = []

    def note(op: ir.Operation) -> ir.WalkResult:
        if op.name.startswith("stream."):
            parents.append(op.parent)
        return ir.WalkResult.ADVANCE

    entry.walk(note)
    return len(ops.blocks(entry)) == 1 and {each.name for each in parents} == {entry.name}


def _outline(entry: ir.Operation, name: str) -> ir.Module:
    """Gives a module with all that follows the entry's last `stream` op, which it calls instead."""
    block = ops.body(entry)
    code = ops.block_ops(block)
    cut = 1 + max(n for n, op in enumerate(code) if op.name.startswith("stream."))
    values = [*block.arguments, *(value for op in code[:cut] for value in op.results)]
    passed = [value for value in values if str(value.type) != "!stream.binding"]
    types, symbol = [value.type for value in passed], f"{name}.{_BODY}"
    library = ir.Module.create()
    library.operation.attributes["sym_name"] = ir.StringAttr.get(name)
    with ir.InsertionPoint(library.body):
        body = ops.body(exports.create_function(_BODY, types, [], {}))
    with ir.InsertionPoint(entry):
        signature = ir.TypeAttr.get(ir.FunctionType.get(types, []))
        declared = {"sym_name": symbol, "sym_visibility": "private", "function_type": signature}
        ops.create("func.func", regions=1, **declared)
    for op in code[cut:]:
        body.append(op)
    with ir.InsertionPoint(block):
        call = ops.create("func.call", passed, callee=ir.FlatSymbolRefAttr.get(symbol))
        ops.create("func.return")
    staying = [call, *code[:cut], *(inner for op in code[:cut] for inner in ops.walk(op))]
    for value, argument in zip(passed, body.arguments, strict=True):
        value.replace_all_uses_except(argument, staying)
    return library
