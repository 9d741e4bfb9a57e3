"""The CUDA target."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.pipelines.targets.base import Gpu


@dataclass(frozen=True)
class Cuda(Gpu):
    name = "cuda"
    architecture: str = "sm_60"  # The driver compiles PTX forward to any later GPU.

    def _device_flags(self, module: ir.Module) -> list[str]:
        return ["--iree-hal-target-device=cuda", f"--iree-cuda-target={self.architecture}"]
