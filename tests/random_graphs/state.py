"""Random programs that hardly compute: they read, assign and update variables and other tables.

Which tables share a buffer, and which are constants, is what IREE must get right here.
"""

import random

import numpy as np
import tensorflow as tf

from .graph import Graph
from .prelude import integers

_SHAPE = [4, 3]
_SIGNATURE = [tf.TensorSpec(_SHAPE), tf.TensorSpec([], tf.int32)]
_COUNTS = [2, 0, 1, 3, 2]


def generate(seed):
    writer = _Writer(random.Random(f"state {seed}"))
    names, lines = ["x", "y"], ["y = x * 3"]
    for number in range(writer.random.randint(2, 6)):
        targets = [f"t{number}{n}" for n in range(writer.random.choice([1, 1, 2]))]
        lines.append(f"[{', '.join(targets)}] = {writer.tables(names, len(targets), 'n', 2)}")
        names += targets
    results = [names[-1], *writer.random.sample(names, 2), f"-{writer.random.choice(names)}"]
    variables = [f"{name} = tf.Variable({writer.constant()})" for name in writer.variables]
    function = "\n    ".join(["def graph(x, n):", *lines, f"return [{', '.join(results)}]"])
    calls = [[integers(call, _SHAPE), np.array(n, "i4")] for call, n in enumerate(_COUNTS)]
    return Graph(f"state_{seed}", "\n".join([*variables, function]), _SIGNATURE, calls, 0.0)


class _Writer:
    def __init__(self, source):
        self.random = source
        self.variables = ["u", "v"][: source.randint(1, 2)]

    def constant(self):
        """There are so few that some are equal."""
        return self.random.choice(
            [f"tf.zeros({_SHAPE})", *(f"tf.constant(integers({n}, {_SHAPE}))" for n in range(2))]
        )

    def operand(self, names):
        name = self.random.choice([*names, *names[-2:]])
        call = f"not_inlined(lambda a: {self.random.choice(['a', '-a'])})({name})"
        return call if self.random.random() < 0.15 else name

    def table(self, names, index):
        pick = self.random.choice
        a = self.operand(names)
        b = pick([a, self.operand(names)])
        variable, at = pick(self.variables), pick([index, 0, 1, 2])
        product = f"({b}[:1] @ integers(0, [3, 3], -1, 1))[0]"
        row = pick([f"{b}[{pick([index, 0, 1])}]", f"-{b}[1, ::-1]", product, "tf.ones([3])"])
        assigned = pick([a, a, f"-{a}", self.constant()])
        writes = [
            f"{variable}.assign({assigned})",
            f"{variable}.assign_add({a})",
            f"{variable}.scatter_nd_update([[{at}]], [{row}])",
            f"{variable}[{at}].assign({row})",
        ]
        return pick(
            [
                a,
                self.constant(),
                pick([f"{a} - {b}", f"{a}[::-1]", f"tf.cumsum({a})"]),
                f"{a} * 2",
                f"with_row(with_row({a}, {at}, {row}), {pick([0, 1, f'abs({index} - 1)'])}, {row})",
                f"with_row({a}, {at}, {row})",
                f"with_row({a}, {pick([0, 1])}, {row})",
                f"tf.tensor_scatter_nd_add({a}, [[{at}]], [{row}])",
                f"{variable}.read_value()",
                f"{pick(writes)}.read_value()",
                f"{pick(writes)}.read_value()",
                f"exchange({variable}, {assigned})",
            ]
        )

    def tables(self, names, count, index, depth):
        """An expression for a list of `count` tables."""
        if not depth or self.random.random() < 0.65:
            return f"[{', '.join(self.table(names, index) for _ in range(count))}]"
        sides = [f"lambda: {self.tables(names, count, index, depth - 1)}" for _ in range(2)]
        step, own = f"i{depth}", [f"c{depth}{n}" for n in range(count)]
        body = self.tables([self.random.choice(names), *own], count, step, depth - 1)
        start, limit = self.tables(names, count, index, 0), self.random.choice([index, 1, 2])
        return self.random.choice(
            [
                f"tf.nest.flatten(tf.cond({index} > 1, {sides[0]}, {sides[1]}))",
                f"tf.while_loop(lambda i, *_: i < {limit},"
                f" lambda {step}, {', '.join(own)}: [{step} + 1, *{body}], [0, *{start}])[1:]",
                f"not_inlined(lambda {step}, {', '.join(own)}: {body})({index}, *{start})",
            ]
        )
