"""The CUDA target. An artifact holds PTX, which the driver compiles forward to any later GPU."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from iree.compiler import ir

from tf2iree.backend.targets.base import Gpu
from tf2iree.errors import InvalidValueError

_PTX_VERSIONS = {60: 76, 70: 76, 75: 76, 80: 76, 86: 76, 89: 78, 120: 87}
"""The compute capabilities that IREE knows, each with a version of PTX that can name it."""


@dataclass(frozen=True)
class Cuda(Gpu):
    name = "cuda"
    last_passes = ("cuda-copy-arguments", "select-gpu-kernels", "cuda-keep-nan")
    late_passes: ClassVar[Mapping[str, str]] = {"hal": "cuda-skip-empty-grids"}
    architecture: str = "sm_60"

    def __post_init__(self) -> None:
        self._capability()

    def _device_flags(self, module: ir.Module) -> list[str]:
        capability = self._capability()
        return [
            "--iree-hal-target-device=cuda",
            f"--iree-cuda-target=sm_{capability}",
            f"--iree-cuda-target-features=+ptx{_PTX_VERSIONS[capability]}",
        ]

    def _capability(self) -> int:
        """The latest that IREE knows and the GPU has. IREE lacks Hopper, for one."""
        wanted = re.fullmatch(r"sm_([0-9]{2,3})[af]?", str(self.architecture))
        if known := [each for each in _PTX_VERSIONS if wanted and each <= int(wanted[1])]:
            return max(known)
        raise InvalidValueError(
            f"unknown CUDA architecture '{self.architecture}'; give sm_60 or later, such as sm_90"
        )
