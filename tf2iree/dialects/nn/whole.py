"""What the `nn` ops share. The last operand of each is an empty tensor of the result's shape."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, values

Function = TypeVar("Function", bound=Callable[..., Array])

PLAIN_FORMS: dict[str, Callable[..., Array]] = {}
"""By op name. Each takes the operands as arrays, and the attributes by keyword."""


def plain_form(name: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        PLAIN_FORMS[name] = function
        return function

    return register


def emit_whole(
    name: str, operands: Sequence[Array], shape: Sequence[Size], /, **attributes: Any
) -> Array:
    dtype = operands[0].dtype
    if 0 in shape:
        return xp.zeros(shape, dtype)
    operands = [*operands, xp.empty(shape, dtype)]
    if dtype != "float32" or any(0 in x.shape for x in operands):
        return PLAIN_FORMS[name](*operands, **attributes)  # No pass has anything better.
    return values.emit(name, [xp.to_value(x) for x in operands], tuple(shape), dtype, **attributes)
