"""The requests `predict`, `classify` and `regress`: their inputs, and the form of their answers."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf2iree.errors import InvalidValueError
from tf2iree.support.spelling import not_among
from tf2iree.tools.serving import examples, tensors
from tf2iree.tools.serving.signatures import DEFAULT, Signature, Tensors


class Request(NamedTuple):
    signature: Signature
    inputs: Tensors
    answer: Callable[[Tensors], dict[str, Any]]


def read_request(method: str, body: bytes, signatures: Mapping[str, Signature]) -> Request:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InvalidValueError(f"the body is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise InvalidValueError("the body must be a JSON object")
    signature = _signature(document.get("signature_name", ""), signatures)
    return (
        _predict(document, signature)
        if method == "predict"
        else _on_examples(document, signature, method)
    )


def _signature(name: object, signatures: Mapping[str, Signature]) -> Signature:
    if not isinstance(name, str):
        raise InvalidValueError("'signature_name' must be a string")
    name = name or (next(iter(signatures)) if len(signatures) == 1 else DEFAULT)
    if name not in signatures:
        raise InvalidValueError(not_among("signature", name[:100], signatures))
    return signatures[name]


def _predict(document: Mapping[str, Any], signature: Signature) -> Request:
    if ("instances" in document) == ("inputs" in document):
        raise InvalidValueError("the request needs exactly one of 'instances' and 'inputs'")
    types, is_by_rows = signature.inputs, "instances" in document
    values: Mapping[str, Any]
    if is_by_rows:
        rows = [_by_name(row, signature) for row in _items(document, "instances")]
        values = {name: [row[name] for row in rows] for name in types}
    else:
        values = _by_name(document["inputs"], signature)
    inputs = {name: tensors.from_json(values[name], types[name].dtype, name) for name in types}
    # TensorFlow 1 never checked a signature's shapes, and clients send `[n]` for `[?, 1]`.
    flat = {name for name, x in inputs.items() if x.ndim == 1 and types[name].shape == (None, 1)}
    inputs |= {name: inputs[name][:, None] for name in flat}

    def answer(results: Tensors) -> dict[str, Any]:
        if flat and len(flat) == len(inputs):
            results = {key: x[:, 0] if x.shape[1:] == (1,) else x for key, x in results.items()}
        return (
            {"predictions": _as_rows(results)} if is_by_rows else {"outputs": _as_columns(results)}
        )

    return Request(signature, inputs, answer)


def _items(document: Mapping[str, Any], key: str) -> list[Any]:
    if not isinstance(items := document.get(key), list) or not items:
        raise InvalidValueError(f"{key!r} must be a list with at least one item")
    return items


def _by_name(value: Any, signature: Signature) -> Mapping[str, Any]:
    names = signature.inputs.keys()
    if not isinstance(value, dict) or (tensors.is_binary(value) and "b64" not in names):
        if len(names) != 1:
            raise InvalidValueError(f"give an object with the inputs {list(names)}")
        return dict.fromkeys(names, value)
    if strays := value.keys() - names:
        raise InvalidValueError(not_among("input", min(strays)[:100], names))
    if missing := names - value.keys():
        raise InvalidValueError(f"the input {min(missing)!r} is missing")
    return value


def _as_columns(results: Tensors) -> Any:
    columns = {name: tensors.to_json(array, name) for name, array in results.items()}
    return next(iter(columns.values())) if len(columns) == 1 else columns


def _as_rows(results: Tensors) -> Any:
    if len(counts := {each.shape[:1] for each in results.values()}) != 1 or () in counts:
        shapes = {name: list(each.shape) for name, each in results.items()}
        raise InvalidValueError(f"the outputs {shapes} share no first axis; send 'inputs' instead")
    if len(results) == 1:
        return _as_columns(results)
    rows = range(counts.pop()[0])
    return [{name: tensors.to_json(x[row], name) for name, x in results.items()} for row in rows]


def _on_examples(document: Mapping[str, Any], signature: Signature, method: str) -> Request:
    if signature.method != method or signature.inputs["inputs"].dtype != "string":
        raise InvalidValueError(f"the signature {signature.name!r} cannot {method} examples")
    # Two messages in a row are their union.
    context = examples.serialized(document.get("context", {}))
    records = [context + examples.serialized(each) for each in _items(document, "examples")]
    answer = functools.partial(_classes if method == "classify" else _values, len(records))
    return Request(signature, {"inputs": np.array(records, object)}, answer)


def _values(count: int, results: Tensors) -> dict[str, Any]:
    if (values := results["outputs"]).shape not in ((count,), (count, 1)):
        raise InvalidValueError(
            f"a regression gives one value an example, not {list(values.shape)}"
        )
    return {"results": tensors.to_json(values.reshape(count))}


def _classes(count: int, results: Tensors) -> dict[str, Any]:
    (shape, *others) = {each.shape for each in results.values()}
    if others or len(shape) != 2 or shape[0] != count:
        raise InvalidValueError(f"classes and scores must both be [{count}, classes]")
    labels: NDArray[Any] = results.get("classes", np.full(shape, b"", object))
    scores: NDArray[Any] = results.get("scores", np.zeros(shape, np.float32))
    rows = (zip(*pair, strict=True) for pair in zip(labels, scores, strict=True))
    return {"results": [[list(map(tensors.to_json, pair)) for pair in row] for row in rows]}
