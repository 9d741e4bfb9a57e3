"""Algorithms for GPUs, which do more work than the serial ones, and give no thread much of it.

None uses atomics, so each call gives the same answer.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tf2iree.arrays import Size, symbolic

_SHORT = 128
_is_wanted = ContextVar("is_wanted", default=False)


@contextmanager
def wanted(is_wanted: bool) -> Iterator[None]:
    """Says whether the rules that run meanwhile are for a GPU."""
    token = _is_wanted.set(is_wanted)
    try:
        yield
    finally:
        _is_wanted.reset(token)


def is_wanted() -> bool:
    return _is_wanted.get()


def pays_for(steps: Size) -> bool:
    """Whether one thread of a GPU might have to take too many steps."""
    return is_wanted() and symbolic.bounds(steps)[1] > _SHORT
