"""Bytes that stand for numbers: base64, raw arrays and serialised tensors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size, sizes
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.registry import ANY_RANK, string_rule
from tf2iree.passes.lower.rules.casts import bitcast
from tf2iree.passes.lower.strings import packing
from tf2iree.passes.lower.strings.collector import (
    Collector,
    Writer,
)
from tf2iree.passes.lower.strings.mapping import (
    rewrite,
)
from tf2iree.passes.lower.strings.tensor import (
    Strings,
    Text,
)
from tf2iree.passes.lower.strings.wire import Message, Wire

_DTYPE_CODES = {
    "float32": 1,
    "float64": 2,
    "int32": 3,
    "uint8": 4,
    "int16": 5,
    "int8": 6,
    "int64": 9,
    "bool": 10,
    "bfloat16": 14,
    "uint16": 17,
    "float16": 19,
    "uint32": 22,
    "uint64": 23,
}
_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"


@string_rule("DecodeBase64")
def decode_base64(x: Strings) -> Strings:
    collector = Collector("decode_base64")
    values = xp.constant([_ALPHABET.find(byte) for byte in range(256)], np.int8)

    def write(out: Writer, text: Text) -> None:
        has_one = (text.length & 3 == 0) & (text.peek(text.length - 1) == ord("="))
        has_two = has_one & (text.peek(text.length - 2) == ord("="))
        text = text.part(0, text.length - has_one.astype(np.int64) - has_two.astype(np.int64))
        is_valid = text.skip(0, lambda byte: values[byte] >= 0) == text.length
        collector.require(is_valid & (text.length & 3 != 1), "a string is not web-safe base64")

        def byte(n: Array) -> Array:
            at, skipped = n * 4 // 3, n % 3 * 2
            high, low = (values[text[k]].astype(np.int64) for k in (at, at + 1))
            return (high << 6 | low) >> 4 - skipped

        out.bytes.extend(text.length * 3 >> 2, byte)

    result = rewrite(collector, x, write)
    pool = packing.Base64Pool(result.pool.dtype, result.pool.shape, value=xp.to_value(result.pool))
    pool.source, pool.decoded = x, Strings(result.spans, pool)
    return pool.decoded


@string_rule("EncodeBase64")
def encode_base64(x: Strings, *, pad: bool = False) -> Strings:
    def write(out: Writer, text: Text) -> None:
        def letter(n: Array) -> Array:
            at = n * 3 >> 2
            pair = text[at] << 8 | xp.maximum(text.peek(at + 1), 0)
            return Text.literal(_ALPHABET)[pair >> 10 - (n * 6 & 7) & 0x3F]

        count = (text.length * 4 + 2) // 3
        out.bytes.extend(count, letter)
        if pad:
            out.repeat(ord("="), -count & 3)

    return rewrite(Collector("encode_base64"), x, write)


@string_rule("DecodeRaw")
def decode_raw(x: Strings, *, result_dtype: DType, little_endian: bool = True) -> Array:
    lengths = x.lengths
    length = sizes.maximum(xp.max(lengths).as_size(), 0)
    xp.require(lengths == length, "the strings differ in length")
    return decode_padded(
        x, xp.from_sizes(length), result_dtype=result_dtype, little_endian=little_endian
    )


@string_rule("DecodePaddedRaw")
def decode_padded(
    x: Strings, fixed_length: Array, *, result_dtype: DType, little_endian: bool = True
) -> Array:
    (length,), width = xp.checked_shape(fixed_length.as_sizes()), result_dtype.itemsize
    xp.require(sizes.equal(length % width, 0), f"a string's length is no multiple of {width}")
    part = width // 2 if result_dtype.kind == "c" else width
    collector, flat = Collector("decode_raw"), x.flat()
    out = collector.column(np.uint8, x.size * length)

    def add(n: Array) -> None:
        out.extend(
            length, lambda at: xp.maximum(flat[n].peek(at if little_endian else at ^ part - 1), 0)
        )

    collector.run_each(x.size, add)
    return from_bytes(out.result, result_dtype, [*x.shape, length // width])


def from_bytes(data: Array, dtype: DType, shape: Sequence[Size]) -> Array:
    if dtype.itemsize == 1:
        return data.reshape(*shape).astype(dtype)
    return bitcast(data.reshape(*shape, dtype.itemsize), result_dtype=dtype)


@string_rule("ParseTensor")
def parse_tensor(x: Strings, *, result_dtype: DType | None, _expected_rank: int | None) -> Array:
    """Reads what `tf.io.serialize_tensor` writes."""
    if result_dtype is None or result_dtype.name not in _DTYPE_CODES or _expected_rank is None:
        xp.refuse(
            "needs real numbers of a known rank; follow it with tf.ensure_shape or tf.reshape"
        )
    collector, rank = Collector("parse_tensor"), _expected_rank
    wire, out = Wire(collector, "a serialised tensor is malformed"), collector.column(np.uint8)
    extents = [collector.variable() for _ in range(rank)]
    dtype, axes, size, count = (collector.variable() for _ in range(4))

    def read_axis(axis: Message) -> None:
        size.set(0)
        axis.fields(numbers={1: size.set})
        collector.require((size.get() >= 0) & (size.get() < 2**31), wire.malformed)
        for position, extent in enumerate(extents):
            extent.set(xp.where(axes.get() == position, size.get(), extent.get()))
        count.set(xp.minimum(count.get() * size.get(), 2**31))
        axes.add(1)

    def read_content(content: Message) -> None:
        out.copy(content.text)

    def read() -> None:
        count.set(1)
        parts = {2: lambda shape: shape.fields(messages={2: read_axis}), 4: read_content}
        wire.message(x[()]).fields(numbers={1: dtype.set}, messages=parts)
        collector.require(
            dtype.get() == _DTYPE_CODES[result_dtype.name],
            f"a serialised tensor is not {result_dtype}",
        )
        collector.require(
            (axes.get() == rank) | (rank == ANY_RANK),
            f"a serialised tensor does not have rank {rank}",
        )
        is_whole = out.count.get() == count.get() * result_dtype.itemsize
        collector.require(is_whole, "a serialised tensor does not hold its values as raw bytes")

    collector.run(read)
    shape = [each.result for each in ([count] if rank == ANY_RANK else extents)]
    return from_bytes(out.result, result_dtype, shape)
