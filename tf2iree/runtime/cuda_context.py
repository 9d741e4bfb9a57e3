"""The CUDA context of a GPU. A thread must make it current before it works with that GPU.

IREE does so only for the thread that opens the device, and only until it opens another.
"""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable

from tf2iree.errors import InvalidValueError

_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so"
_API_VERSION = 11030
"""The library and the version are those that IREE uses."""


class CudaContext:
    def __init__(self, ordinal: int) -> None:
        self._driver, device = ctypes.CDLL(_DRIVER), ctypes.c_int()
        self._handle = ctypes.c_void_p()
        self._function("cuDeviceGet")(ctypes.byref(device), ordinal)
        self._function("cuDevicePrimaryCtxRetain")(ctypes.byref(self._handle), device)
        self._set_current = self._function("cuCtxSetCurrent")

    def make_current(self) -> None:
        self._set_current(self._handle)

    def _function(self, name: str) -> Callable[..., None]:
        address, flags = ctypes.c_void_p(), ctypes.c_uint64(0)
        find = self._driver.cuGetProcAddress
        _check(name, find(name.encode(), ctypes.byref(address), _API_VERSION, flags))
        function = ctypes.cast(address, ctypes.CFUNCTYPE(ctypes.c_int))
        return lambda *arguments: _check(name, function(*arguments))


def _check(name: str, status: int) -> None:
    if status:
        raise InvalidValueError(f"CUDA's {name} failed with error {status}")
