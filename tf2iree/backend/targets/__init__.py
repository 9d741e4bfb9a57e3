"""The targets, and the options that choose one."""

from __future__ import annotations

from dataclasses import dataclass

from tf2iree.backend.targets.base import Target
from tf2iree.backend.targets.cpu import find_cpu
from tf2iree.backend.targets.cuda import Cuda
from tf2iree.backend.targets.vulkan import Vulkan
from tf2iree.errors import InvalidValueError
from tf2iree.support.spelling import did_you_mean

_GPUS = {"vulkan": Vulkan, "cuda": Cuda}


@dataclass(frozen=True)
class TargetOptions:
    """The fields that `compile`, and each pass or pipeline that depends on the target, share."""

    target: str = "cpu"
    """`cpu`, `vulkan` or `cuda`."""
    cpu: str | None = None
    """The processor, by LLVM's name. By default, this machine's."""
    gpu_arch: str | None = None
    """The GPU's architecture. By default, one that most hardware runs."""

    def find_target(self) -> Target:
        if self.target == "cpu":
            if self.gpu_arch is not None:
                raise InvalidValueError("a GPU architecture needs the target 'vulkan' or 'cuda'")
            return find_cpu(self.cpu or "host")
        if self.target not in _GPUS:
            hint = did_you_mean(str(self.target), ["cpu", *_GPUS]) or "; give cpu, vulkan or cuda"
            raise InvalidValueError(f"unknown target '{self.target}'{hint}")
        if self.cpu is not None:
            raise InvalidValueError(f"a CPU cannot be chosen for the target '{self.target}'")
        gpu = _GPUS[self.target]
        return gpu(self.gpu_arch) if self.gpu_arch else gpu()
