"""What the patterns did: how often each rewrote an op, and why each declined."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from tf2iree.errors import Diagnostic


@dataclass
class Record:
    keeps_reasons: bool = False
    rewrites: Counter[str] = field(default_factory=Counter)
    """By the name of each pattern that was tried, even if it never applied."""
    reasons: list[tuple[str, Diagnostic]] = field(default_factory=list)
    """A pattern's name and its reason, for each op that it declined in the last round."""


_records: ContextVar[tuple[Record, ...]] = ContextVar("records", default=())


@contextmanager
def recording(*, keeps_reasons: bool = False) -> Iterator[Record]:
    """Gives a record of the patterns that are applied meanwhile."""
    record = Record(keeps_reasons)
    token = _records.set((*_records.get(), record))
    try:
        yield record
    finally:
        _records.reset(token)


def wants_reasons() -> bool:
    return any(record.keeps_reasons for record in _records.get())


def report(rewrites: Counter[str], reasons: list[tuple[str, Diagnostic]]) -> None:
    for record in _records.get():
        record.rewrites.update(rewrites)
        if record.keeps_reasons:
            record.reasons += reasons
