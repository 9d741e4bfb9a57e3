"""Where ops are being emitted, and what has been emitted there already."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from iree.compiler import ir

from tf2iree.errors import InvalidValueError
from tf2iree.mlir import ops

T = TypeVar("T")


class Kernel(Protocol):
    """Code that runs on the device, one scalar at a time. It says how it sees the host's values."""

    def size(self, size: Any) -> ir.Value:
        """Passes a symbolic size in, as an `index`."""

    def element(self, array: Any, indices: Sequence[Any]) -> Any:
        """Reads one element of an array."""


@dataclass(eq=False)
class Scope:
    """A block under construction."""

    point: ir.InsertionPoint
    parent: Scope | None = None
    kernel: Kernel | None = None
    """`None` on the host, where arrays are whole tensors."""
    capture: Callable[[ir.Value], ir.Value] | None = None
    """At the root of a function of its own: passes an outer `index` in as an argument."""
    emitted: dict[Hashable, Any] = field(default_factory=dict)
    inner: list[Scope] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.parent is not None:
            self.parent.inner.append(self)

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope is not None:
            yield scope
            scope = scope.parent

    def once(self, key: Hashable, emit: Callable[[], T]) -> T:
        """What `emit` gave for this key, here or in a scope around this one."""
        for scope in self.outwards():
            if key in scope.emitted:
                return scope.emitted[key]
        self.emitted[key] = emit()
        return self.emitted[key]

    def forget(self) -> None:
        """Drops what was emitted here and within, so that the module can be freed.

        A size knows its scope, and Python cannot collect a cycle through a NumPy array of sizes.
        """
        self.emitted.clear()
        while self.inner:
            self.inner.pop().forget()

    @contextmanager
    def entered(self, point: ir.InsertionPoint | None = None) -> Iterator[None]:
        token = _current.set(self)
        try:
            with point or self.point:
                yield
        finally:
            _current.reset(token)


_current: ContextVar[Scope] = ContextVar("scope")


def current() -> Scope:
    if (scope := _current.get(None)) is None:
        raise InvalidValueError("arrays emit ops only inside a rule, or under `building`")
    return scope


def in_kernel() -> bool:
    return (scope := _current.get(None)) is not None and scope.kernel is not None


@contextmanager
def building(point: ir.InsertionPoint) -> Iterator[None]:
    """Makes arrays emit their ops at `point`, which lies in a function."""
    scope = Scope(point)
    try:
        with scope.entered():
            yield
    finally:
        scope.forget()


def root() -> Scope:
    *_, outermost = current().outwards()
    return outermost


class Draft:
    """A block that is filled before its op exists, since the op's types depend on its contents."""

    def __init__(self, arguments: Sequence[ir.Type] = (), kernel: Kernel | None = None) -> None:
        self._outer = current()
        self._holder = ops.create("tf2iree.draft", regions=1)
        self.block = self._holder.regions[0].blocks.append(*arguments)
        self.scope = Scope(ir.InsertionPoint(self.block), self._outer, kernel or self._outer.kernel)

    def add_argument(self, type_: ir.Type) -> ir.Value:
        return self.block.add_argument(type_, ir.Location.current)

    @contextmanager
    def outside(self) -> Iterator[None]:
        """Emits ahead of the op that this block will belong to."""
        with self._outer.entered(ir.InsertionPoint(self._holder)):
            yield

    def move_into(self, region: ir.Region) -> None:
        self.block.append_to(region)
        self.discard()

    def discard(self) -> None:
        self._holder.erase()
