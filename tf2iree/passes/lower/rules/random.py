"""Stateless random ops, with the values of TensorFlow's CPU kernels.

Each distribution has an op that takes a seed, and a newer one that takes a key and a counter.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Buffer, Shape, dtypes, sizes
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.bisection import bisect
from tf2iree.passes.lower.algorithms.philox import WORD, Philox, joined
from tf2iree.passes.lower.algorithms.scanning import scan
from tf2iree.passes.lower.registry import rule

Sampler = Callable[..., Array]

RESERVED_BLOCKS = 256
"""How much of the stream each draw by rejection has to itself."""

_PHILOX, _AUTO_SELECT = 1, 3


def distribution(seeded: str, keyed: str | None = None) -> Callable[[Sampler], Sampler]:
    """Registers a function of the stream, the shape, the dtype and the op's further operands."""

    def register(sample: Sampler) -> Sampler:
        @rule(seeded)
        def from_seed(shape: Array, seed: Array, *others: Array, result_dtype: DType) -> Array:
            checked = xp.checked_shape(shape.as_sizes())
            return sample(Philox.of_seed(seed), checked, result_dtype, *others)

        def from_state(
            shape: Array,
            key: Array,
            counter: Array,
            alg: Array,
            *others: Array,
            result_dtype: DType,
        ) -> Array:
            checked = xp.checked_shape(shape.as_sizes())
            return sample(_stream(key, counter, alg), checked, result_dtype, *others)

        if keyed:
            rule(keyed)(from_state)
        return sample

    return register


def each_element(shape: Shape, draw: Callable[[Array], Array]) -> Array:
    """Fills an array with draws. `draw` takes an element's position in row-major order."""
    flat = xp.tabulate([sizes.product(shape)], lambda position: draw(position.astype(WORD)))
    return flat.reshape(*shape)


@rule("StatelessRandomGetKeyCounter")
def get_key_counter(seed: Array) -> list[Array]:
    stream = Philox.of_seed(seed)
    key, high = xp.elementwise(joined)(*stream.key), xp.elementwise(joined)(*stream.counter[2:])
    return [key.reshape(1), xp.where(np.array([False, True]), high, 0)]


@rule("StatelessRandomGetAlg")
def get_alg() -> Array:
    return xp.constant(_PHILOX, np.int32)


@rule("StatelessRandomGetKeyCounterAlg")
def get_key_counter_alg(seed: Array) -> list[Array]:
    return [*get_key_counter(seed), get_alg()]


@distribution("StatelessRandomUniform", "StatelessRandomUniformV2")
def uniform(stream: Philox, shape: Shape, dtype: DType) -> Array:
    return each_element(shape, lambda position: stream.uniform(position, dtype))


@distribution("StatelessRandomUniformFullInt", "StatelessRandomUniformFullIntV2")
def uniform_full_int(stream: Philox, shape: Shape, dtype: DType) -> Array:
    return each_element(shape, lambda position: stream.bits(position, dtype).astype(dtype))


@distribution("StatelessRandomUniformInt", "StatelessRandomUniformIntV2")
def uniform_int(stream: Philox, shape: Shape, dtype: DType, low: Array, high: Array) -> Array:
    low, high = xp.with_shape(low, []), xp.with_shape(high, [])
    is_empty = xp.from_sizes(sizes.equal(sizes.product(shape), 0), np.bool_)
    xp.require((low < high) | is_empty, "minval must be less than maxval")

    def draw(position: Array) -> Array:
        bits = stream.bits(position, dtype)
        span = high.astype(bits.dtype) - low.astype(bits.dtype)
        return (low.astype(bits.dtype) + bits % span).astype(dtype)

    return each_element(shape, draw)


@distribution("StatelessRandomNormal", "StatelessRandomNormalV2")
def normal(stream: Philox, shape: Shape, dtype: DType) -> Array:
    return each_element(shape, lambda position: stream.normal(position, dtype).astype(dtype))


@distribution("StatelessTruncatedNormal", "StatelessTruncatedNormalV2")
def truncated_normal(stream: Philox, shape: Shape, dtype: DType) -> Array:
    """Draws from a truncated normal distribution.

    Each group of elements takes the first draws within two deviations from its own stream.
    """
    group = 2 if dtype.itemsize == 8 else 4

    def draw(position: Array) -> Array:
        own = stream.skipped(position // group, group * RESERVED_BLOCKS // 4)

        def attempt(tried: Array, found: Array, _: Array) -> list[Array]:
            value = own.normal(tried, dtype)
            return [tried + 1, found + (abs(value) < 2).astype(WORD), value]

        start = [xp.constant(0, each) for each in (WORD, WORD, dtypes.widened(dtype))]
        *_, value = xp.while_loop(lambda _, found, __: found <= position % group, attempt, start)
        return value.astype(dtype)

    return each_element(shape, draw)


@rule("StatelessShuffle")
def shuffle(x: Array, key: Array, counter: Array, alg: Array) -> Array:
    """Fisher and Yates's shuffle."""
    stream = _stream(key, counter, alg)
    if x.ndim == 0:
        return x
    count = x.shape[0]
    noise = uniform_full_int(stream, (count,), WORD)

    def permute(_: Array, order: Buffer) -> None:
        def swap(i: Array) -> None:
            j = i + noise[i] % (count - i).astype(WORD)
            order[i], order[j] = order[j], order[i]

        xp.for_loop(0, count, swap)

    (order,) = xp.procedure("shuffle", permute, xp.arange(count, np.int32))
    return xp.tabulate(x.shape, lambda row, *others: x[order[row], *others])


@rule("StatelessMultinomial")
def multinomial(logits: Array, count: Array, seed: Array, *, result_dtype: DType) -> Array:
    """A search in running sums, for which `float32` has too few digits to pick the same class."""
    stream, (rows, classes) = Philox.of_seed(seed), logits.shape
    (samples,) = xp.checked_shape(count.as_sizes())
    xp.require(classes > 0, "there must be at least one class")
    finite = xp.where(xp.isfinite(logits), logits, -np.inf).astype(np.float64)
    weights = xp.where(finite > -np.inf, xp.exp(finite - xp.max(finite, 1, keepdims=True)), 0)
    sums = scan(weights, axis=1)

    def draw(row: Array, sample: Array) -> Array:
        target = stream.uniform(row * samples + sample, sums.dtype) * sums[row, classes - 1]
        return bisect(classes, lambda n: sums[row, n] <= target).astype(result_dtype)

    return xp.tabulate([rows, samples], draw)


def _stream(key: Array, counter: Array, alg: Array) -> Philox:
    is_philox = (alg == _PHILOX) | (alg == _AUTO_SELECT)
    xp.require(is_philox, "only the Philox algorithm is supported, as on TensorFlow's CPU")
    return Philox.of_state(key, counter)
