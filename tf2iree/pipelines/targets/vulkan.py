"""The Vulkan target."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from iree.compiler import ir

from tf2iree.mlir import ops, types
from tf2iree.pipelines.targets.base import Gpu

_GENERIC = "generic"
_GENERIC_DEVICE = """#hal.device.target<"vulkan", [
  #hal.executable.target<"vulkan-spirv", "vulkan-spirv-fb", {iree_codegen.target_info =
    #iree_gpu.target<arch = "generic", features = "spirv:v1.5,cap:Shader", wgp = <
      compute = fp64|fp32|fp16|int64|int32|int16|int8, storage = b64|b32|b16|b8,
      subgroup = none, subgroup_size_choices = [64], max_workgroup_sizes = [128, 128, 64],
      max_thread_count_per_workgroup = 128, max_workgroup_memory_bytes = 16384,
      max_workgroup_counts = [65535, 65535, 65535]>>}>]> : !hal.device"""
"""The limits that every Vulkan device meets. It has every dtype, because IREE silently narrows or
miscompiles one that its target lacks; a shader declares only those that it uses."""


@dataclass(frozen=True)
class Vulkan(Gpu):
    name = "vulkan"
    late_passes: ClassVar[Mapping[str, str]] = {
        "executable-targets": "vulkan-keep-rounding",
        "hal": "vulkan-guard-empty-bindings,vulkan-require-features",
    }
    architecture: str = _GENERIC

    def _device_flags(self, module: ir.Module) -> list[str]:
        if self.architecture != _GENERIC:
            return ["--iree-hal-target-device=vulkan", f"--iree-vulkan-target={self.architecture}"]
        device = " ".join(_GENERIC_DEVICE.split())
        if not _has_int64(module):  # IREE would use it for sizes, and so need shaderInt64.
            device = device.replace("int64|", "")
        return [f"--iree-hal-target-device=gpu={device}"]


def _has_int64(module: ir.Module) -> bool:
    ops_ = ops.walk(module.operation)
    found = {value.type for op in ops_ for value in (*op.operands, *op.results)}
    return any(types.dtype_of(type_) in ("int64", "uint64") for type_ in found)
