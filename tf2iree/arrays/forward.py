"""Forward references to functions that are built on their own callers.

`Array.__add__` calls `add`, which needs `Array`; a list of sizes becomes a tensor in a loop nest,
which needs tensors. The package binds each such name once all its modules are loaded.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

_FUNCTIONS: dict[str, Callable[..., Any]] = {}


def bind(**functions: Callable[..., Any]) -> None:
    _FUNCTIONS.update(functions)


def call(name: str, *arguments: Any) -> Any:
    return _FUNCTIONS[name](*arguments)
