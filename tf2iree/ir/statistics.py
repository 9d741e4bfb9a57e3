"""Counts how often each pattern rewrites an op."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_counts: ContextVar[Counter[str]] = ContextVar("counts")


@contextmanager
def counting() -> Iterator[Counter[str]]:
    """Gives the rewrites of each pattern that is tried meanwhile, by the name of its function."""
    counts = Counter[str]()
    token = _counts.set(counts)
    try:
        yield counts
    finally:
        _counts.reset(token)


def count(pattern: Callable[..., object], rewrites: int = 1) -> None:
    _counts.get(Counter())[pattern.__name__] += rewrites
