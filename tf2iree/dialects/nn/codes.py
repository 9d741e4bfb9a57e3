"""Constant weights at the precision in which they are stored."""

from __future__ import annotations

import functools
import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.ir import constant_value
from tf2iree.ir.analysis.sizes import RESHAPES
from tf2iree.mlir import ops

_SAMPLES = 251


@dataclass(frozen=True, eq=False)
class Codes:
    """The weights are `(values - zero_points) * scales`. The last two broadcast."""

    values: NDArray[Any]
    scales: NDArray[Any]
    zero_points: NDArray[Any]
    bits: int | None = None
    """4 if two values are stored in a byte."""

    @classmethod
    def unscaled(cls, values: NDArray[Any]) -> Codes:
        shape = [1] * values.ndim
        return cls(values, np.ones(shape, np.float32), np.zeros(shape, np.int8))

    @classmethod
    def of(cls, value: ir.Value) -> Codes | None:
        """Reads a constant, or an `nn.dequantize` of constants, in the shape of `value`."""
        if (plain := constant_value(value)) is not None:
            return cls.unscaled(plain)
        codes = cls.stored_for(value)
        return codes and codes.reshape(*value.type.shape)

    @classmethod
    def stored_for(cls, value: ir.Value) -> Codes | None:
        """Reads the `nn.dequantize` of constants that the value is, or is a reshape of."""
        source = value
        while ops.is_result_of(source, *RESHAPES):
            source = source.owner.operands[0]
        if not ops.is_result_of(source, "nn.dequantize") or not value.type.has_static_shape:
            return None
        op = source.owner.operation
        parts = [x for each in op.operands[:3] if (x := constant_value(each)) is not None]
        if len(parts) < 3 or ops.attribute(op, "is_unsigned"):
            return None
        return cls(parts[0], parts[1], parts[2], ops.attribute(op, "bits"))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def is_plain(self) -> bool:
        return self.values.dtype == np.float32

    @property
    def is_scaled(self) -> bool:
        return bool((self.scales != 1).any())

    @property
    def fingerprint(self) -> str:
        """Is equal for equal weights of any shape, and as a rule differs for others."""
        sample = self.values.flat[:: self.values.size // _SAMPLES | 1]
        return f"{self.values.size}_{hashlib.sha256(sample.tobytes()).hexdigest()[:16]}"

    def digest(self) -> str:
        """Is equal only for equal weights."""
        parts = self.values, self.scales, self.zero_points
        hashed = hashlib.sha256(repr([(x.dtype, x.shape) for x in parts]).encode())
        for part in parts:
            hashed.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        return hashed.hexdigest()[:24]

    def widened(self) -> NDArray[np.float32]:
        if self.is_plain:
            return self.values
        shifted = self.values.astype(np.float32) - self.zero_points.astype(np.float32)
        return shifted * self.scales.astype(np.float32)

    def pairs_fit(self, axis: int) -> bool:
        """Whether any two bytes times a pair of neighbours along an axis add up within `int16`."""
        is_even = self.values.dtype == np.int8 and self.shape[axis] % 2 == 0
        return is_even and bool(pair_sums(self.values.astype(np.int16), axis).max() <= 128)

    def reshape(self, *shape: int) -> Codes:
        return self._rearranged(lambda x: x.reshape(shape))

    def transpose(self, *axes: int) -> Codes:
        return self._rearranged(lambda x: x.transpose(axes))

    def by_group(self) -> tuple[int, NDArray[Any], NDArray[Any]]:
        """For `[..., depth, columns]`: how many rows share scales and zero points, and those.

        They have the shape `[..., groups, columns]`.
        """
        *batch, depth, columns = self.shape
        changes = np.zeros(max(depth - 1, 0), bool)
        for x in (self.scales, self.zero_points):
            if x.shape[-2] > 1:
                differs = x[..., 1:, :] != x[..., :-1, :]
                changes |= differs.any((*range(len(batch)), -1))
        rows = math.gcd(depth, *map(int, np.flatnonzero(changes) + 1))
        shape = (*batch, depth // rows, columns)
        firsts = (
            np.broadcast_to(x[..., ::rows, :], shape) for x in (self.scales, self.zero_points)
        )
        return rows, next(firsts), next(firsts)

    def element(self, *indices: Array) -> Array:
        """Inside a loop nest, gives one weight."""

        def entry(x: NDArray[Any]) -> Array:
            places = (index if n > 1 else 0 for index, n in zip(indices, x.shape, strict=True))
            return _widened_element(x, tuple(places))

        if self.bits:
            place = _raveled(indices, self.shape)
            weight = nibble(self._nibbles[place >> 1], place & 1).astype(np.float32)
        else:
            weight = entry(self.values)
        if self.zero_points.any():
            weight -= entry(self.zero_points)
        return weight * entry(self.scales) if self.is_scaled else weight

    def element_as(self, shape: tuple[int, ...], *indices: Array) -> Array:
        """`element`, for the indices in another shape."""
        if shape == self.shape:
            return self.element(*indices)
        place, own = _raveled(indices, shape), list[Array]()
        for size in reversed(self.shape):
            own.insert(0, place % size)
            place //= size
        return self.element(*own)

    @functools.cached_property
    def _nibbles(self) -> Array:
        flat = np.pad(self.values.reshape(-1), (0, self.values.size % 2))
        return xp.constant(paired(flat[::2], flat[1::2]))

    def _rearranged(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Codes:
        def compact(x: NDArray[Any]) -> NDArray[Any]:
            x = change(np.broadcast_to(x, self.shape))
            return x[tuple(slice(None if stride else 1) for stride in x.strides)]

        return Codes(
            change(self.values), compact(self.scales), compact(self.zero_points), self.bits
        )


def _widened_element(x: NDArray[Any], indices: tuple[Array | int, ...]) -> Array:
    """Inside a loop nest, gives an element of a constant as a `float32`."""
    if x.dtype.name != "bfloat16":
        return xp.constant(x)[indices].astype(np.float32)
    return float_of_bfloat16_bits(xp.constant(x.view(np.int16))[indices])


def float_of_bfloat16_bits(bits: Array) -> Array:
    return xp.bitcast(bits.astype(np.int32) << 16, np.float32)


def _raveled(indices: tuple[Array, ...], shape: tuple[int, ...]) -> Array:
    place = indices[0]
    for index, size in zip(indices[1:], shape[1:], strict=True):
        place = place * size + index
    return place


def pair_sums(weights: NDArray[Any], axis: int) -> NDArray[Any]:
    """The magnitudes of the sums of neighbours along an axis of even length."""
    even, odd = ((*[slice(None)] * axis, slice(start, None, 2)) for start in (0, 1))
    return abs(weights[even] + weights[odd])


def paired(low: NDArray[np.int8], high: NDArray[np.int8]) -> NDArray[np.int8]:
    """Puts two codes of 4 bits in each byte."""
    return (low & 15) | (high << 4)


def nibble(byte: Array, is_high: Array) -> Array:
    """Inside a loop nest, gives one of the two codes in a byte."""
    word = byte.astype(np.int32)
    return xp.where(is_high != 0, word << 24, word << 28) >> 28
