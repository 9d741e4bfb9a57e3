"""A call's results as text, JSON or NumPy's files."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.artifact.description import TensorType
from tf2iree.cli.streams import STANDARD_STREAM, check_output, write_output
from tf2iree.errors import InvalidValueError
from tf2iree.runtime import npz
from tf2iree.support.dtypes import as_array, dtype_name
from tf2iree.support.spelling import printable


def check_results_path(path: Path) -> None:
    if path != STANDARD_STREAM and path.suffix.lower() not in (".npz", ".npy", ".json"):
        raise InvalidValueError(f"the name '{path}' must end in .npz, .npy or .json")
    check_output(path)


def print_results(results: Any) -> None:
    for name, value in _leaves(results, ""):
        if isinstance(value, np.ndarray):
            print(f"{printable(name)}: {TensorType(dtype_name(value.dtype), value.shape)}\n{value}")
        elif results is not None:
            print(f"{printable(name)}: {value!r}")


def write_results(path: Path, results: Any) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".npz", ".npy"):
        write_output(path, f"{json.dumps(_plain(results))}\n".encode())
        return
    leaves = [(name, _storable(leaf)) for name, leaf in _leaves(results, "") if leaf is not None]
    arrays: dict[str, NDArray[Any]] = dict(leaves)
    if len(arrays) < len(leaves):
        raise InvalidValueError("two results would have one name in an .npz file; write JSON")
    if suffix == ".npz":
        npz.write_npz(path, arrays)
    elif len(arrays) == 1:
        npz.write_npy(path, leaves[0][1])
    else:
        raise InvalidValueError(f"an .npy file cannot hold {len(arrays)} results; write an .npz")


def _storable(leaf: Any) -> NDArray[Any]:
    """Strings become NumPy's own, which need no pickle."""
    array = as_array(leaf)
    if array.dtype != object:
        return array
    if any(each.endswith(b"\0") for each in array.flat):
        raise InvalidValueError("NumPy's files would lose the NUL that ends a string; write JSON")
    return array.astype(bytes)


def _leaves(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Each leaf, under a name such as `scores`, `stats.mean` or, as in TensorFlow, `output_0`."""
    value = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{name}.{key}" if name else key)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from _leaves(item, f"{name}.{index}" if name else f"output_{index}")
    else:
        yield name or "output_0", value


def _plain(value: Any) -> Any:
    """What `json` can write. A complex number becomes `[real, imaginary]`."""
    value = value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        return text if text.encode() == value else {"b64": base64.b64encode(value).decode()}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return _plain(value.tolist())
    if isinstance(value, np.ndarray):
        is_complex = value.dtype.kind == "c"
        return (np.stack([value.real, value.imag], -1) if is_complex else value).tolist()
    return value
