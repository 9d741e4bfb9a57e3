"""Bounds the freed buffers that a device keeps, so that a call need not page in its memory anew.

IREE reuses a buffer only for the very same size, so those whose size depends on a value pile up.
Its own limit in bytes counts the buffers in use too, and would stop a large model reusing any.
"""

from __future__ import annotations

from typing import Any

CACHING_ALLOCATOR = "caching:*=*;*;32"
"""Keeps up to 32 buffers, of any size."""
QUICK_CALL_SECONDS = 2e-4
"""A call this quick has paged in too little to matter, and counting would slow it."""
_HARMLESS_BYTES = 2**26


class SpareBuffers:
    """Frees them all once the surplus is more than the functions need, and more than 64 MiB."""

    def __init__(self, allocator: Any) -> None:
        self._allocator = allocator
        self._counted = self._held()
        self._growth = 0
        """What all calls have added since the buffers were last freed."""
        self._needs: dict[int, int] = {}
        """The most that one of those calls added, by the id of its function."""

    def count_call(self, function: object) -> None:
        """Takes note of what the call that just ended has added."""
        held = self._held()
        added, self._counted = held - self._counted, held
        self._growth += added
        self._needs[id(function)] = max(added, self._needs.get(id(function), 0))
        needed = sum(list(self._needs.values()))  # Another thread may add to it.
        if self._growth - needed > max(needed, _HARMLESS_BYTES):
            self.free()

    def skip_growth(self) -> None:
        """Leaves out of the count what no call has added, such as the variables of a new model."""
        self._counted = self._held()

    def free(self) -> None:
        self._allocator.trim()
        self._counted, self._growth, self._needs = self._held(), 0, {}

    def _held(self) -> int:
        counts = self._allocator.statistics
        allocated = counts["host_bytes_allocated"] + counts["device_bytes_allocated"]
        return allocated - counts["host_bytes_freed"] - counts["device_bytes_freed"]
