"""What a pattern is, and how it says why it does not apply."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.ir.constants import constant_value
from tf2iree.mlir import ops


class Declined(Exception):  # noqa: N818
    """Raised by a pattern that does not apply. The message says why."""


def expect(condition: object, otherwise: str) -> None:
    """Declines the op, with this reason, unless the condition holds."""
    if not condition:
        raise Declined(otherwise)


def expect_producer(value: ir.Value, *names: str, otherwise: str = "") -> ir.Operation:
    """Gives the op that computes the value. Declines unless it has one of these names."""
    op = ops.producer(value)
    if op is None or op.name not in names:
        source = "an argument" if op is None else op.name
        raise Declined(otherwise or f"an operand comes from {source}, not {' or '.join(names)}")
    return op


def expect_constant(value: ir.Value, otherwise: str = "an operand is not constant") -> NDArray[Any]:
    """Gives the elements of a constant. Declines if the value is computed at run time."""
    if (elements := constant_value(value)) is None:
        raise Declined(otherwise)
    return elements


@dataclass(frozen=True)
class Pattern:
    """A function that rewrites one op, or declines. The decorator `pattern` makes one."""

    _function: Callable[..., object]
    _op_names: tuple[str, ...]
    _where: Callable[[ir.Operation], object] | None = None
    _options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The function's name, which statistics and errors show."""
        return self._function.__name__

    def with_options(self, **options: Any) -> Pattern:
        """Gives the pattern with values for those of its parameters that have these names."""
        _, _, *parameters = inspect.signature(self._function).parameters
        taken = {name: value for name, value in options.items() if name in parameters}
        return dataclasses.replace(self, _options={**self._options, **taken})

    def __call__(self, op: ir.Operation, rewriter: Any) -> None:
        if self._function(op, rewriter, **self._options) is not None:
            raise InvalidTypeError("what a pattern returns is not used; call rewriter.replace")

    @property
    def _is_built_in(self) -> bool:
        return self._function.__module__.startswith("tf2iree.")


def pattern(
    *op_names: str, where: Callable[[ir.Operation], object] | None = None
) -> Callable[[Callable[..., object]], Pattern]:
    """Makes `function(op, rewriter)` a pattern for the ops of these names, such as `"tf.Relu"`.

    The function first declines, through `expect`, and then rewrites. If it returns, it counts as a
    rewrite. New ops go ahead of `op`, and get its location. An op for which `where` is false is
    passed over without a reason.
    """
    if not op_names or not all(isinstance(name, str) and "." in name for name in op_names):
        raise InvalidValueError('a pattern needs the full name of its op: @pattern("tf.Relu")')

    def decorate(function: Callable[..., object]) -> Pattern:
        if len(inspect.signature(function).parameters) < 2:
            raise InvalidTypeError(f"the pattern {function.__name__} must take (op, rewriter)")
        return Pattern(function, op_names, where)

    return decorate


def checked(candidate: object) -> Pattern:
    if not isinstance(candidate, Pattern):
        label = getattr(candidate, "__name__", repr(candidate))
        raise InvalidTypeError(f"{label} is no pattern; decorate it with @ir.pattern(...)")
    return candidate
