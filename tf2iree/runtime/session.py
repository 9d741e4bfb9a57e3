"""One loaded model: its variables, and which of its calls may overlap.

Calls take turns on one instance of the program, which has the variables. A call that writes none,
and finds that instance busy, runs on a replica instead.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

from numpy.typing import NDArray

from tf2iree.artifact import manifest
from tf2iree.artifact.description import FunctionDescription
from tf2iree.artifact.manifest import StateUse
from tf2iree.errors import InvalidTypeError
from tf2iree.runtime.cores import core_count
from tf2iree.runtime.images import with_pixels
from tf2iree.runtime.program import Instance, Program
from tf2iree.support import packed_strings

Arrays = Sequence[NDArray[Any]]

_CALLS_TO_A_CORE = 2
"""More would gain nothing, and each needs memory of its own."""


@dataclass
class _Replica:
    lane: int
    instance: Instance | None = None
    version: int | None = 0
    """That of the variables which it has."""


class Session:
    def __init__(self, program: Program, instance: Instance) -> None:
        self._instance, self._lock = instance, threading.RLock()
        self._waiting: list[None] = []
        """An item for each thread that waits for the lock. Later calls let those go first."""
        self._version = 0
        """Counts the calls that may have changed a variable."""
        lanes = range(_CALLS_TO_A_CORE * max(core_count(), 2) - 1, 0, -1)
        self._idle = [_Replica(lane) for lane in lanes] if instance.can_overlap else []
        numbers = {each.description.name: n for n, each in enumerate(program.exports)}
        names = (manifest.accessor_names(each.name) for each in program.variables)
        self._accessors = [[numbers[n] for n in pair] for pair in names if {*pair} <= {*numbers}]
        self._uses = [each.state_use for each in program.exports]
        self._getters = {getter for getter, _ in self._accessors}

    def call(self, number: int, arrays: Arrays) -> list[NDArray[Any]]:
        if self._waiting or not self._lock.acquire(False):
            return self._call_while_busy(number, arrays)
        try:
            return self._instance.call(number, arrays)
        finally:
            self._version += self._uses[number] is StateUse.WRITES
            self._lock.release()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Makes several calls one step, as far as the variables go."""
        self._waiting.append(None)
        try:
            self._lock.acquire()
        finally:
            self._waiting.pop()
        try:
            yield
        finally:
            self._lock.release()

    def reset(self) -> None:
        """Starts again, with every global at its initial value."""
        with self.turn():
            self._instance = self._instance.fresh(0)
            self._version += 1

    def expect_new_sizes(self) -> None:
        self._instance.expect_new_sizes()

    def __reduce__(self) -> NoReturn:
        raise InvalidTypeError(
            "a loaded model cannot be pickled or copied; load its artifact again, and carry the "
            "state over with model.variables.save and restore"
        )

    def _call_while_busy(self, number: int, arrays: Arrays) -> list[NDArray[Any]]:
        use = self._uses[number]
        if use is not StateUse.WRITES and number not in self._getters and (replica := self._take()):
            try:
                return self._ready(replica, use).call(number, arrays)
            finally:
                self._idle.append(replica)
        with self.turn():
            try:
                return self._instance.call(number, arrays)
            finally:
                self._version += use is StateUse.WRITES

    def _take(self) -> _Replica | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _ready(self, replica: _Replica, use: StateUse) -> Instance:
        """Starts a replica, and gives it the current variables if the call reads any."""
        replica.instance = instance = replica.instance or self._instance.fresh(replica.lane)
        if use is StateUse.READS and replica.version != self._version:
            with self.turn():
                replica.version = None  # In case one of the copies fails.
                for getter, setter in self._accessors:
                    instance.call(setter, self._instance.call(getter, []))
                replica.version = self._version
        return instance


class FlatFunction:
    """One export. It takes arrays that already have the right types."""

    def __init__(self, session: Session, number: int, description: FunctionDescription) -> None:
        self.description = description
        self._session, self._number = session, number
        self._shapes: list[tuple[int, ...]] | None = None

    def prepare(self, arrays: Arrays) -> None:
        """Notes the sizes of the next call."""
        shapes, earlier = [array.shape for array in arrays], self._shapes
        self._shapes = shapes
        if earlier not in (None, shapes):
            self._session.expect_new_sizes()

    def __call__(self, arrays: Arrays) -> list[NDArray[Any]]:
        return self._session.call(self._number, arrays)


class StringFunction(FlatFunction):
    """A function that takes or gives strings, which it packs and unpacks."""

    def __call__(self, arrays: Arrays) -> list[NDArray[Any]]:
        packed = packed_arguments(self.description, arrays)
        pairs = zip(super().__call__(packed), self.description.results.values(), strict=True)
        # Indexing with nothing makes plain `bytes` of a scalar, as TensorFlow does.
        return [
            packed_strings.unpack(x)[()] if type_.dtype == "string" else x for x, type_ in pairs
        ]


def packed_arguments(description: FunctionDescription, arrays: Arrays) -> list[NDArray[Any]]:
    """Gives the arrays that the compiled function takes."""
    packed = [packed_strings.pack(each) if each.dtype == object else each for each in arrays]
    for position in description.image_inputs:
        packed[position] = with_pixels(packed[position])
    return packed


def flat_function(session: Session, number: int, description: FunctionDescription) -> FlatFunction:
    types = (*description.inputs.values(), *description.results.values())
    kind = StringFunction if any(each.dtype == "string" for each in types) else FlatFunction
    return kind(session, number, description)
