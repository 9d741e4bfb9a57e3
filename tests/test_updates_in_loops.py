"""IREE updates tensors in place. None of these programs may then see another value change."""

import numpy as np
import pytest
from array_programs import compile_programs

from tf2iree import arrays as xp


class OnArrays:
    loop = staticmethod(lambda n, body, initial: xp.for_loop(0, n, body, initial))
    cond = staticmethod(xp.cond)
    zeros = staticmethod(lambda n: xp.zeros([n.as_size()], np.float32))
    join = staticmethod(xp.concatenate)
    put = staticmethod(lambda x, i, item: xp.update_slice(x, item, [xp.asarray(i).as_size()]))


class OnNumPy:
    cond = staticmethod(lambda holds, then, otherwise: then() if holds else otherwise())
    zeros = staticmethod(lambda n: np.zeros(n, np.float32))
    join = staticmethod(np.concatenate)
    put = staticmethod(lambda x, i, item: np.concatenate([x[:i], item, x[i + 1 :]]))

    @staticmethod
    def loop(n, body, values):
        for i in np.arange(n):
            values = body(i, *values)
        return values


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


PROGRAMS = [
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
    return compile_programs(programs, "copy-shared-buffers,flatten-control-flow")


@pytest.mark.parametrize("program", PROGRAMS)
def test_an_update_changes_no_other_value(program, call):
    x = np.float32([1, 5, 11, 23])
    actual = call(program.__name__, x, np.array(3, np.int32))
    for ours, expected in zip(actual, program(OnNumPy, x, np.int32(3)), strict=True):
        np.testing.assert_array_equal(ours, expected)
