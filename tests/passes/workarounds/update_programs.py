"""Random programs that update, swap and share tables in loops and branches, on any backend."""

import random

import numpy as np

from tf2iree import arrays as xp

ROWS = 4


class OnArrays:
    loop = staticmethod(lambda n, body, initial: xp.for_loop(0, n, body, initial))
    cond = staticmethod(xp.cond)
    zeros = staticmethod(lambda n: xp.zeros([n.as_size()], np.float32))
    arange = staticmethod(lambda n: xp.arange(n.as_size(), np.float32))
    ramp = staticmethod(lambda shape: xp.tabulate(shape, lambda i, _: i.astype(np.float32)))
    join = staticmethod(xp.concatenate)
    get = staticmethod(lambda x, i, count=1: xp.slice_axis(x, 0, xp.asarray(i).as_size(), count))
    mirror = staticmethod(lambda x: x[:, ::-1])
    total = staticmethod(lambda x: xp.sum(x, 0, keepdims=True))

    @staticmethod
    def put(x, i, item):
        return xp.update_slice(x, item, [xp.asarray(i).as_size(), 0][: x.ndim])

    @staticmethod
    def repeat(n, body, initial):
        """A loop that does not look as if it only counts."""
        _, *results = xp.while_loop(
            lambda i, *_: i * i < n * n,
            lambda i, *values: [i + 1, *body(i, *values)],
            [n * 0, *initial],
        )
        return results


class OnNumPy:
    cond = staticmethod(lambda holds, then, otherwise: then() if holds else otherwise())
    zeros = staticmethod(lambda n: np.zeros(n, np.float32))
    arange = staticmethod(lambda n: np.arange(n, dtype=np.float32))
    ramp = staticmethod(lambda shape: np.indices(shape, np.float32)[0])
    join = staticmethod(np.concatenate)
    get = staticmethod(lambda x, i, count=1: x[i : i + count])
    mirror = staticmethod(lambda x: x[:, ::-1])
    total = staticmethod(lambda x: np.sum(x, 0, keepdims=True))
    put = staticmethod(lambda x, i, item: np.concatenate([x[:i], item, x[i + len(item) :]]))

    @staticmethod
    def loop(n, body, values):
        for i in np.arange(n):
            values = body(i, *values)
        return values

    repeat = loop


def random_program(seed):
    """A function of a backend, a table with `ROWS` rows, and a count below that."""

    def block(on, seed, tables, indices, depth, count):
        draw, tables = random.Random(seed), list(tables)

        def table():
            return draw.choice([*tables, *tables[-2:] * 2])

        def region(count):
            inner, outer = draw.random(), list(tables)
            return lambda *more: block(
                on, inner, [*outer, *more[1:]], [*indices, *more[:1]], depth - 1, count
            )

        for _ in range(draw.randint(0, 4)):
            kind = draw.choice(["put", "put", "add", *["loop", "repeat", "cond"] * (depth > 0)])
            at, other, results = draw.choice(indices), draw.choice(indices), draw.randint(1, 3)
            if kind == "put":
                tables.append(on.put(table(), at, on.get(table(), other) + draw.randint(0, 3)))
            elif kind == "add":
                tables.append(table() * 0.5 + table())
            elif kind == "cond":
                tables += on.cond(at > 1, region(results), region(results))
            else:
                initial = [table() for _ in range(results)]
                tables += getattr(on, kind)(indices[0], region(results), initial)
        return [table() for _ in range(count)]

    def program(on, x, n):
        ramp = on.ramp(x.shape)
        return block(on, seed, [x, x * 0, ramp, ramp + 1, x + 1], [n], 3, 3)

    return program


def random_rewrites(seed):
    """Like `random_program`, but it reads rows of one table, and writes them back out of step."""

    def block(on, table, indices):
        draw, rows = random.Random(seed), []

        def read(count):
            at = draw.choice([*indices * (count == 1), 0, 1, 2])
            return on.get(table, at, count)

        def changed(x):
            return draw.choice(
                [on.mirror, lambda x: on.mirror(x) + 1, lambda x: x + 1, lambda x: x]
            )(x)

        rows.append(read(1))
        for _ in range(draw.randint(1, 6)):
            kind = draw.choice(["read", "read", "change", "total", "put", "put", "put", "shift"])
            if kind == "read":
                rows.append(read(1))
            elif kind == "change":
                rows.append(changed(draw.choice(rows)))
            elif kind == "total":
                rows.append(changed(on.total(table)))
            elif kind == "put":
                table = on.put(table, draw.choice([*indices, 0, 1, 2]), changed(draw.choice(rows)))
            else:
                table = on.put(table, draw.randrange(3), changed(read(2)))
        return table, draw.choice([table[:1], changed(draw.choice(rows))])

    def program(on, x, n):
        def step(i, table, seen):
            table, row = block(on, table, [i, n])
            return [table, seen + row]

        start = [x * 2, x * 0]
        return step(n, *start) if seed % 2 else on.loop(n, step, start)

    return program
