"""Between text and Unicode code points."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.registry import rule, string_rule
from tf2iree.passes.lower.strings import unicode
from tf2iree.passes.lower.strings.collector import (
    Collector,
    Writer,
    for_each,
    when,
)
from tf2iree.passes.lower.strings.mapping import (
    rewrite,
    write_each,
)
from tf2iree.passes.lower.strings.tensor import (
    Strings,
    Text,
)

_ENCODINGS = {"UTF-16-BE": 2, "UTF-32-BE": 4}
_MALFORMED = "a string is not valid UTF-8"


@dataclass(frozen=True)
class _Policy:
    """What becomes of bytes that are no character, and of control characters."""

    errors: str
    replacement: int
    replaces_controls: bool = False

    def apply(
        self, collector: Collector, point: Array, use: Callable[[Array], object], message: str
    ) -> None:
        is_invalid = point == unicode.INVALID
        if self.errors == "strict":
            collector.require(~is_invalid, message)
        is_replaced = is_invalid | ((point <= 0x1F) & self.replaces_controls)
        when(
            ~is_replaced | (self.errors != "ignore"),
            lambda: use(xp.where(is_replaced, self.replacement, point)),
        )


@string_rule("UnicodeDecode", "UnicodeDecodeWithOffsets")
def decode(
    x: Strings,
    *,
    result_dtypes: Sequence[DType],
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = unicode.REPLACEMENT,
    replace_control_characters: bool = False,
) -> list[Array]:
    _check_is_utf_8(input_encoding)
    policy = _Policy(errors, replacement_char, replace_control_characters)
    collector, flat = Collector("decode_unicode"), x.flat()
    splits = collector.column(result_dtypes[0], x.size + 1)
    points, *offsets = (collector.column(dtype) for dtype in result_dtypes[1:])

    def add(point: Array, at: Array) -> None:
        def keep(point: Array) -> None:
            points.append(point)
            for each in offsets:
                each.append(at)

        policy.apply(collector, point, keep, _MALFORMED)

    def add_row(n: Array) -> None:
        when(n > 0, lambda: unicode.for_each_point(flat[n - 1], add))
        splits.append(points.count.get())

    collector.run_each(x.size + 1, add_row)
    same_length = [each.result.reshape(points.result.size) for each in offsets]
    return [splits.result, points.result, *same_length]


@string_rule("UnicodeEncode")
def encode(
    points: Array,
    splits: Array,
    *,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = unicode.REPLACEMENT,
) -> Strings:
    collector, policy = Collector("encode_unicode"), _Policy(errors, replacement_char)
    xp.require(splits.size > 0, "the splits of rows are empty")
    xp.require((splits[0] == 0) & (splits[-1] == points.size), "the splits do not cover the points")

    def write(out: Writer, row: Array) -> None:
        def add(n: Array) -> None:
            point = points[n].astype(np.int64)
            is_valid = (point >= 0) & (point <= unicode.LAST_POINT) & (point >> 11 != 0x1B)
            policy.apply(
                collector,
                xp.where(is_valid, point, unicode.INVALID),
                lambda each: _write(out, each, output_encoding),
                "a code point is no character",
            )

        start, stop = (splits[n].astype(np.int64) for n in (row, row + 1))
        is_valid = (start >= 0) & (start <= stop) & (stop <= points.size)
        collector.require(is_valid, "the splits are not in order")
        when(is_valid, lambda: for_each(start, stop, add))

    return write_each(collector, [splits.size - 1], write)


@string_rule("UnicodeTranscode")
def transcode(
    x: Strings,
    *,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = unicode.REPLACEMENT,
    replace_control_characters: bool = False,
) -> Strings:
    _check_is_utf_8(input_encoding)
    policy = _Policy(errors, replacement_char, replace_control_characters)
    collector = Collector("transcode")

    def write(out: Writer, text: Text) -> None:
        def add(point: Array, _: Array) -> None:
            policy.apply(
                collector, point, lambda each: _write(out, each, output_encoding), _MALFORMED
            )

        unicode.for_each_point(text, add)

    return rewrite(collector, x, write)


@rule("UnicodeScript")
def script(points: Array) -> Array:
    tables, flat = unicode.tables(), points.reshape(points.size)
    scripts = xp.constant([-1, *tables["scripts"], -1], np.int32)
    starts = [*tables["script_starts"], unicode.LAST_POINT + 1]

    def of_point(n: Array) -> Array:
        return scripts[unicode.count_at_most(flat[n].astype(np.int64), starts)]

    return xp.tabulate(flat.shape, of_point).reshape(*points.shape)


def _check_is_utf_8(encoding: str) -> None:
    if encoding.upper().replace("-", "") != "UTF8":
        xp.refuse(f"only UTF-8 is decoded, not {encoding!r}")


def _write(out: Writer, point: Array, encoding: str) -> None:
    if encoding not in _ENCODINGS:
        unicode.encode(out, point)
        return
    word, count = point, xp.constant(_ENCODINGS[encoding])
    if encoding == "UTF-16-BE":
        above = point - 0x10000
        word = xp.where(above < 0, point, 0xD800DC00 | above >> 10 << 16 | above & 0x3FF)
        count = xp.where(above < 0, count, 4)
    out.bytes.extend(count, lambda n: word >> 8 * (count - 1 - n))
