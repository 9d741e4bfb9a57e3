"""A function as users call it: it picks a trace, and nests the results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tf2iree.runtime.arguments import choose_trace
from tf2iree.runtime.session import FlatFunction
from tf2iree.runtime.structures import Builder, builder

_ARRAY = np.ndarray


class _Shortcut(NamedTuple):
    """The last call that needed no conversion. One just like it can skip all checks."""

    key: list[Any]
    trace: FlatFunction
    nest: Builder
    order: list[int] | None
    """Which of the call's values each flat argument is; `None` if they are in order."""


class Function:
    """An exported function. Call it as you would call it in TensorFlow."""

    def __init__(self, traces: Sequence[FlatFunction]) -> None:
        self._traces = traces
        self._descriptions = [trace.description for trace in traces]
        self._nests = [builder(each.convention.result, each.results) for each in self._descriptions]
        self._shortcut: _Shortcut | None = None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        values = (*args, *kwargs.values()) if kwargs else args
        key: list[Any] = [*kwargs]
        for value in values:
            key.append((value.dtype, value.shape) if type(value) is _ARRAY else None)
        shortcut = self._shortcut
        if shortcut is not None and shortcut.key == key:
            _, trace, nest, order = shortcut
            return nest(trace(values if order is None else [values[at] for at in order]))

        index, arrays = choose_trace(self._descriptions, args, kwargs)
        trace, nest = self._traces[index], self._nests[index]
        trace.prepare(arrays)
        positions = {id(value): at for at, value in enumerate(values) if type(value) is _ARRAY}
        order = [positions.get(id(array), -1) for array in arrays]
        in_order = list(range(len(values)))
        has_text = any(each.dtype.hasobject for each in arrays)  # Its items need a look each time.
        if len(positions) == len(values) and sorted(order) == in_order and not has_text:
            self._shortcut = _Shortcut(key, trace, nest, None if order == in_order else order)
        return nest(trace(arrays))

    def __repr__(self) -> str:
        return "\n".join(map(str, self._descriptions))
