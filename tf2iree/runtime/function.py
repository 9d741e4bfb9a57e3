"""A function as users call it: it picks a trace, and nests the results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf2iree.errors import ArgumentError, InvalidTypeError
from tf2iree.runtime.arguments import flatten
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
        self._traces = [
            (trace, builder(trace.description.convention.result, trace.description.results))
            for trace in traces
        ]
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

        trace, nest, arrays = self._choose(args, kwargs)
        trace.prepare(arrays)
        positions = {id(value): at for at, value in enumerate(values) if type(value) is _ARRAY}
        order = [positions.get(id(array), -1) for array in arrays]
        in_order = list(range(len(values)))
        if len(positions) == len(values) and sorted(order) == in_order:
            self._shortcut = _Shortcut(key, trace, nest, None if order == in_order else order)
        return nest(trace(arrays))

    def __repr__(self) -> str:
        return "\n".join(str(trace.description) for trace, _ in self._traces)

    def _choose(
        self, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[FlatFunction, Builder, list[NDArray[Any]]]:
        """The first trace that fits, as in TensorFlow."""
        refusals = []
        for trace, nest in self._traces:
            try:
                return trace, nest, flatten(trace.description, args, kwargs)
            except InvalidTypeError as error:
                refusals.append(f"  {trace.description}\n    {error}")
        name = self._traces[0][0].description.name
        subject = repr(name) if len(refusals) == 1 else f"any trace of {name!r}"
        raise ArgumentError("\n".join([f"the arguments do not fit {subject}", *refusals]))
