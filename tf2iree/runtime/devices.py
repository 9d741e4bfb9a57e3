"""The devices of this machine, and how arrays get to them and back."""

from __future__ import annotations

import ctypes
import itertools
import os
import re
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.runtime.bindings import FAILURES, iree, reason
from tf2iree.runtime.cores import core_count
from tf2iree.runtime.cuda_context import CudaContext
from tf2iree.runtime.spare_buffers import CACHING_ALLOCATOR, SpareBuffers

GPU_KINDS = ("vulkan", "cuda")

_UNUSABLE = "[below baseline]"
_CACHE_OF_ALL_HEAPS = "caching"
_ALIGNMENT = 64
_MOST_THREADS = 64  # IREE's limit for one pool of workers.
_SCRATCH_BYTES = 2**20
"""The most that a kernel asks for. By default a worker gets the size of its L2 cache."""

_DEVICE_LOCAL = int(iree.MemoryType.DEVICE_LOCAL)
_READABLE = int(iree.MemoryType.HOST_LOCAL) | int(iree.MemoryType.DEVICE_VISIBLE)
_CACHED = int(iree.MemoryType.HOST_CACHED)
_USAGE = int(iree.BufferUsage.DEFAULT)
_STAGING_USAGE = int(iree.BufferUsage.TRANSFER_TARGET) | int(iree.BufferUsage.MAPPING_SCOPED)


class Device:
    """A device whose memory the host can read. All the models of a process share it."""

    _argument_type = _DEVICE_LOCAL
    _argument_usage = _USAGE

    def __init__(self, hal: Any, *, has_threads: bool = True) -> None:
        self.hal = hal
        self.allocator = hal.allocator
        self.spare_buffers = SpareBuffers(self.allocator)
        self.has_threads = has_threads
        self.is_lost_in_fork = False
        # A buffer that outlives its device's allocator crashes, and a traceback can hold one.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(hal))

    def make_current(self) -> None:
        """Readies the calling thread to work with this device."""

    def upload(self, array: NDArray[Any], element_type: int) -> Any:
        contiguous = np.asarray(array, order="C")
        return self.allocator.allocate_buffer_copy(
            self._argument_type, self._argument_usage, self.hal, contiguous, element_type
        )

    def download(self, views: Sequence[Any], dtypes: Sequence[np.dtype[Any]]) -> list[NDArray[Any]]:
        """Copies, because a buffer may be an argument, a constant or another result too."""
        return list(map(_copy_of, views, dtypes))


