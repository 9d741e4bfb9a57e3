"""Whether this CPU can run an artifact. IREE does not ask, and dies of an illegal instruction."""

from __future__ import annotations

import functools
import platform
import re
from pathlib import Path

from tf2iree.description import TargetDescription
from tf2iree.errors import InvalidValueError

_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64"}

_SAME_IN_LINUX = """
    ssse3 sse4a popcnt movbe bmi2 tbm f16c fma fma4 xop gfni avx avx2
    avx512f avx512cd avx512vl avx512dq avx512bw avx512ifma avx512vbmi
    i8mm bf16 sha3 sve sve2 sme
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
    "fullfp16": "asimdhp",
    "lse": "atomics",
    "rdm": "asimdrdm",
}
"""By LLVM's names, the features that compiled arithmetic can use. The others, such as `sgx`, never
appear in a model's code."""


def architecture() -> str:
    machine = platform.machine().lower()
    return _ARCHITECTURES.get(machine, machine)


def check_processor(target: TargetDescription) -> None:
    if target.architecture != architecture():
        raise InvalidValueError(
            f"the artifact is for {target.architecture} and this CPU is {architecture()}; "
            f"compile it again, with --cpu={architecture()}"
        )
    flags = _cpu_flags()
    needed = [feature for feature in target.features if feature in _LINUX_FLAGS]
    if flags and (missing := [each for each in needed if _LINUX_FLAGS[each] not in flags]):
        raise InvalidValueError(
            f"this CPU lacks {', '.join(missing)}, which the artifact needs; compile it on this "
            f"machine, or for any such processor with --cpu={architecture()}"
        )


@functools.cache
def _cpu_flags() -> frozenset[str]:
    """Empty where the system does not say."""
    label = "flags" if architecture() == "x86_64" else "Features"
    try:
        line = re.search(rf"^{label}\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    except OSError:
        return frozenset()
    return frozenset(line[1].split() if line else ())
