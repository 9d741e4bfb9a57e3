"""The Vulkan target."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.pipelines.targets.base import Target


@dataclass(frozen=True)
class Vulkan(Target):
    name = "vulkan"
    architecture: str = "valhall4"  # IREE's own default gives wrong answers on narrow types.

    def iree_flags(self, module: ir.Module) -> list[str]:
        return ["--iree-hal-target-device=vulkan", f"--iree-vulkan-target={self.architecture}"]
