"""The array layer against NumPy, with every size unknown."""

import numpy as np
import pytest
from array_programs import build_module, compile_programs

import tf2iree
from tf2iree import arrays as xp
from tf2iree import helpers
from tf2iree.dialects import nn
from tf2iree.mlir import ops

random = np.random.default_rng(0)


def normal(*shape):
    return random.standard_normal(shape).astype(np.float32)


def running_sums(x):
    def row(i, sums):
        def step(j, so_far):
            sums[i, j] = so_far + x[i, j]
            return [sums[i, j]]

        xp.for_loop(0, x.shape[1], step, [xp.constant(0.0)])

    return xp.procedure("sums", row, xp.empty(x.shape, x.dtype), workers=x.shape[0])


def mark(flags, indices):
    def write(_, marks):
        def step(n):
            marks[indices[n]] = ~marks[indices[n]]

        xp.for_loop(0, indices.shape[0], step)

    return xp.procedure("mark", write, flags)[0], flags


def equal_buffers(x):
    def write(_, *buffers):
        for n, buffer in enumerate(buffers):
            buffer[n] = 9.0

    zeros = xp.zeros(x.shape, x.dtype)
    return xp.procedure("write", write, x + 1, x + 1, zeros, zeros)


def doubling(x):
    def grow(count, x):
        return count + 1, xp.concatenate([x, x * 2])

    return xp.while_loop(lambda _, x: x.shape[0] < 5, grow, [xp.constant(0, np.int32), x])


def squares_unless_empty(x):
    y = x * x
    return xp.cond(x.size > 0, lambda: [xp.maximum(y, y)], lambda: [y.reshape(-1, 2)])


def padded_if_single(x):
    y = xp.pad(x, [(1, 0)])
    return xp.cond(xp.sizes.equal(x.size, 1), lambda: [xp.with_shape(y, [2]) + 1], lambda: [x])


