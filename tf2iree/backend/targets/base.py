"""What the back end needs to know of a target."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from iree.compiler import ir
from iree.compiler.version import VERSION

from tf2iree.artifact.description import TargetDescription

NO_EVALUATION = "--iree-opt-const-eval=false"
"""What IREE would compute from constants as it compiles, the model computes as it loads."""


class Target(ABC):
    name: ClassVar[str]
    last_passes: ClassVar[tuple[str, ...]] = ()
    """What ends a pipeline for this target."""
    late_passes: ClassVar[Mapping[str, str]] = {}
    """The pipelines to run inside IREE's compilation, by the phase that each follows."""
    architecture: str

    @property
    def kernel_isa(self) -> str | None:
        """The instruction set to generate kernels for; `None` leaves the heavy ops to IREE."""
        return None

    @property
    def kernel_features(self) -> tuple[str, ...]:
        """Those with which the kernels multiply codes of low precision."""
        return ()

    @abstractmethod
    def iree_flags(self, module: ir.Module) -> list[str]:
        """The flags that make `iree-compile` compile this module for this target."""

    def required_features(self, module: ir.Module) -> tuple[str, ...]:
        """What a processor must have to run the module. `load` checks them."""
        return ()

    def describe(self, module: ir.Module) -> TargetDescription:
        features = self.required_features(module)
        return TargetDescription(self.name, self.architecture, features, VERSION)


class Gpu(Target):
    last_passes: ClassVar[tuple[str, ...]] = ("select-gpu-kernels",)

    def iree_flags(self, module: ir.Module) -> list[str]:
        return [
            *self._device_flags(module),
            # A command buffer that is recorded once gave wrong answers on Vulkan when used again.
            "--iree-hal-indirect-command-buffers=false",
            # IREE would run kernels on the CPU to fold constants. The device does, at load.
            NO_EVALUATION,
        ]

    @abstractmethod
    def _device_flags(self, module: ir.Module) -> list[str]: ...
