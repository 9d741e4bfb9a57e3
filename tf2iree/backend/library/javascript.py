"""Writes the loader of a WebAssembly module, and its types."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from tf2iree.backend.library.interface import Entry, Field
from tf2iree.backend.library.templates import comment_text, filled, read

_ARRAYS = {
    "bool": "Uint8Array",
    "float16": "Uint16Array",
    "bfloat16": "Uint16Array",
    "complex64": "Float32Array",
    "complex128": "Float64Array",
    "int64": "BigInt64Array",
    "uint64": "BigUint64Array",
    "string": "Uint8Array",
}
"""Where the name does not follow from the dtype's."""


def write_loader(entries: Sequence[Entry], weights_bytes: int) -> str:
    def described(field: Field) -> dict[str, object]:
        type_ = field.type
        return {
            "name": field.name,
            "dtype": type_.dtype,
            "shape": type_.shape,
            "array": _array(field),
        }

    rows = [
        {
            "name": entry.name,
            "inputs": list(map(described, entry.inputs)),
            "results": list(map(described, entry.results)),
            "takesImageFiles": bool(entry.description.image_inputs),
        }
        for entry in entries
    ]
    functions = "".join(f"  {json.dumps(row)},\n" for row in rows)
    facts = f"const WEIGHTS_BYTES = {weights_bytes};\nconst FUNCTIONS = [\n{functions}];"
    return f"{read('loader.mjs')}\n{facts}\n"


def write_types(entries: Sequence[Entry]) -> str:
    methods = "".join(f"{line}\n" for entry in entries for line in _method(entry))
    return filled("loader.d.mts", methods=methods)


def _method(entry: Entry) -> Iterator[str]:
    inputs = (f"{each.name}: Input<{_data(each, 'string | Uint8Array')}>" for each in entry.inputs)
    results = (f"{each.name}: Tensor<{_data(each, 'string')}>" for each in entry.results)
    parameter = f"inputs: {{ {'; '.join(inputs)} }}" if entry.inputs else ""
    yield f"  /** {comment_text(str(entry.description))} */"
    yield f'  "{entry.name}"({parameter}): {{ {"; ".join(results)} }};'


def _data(field: Field, string: str) -> str:
    return f"Array<{string}>" if field.type.dtype == "string" else _array(field)


def _array(field: Field) -> str:
    return _ARRAYS.get(field.type.dtype, f"{field.type.dtype.capitalize()}Array")
