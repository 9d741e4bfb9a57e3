"""Whether this CPU can run an artifact. IREE does not ask, and dies of an illegal instruction."""

from __future__ import annotations

import contextlib
import functools
import platform
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from tf2iree.artifact.description import TargetDescription
from tf2iree.errors import InvalidValueError
from tf2iree.runtime import cpuid

_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64"}

_SAME_IN_LINUX = """
    ssse3 sse4a popcnt movbe bmi2 tbm f16c fma fma4 xop gfni avx avx2
    avx512f avx512cd avx512vl avx512dq avx512bw avx512ifma avx512vbmi
    i8mm bf16 sha3 cssc mops cmpbr faminmax fprcvt sve sve2 sve2p1 sve2p2 sme sme2
"""
_LINUX_FLAGS = {feature: feature for feature in _SAME_IN_LINUX.split()} | {
    "sse3": "pni",
    "sse4.1": "sse4_1",
    "sse4.2": "sse4_2",
    "bmi": "bmi1",
    "lzcnt": "abm",
    "avxvnni": "avx_vnni",
    "avx512bf16": "avx512_bf16",
    "avx512bitalg": "avx512_bitalg",
    "avx512fp16": "avx512_fp16",
    "avx512vbmi2": "avx512_vbmi2",
    "avx512vnni": "avx512_vnni",
    "avx512vpopcntdq": "avx512_vpopcntdq",
    "complxnum": "fcma",
    "dotprod": "asimddp",
    "fp16fml": "asimdfhm",
    "fptoint": "frint",
    "fullfp16": "asimdhp",
    "lse": "atomics",
    "rdm": "asimdrdm",
    "sve-b16b16": "sveb16b16",
    "sve-bitperm": "svebitperm",
}
"""By LLVM's names, the features that compiled arithmetic can use, but for those that only `cpuid`
knows. The others, such as `sgx`, `aes` or AMX, need intrinsics that no model's code has."""

_X86_LEVELS = {
    "x86-64-v2": "sse3 ssse3 sse4.1 sse4.2 popcnt",
    "x86-64-v3": "avx avx2 bmi bmi2 f16c fma lzcnt movbe",
    "x86-64-v4": "avx512f avx512cd avx512vl avx512dq avx512bw",
}
"""What each adds to the one before."""


def architecture() -> str:
    machine = platform.machine().lower()
    return _ARCHITECTURES.get(machine, machine)


def this_system() -> str:
    return {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)


def best_for_this_cpu(targets: Sequence[TargetDescription]) -> int:
    """The position of the target that uses the most of this CPU, or else of the nearest miss.

    Where the system does not say what the CPU has, it is the one that asks least.
    """

    def merit(position: int) -> tuple[bool, int, int]:
        target = targets[position]
        is_native, count = target.architecture == architecture(), len(_checked_features(target))
        return is_native, -len(_missing_features(target)), count if _cpu_flags() else -count

    return max(range(len(targets)), key=merit)


def check_processor(target: TargetDescription) -> None:
    if target.architecture != architecture():
        raise InvalidValueError(
            f"the artifact is for {target.architecture} and this CPU is {architecture()}; "
            f"compile it again, with --cpu={architecture()}"
        )
    if missing := _missing_features(target):
        raise InvalidValueError(
            f"this CPU lacks {', '.join(missing)}, which the artifact needs; compile it on this "
            f"machine, or for any such processor with --cpu={architecture()}"
        )


def describe_needs(target: TargetDescription) -> str:
    """Names the CPUs that can run an artifact, by the features that `load` checks."""
    needed, kind = _checked_features(target), f"any {target.architecture} CPU"
    for level, features in _X86_LEVELS.items() if target.architecture == "x86_64" else ():
        if not set(features.split()) <= set(needed):
            break
        kind, needed = f"any {level} CPU", [each for each in needed if each not in features.split()]
    return f"{kind} with {', '.join(needed)}" if needed else kind


def _checked_features(target: TargetDescription) -> list[str]:
    return [each for each in target.features if each in (*_LINUX_FLAGS, *cpuid.UNLISTED_FEATURES)]


def _missing_features(target: TargetDescription) -> list[str]:
    needed = target.features
    if "sve" not in needed:  # Where a system turns it off, LLVM still lists its extensions.
        needed = tuple(each for each in needed if not each.startswith("sve"))
    return [each for each in needed if _is_missing(each)] if _cpu_flags() else []


def _is_missing(feature: str) -> bool:
    if feature in cpuid.UNLISTED_FEATURES and architecture() == "x86_64":
        with contextlib.suppress(PermissionError):  # A policy may forbid the page of code.
            return feature not in cpuid.unlisted_features()
    return feature in _LINUX_FLAGS and _LINUX_FLAGS[feature] not in _cpu_flags()


@functools.cache
def _cpu_flags() -> frozenset[str]:
    """Gives the processor's flags; none where the system does not say."""
    label = "flags" if architecture() == "x86_64" else "Features"
    try:
        line = re.search(rf"^{label}\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    except OSError:
        return frozenset()
    return frozenset(line[1].split() if line else ())
