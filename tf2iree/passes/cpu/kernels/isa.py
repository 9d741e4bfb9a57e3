"""What the kernels need to know of a processor. Any of these compiles for any CPU."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Isa:
    lanes: int
    """Floats in a vector register."""
    registers: int
    cache_floats: int
    """What a kernel may count on keeping in the L2 cache, on processors of this kind."""
    scratch_floats: int
    """IREE's tools give each thread as much scratch memory as its L2 cache holds."""


ISAS = {
    "avx512": Isa(lanes=16, registers=32, cache_floats=192 * 1024, scratch_floats=250 * 1024),
    "avx2": Isa(lanes=8, registers=16, cache_floats=64 * 1024, scratch_floats=120 * 1024),
    "neon": Isa(lanes=4, registers=32, cache_floats=64 * 1024, scratch_floats=120 * 1024),
}
