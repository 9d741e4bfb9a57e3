"""What the kernels need to know of a processor. Without `dots`, any of these compiles anywhere."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Dot:
    """An instruction that multiplies the neighbours in each 32-bit lane, and adds them up."""

    feature: str
    """What a processor needs for it."""
    codes: str
    """The dtype of the activations."""
    lanes: int
    intrinsic: str | None
    """LLVM's name. Without one, plain arithmetic gives the same."""
    saturates: bool = False
    """It adds neighbours in 16 bits first, so it takes only weights that `pairs_fit`."""

    @property
    def group(self) -> int:
        """The codes in a lane."""
        return 2 if self.codes.endswith("16") else 4


DOTS = (
    Dot("avx512vnni", "uint8", 16, "x86.avx512.vpdpbusd.512"),
    Dot("avxvnni", "uint8", 8, "x86.avx512.vpdpbusd.256"),
    Dot("dotprod", "int8", 4, "aarch64.neon.sdot"),
    Dot("avx512bw", "uint8", 16, "x86.avx512.pmaddubs.w.512", saturates=True),
    Dot("avx2", "uint8", 8, "x86.avx2.pmadd.ub.sw", saturates=True),
    Dot("avx512bw", "int16", 16, "x86.avx512.pmaddw.d.512"),
    Dot("avx2", "int16", 8, "x86.avx2.pmadd.wd"),
    Dot("avx512bf16", "bfloat16", 16, "x86.avx512bf16.dpbf16ps.512"),
)
"""The fastest come first."""
INTEGERS = ("uint8", "int8", "int16")


@dataclass(frozen=True)
class Isa:
    lanes: int
    """Floats in a vector register."""
    registers: int
    cache_floats: int
    """What a kernel may count on keeping in the L2 cache, on processors of this kind."""
    scratch_floats: int
    """IREE's tools give each thread as much scratch memory as its L2 cache holds."""
    dots: tuple[Dot, ...] = ()

    def with_dots(self, features: Collection[str], *, emulate: bool = False) -> Isa:
        dots = [dot for dot in DOTS if dot.feature in features and dot.lanes == self.lanes]
        plain = [replace(dot, intrinsic=None) for dot in dots]
        return replace(self, dots=tuple(plain if emulate else dots))

    def dot_for(self, *codes: str, may_saturate: bool = True) -> Dot | None:
        """The fastest instruction for activations of one of these dtypes."""
        safe = (dot for dot in self.dots if may_saturate or not dot.saturates)
        return next((dot for dot in safe if dot.codes in codes), None)


ISAS = {
    "avx512": Isa(lanes=16, registers=32, cache_floats=192 * 1024, scratch_floats=250 * 1024),
    "avx2": Isa(lanes=8, registers=16, cache_floats=64 * 1024, scratch_floats=120 * 1024),
    "neon": Isa(lanes=4, registers=32, cache_floats=64 * 1024, scratch_floats=120 * 1024),
    # V8 on x86 keeps one of 16 registers for itself, and a product needs another until it is added.
    "simd128": Isa(lanes=4, registers=14, cache_floats=64 * 1024, scratch_floats=120 * 1024),
}
