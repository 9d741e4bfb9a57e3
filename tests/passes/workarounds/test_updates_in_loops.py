"""IREE updates tensors in place. None of these programs may then see another value change.

`TF2IREE_UPDATE_SEEDS=500` tries more random programs than CI does.
"""

import functools
import os

import numpy as np
import pytest
from array_programs import compile_programs

from tf2iree.pipelines.standard import SAFEGUARDS

from .update_programs import ROWS, OnArrays, OnNumPy, random_program, random_rewrites

PIPELINE = [*SAFEGUARDS, "flatten-control-flow"]
COLUMNS = 67  # More than a vector, so that a row is not read all at once.


def equal_starts(on, x, n):
    return on.loop(
        n, lambda i, a, b: [on.put(a, i, x[:1]), on.put(b, i, x[1:2])], [on.zeros(n)] * 2
    )


def start_is_needed_later(on, x, n):
    return [x * 2, *on.loop(n, lambda i, a: [on.put(a, i, x[:1])], [x * 2])]


def branch_passes_on(on, x, n):
    w, y, z = x * 2, x * 3, x * 4
    (chosen,) = on.cond(n > 1, lambda: [w], lambda: [w + 1])
    (picked,) = on.cond(n > 1, lambda: [y], lambda: [z])
    return [on.put(chosen, 1, x[:1]), on.put(picked, 1, x[:1]), w, y, z]


def original_is_updated(on, x, n):
    y, z = x * 3, x * 4
    (picked,) = on.cond(n > 1, lambda: [y], lambda: [z])
    return [on.put(y, 1, x[:1]), picked]


def outer_value_is_updated(on, x, n):
    y, blank = x * 2, on.zeros(n + 1)
    return on.loop(n, lambda i, a: [a + on.put(y, i, x[:1]) + on.put(blank, i, x[1:2])[:1]], [x])


def inner_loop_starts_again(on, x, n):
    y = x * 2

    def outer(i, total):
        return [
            total
            + on.loop(n - i.astype(n.dtype), lambda j, a: [on.put(a, j, a[3:] + total[:1])], [y])[0]
        ]

    return on.loop(n, outer, [x])


def result_is_yielded_twice(on, x, n):
    return on.loop(n, lambda i, a, b: [on.put(a, i, x[3:]) + b] * 2, [x * 2, x * 3])


def joined_again(on, x, n):
    return on.loop(
        n, lambda i, a, b: [on.join([b[2:] + 1, a[:2]]), a], [on.join([x[1:], x[:1]]), x]
    )


def range_is_updated(on, x, n):
    steps = on.arange(n) * 3
    later = steps + 1
    return [on.put(later, 0, x[:1]), on.put(steps, 1, x[:1]), steps, later]


PROGRAMS = [
    range_is_updated,
    equal_starts,
    start_is_needed_later,
    branch_passes_on,
    original_is_updated,
    outer_value_is_updated,
    inner_loop_starts_again,
    result_is_yielded_twice,
    joined_again,
]


@pytest.fixture(scope="module")
def call():
    specs = [((4,), np.float32), ((), np.int32)]
    programs = {f.__name__: (lambda x, n, f=f: f(OnArrays, x, n), specs) for f in PROGRAMS}
    return compile_programs(programs, PIPELINE)


@pytest.mark.parametrize("program", PROGRAMS)
def test_an_update_changes_no_other_value(program, call):
    x = np.float32([1, 5, 11, 23])
    actual = call(program.__name__, x, np.array(3, np.int32))
    for ours, expected in zip(actual, program(OnNumPy, x, np.int32(3)), strict=True):
        np.testing.assert_array_equal(ours, expected)


@pytest.mark.parametrize("first", range(0, int(os.environ.get("TF2IREE_UPDATE_SEEDS", 20)), 20))
@pytest.mark.parametrize("generate", [random_program, random_rewrites])
def test_random_updates_change_no_other_value(generate, first):
    programs = {f"seed{seed}": generate(seed) for seed in range(first, first + 20)}
    specs = [((ROWS, None if first % 40 else COLUMNS), np.float32), ((), np.int32)]
    sources = {name: (functools.partial(f, OnArrays), specs) for name, f in programs.items()}
    call = compile_programs(sources, PIPELINE, driver="local-task")
    x = np.arange(ROWS * COLUMNS, dtype=np.float32).reshape(ROWS, COLUMNS) ** 2
    for name, program in programs.items():
        for n in np.arange(ROWS, dtype=np.int32):
            expected = program(OnNumPy, x, n)
            np.testing.assert_allclose(call(name, x, np.array(n)), expected, 1e-6, err_msg=name)
