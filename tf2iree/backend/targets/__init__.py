"""The targets, and the options that choose one."""

from __future__ import annotations

from dataclasses import dataclass

from tf2iree.backend.targets.base import Target
from tf2iree.backend.targets.cpu import find_cpu
from tf2iree.backend.targets.cuda import Cuda
from tf2iree.backend.targets.libraries import find_c_library, find_wasm
from tf2iree.backend.targets.vulkan import Vulkan
from tf2iree.errors import InvalidValueError
from tf2iree.support.spelling import did_you_mean

_GPUS = {"vulkan": Vulkan, "cuda": Cuda}
_NAMES = ("cpu", *_GPUS, "c", "wasm")


@dataclass(frozen=True)
class TargetOptions:
    """The fields that `compile`, and each pass or pipeline that depends on the target, share."""

    target: str = "cpu"
    """`cpu`, `vulkan`, `cuda`, `c` or `wasm`."""
    cpu: str | None = None
    """The processor, by LLVM's name. By default, this machine's."""
    gpu_arch: str | None = None
    """The GPU's architecture. By default, one that most hardware runs."""
    system: str | None = None
    """That of a C library: `linux`, `android`, `macos` or `windows`. By default, this machine's."""

    def find_target(self) -> Target:
        if self.target not in _NAMES:
            hint = did_you_mean(str(self.target), _NAMES) or f"; give {', '.join(_NAMES)}"
            raise InvalidValueError(f"unknown target '{self.target}'{hint}")
        if self.gpu_arch is not None and self.target not in _GPUS:
            raise InvalidValueError("a GPU architecture needs the target 'vulkan' or 'cuda'")
        if self.cpu is not None and self.target not in ("cpu", "c"):
            raise InvalidValueError(f"a CPU cannot be chosen for the target '{self.target}'")
        if self.system is not None and self.target != "c":
            raise InvalidValueError("a system needs the target 'c'; the others run on any")
        match self.target:
            case "cpu":
                return find_cpu(self.cpu or "host")
            case "c":
                return find_c_library(self.cpu or "host", self.system)
            case "wasm":
                return find_wasm()
        gpu = _GPUS[self.target]
        return gpu(self.gpu_arch) if self.gpu_arch else gpu()
