"""Ops that only check."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.passes.lower.registry import rule, string_rule
from tf2iree.passes.lower.strings.tensor import Strings, Tensor


@rule("Assert")
@string_rule("Assert")
def assert_(condition: Array, *data: Tensor) -> None:
    known = [each for each in data if isinstance(each, Strings) and each.is_constant]
    texts = (text for each in known for text in each.as_list() if text)
    message = b" ".join(texts).decode(errors="replace")
    xp.require(condition, f"assertion failed: {message}" if message else "assertion failed")


@rule("CheckNumerics", "CheckNumericsV2")
def check_numerics(x: Array, *, message: str) -> Array:
    xp.require(xp.isfinite(x), f"{message}: a tensor holds NaN or infinity")
    return x
