"""A C library that has started: one of its contexts, called through `ctypes`."""

from __future__ import annotations

import ctypes
import mmap
import os
import queue
import struct
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.artifact.description import FunctionDescription
from tf2iree.errors import Error, InvalidValueError, OutOfMemoryError
from tf2iree.runtime.program import Instance, Program
from tf2iree.support.dtypes import dtype_named

_OUT_OF_MEMORY = 2
_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_Spawn = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, _Task, ctypes.c_void_p)
_AnyBytes: Any = ctypes.c_char * 2**47


class _Threads(ctypes.Structure):
    _fields_ = (("count", ctypes.c_int), ("spawn", _Spawn), ("pool", ctypes.c_void_p))


class _Helpers:
    """The threads that all libraries share. One is added whenever none is idle."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._tasks: queue.SimpleQueue[tuple[Any, int]] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)

    def spawn(self, _pool: None, task: Any, argument: int) -> int:
        if not self._idle.acquire(blocking=False):
            try:
                threading.Thread(target=self._serve, name="tf2iree helper", daemon=True).start()
            except RuntimeError:
                return 1
        self._tasks.put((task, argument))
        return 0

    def _serve(self) -> None:
        while True:
            task, argument = self._tasks.get()
            task(argument)
            self._idle.release()


_helpers = _Helpers()
_spawn = _Spawn(_helpers.spawn)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.forget)


class _Entry:
    """One function of the library, with the records that it reads and writes."""

    def __init__(
        self, function: Any, description: FunctionDescription, ends: Sequence[Any]
    ) -> None:
        inputs, results = (
            [type_.as_held() for type_ in types.values()]
            for types in (description.inputs, description.results)
        )
        counts = [sum(1 + len(each.shape or ()) for each in types) for types in (inputs, results)]
        self.function, self.name = function, description.name
        self.pack, self.unpack = (
            struct.Struct(f"{counts[0]}q").pack_into,
            struct.Struct(f"{counts[1]}q").unpack,
        )
        self.inputs, self.results = records = [(ctypes.c_int64 * count)() for count in counts]
        self.arguments = (ends[0], *filter(len, records), ends[1])
        self.layout, word = [], 0
        for each in results:
            stop = word + 1 + len(each.shape or ())
            self.layout.append((word, slice(word + 1, stop), dtype_named(each.dtype)))
            word = stop


@dataclass(frozen=True)
class _Loaded:
    """What the contexts of one library share."""

    program: Program
    code: ctypes.CDLL
    prefix: str
    symbols: Sequence[str]
    weights: mmap.mmap

    def new_context(self, maker: str, *arguments: Any) -> ctypes.c_void_p:
        context, message = ctypes.c_void_p(), ctypes.c_char_p()
        status = self.code[self.prefix + maker](*arguments, *map(ctypes.byref, (context, message)))
        if status == _OUT_OF_MEMORY:
            raise OutOfMemoryError(f"{self.program.label} does not fit in memory")
        if status:
            raise InvalidValueError(f"{self.program.label} cannot start: {_text(message)}")
        return context

    def destroy(self, context: ctypes.c_void_p, process: int) -> None:
        if os.getpid() == process:  # After a fork, it would wait for helpers that are gone.
            self.code[self.prefix + "destroy"](context)


class LibraryInstance(Instance):
    @classmethod
    def create(
        cls,
        program: Program,
        code: ctypes.CDLL,
        prefix: str,
        symbols: Sequence[str],
        weights: mmap.mmap,
        threads: int,
    ) -> LibraryInstance:
        loaded = _Loaded(program, code, prefix, symbols, weights)
        first = ctypes.c_void_p(np.frombuffer(weights, np.uint8).ctypes.data)
        arguments = first, ctypes.c_size_t(len(weights)), ctypes.byref(_Threads(threads, _spawn))
        return cls(loaded, loaded.new_context("create", *arguments))

    def __init__(self, loaded: _Loaded, context: ctypes.c_void_p) -> None:
        self._loaded, self._context, self._message = loaded, context, ctypes.c_char_p()
        weakref.finalize(self, loaded.destroy, context, os.getpid()).atexit = False
        ends = context, ctypes.byref(self._message)
        self._entries = [
            _Entry(loaded.code[loaded.prefix + symbol], export.description, ends)
            for symbol, export in zip(loaded.symbols, loaded.program.exports, strict=True)
        ]

    def fresh(self, lane: int) -> Instance:
        return LibraryInstance(self._loaded, self._loaded.new_context("clone", self._context))

    def expect_new_sizes(self) -> None:
        """Its blocks come in a few sizes, which serve any call."""

    def call(self, number: int, arrays: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        entry, dense, has_run = self._entries[number], [], False
        words: list[int] = []
        try:
            for array in arrays:
                dense.append(array := np.asarray(array, order="C"))
                words += array.ctypes.data, *array.shape
            entry.pack(entry.inputs, 0, *words)
            if status := entry.function(*entry.arguments):
                raise self._failure(entry.name, status)
            has_run, found = True, entry.unpack(entry.results)
            return [
                np.ndarray(found[sizes], dtype, _AnyBytes.from_address(found[data])).copy()
                for data, sizes, dtype in entry.layout
            ]
        except MemoryError as error:
            raise OutOfMemoryError.of_call(entry.name, str(error), has_run=has_run) from None

    def _failure(self, name: str, status: int) -> Error | MemoryError:
        if status == _OUT_OF_MEMORY:
            return MemoryError("the system refused it")
        return InvalidValueError(f"{name!r} failed: {_text(self._message)}")


def _text(message: ctypes.c_char_p) -> str:
    return (message.value or b"").decode(errors="replace")
