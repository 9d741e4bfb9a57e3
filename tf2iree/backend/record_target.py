"""The pass `record-target`. It lives here because it needs the targets."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.artifact import manifest
from tf2iree.backend.targets import TargetOptions
from tf2iree.backend.targets.base import Target
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports


@register_pass
@dataclass(frozen=True)
class RecordTarget(TargetOptions, Pass):
    """Writes the target, and the features that it must have, into the reflection data.

    IREE's runtime would run the module on any processor, and die of an illegal instruction.
    `tf2iree.load` checks this record first. It goes on the last public function.
    """

    name = "record-target"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        record_target(module, self.find_target())


def record_target(module: ir.Module, target: Target) -> None:
    record = manifest.write_target(target.describe(module))
    exports.reflect_on_module(module, {manifest.TARGET_KEY: record})