class Gpu(Device):
    _staging_type = _READABLE

    def download(self, views: Sequence[Any], dtypes: Sequence[np.dtype[Any]]) -> list[NDArray[Any]]:
        """Copies results to the host, and waits once for all of them."""
        sources = [view.get_buffer() for view in views]
        lengths = [0 if 0 in view.shape else view.byte_length for view in views]
        rounded = (-(-length // _ALIGNMENT) * _ALIGNMENT for length in lengths)
        *offsets, total = itertools.accumulate(rounded, initial=0)
        if not total:
            return [np.empty(view.shape, dtype) for view, dtype in zip(views, dtypes, strict=True)]
        staging = self.allocator.allocate_buffer(self._staging_type, _STAGING_USAGE, total)
        commands, done = iree.HalCommandBuffer(self.hal), self.hal.create_semaphore(0)
        for source, offset, length in zip(sources, offsets, lengths, strict=True):
            if length:
                commands.copy(source, staging, target_offset=offset, length=length)
        commands.end()
        self.hal.queue_execute(commands, [], [(done, 1)])
        done.wait(1)
        memory, places = staging.map(), zip(views, dtypes, offsets, strict=True)
        return [np.ndarray(view.shape, dtype, memory, at).copy() for view, dtype, at in places]


class VulkanGpu(Gpu):
    def upload(self, array: NDArray[Any], element_type: int) -> Any:
        """It uploads whole words. IREE writes a ragged end in a way that validators object to."""
        if array.nbytes % 4 == 0:
            return super().upload(array, element_type)
        padded = np.frombuffer(array.tobytes() + bytes(-array.nbytes % 4), np.uint8)
        buffer = self.allocator.allocate_buffer_copy(_DEVICE_LOCAL, _USAGE, self.hal, padded)
        return iree.HalBufferView(buffer, array.shape, element_type)


class CudaGpu(Gpu):
    _staging_type = _READABLE | _CACHED  # Else it is write-combined, and very slow to read.
    # Pinned memory takes no wait to fill. `cuda-copy-arguments` makes the call fetch it.
    _argument_type = _READABLE | _CACHED
    _argument_usage = _USAGE | _STAGING_USAGE

    def __init__(self, hal: Any, ordinal: int) -> None:
        super().__init__(hal)
        self._context = CudaContext(ordinal)

    def make_current(self) -> None:
        self._context.make_current()


def _copy_of(view: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    shape = view.shape
    return np.empty(shape, dtype) if 0 in shape else np.ndarray(shape, dtype, view.map()).copy()


_open: dict[tuple[str, int, int], Device] = {}
_opening = threading.Lock()


def parse_device(name: str) -> tuple[str, int]:
    """Splits a device's name: `cuda:1` gives `("cuda", 1)`."""
    if not isinstance(name, str):
        raise InvalidTypeError(f"a device is a string such as 'cpu' or 'cuda:1', not {name!r}")
    if match := re.fullmatch(r"(cpu|vulkan|cuda)(?::([0-9]{1,4}))?", name):
        return match[1], int(match[2] or 0)
    raise InvalidValueError(f"unknown device {name!r}; give cpu, vulkan, cuda, or such as cuda:1")


def open_device(kind: str, index: int, threads: int | None, lane: int = 0) -> Device:
    """Calls on one pool of IREE's workers take turns, so each lane has a pool of its own."""
    if kind != "cpu" and threads is not None:
        raise InvalidValueError(f"threads can be chosen for the CPU, and not for {kind}")
    number = cpu_threads(index, threads) if kind == "cpu" else index
    key = (kind, number, lane if number > 1 else 0)
    with _opening:
        if key not in _open:
            _open[key] = _open_cpu(number) if kind == "cpu" else _open_gpu(kind, index)
        return _open[key]


def gpu_names(kind: str) -> list[str]:
    """The GPUs of one kind, by index. It is an error if the driver is missing."""
    return [gpu["name"] for gpu in _find_gpus(kind)[1]]


def cpu_threads(index: int, threads: int | None) -> int:
    """Checks the choice of a CPU device, and gives the threads of a call."""
    if index:
        raise InvalidValueError(f"there is no device cpu:{index}; give cpu")
    if threads is None:
        return min(core_count(), _MOST_THREADS)
    if not isinstance(threads, int | np.integer) or not 1 <= threads <= _MOST_THREADS:
        raise InvalidValueError(f"threads must be from 1 to {_MOST_THREADS}, not {threads!r}")
    return int(threads)


def _open_cpu(threads: int) -> Device:
    # Given a count, IREE does not pin its workers, so two processes do not fight for one core.
    iree.parse_flags(f"--task_topology_group_count={threads}")
    iree.parse_flags(f"--task_worker_local_memory={_SCRATCH_BYTES}")
    try:
        driver = iree.create_hal_driver("local-sync" if threads == 1 else "local-task")
    finally:
        iree.parse_flags("--task_topology_group_count=0")
    hal = driver.create_default_device(allocators=[CACHING_ALLOCATOR])
    return Device(hal, has_threads=threads > 1)


def _open_gpu(kind: str, index: int) -> Device:
    driver, gpus = _find_gpus(kind)
    if index >= len(gpus):
        present = ", ".join(f"{kind}:{at} ({gpu['name']})" for at, gpu in enumerate(gpus))
        raise InvalidValueError(f"there is no device {kind}:{index}; found {present or 'none'}")
    try:
        identifier = gpus[index]["device_id"]
        if kind == "cuda":
            return CudaGpu(
                driver.create_device(identifier, allocators=[_CACHE_OF_ALL_HEAPS]), index
            )
        # This driver has pools of its own for a call's buffers, and fails behind the cache.
        return VulkanGpu(driver.create_device(identifier))
    except FAILURES as error:
        raise InvalidValueError(f"cannot open {kind}:{index}: {reason(error)}") from None


def _find_gpus(kind: str) -> tuple[Any, list[dict[str, Any]]]:
    # CUDA's pools would give their memory back after each call. Our cache keeps it.
    iree.parse_flags("--cuda_async_allocations=false")
    try:
        driver = iree.create_hal_driver(kind)
        gpus = driver.query_available_devices()
    except FAILURES as error:
        raise InvalidValueError(f"this machine has no {kind} driver: {reason(error)}") from None
    # Those that IREE cannot open come last, so that none of them is the default.
    return driver, sorted(gpus, key=lambda gpu: _UNUSABLE in gpu["name"])


def _forget_devices() -> None:
    """Forgets the open devices, after a fork.

    A forked process has none of its parent's threads, so their work would never finish.
    """
    for device in _open.values():
        device.is_lost_in_fork = device.has_threads
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_devices)
