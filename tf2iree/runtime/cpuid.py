"""The features of x86-64 that Linux leaves out of `/proc/cpuinfo`, from the processor itself."""

from __future__ import annotations

import ctypes
import functools
import mmap
from typing import NamedTuple

_APX = ("egpr", "ndd", "nf", "ccmp", "cf", "zu", "push2pop2", "ppx")
"""LLVM has a name for each part of APX."""
UNLISTED_FEATURES = frozenset(
    ("avxifma", "avxneconvert", "avxvnniint8", "avxvnniint16", "avx10.1", "avx10.2", *_APX)
)

# Both are `void(uint32_t eax, uint32_t ecx, uint32_t registers[4])`, in System V's convention.
_ENTER = "53 4989d0 89f8 89f1"  # push rbx; mov r8, rdx; mov eax, edi; mov ecx, esi
_LEAVE = "418900 41895804 41894808 4189500c 5b c3"  # Stores eax to edx at r8; pop rbx; ret
_CPUID, _XGETBV = "0fa2", "0f01d0"


class Registers(NamedTuple):
    eax: int
    ebx: int
    ecx: int
    edx: int


@functools.cache
def unlisted_features() -> frozenset[str]:
    """Those of `UNLISTED_FEATURES` that work here, by LLVM's names. Only for Linux on x86-64."""
    if cpuid(0).eax < 7 or cpuid(7).eax < 1:
        return frozenset()
    leaf = cpuid(7, 1)
    avx10 = cpuid(0x24).ebx & 0xFF if _bit(leaf.edx, 19) else 0
    # The kernel must save APX's registers too, and Linux has done so only since 6.16.
    has_apx = _bit(leaf.edx, 21) and _bit(saved_state(), 19)
    present = {
        "avxifma": _bit(leaf.eax, 23),
        "avxvnniint8": _bit(leaf.edx, 4),
        "avxneconvert": _bit(leaf.edx, 5),
        "avxvnniint16": _bit(leaf.edx, 10),
        "avx10.1": avx10 >= 1,
        "avx10.2": avx10 >= 2,
        **dict.fromkeys(_APX, has_apx),
    }
    return frozenset(feature for feature, is_present in present.items() if is_present)


def cpuid(leaf: int, subleaf: int = 0) -> Registers:
    return _execute(_CPUID, leaf, subleaf)


def saved_state() -> int:
    """XCR0: a bit for each kind of register that the kernel saves."""
    has_xgetbv = _bit(cpuid(1).ecx, 27)
    return _execute(_XGETBV, 0, 0).eax if has_xgetbv else 0


def _execute(instruction: str, eax: int, ecx: int) -> Registers:
    registers = (ctypes.c_uint32 * 4)()
    prototype = ctypes.CFUNCTYPE(None, ctypes.c_uint32, ctypes.c_uint32, ctypes.c_void_p)
    protection = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
    with mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE, protection) as page:
        page.write(bytes.fromhex(_ENTER + instruction + _LEAVE))
        prototype(ctypes.addressof(ctypes.c_char.from_buffer(page)))(eax, ecx, registers)
    return Registers(*registers)


def _bit(register: int, position: int) -> bool:
    return bool(register >> position & 1)
