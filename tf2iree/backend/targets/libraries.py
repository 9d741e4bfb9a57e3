"""The targets that need no IREE runtime: a C library, and WebAssembly."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from tf2iree.backend.targets.cpu import DEVICE_FLAGS, Cpu, find_cpu
from tf2iree.errors import InvalidValueError
from tf2iree.runtime.processor import this_system
from tf2iree.support.spelling import did_you_mean

_TRIPLES = {
    "linux": "unknown-linux-gnu",
    "android": "unknown-linux-android",
    "macos": "apple-macosx11.0",
    "windows": "pc-windows-msvc",
}
_WASM_FEATURES = ("bulk-memory", "nontrapping-fptoint", "sign-ext", "simd128")
"""Every browser has had these since Safari 16.4."""


@dataclass(frozen=True)
class LibraryTarget(Cpu):
    name = "c"
    system: str

    @property
    def triple(self) -> str:
        return f"{self.architecture}-{_TRIPLES[self.system]}"


class Wasm(LibraryTarget):
    name = "wasm"

    @property
    def kernel_isa(self) -> str:
        return "simd128"

    @property
    def triple(self) -> str:
        return "wasm32-unknown-unknown"


def find_c_library(processor: str, system: str | None) -> LibraryTarget:
    if (system := system or this_system()) not in _TRIPLES:
        hint = did_you_mean(str(system), _TRIPLES) or f"; give {', '.join(_TRIPLES)}"
        raise InvalidValueError(f"unknown system '{system}'{hint}")
    cpu = find_cpu(processor)
    return LibraryTarget(cpu.architecture, cpu.features, cpu.flags, system)


@functools.cache
def find_wasm() -> Wasm:
    flags = (
        *DEVICE_FLAGS,
        "--iree-llvmcpu-target-triple=wasm32-unknown-unknown",
        "--iree-llvmcpu-target-cpu=generic",
        f"--iree-llvmcpu-target-cpu-features={','.join(f'+{each}' for each in _WASM_FEATURES)}",
    )
    return Wasm("wasm32", _WASM_FEATURES, flags, "wasm")
