"""The pass that puts generated kernels in the place of heavy ops."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Literal

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import statistics
from tf2iree.passes.cpu.kernels.isa import ISAS


@register_pass
@dataclass(frozen=True)
class SelectCpuKernels(Pass):
    """Replaces `float32` products, windows, reductions and recurrent loops with vector kernels.

    Each kernel takes in the element-wise ops that follow, and has its constant weights packed. What
    no kernel takes is left for `nn-expand-to-linalg` and IREE. The result compiles for CPUs only.
    """

    name = "select-cpu-kernels"
    stage = "kernels"

    isa: Literal["avx512", "avx2", "neon", "simd128"] = "avx2"
    """The registers to tile for."""
    winograd: bool = True
    """Computes 3x3 convolutions with a quarter of the multiplications, and more rounding error."""
    explain: bool = False
    """Prints why each pattern that declines does so."""
    features: tuple[str, ...] = ()
    """Those of the processor that multiply codes, such as `avx2`, `avx512vnni` or `dotprod`."""
    emulate: bool = False
    """Spells their instructions in plain arithmetic, which is slow and runs on any processor."""
    packs_at_load: bool = False
    """Leaves the weights in the file as they came, so that several CPUs can share them."""

    def run(self, module: ir.Module) -> None:
        from tf2iree.passes.cpu.kernels.selection import select_kernels  # Slow to import.

        with statistics.recording(keeps_reasons=self.explain) as record:
            isa = ISAS[self.isa].with_dots(self.features, emulate=self.emulate)
            select_kernels(module, isa, winograd=self.winograd, packs_at_load=self.packs_at_load)
        for name, reason in record.reasons:
            kernel, place = name.removeprefix("select_"), reason.place
            print(
                f"no {kernel} kernel for {reason.op} at {place!r}: {reason.message}",
                file=sys.stderr,
            )
