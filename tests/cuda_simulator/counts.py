"""In a process that runs on the simulator, counts what its GPUs do."""

import contextlib
import ctypes
from collections.abc import Iterator

_LATENCY_IN_MICROSECONDS = 50_000


class Counts(ctypes.Structure):
    """As in `counts.h`."""

    _fields_ = tuple(
        (name, ctypes.c_uint64)
        for name in (
            "launches",
            "allocations",
            "waits",
            "multiply_adds_of_products",
            "bytes_loaded_by_products",
            "most_accesses_of_a_thread",
            "latency_in_microseconds",
        )
    )


@contextlib.contextmanager
def counting() -> Iterator[Counts]:
    """Gives the counts, which are filled in when the block ends."""
    live, counts = Counts.in_dll(ctypes.CDLL("libcuda.so"), "simulator_counts"), Counts()
    ctypes.pointer(live)[0] = Counts(latency_in_microseconds=_LATENCY_IN_MICROSECONDS)
    yield counts
    ctypes.pointer(counts)[0], live.latency_in_microseconds = live, 0
