"""The pass `record-target`. It lives here because it needs the targets."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import manifest
from tf2iree.mlir import ops
from tf2iree.mlir.attributes import to_attribute
from tf2iree.passes.base import Pass, register_pass
from tf2iree.pipelines.targets import TargetOptions


@register_pass
@dataclass(frozen=True)
class RecordTarget(TargetOptions, Pass):
    """Writes the target, and the features that it must have, into the reflection data.

    IREE's runtime would run the module on any processor, and die of an illegal instruction.
    `tf2iree.load` checks this record first. It goes on the last public function.
    """

    name = "record-target"

    def run(self, module: ir.Module) -> None:
        record = manifest.write_target(self.find_target().describe(module))
        for function in [op for op in ops.block_ops(module.body) if _is_export(op)][-1:]:
            entries = {manifest.TARGET_KEY: to_attribute(record)}
            if "iree.reflection" in function.attributes:
                old = {each.name: each.attr for each in function.attributes["iree.reflection"]}
                entries = old | entries
            function.attributes["iree.reflection"] = ir.DictAttr.get(entries)


def _is_export(op: ir.Operation) -> bool:
    is_function = op.name in ("func.func", "util.func")
    return is_function and ops.attribute(op, "sym_visibility", "public") == "public"
