"""Binary search, in a kernel."""

from __future__ import annotations

from collections.abc import Callable

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size


def bisect(length: Array | Size, lies_before: Callable[[Array], Array]) -> Array:
    """In a kernel, how many of `range(length)` meet a condition that only a prefix meets."""

    def halve(low: Array, high: Array) -> tuple[Array, Array]:
        middle = (low + high) >> 1
        goes_up = lies_before(middle)
        return xp.where(goes_up, middle + 1, low), xp.where(goes_up, high, middle)

    return xp.while_loop(lambda low, high: low < high, halve, [0, length])[0]
