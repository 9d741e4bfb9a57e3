"""The Vulkan target."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from iree.compiler import ir

from tf2iree.backend.driver import compile_nothing
from tf2iree.backend.targets.base import Gpu
from tf2iree.errors import InvalidValueError
from tf2iree.mlir import ops, types

_GENERIC = "generic"
_GENERIC_PROFILE = "vp_android_baseline_2022"
"""IREE's name for the limits that every Vulkan device meets."""
_ONE_DISPATCH_AT_A_TIME = "--iree-stream-partitioning-favor=debug"
"""IREE binds the whole buffer of temporaries, so a validator takes any overlap for a hazard."""


@dataclass(frozen=True)
class Vulkan(Gpu):
    name = "vulkan"
    last_passes = ("select-gpu-kernels{narrow-sizes}",)
    late_passes: ClassVar[Mapping[str, str]] = {
        "executable-targets": "vulkan-keep-rounding,vulkan-declare-version",
        "hal": "vulkan-guard-empty-bindings,vulkan-require-features",
    }
    architecture: str = _GENERIC

    def __post_init__(self) -> None:
        _iree_device(self.architecture)

    def _device_flags(self, module: ir.Module) -> list[str]:
        """IREE's description of the GPU, changed where it would give wrong answers in silence.

        It narrows or miscompiles a dtype that the description lacks, while a shader declares only
        those that it uses. And its subgroup operations assume a size that nothing checks.
        """
        int64 = "int64|" if _has_int64(module) else ""  # Else IREE would use it for sizes.
        device = re.sub(
            r"compute = [^,]*, storage = [^,]*, subgroup = [^,]*",
            f"compute = fp64|fp32|fp16|{int64}int32|int16|int8, storage = b64|b32|b16|b8, "
            "subgroup = none",
            _iree_device(self.architecture),
        )
        return [
            f"--iree-hal-target-device=gpu={device.replace('spirv:v1.3', 'spirv:v1.5')}",
            _ONE_DISPATCH_AT_A_TIME,
        ]


@functools.cache
def _iree_device(architecture: str) -> str:
    name = _GENERIC_PROFILE if architecture == _GENERIC else architecture
    flags = ["--iree-hal-target-device=vulkan", f"--iree-vulkan-target={name}"]
    answer = compile_nothing([*flags, "--mlir-print-local-scope"])
    if found := re.search(r"#hal\.device\.target<.*!hal\.device", answer.stdout):
        return found[0]
    raise InvalidValueError(
        f"unknown Vulkan architecture '{architecture}'; give {_GENERIC} or one of IREE's names, "
        "such as rdna3, ampere, valhall4 or adreno"
    )


def _has_int64(module: ir.Module) -> bool:
    found = {
        value.type for op in ops.walk(module.operation) for value in (*op.operands, *op.results)
    }
    return any(types.dtype_of(type_) in ("int64", "uint64") for type_ in found)
