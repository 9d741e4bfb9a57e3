"""Random programs that hardly compute: loops and branches hand on vectors whose sizes differ."""

import random

import numpy as np
import tensorflow as tf

from .graph import Graph

_SIGNATURE = [tf.TensorSpec([None]), tf.TensorSpec([None]), tf.TensorSpec([], tf.int32)]
_SIZES_AND_COUNTS = [(2, 40, 0), (40, 2, 1), (3, 17, 2), (17, 3, 3), (5, 5, 1), (0, 4, 2)]


def generate(seed):
    writer = _Writer(random.Random(f"plumbing {seed}"))
    names, lines = ["x", "y"], []
    for number in range(writer.random.randint(1, 3)):
        targets = [f"v{number}{n}" for n in range(writer.random.randint(1, 3))]
        lines.append(f"[{', '.join(targets)}] = {writer.control(names, len(targets), 'n', 2)}")
        names += targets
    results = [names[-1], *(writer.value(names) for _ in range(writer.random.randint(0, 2)))]
    source = "\n    ".join(["def graph(x, y, n):", *lines, f"return [{', '.join(results)}]"])
    calls = [
        [np.arange(1, 1 + a, dtype="f"), -np.arange(1, 1 + b, dtype="f"), np.array(n, "i4")]
        for a, b, n in _SIZES_AND_COUNTS
    ]
    return Graph(f"plumbing_{seed}", source, _SIGNATURE, calls, 0.0)


class _Writer:
    def __init__(self, source):
        self.random = source

    def value(self, names):
        a, b = self.random.choice(names), self.random.choice(names)
        computed = [
            f"-{a}",
            f"{a} * 1",
            f"{a}[1:]",
            f"{a}[:n]",
            f"{a}[::-1]",
            f"{a} + tf.reduce_sum({b}[:2])",
            f"tf.concat([{a}, {b}], 0)",
            f"tf.zeros_like({a})",
            f"tf.boolean_mask({a}, {a} > 1)",
            f"tf.ones([{self.random.choice([0, 1, 3, 'n'])}])",
        ]
        return self.random.choice([a, self.random.choice(computed)])

    def values(self, names, count, index, depth):
        if depth and self.random.random() < 0.25:
            return self.control(names, count, index, depth)
        return f"[{', '.join(self.value(names) for _ in range(count))}]"

    def control(self, names, count, index, depth):
        """An expression for a list of `count` vectors."""
        sides = [f"lambda: {self.values(names, count, index, depth - 1)}" for _ in range(3)]
        a, b = self.random.sample(names, 2)
        test = self.random.choice(
            [f"{index} > 1", f"tf.size({a}) > tf.size({b})", f"tf.reduce_sum({a}) > 0"]
        )
        step, carried = f"i{depth}", [f"c{depth}{n}" for n in range(count)]
        body = self.values([*carried, *carried, a], count, step, depth - 1)
        start, limit = self.values(names, count, index, 0), self.random.choice([index, 1, 2])
        forms = [
            f"tf.nest.flatten(tf.cond({test}, {sides[0]}, {sides[1]}))",
            f"tf.nest.flatten(tf.switch_case({index}, [{', '.join(sides)}]))",
            f"tf.while_loop(lambda i, *_: i < {limit},"
            f" lambda {step}, {', '.join(carried)}: [{step} + 1, *{body}],"
            f" [tf.constant(0), *{start}],"
            f" [tf.TensorShape([]), *[tf.TensorShape([None])] * {count}])[1:]",
        ]
        return self.random.choice(forms)
