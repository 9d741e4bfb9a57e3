"""Kernels that append their results, and so need not know how many there will be.

Such a kernel runs twice: first it counts, and then it writes to buffers of just that size. If it
can say how many there will be at most, it runs once.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Operand, Shape, Size, sizes
from tf2iree.arrays.copies import opaque_size
from tf2iree.passes.lower.strings.tensor import SPAN, Strings, Text, make_span
from tf2iree.support.packed_strings import MOST_BYTES, TOO_LARGE


class Scratch:
    """A buffer that the kernel reads and writes. Each run starts with a copy of `initial`."""

    buffer: Buffer

    def __init__(self, initial: Array) -> None:
        self.initial = initial

    def __getitem__(self, key: Any) -> Array:
        return self.buffer[key]

    def __setitem__(self, key: Any, value: Operand) -> None:
        self.buffer[key] = value


class Variable:
    """An `int64` that the kernel may assign anywhere. It starts at zero."""

    def __init__(self, collector: Collector, position: int) -> None:
        self._collector, self.position = collector, position

    def get(self) -> Array:
        return self._collector.variables[self.position]

    def set(self, value: Operand) -> None:
        self._collector.variables[self.position] = value

    def add(self, amount: Operand) -> None:
        self.set(self.get() + amount)

    def raise_to(self, value: Operand) -> None:
        self.set(xp.maximum(self.get(), value))

    @functools.cached_property
    def result(self) -> Size:
        """The last value, as a size, once the collector has run. The host waits for it."""
        return opaque_size(sizes.maximum(self._collector.outcome[self.position], 0))


class Column:
    """A vector that the kernel appends to. `result` holds it once the collector has run."""

    result: Array

    def __init__(
        self, count: Variable, dtype: DTypeLike, length: Size | None, most: Size | None
    ) -> None:
        self.dtype, self.count = np.dtype(dtype), count
        self.length, self.is_cut = (length, False) if most is None else (most, True)
        self.buffer: Buffer | None = None

    def append(self, value: Operand) -> None:
        self.extend(1, lambda _: value)

    def __getitem__(self, position: Operand) -> Array:
        """Reads an element back. The column must have a `length`, so that the kernel runs once."""
        assert self.buffer is not None
        return self.buffer[position]

    def replace(self, position: Operand, value: Operand) -> None:
        if self.buffer is not None:
            self.buffer[position] = value

    def extend(self, count: Operand, item: Callable[[Any], Operand]) -> None:
        """Appends `item(n)` for each `n` below `count`, which must not be negative."""
        first, buffer = self.count.get(), self.buffer
        self.count.set(first + count)
        if buffer is None:
            return

        def write(n: Array | int) -> None:
            buffer[first + n] = item(n)

        if isinstance(count, int) and count == 1:
            write(0)
        else:
            xp.for_loop(0, count, write)

    def copy(self, text: Text, change: Callable[[Array], Array] = lambda word: word) -> None:
        """Appends bytes. `change` takes up to eight of them at a time, as one `uint64`."""

        def store(at: Array, count: int) -> None:
            word = change(text.little_endian(at, count))
            for n in range(count):  # LLVM makes one store of these.
                self.replace(first + at + n, word >> 8 * n)

        first, whole = self.count.get(), text.length & ~7
        self.count.add(text.length)
        if self.buffer is not None:
            xp.for_loop(0, whole, lambda at: store(at, 8), step=8)
            xp.for_loop(whole, text.length, lambda at: store(at, 1))


class Writer:
    """Strings that the kernel writes one after another."""

    def __init__(self, collector: Collector, length: Size | None, most_bytes: Size | None) -> None:
        self.bytes, self.spans = (
            collector.column(np.uint8, most_bytes),
            collector.column(SPAN, length),
        )
        self._start = collector.variable()

    def put(self, byte: Operand) -> None:
        self.bytes.append(byte)

    def write(self, text: Text | bytes) -> None:
        if isinstance(text, Text):
            self.bytes.copy(text)
        elif text:
            self.bytes.extend(len(text), Text.literal(text).__getitem__)

    def repeat(self, byte: Operand, count: Array) -> None:
        self.bytes.extend(xp.maximum(count, 0), lambda _: byte)

    def end_string(self) -> None:
        start, stop = self._start.get(), self.bytes.count.get()
        self.spans.append(make_span(start, stop - start))
        self._start.set(stop)

    @property
    def result(self) -> Strings:
        return Strings(self.spans.result, self.bytes.result)


class Collector:
    """One kernel. Declare its columns, run it, and then read their results."""

    variables: Buffer
    _final: Array

    def __init__(self, name: str) -> None:
        self._name = name
        self._variable_count = 0
        self._columns: list[Column] = []
        self._scratch: list[Scratch] = []
        self._messages: dict[str, int] = {}
        self._failure = self.variable()

    def variable(self) -> Variable:
        self._variable_count += 1
        return Variable(self, self._variable_count - 1)

    def column(
        self, dtype: DTypeLike, length: Size | None = None, *, most: Size | None = None
    ) -> Column:
        """The kernel must not append more than `length`, or than `most`, which is cut to fit."""
        self._columns.append(Column(self.variable(), dtype, length, most))
        return self._columns[-1]

    def writer(self, length: Size | None = None, most_bytes: Size | None = None) -> Writer:
        return Writer(self, length, most_bytes)

    def scratch(self, initial: Array) -> Scratch:
        self._scratch.append(Scratch(initial))
        return self._scratch[-1]

    def require(self, condition: Operand, message: str) -> None:
        """Fails the call once the kernel has ended. Until then it must stay within bounds."""
        self.require_of(condition, [message], 0)

    def require_of(self, condition: Operand, messages: Sequence[str], which: Operand) -> None:
        """Like `require`, with the message at position `which`."""
        codes = [self._messages.setdefault(each, len(self._messages) + 1) for each in messages]

        def fail() -> None:
            earlier = self._failure.get()
            self._failure.set(xp.where(earlier != 0, earlier, xp.constant(codes)[which]))

        when(~xp.asarray(condition, bool), fail)

    def fail(self, message: str) -> None:
        self.require(False, message)

    @functools.cached_property
    def outcome(self) -> Shape:
        """What the variables hold in the end."""
        return self._final.as_sizes()

    def run(self, body: Callable[[], object]) -> None:
        unknown = [each for each in self._columns if each.length is None]
        if unknown:
            self._final = self._dispatch(f"count_{self._name}", body, [])
            self._check()
            for column in unknown:
                column.length = column.count.result
                xp.require(column.length <= MOST_BYTES, TOO_LARGE)
        variables = self._dispatch(self._name, body, self._columns)
        if not unknown:
            self._final = variables
            self._check()
        for column in self._columns:
            if column.is_cut:
                column.result = xp.slice_axis(column.result, 0, 0, column.count.result)

    def run_each(self, count: Size, body: Callable[[Array], object]) -> None:
        """Runs `body(n)` for each `n` below `count`, in order."""
        self.run(lambda: for_each(0, count, body))

    def _dispatch(self, name: str, body: Callable[[], object], columns: Sequence[Column]) -> Array:
        def work(_worker: Array, variables: Buffer, *buffers: Buffer) -> None:
            self.variables = variables
            for holder, buffer in zip(holders, buffers, strict=True):
                holder.buffer = buffer
            for position in range(self._variable_count):
                variables[position] = 0
            body()

        holders: list[Column | Scratch] = [*columns, *self._scratch]
        variables, *results = xp.procedure(
            name,
            work,
            xp.empty([self._variable_count], np.int64),
            *(
                xp.empty([0 if each.length is None else each.length], each.dtype)
                for each in columns
            ),
            *(each.initial for each in self._scratch),
        )
        for column, result in zip(columns, results, strict=False):
            column.result = xp.zeros([0], column.dtype) if column.length == 0 else result
        return variables

    def _check(self) -> None:
        for message, code in self._messages.items():
            xp.require(1 - sizes.equal(self.outcome[self._failure.position], code), message)


def when(
    condition: Operand, then: Callable[[], object], otherwise: Callable[[], object] = tuple
) -> None:
    """A branch that runs only for its effects."""

    def for_effect(branch: Callable[[], object]) -> Callable[[], None]:
        def run() -> None:
            branch()

        return run

    xp.cond(condition, for_effect(then), for_effect(otherwise))


def repeat_while(condition: Callable[[], Operand], body: Callable[[], object]) -> None:
    """A loop whose state is all in variables."""

    def step() -> list[Array]:
        body()
        return []

    xp.while_loop(condition, step, [])


def for_each(start: Operand, stop: Operand, body: Callable[[Array], object]) -> None:
    """A counted loop that runs only for its effects."""

    def step(n: Array) -> None:
        body(n)

    xp.for_loop(start, stop, step)
