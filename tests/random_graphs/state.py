"""Random programs that hardly compute: they read, assign and update variables and other tables.

Which tables share a buffer, and which are constants, is what IREE must get right here.
"""

import random

import numpy as np
import tensorflow as tf

from .graph import Graph, first_that_traces
from .prelude import integers

_SHAPE = [4, 3]
_COUNTS = [2, 0, 1, 3, 2]


def generate(seed):
    return first_that_traces(lambda attempt: _write(random.Random(f"state {seed} {attempt}"), seed))


def _write(source, seed):
    writer, names, lines = _Writer(source), ["x", "y"], ["y = x * 3"]
    for number in range(source.randint(1, 4)):
        targets = [f"t{number}{n}" for n in range(source.choice([1, 1, 2]))]
        lines.append(f"[{', '.join(targets)}] = {writer.tables(names, len(targets), 'n', 2)}")
        names += targets
    results = [*targets, *source.sample(names, 2), f"-{source.choice(names)}"]
    variables = [f"{name} = tf.Variable({writer.constant()})" for name in writer.variables]
    function = "\n    ".join(["def graph(x, n):", *lines, f"return [{', '.join(results)}]"])
    signature = [tf.TensorSpec(writer.shape, writer.dtype), tf.TensorSpec([], tf.int32)]
    calls = [
        [integers(call, _SHAPE).astype(writer.dtype), np.array(n, "i4")]
        for call, n in enumerate(_COUNTS)
    ]
    return Graph(f"state_{seed}", "\n".join([*variables, function]), signature, calls, 0.0)


class _Writer:
    def __init__(self, source):
        self.random, self.pick = source, source.choice
        self.variables = ["u", "v"][: source.randint(1, 2)]
        self.dtype = source.choice(["float32", "float32", "int32"])
        self.shape = source.choice([_SHAPE, _SHAPE, [None, _SHAPE[1]]])

    def constant(self):
        """There are so few that some are equal."""
        dense = [f"tf.constant(integers({n}, {_SHAPE}).astype('{self.dtype}'))" for n in range(2)]
        return self.pick([f"tf.zeros({_SHAPE}, '{self.dtype}')", *dense])

    def generated(self, index):
        """A table that is computed from no other."""
        number = f"tf.cast({index}, '{self.dtype}')"
        ramp = f"tf.reshape(tf.range(tf.size(x), dtype='{self.dtype}'), tf.shape(x))"
        return self.pick([f"tf.fill({_SHAPE}, {number})", "tf.ones_like(x)", ramp])

    def operand(self, names, index, depth):
        if self.random.random() < 0.25 * depth:
            return f"({self.table(names, index, 0)})"
        name = self.pick([*names, *names[-2:]])
        call = f"not_inlined(lambda a: {self.pick(['a', '-a'])})({name})"
        return self.pick([*[name] * 7, call, self.constant(), self.generated(index)])

    def row(self, table, index):
        weights = f"integers(0, [3, 3], -1, 1).astype('{self.dtype}')"
        read = [f"{table}[{self.pick([index, 0, 1])}]", f"-{table}[1, ::-1]"]
        return self.pick([*read, f"({table}[:1] @ {weights})[0]", f"tf.ones([3], '{self.dtype}')"])

    def table(self, names, index, depth=1):
        pick, variable = self.pick, self.pick(self.variables)
        a = self.operand(names, index, depth)
        b = pick([a, self.operand(names, index, depth)])
        at, row = pick([index, 0, 1, 2]), self.row(b, index)
        computed = [
            f"{a} - {b}",
            f"{a} * 2",
            f"{a}[::-1]",
            f"tf.cumsum({a})",
            f"tf.sort({a}, 0)",
            f"tf.where({index} > 1, {a}, {b})",
            f"tf.gather({a}, [1, {at}, 0, 1])",
        ]
        joined = [
            f"tf.concat([{a}[:{at}], {b}[{at}:]], 0)",
            f"tf.concat([{a}[2:], {b}[:2]], 0)",
            f"tf.pad({a}[1:], {pick([[[1, 0], [0, 0]], [[0, 1], [0, 0]]])})",
        ]
        updated = [
            f"with_row({a}, {at}, {row})",
            f"with_row(with_row({a}, {at}, {row}), {pick([0, 1, f'abs({index} - 1)'])}, {row})",
            f"tf.tensor_scatter_nd_{pick(['add', 'update'])}({a}, [[{at}]], [{row}])",
        ]
        writes = [
            f"{variable}.assign({a})",
            f"{variable}.assign_add({a})",
            f"{variable}.scatter_nd_update([[{at}]], [{row}])",
            f"{variable}[{at}].assign({row})",
            f"{variable}[:, 1].assign({a}[:, 2])",
        ]
        stateful = [f"{variable}.read_value()", f"exchange({variable}, {a})"]
        written = [f"{write}.read_value()" for write in writes]
        return pick(pick([[a], computed, joined, updated, updated, stateful, written, written]))

    def tables(self, names, count, index, depth):
        """An expression for a list of `count` tables."""
        if self.random.random() >= 0.22 * depth:
            return f"[{', '.join(self.table(names, index) for _ in range(count))}]"
        sides = [f"lambda: {self.tables(names, count, index, depth - 1)}" for _ in range(2)]
        step, own = f"i{depth}", [f"c{depth}{n}" for n in range(count)]
        body = self.tables([self.pick(names), *own], count, step, depth - 1)
        start = [self.operand(names, index, 1) for _ in range(count)]
        arguments, limit = ", ".join([step, *own]), self.pick([index, index, 1, 2])
        shapes = f"[tf.TensorShape([]), *[tf.TensorShape({self.shape})] * {count}]"
        loop = (
            f"tf.while_loop(lambda i, *_: i < {limit}, lambda {arguments}: [{step} + 1, *{body}],"
            f" [tf.constant(0), {', '.join(start)}], {shapes})[1:]"
        )
        branch = f"tf.nest.flatten(tf.cond({index} > 1, {sides[0]}, {sides[1]}))"
        call = f"not_inlined(lambda {arguments}: {body})({index}, {', '.join(start)})"
        return self.pick([loop, loop, branch, branch, call])
