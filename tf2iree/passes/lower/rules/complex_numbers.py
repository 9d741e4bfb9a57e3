"""Complex numbers and their parts."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree.arrays import Array, elementwise
from tf2iree.passes.lower.registry import rule

rule("Complex")(xp.make_complex)
rule("Real")(xp.real)
rule("Imag")(xp.imag)
rule("Conj")(xp.conj)
rule("ComplexAbs")(xp.absolute)


@rule("Angle")
@elementwise
def angle(z: Array) -> Array:
    return xp.atan2(xp.imag(z), xp.real(z))
