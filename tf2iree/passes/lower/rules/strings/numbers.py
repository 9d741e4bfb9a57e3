"""Between numbers and their text."""

from __future__ import annotations

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.strings.collector import (
    Collector,
    Writer,
    for_each,
    when,
)
from tf2iree.passes.lower.strings.mapping import (
    compute,
    write_each,
)
from tf2iree.passes.lower.strings.printing import Format, Printer
from tf2iree.passes.lower.strings.reading import NumberReader
from tf2iree.passes.lower.strings.tensor import (
    Strings,
    Tensor,
    Text,
)

_ESCAPES = {**{ord(c): f"\\{c}" for c in "\"'\\"}, 9: r"\t", 10: r"\n", 13: r"\r"}


@string_rule("StringToNumber")
def to_number(x: Strings, *, result_dtype: DType) -> Array:
    collector = Collector("to_number")
    return compute(collector, x, result_dtype, NumberReader(collector, result_dtype).read)


@string_rule("AsString")
def as_string(
    x: Tensor,
    *,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
) -> Strings:
    if fill not in ("", *"-0+ #") or (scientific and shortest):
        xp.refuse("the options do not fit together")
    conversion = "e" if scientific else "g" if shortest else "f"
    format_ = Format(conversion, 6 if precision < 0 else precision, width, fill)
    collector, flat = Collector("as_string"), x.reshape(x.size)
    printer = Printer(collector, format_, has_floats=_is_float(x))
    return write_each(collector, x.shape, lambda out, n: printer.write(out, flat[n]))


@string_rule("StringFormat")
def format_(
    *tensors: Tensor, template: bytes = b"%s", placeholder: bytes = b"%s", summarize: int = 3
) -> Strings:
    first, *pieces = template.split(placeholder)
    if len(pieces) != len(tensors):
        xp.refuse("the template needs one placeholder for each tensor")
    collector = Collector("format")
    printer = Printer(collector, Format("r"), has_floats=any(map(_is_float, tensors)))

    def write_tensor(out: Writer, x: Tensor, index: tuple[Array, ...]) -> None:
        axis = len(index)
        if axis == x.ndim:
            item = x[index]
            if isinstance(item, Text):
                _write_quoted(out, item)
            else:
                printer.write(
                    out,
                    item.astype(np.int8) if isinstance(item, Array) and item.kind == "b" else item,
                )
            return
        size, gap = (
            xp.asarray(x.shape[axis], np.int64),
            b"\n" * (x.ndim - axis - 1) + b" " * (axis + 1),
        )
        gap = b" " if axis == x.ndim - 1 else gap
        skipped = xp.maximum(size - 2 * summarize, 0) if summarize >= 0 else xp.constant(0)

        def write_item(n: Array) -> None:
            when((n == summarize) & (skipped > 0), lambda: out.write(gap + b"..."))
            when(n > 0, lambda: out.write(gap))
            write_tensor(out, x, (*index, xp.where(n < summarize, n, n + skipped)))

        out.write(b"[")
        for_each(0, size - skipped, write_item)
        out.write(b"]")

    def write(out: Writer, _: Array) -> None:
        out.write(first)
        for x, piece in zip(tensors, pieces, strict=True):
            write_tensor(out, x, ())
            out.write(piece)

    for x in tensors:
        xp.require(x.ndim < 2 or x.size > 0, "an empty tensor with several axes is not formatted")
    if summarize == 0:
        xp.refuse("`summarize` must not be 0")
    return write_each(collector, [], write)


def _is_float(x: Tensor) -> bool:
    if isinstance(x, Array) and x.kind == "c":
        xp.refuse("complex numbers are not printed")
    return isinstance(x, Array) and x.kind == "f"


def _write_quoted(out: Writer, text: Text) -> None:
    def spelling(byte: int) -> bytes:
        is_control = byte < 0x20 or byte == 0x7F
        return (_ESCAPES.get(byte, f"\\{byte:03o}" if is_control else chr(byte))).encode("latin-1")

    spellings = Strings.constant([*map(spelling, range(256))])
    out.put(ord('"'))
    for_each(0, text.length, lambda at: out.write(spellings[text[at]]))
    out.put(ord('"'))
