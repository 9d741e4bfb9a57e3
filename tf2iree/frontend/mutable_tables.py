"""A saved mutable table, as a variable of keys and one of values."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.artifact.description import TensorType
from tf2iree.errors import InvalidValueError
from tf2iree.frontend import protos
from tf2iree.frontend.graph import Definitions
from tf2iree.frontend.program import Variable


def nodes_under(function: str, definitions: Definitions) -> list[Any]:
    """Gives the nodes of a function, and of all that it calls."""
    nodes, unvisited, seen = [], [function], {function}
    while unvisited:
        for node in definitions.function(unvisited.pop()).node_def:
            nodes.append(node)
            called = {name for value in node.attr.values() for name in protos.function_names(value)}
            unvisited += called - seen
            seen |= called
    return nodes


def table_variables(
    nodes: Sequence[Any], names: Sequence[str], read: Callable[[str], NDArray[Any]]
) -> list[Variable]:
    """Gives the variables of the mutable table that the nodes create, or none.

    `read` gives the `keys` or the `values` as they are saved.
    """
    table = next((each for each in nodes if each.op.startswith("Mutable")), None)
    if table is None:
        return []
    value_shape = (
        protos.shape(table.attr["value_shape"].shape) if "value_shape" in table.attr else ()
    )
    shapes = {"keys": (), "values": value_shape or ()}

    def load(part: str) -> NDArray[Any]:
        if "Dense" not in table.op:
            return read(part)
        # Two constants are the keys of the free places and of the deleted ones.
        markers = [protos.array(each.attr["value"].tensor) for each in nodes if each.op == "Const"]
        if [each.size for each in markers] != [1, 1]:
            raise InvalidValueError(f"the table '{names[0]}' must have single keys")
        is_used = ~np.isin(read("keys").ravel(), np.concatenate(markers, axis=None))
        return read(part)[is_used].reshape(-1, *shapes[part])

    def variable(part: str, dtype: int) -> Variable:
        type_ = TensorType(protos.dtype_name(dtype), (None, *shapes[part]))
        return Variable(
            tuple(f"{name}.{part}" for name in names), type_, functools.partial(load, part)
        )

    return [
        variable("keys", table.attr["key_dtype"].type),
        variable("values", table.attr["value_dtype"].type),
    ]
