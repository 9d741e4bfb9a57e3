"""The one place where a model's own ops run while it is compiled: its variables' initializers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.errors import InvalidValueError
from tf2iree.frontend import protos
from tf2iree.frontend.graph import Node, Output
from tf2iree.frontend.ordering import ordered
from tf2iree.support.dtypes import dtype_named

Attributes = Mapping[str, Any]


def _filled(value: NDArray[Any], shape: Sequence[int]) -> NDArray[Any]:
    protos.check_constant_size(list(map(int, shape)), value.itemsize)
    return np.broadcast_to(value, tuple(shape))


def _tile(_: Attributes, x: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
    protos.check_constant_size([x.size, *counts.tolist()], x.itemsize)
    return np.tile(x, counts)


def _range(_: Attributes, start: Any, limit: Any, step: Any) -> NDArray[Any]:
    count = int(np.ceil((limit.item() - start.item()) / step.item()))
    protos.check_constant_size([count], start.itemsize)
    return start + np.arange(count).astype(start.dtype) * step


def _strided_slice(attributes: Attributes, x: NDArray[Any], *bounds: NDArray[Any]) -> Any:
    def index(position: int, start: int, stop: int, step: int) -> Any:
        def has(mask: str) -> bool:
            return bool(attributes[f"{mask}_mask"].i >> position & 1)

        span = slice(None if has("begin") else start, None if has("end") else stop, step)
        kinds = {"ellipsis": ..., "new_axis": None, "shrink_axis": start}
        return next((kinds[mask] for mask in kinds if has(mask)), span)

    return x[tuple(index(n, *each) for n, each in enumerate(zip(*bounds, strict=True)))]


def _matmul(attributes: Attributes, a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    return (a.T if attributes["transpose_a"].b else a) @ (b.T if attributes["transpose_b"].b else b)


def _zeros_like(_: Attributes, x: NDArray[Any]) -> NDArray[Any]:
    return np.full_like(x, b"" if x.dtype == object else 0)


_HARMLESS: dict[str, Callable[..., Any]] = {
    "Const": lambda attributes: protos.array(attributes["value"].tensor),
    "Identity": lambda _, x: x,
    "Cast": lambda _, x: x,
    "Fill": lambda _, shape, value: _filled(value, shape),
    "BroadcastTo": lambda _, x, shape: _filled(x, shape),
    "ZerosLike": _zeros_like,
    "OnesLike": lambda _, x: np.ones_like(x),
    "Range": _range,
    "Shape": lambda _, x: x.shape,
    "Reshape": lambda _, x, shape: x.reshape(shape),
    "ExpandDims": lambda _, x, axis: np.expand_dims(x, axis.item()),
    "Transpose": lambda _, x, order: x.transpose(order),
    "Pack": lambda attributes, *parts: np.stack(parts, attributes["axis"].i),
    "ConcatV2": lambda _, *parts: np.concatenate(parts[:-1], parts[-1].item()),
    "Tile": _tile,
    "StridedSlice": _strided_slice,
    "Add": lambda _, a, b: a + b,
    "AddV2": lambda _, a, b: a + b,
    "Sub": lambda _, a, b: a - b,
    "Mul": lambda _, a, b: a * b,
    "RealDiv": lambda _, a, b: a / b,
    "Neg": lambda _, x: -x,
    "Sqrt": lambda _, x: np.sqrt(x),
    "MatMul": _matmul,
}
"""Each takes the node's attributes and its inputs. Its result is cast to the node's dtype."""


def evaluate(output: Output, given: Callable[[Node], NDArray[Any] | None]) -> NDArray[Any]:
    """The value of a tensor that plain arithmetic computes from constants and `given` nodes."""
    known: dict[Node, NDArray[Any]] = {}

    def needs(node: Node) -> list[Node]:
        if (value := given(node)) is not None:
            known[node] = value
            return []
        if node.op not in _HARMLESS:
            raise InvalidValueError(
                f"a variable's first value needs node '{node.name}', and {node.op} does not run "
                "at compile time; save the variable in the checkpoint"
            )
        return [each.node for each in node.inputs]

    for node in ordered([output.node], needs, lambda node: node.name):
        if node not in known:
            known[node] = _run(node, [known[each.node] for each in node.inputs])
    return known[output.node]


def _run(node: Node, inputs: Sequence[NDArray[Any]]) -> NDArray[Any]:
    dtype = dtype_named(protos.dtype_name(node.output_dtypes()[0]))
    try:
        with np.errstate(all="ignore"):
            return np.array(_HARMLESS[node.op](node.attributes, *inputs), dtype, order="C")
    except (ValueError, LookupError, ArithmeticError, MemoryError) as error:
        raise InvalidValueError(f"'{node.name}' fails: {error}") from error