def hashing(count):
    seed = xp.constant(1, np.int32)
    return xp.for_loop(0, count, lambda _, seed: [(seed * 1103 + 7) // 3], [seed])


def halvings(x):
    def count(i):
        return xp.while_loop(lambda y, _: y > 1, lambda y, n: (y / 2, n + 1), [x[i], 0])[1]

    return xp.tabulate(x.shape, count)


def expected_hash(count):
    seed = np.ones(1, np.int32)
    for _ in range(count):
        seed = (seed * 1103 + 7) // 3
    return seed[0]


INTEGERS = np.int32([7, -7, 7, -7, -(2**31)]), np.int32([2, 2, -2, -2, -1])
COMPLEX = normal(3) + 1j * normal(3), normal(3) + 1j * normal(3)
PROGRAMS = {
    "broadcast": (
        lambda x, y: x * y + 1,
        lambda x, y: x * y + 1,
        [(normal(3, 4), normal(3, 4)), (normal(1, 4), normal(3, 1)), (normal(0, 4), normal(1, 4))],
    ),
    "slices": (
        lambda x: (x[-1], x[::-2, 1:], x[None, :-1, -2:]),
        lambda x: (x[-1], x[::-2, 1:], x[None, :-1, -2:]),
        [(normal(5, 3),), (normal(1, 1),)],
    ),
    "reshapes": (
        lambda x: (x.reshape(-1, 2).transpose(1, 0), x.reshape(x.shape[1], 1, x.shape[0])),
        lambda x: (x.reshape(-1, 2).T, x.reshape(x.shape[1], 1, x.shape[0])),
        [(normal(3, 4),)],
    ),
    "joins": (
        lambda x: xp.pad(xp.stack([x, -x], 1), [(1, x.shape[0]), (0, 2)], 3),
        lambda x: np.pad(np.stack([x, -x], 1), [(1, len(x)), (0, 2)], constant_values=3),
        [(normal(3),)],
    ),
    "reductions": (
        lambda x: (xp.mean(x, 0), xp.max(x), helpers.arg_max(x > 0, 1, ties="lowest")),
        lambda x: (x.mean(0), x.max(), np.argmax(x > 0, 1)),
        [(normal(5, 7),)],
    ),
    "last_of_ties": (
        lambda x: (helpers.arg_max(x, 0), helpers.arg_min(x, 0)),
        lambda x: (np.int64(3), np.int64(2)),
        [(np.float32([1, 5, 1, 5, 2]),)],
    ),
    "division": (lambda x, y: (x // y, x % y), lambda x, y: (x // y, x % y), [INTEGERS]),
    "size_division": (
        lambda x: xp.from_sizes([(2 - x.shape[0]) // 2, (2 - x.shape[0]) % 3, 7 // -x.shape[0]]),
        lambda x: np.int64([(2 - len(x)) // 2, (2 - len(x)) % 3, 7 // -len(x)]),
        [(normal(1),), (normal(5),)],
    ),
    "complex": (
        lambda x, y: (abs(x * y), xp.imag(x / y)),
        lambda x, y: (abs(x * y), (x / y).imag),
        [COMPLEX],
    ),
    "take": (
        lambda x, i: xp.take(x, i, 1),
        lambda x, i: x[:, i],
        [(normal(2, 3), np.int32([2, 0]))],
    ),
    "products": (
        lambda x, y: nn.softmax(nn.matmul(x, y)),
        lambda x, y: np.exp(x @ y) / np.exp(x @ y).sum(-1, keepdims=True),
        [(normal(2, 3, 4), normal(2, 4, 5)), (normal(1, 3, 4), normal(2, 4, 5))],
    ),
    "branch": (
        lambda x: xp.cond(xp.sum(x) > 0, lambda: [x[:1]], lambda: [x * x]),
        lambda x: x[:1] if x.sum() > 0 else x * x,
        [(np.float32([1, 2]),), (np.float32([-1, -2]),)],
    ),
    "equal_buffers": (
        equal_buffers,
        lambda x: tuple(np.where(np.eye(4), 9, [x + 1, x + 1, 0 * x, 0 * x])),
        [(normal(4),)],
    ),
    "doubling": (
        doubling,
        lambda x: (np.int32(2), np.concatenate([x, 2 * x, 2 * x, 4 * x])),
        [(normal(2),)],
    ),
    "arguments_stay_intact": (
        lambda x: (
            *xp.for_loop(0, 2, lambda i, y: [xp.update_slice(y, -y[:1], [i.as_size()])], [x]),
            xp.update_slice(x[1:], -x[:1], [0]),
            x,
        ),
        lambda x: (np.float32([-1, 1, 3]), np.float32([-1, 3]), x),
        [(np.float32([1, 2, 3]),)],
    ),
    "reshape_in_a_branch": (
        squares_unless_empty,
        lambda x: x * x,
        [(normal(3, 1),)],
    ),
    "slice_past_the_end": (
        lambda x: x.reshape(-1, 1)[:, 1 : x.shape[0] - 2],
        lambda x: x.reshape(-1, 1)[:, 1 : len(x) - 2],
        [(normal(5),)],
    ),
    "cast_in_a_branch": (
        padded_if_single,
        lambda x: np.pad(x, (1, 0)) + 1 if len(x) == 1 else x,
        [(normal(1),), (normal(5000),)],
    ),
    "hashing": (hashing, expected_hash, [(np.int32(9),)]),
    "halvings": (halvings, lambda x: np.int64([0, 4]), [(np.float32([1, 9]),)]),
    "running_sums": (running_sums, lambda x: x.cumsum(1), [(normal(3, 5),), (normal(2000, 2),)]),
    "mark": (
        mark,
        lambda flags, _: (np.array([False, False, True]), flags),
        [(np.array([True, False, False]), np.int32([0, 1, 2, 1]))],
    ),
}


def unknown(inputs):
    return [((None,) * x.ndim, x.dtype) for x in inputs]


@pytest.fixture(scope="module")
def call():
    return compile_programs(
        {name: (ours, unknown(calls[0])) for name, (ours, _, calls) in PROGRAMS.items()}
    )


@pytest.mark.parametrize("name", PROGRAMS)
def test_agrees_with_numpy(call, name):
    _, reference, calls = PROGRAMS[name]
    for inputs in calls:
        with np.errstate(all="ignore"):
            expected = reference(*inputs)
        expected = expected if isinstance(expected, tuple) else [expected]
        for ours, theirs in zip(call(name, *inputs), expected, strict=True):
            np.testing.assert_allclose(ours, theirs, 1e-5, 1e-6, strict=True)


@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        ("broadcast", (normal(3, 4), normal(2, 4)), "do not broadcast"),
        ("slices", (normal(0, 3),), "out of range"),
        ("reshapes", (normal(3, 3),), "cannot be reshaped"),
        ("take", (normal(2, 3), np.int32([3])), "out of range"),
        ("products", (normal(1, 3, 4), normal(1, 5, 5)), "do not match"),
    ],
)
def test_bad_sizes_fail_the_call(call, name, inputs, message):
    with pytest.raises(ValueError, match=message):
        call(name, *inputs)


def test_shape_arithmetic_launches_nothing():
    def flatten(x):
        shape = xp.from_sizes(x.shape, np.int32)
        return x.reshape(*xp.stack([xp.prod(shape[:2]), shape[2] // 4, shape[3] * 4]).as_sizes())

    module = build_module({"f": (flatten, [((None, None, 8, 3), np.float32)])})
    assert not ops.walk(module.operation, "linalg.generic", "util.status.check_ok")
    assert "-> tensor<?x2x12xf32>" in str(module)


@pytest.mark.parametrize(
    "build",
    [
        lambda: helpers.integer_literal(np.uint8, 256),
        lambda: helpers.integer_literal(np.float16, 70000),
        lambda: helpers.float_literal(np.int32, 1.0),
        lambda: helpers.float_literal(np.float32, 1e39),
        lambda: helpers.reshape_literal(xp.constant([1, 2, 3]), [2, 2]),
        lambda: helpers.one_hot(xp.constant([1.0]), 3),
        lambda: xp.constant([1.0]) + xp.constant([1]),
    ],
)
def test_refusals(build):
    with pytest.raises(tf2iree.Error):
        build()


def test_helpers_fold():
    assert helpers.zero(np.complex64).as_numpy() == 0
    assert helpers.one(bool).as_numpy() == np.True_
    assert helpers.reshape_literal(xp.constant([1, 2]), [2, 1]).shape == (2, 1)
    assert helpers.sum_accumulation_type(np.float16) == np.float32
    assert helpers.sum_accumulation_type(np.int8) == np.int8
    assert helpers.convert_element_type(xp.constant([-1.7, 300.0]), np.uint8).as_ints() == (255, 44)
    hot = helpers.one_hot(xp.constant([1, 255], np.uint8), 2, axis=0).as_numpy()
    np.testing.assert_array_equal(hot, np.float32([[0, 0], [1, 0]]), strict=True)


def test_a_size_from_a_branch_is_kept_apart_from_an_equal_constant():
    def program(x, n):
        number = n.as_size()
        (y,) = xp.cond(
            xp.sizes.equal(number, 0),
            lambda: [xp.full([3], 1.0)],
            lambda: xp.cond(xp.sizes.equal(number, 1), lambda: [x], lambda: [-x]),
        )
        return xp.pad(y, [(1, 2)])

    call = compile_programs({"f": (program, [((None,), np.float32), ((), np.int32)])})
    assert call("f", normal(4), np.int32(1))[0].shape == (7,)
