"""WAV files of 16-bit samples."""

from __future__ import annotations

import functools

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Operand, sizes
from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.strings.collector import (
    Collector,
    repeat_while,
    when,
)
from tf2iree.passes.lower.strings.tensor import (
    Strings,
)

_SKIPPED_BEFORE_FORMAT = (b"JUNK", b"bext", b"iXML", b"qlty", b"mext", b"levl", b"link", b"axml")
_MALFORMED = "a string is no whole WAV file"


class _File:
    """Reads little-endian fields in order. Past the end it gives 0, and fails the call."""

    def __init__(self, collector: Collector, contents: Strings) -> None:
        self._collector, self._contents, self.at = collector, contents, collector.variable()

    @property
    def left(self) -> Array:
        return self._contents[()].length - self.at.get()

    def skip(self, count: Operand) -> None:
        self._collector.require(self.left >= count, _MALFORMED)
        self.at.add(xp.minimum(self.left, count))

    def peek(self, count: int) -> Array:
        return (
            self._contents[()]
            .little_endian(self.at.get(), xp.minimum(self.left, count))
            .astype(np.int64)
        )

    def number(self, count: int) -> Array:
        value = self.peek(count)
        self.skip(count)
        return value

    def is_at(self, *names: bytes) -> Array:
        name = self.peek(4)
        return functools.reduce(
            xp.bitwise_or, [name == int.from_bytes(each, "little") for each in names]
        )

    def expect(self, name: bytes) -> None:
        self._collector.require(self.is_at(name), _MALFORMED)
        self.skip(4)


@string_rule("DecodeWav")
def decode_wav(
    contents: Strings, *, desired_channels: int = -1, desired_samples: int = -1
) -> tuple[Array, Array]:
    collector = Collector("read_wav_header")
    file, rate = _File(collector, contents), collector.column(np.int32, 1)
    channels, frames, start = (collector.variable() for _ in range(3))

    def skip_chunk() -> None:
        file.skip(4)
        file.skip(file.number(4))

    def read_format() -> None:
        file.expect(b"fmt ")
        size, encoding = file.number(4), file.number(2)
        channels.set(file.number(2))
        per_second, bytes_per_second, frame_size, bits = (file.number(n) for n in (4, 4, 2, 2))
        is_plain = ((size == 16) | (size == 18)) & (encoding == 1) & (bits == 16)
        collector.require(is_plain, "a WAV file does not hold plain 16-bit samples")
        fits = (frame_size == 2 * channels.get()) & (
            bytes_per_second == (frame_size * per_second & 2**32 - 1)
        )
        collector.require(fits & (channels.get() > 0) & (per_second < 2**31), _MALFORMED)
        rate.append(per_second)
        file.skip(xp.where(size == 18, xp.constant(2), 0))

    def read_chunk() -> None:
        is_data = file.is_at(b"data")
        file.skip(4)
        size = file.number(4)

        def note_samples() -> None:
            collector.require(start.get() == 0, _MALFORMED)
            start.set(file.at.get())
            frames.set(size // xp.maximum(2 * channels.get(), 1))
            file.skip(frames.get() * 2 * channels.get())

        collector.require(size < 2**31, _MALFORMED)
        when(is_data, note_samples, lambda: file.at.add(xp.minimum(file.left, size)))

    def read() -> None:
        file.expect(b"RIFF")
        file.skip(4)
        file.expect(b"WAVE")
        repeat_while(lambda: file.is_at(*_SKIPPED_BEFORE_FORMAT), skip_chunk)
        read_format()
        repeat_while(lambda: file.left > 0, read_chunk)
        collector.require(start.get() > 0, _MALFORMED)

    collector.run(read)
    length, width, first = frames.result, channels.result, start.result
    shape = [
        length if desired_samples < 0 else desired_samples,
        width if desired_channels < 0 else desired_channels,
    ]
    reader = Collector("read_wav_samples")
    out = reader.column(np.float32, sizes.product(shape))

    def sample(frame: Array, channel: Array) -> Array:
        at = first + 2 * (frame * width + xp.minimum(channel, width - 1))
        bits = contents[()].little_endian(at, xp.where(frame < length, xp.constant(2), 0))
        return bits.astype(np.int16).astype(np.float32) / 2**15

    reader.run_each(shape[0], lambda frame: out.extend(shape[1], functools.partial(sample, frame)))
    return out.result.reshape(*shape), rate.result.reshape()
