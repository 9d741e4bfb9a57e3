"""Ops that only check."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.passes.lower.blocks import Text
from tf2iree.passes.lower.registry import rule


@rule("Assert")
def assert_(condition: Array, *data: Array | Text) -> None:
    message = " ".join(item.text for item in data if isinstance(item, Text) and item.text)
    xp.require(condition, f"assertion failed: {message}" if message else "assertion failed")


@rule("CheckNumerics", "CheckNumericsV2")
def check_numerics(x: Array, *, message: str) -> Array:
    xp.require(xp.isfinite(x), f"{message}: a tensor holds NaN or infinity")
    return x
