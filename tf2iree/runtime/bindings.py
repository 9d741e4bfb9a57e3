"""IREE's runtime bindings, and the text of their errors."""

from __future__ import annotations

import re

# `iree.runtime` only wraps this extension, and imports `ml_dtypes`, which takes far longer than
# loading a model.
from iree._runtime.libs import _runtime as iree

__all__ = ["FAILURES", "iree", "is_out_of_memory", "reason"]

FAILURES = (RuntimeError, ValueError, IndexError)
"""What the bindings raise for IREE's status codes."""

_STATUS = re.compile(r"\b[A-Z_]{7,}; (.*?)(?:; *(?:\n.*)?|; while invoking .*)?\Z", re.DOTALL)

iree.disable_leak_checker()  # Devices stay open until the process ends.


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or "RESOURCE_EXHAUSTED;" in str(error)


def reason(error: Exception) -> str:
    """IREE's message, without the source positions before it and the VM's stack after it."""
    status = _STATUS.search(str(error))
    return status[1] if status else str(error)
