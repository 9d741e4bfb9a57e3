"""`record-state-use`: each export says whether it reads or writes the model's state."""

from __future__ import annotations

from collections.abc import Mapping

from iree.compiler import ir

from tf2iree.artifact import manifest
from tf2iree.artifact.manifest import StateUse
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, global_ops, ops

_FUNCTIONS = ("func.func", "util.func")
_CALLS = ("func.call", "util.call")


@register_pass
class RecordStateUse(Pass):
    """Writes `none`, `reads` or `writes` into the reflection data of each exported function.

    The runtime lets calls overlap unless they write. It copies variables through their accessors,
    so a function that reads a global without those counts as writing.
    """

    name = "record-state-use"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        symbols = exports.symbols(module)
        functions = {name: op for name, op in symbols.items() if op.name in _FUNCTIONS}
        accesses = {name: _accesses(name, functions) for name in functions}
        changing = {name for name, op in symbols.items() if "is_mutable" in op.attributes}
        setters = (name for name in functions if manifest.is_setter(name))
        copied = {each for name in setters for each in accesses[name][global_ops.STORE]}
        for name, function in functions.items():
            if manifest.FUNCTION_KEY in ops.attribute(function, exports.REFLECTION, {}):
                read = accesses[name][global_ops.LOAD] & changing
                writes = accesses[name][global_ops.STORE] or read - copied
                use = StateUse.WRITES if writes else StateUse.READS if read else StateUse.NONE
                exports.reflect(function, {manifest.STATE_KEY: use.value})


def _accesses(name: str, functions: Mapping[str, ir.Operation]) -> dict[str, set[str]]:
    """The globals that a function and its callees load, and those that they store."""
    found: dict[str, set[str]] = {global_ops.LOAD: set(), global_ops.STORE: set()}
    pending, seen = [name], {name}
    while pending:
        for op in ops.host_ops(functions[pending.pop()]):
            if op.name in found:
                found[op.name].add(global_ops.accessed(op))
            elif op.name in _CALLS and (callee := ops.attribute(op, "callee")) not in seen:
                seen.add(callee)
                pending.append(callee)
    return found
