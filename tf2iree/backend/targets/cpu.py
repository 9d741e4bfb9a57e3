"""The CPU target. LLVM, inside IREE, is the authority on processors and their features."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.backend.driver import compile_nothing
from tf2iree.backend.targets.base import NO_EVALUATION, Target
from tf2iree.errors import InvalidValueError
from tf2iree.passes.cpu.kernels.isa import ISAS
from tf2iree.support.spelling import did_you_mean

DEVICE_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
)
_BASELINES = {"x86_64": "x86-64", "aarch64": "generic"}
"""The processor that the bare name of each architecture stands for."""
_X86_ISAS = {
    "avx512": {"avx512f", "avx512vl", "avx512bw", "avx512dq"},
    "avx2": {"avx2", "fma"},
}


@dataclass(frozen=True)
class Cpu(Target):
    name = "cpu"
    architecture: str
    features: tuple[str, ...]
    flags: tuple[str, ...]

    @property
    def kernel_isa(self) -> str | None:
        if self.architecture == "aarch64":
            return "neon"
        return next((isa for isa, needs in _X86_ISAS.items() if needs <= {*self.features}), None)

    @property
    def kernel_features(self) -> tuple[str, ...]:
        dots = ISAS[self.kernel_isa].with_dots(self.features).dots if self.kernel_isa else ()
        return tuple(dict.fromkeys(dot.feature for dot in dots))

    def iree_flags(self, module: ir.Module) -> list[str]:
        # LLVM would hold an epilogue's constants in registers, and spill a kernel's sums for them.
        spill_guard = ["--disable-machine-licm"] if self.kernel_isa in _X86_ISAS else []
        # Without our kernels, IREE rearranges weights itself, which is best done once.
        evaluation = [NO_EVALUATION] if self.kernel_isa else []
        return [*self.flags, *spill_guard, *evaluation, "--iree-llvmcpu-debug-symbols=false"]

    def required_features(self, module: ir.Module) -> tuple[str, ...]:
        return self.features


@functools.cache
def find_cpu(processor: str) -> Cpu:
    """`host`, an architecture, or LLVM's name for a processor, such as `znver4` or `cortex-a76`."""
    if processor == "host":
        return cpu_chosen_by([*DEVICE_FLAGS, "--iree-llvmcpu-target-cpu=host"])
    if processor == "generic":  # To LLVM it means something on every architecture.
        processor = find_cpu("host").architecture
    known = [*_BASELINES]
    for architecture in [processor] if processor in _BASELINES else _BASELINES:
        names = _processors(architecture)
        if (name := _BASELINES.get(processor, processor)) in names:
            triple = f"--iree-llvmcpu-target-triple={architecture}-unknown-unknown-eabi-elf"
            return cpu_chosen_by([*DEVICE_FLAGS, triple, f"--iree-llvmcpu-target-cpu={name}"])
        known += names
    hint = did_you_mean(processor, known) or (
        "; give host, x86_64, aarch64 or one of LLVM's names, such as x86-64-v3 or cortex-a76"
    )
    raise InvalidValueError(f"unknown CPU '{processor}'{hint}")


def cpu_chosen_by(flags: Sequence[str]) -> Cpu:
    """The processor that IREE compiles for under these flags."""
    answer = compile_nothing(flags)
    target = re.search(r'triple = "([^-"]+)', answer.stdout)
    listed = re.search(r'cpu_features = "(.*?)"', answer.stdout)
    if not target or not listed:
        raise InvalidValueError(f"IREE cannot compile for this CPU: {answer.stderr.strip()}")
    # A processor's own features come first, and what the host really has overrides them.
    signs = {feature[1:]: feature[0] for feature in listed[1].split(",") if feature}
    features = sorted(feature for feature, sign in signs.items() if sign == "+")
    architecture = "aarch64" if target[1] == "arm64" else target[1]
    return Cpu(architecture, tuple(features), tuple(flags))


def _processors(architecture: str) -> list[str]:
    """Lists the processors of an architecture.

    IREE takes an unknown processor for a generic one, but does list those that it knows.
    """
    flags = [f"--iree-llvmcpu-target-triple={architecture}", "--iree-llvmcpu-target-cpu=?"]
    listed = re.search(r"accepted CPUs: (.*)", compile_nothing([*DEVICE_FLAGS, *flags]).stderr)
    return listed[1].split(", ") if listed else []
