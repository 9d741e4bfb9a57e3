import numpy as np
import tensorflow as tf

from ..table import Random, graph

r = Random()
W = r.normal(2, 2)


def case(function, *inputs):
    """TensorFlow runs a graph too, since its eager loops are Python's."""
    return graph(function.__name__, tf.function(function), *inputs).only("known", "unknown")


def gradient(function):
    def differentiated(x, *others):
        with tf.GradientTape() as tape:
            tape.watch(x)
            loss = tf.reduce_sum(function(x, *others) ** 2)
        return tape.gradient(loss, x)

    differentiated.__name__ = f"gradient_of_{function.__name__}"
    return differentiated


def branches(x, count):
    return tf.cond(count > 1, lambda: x[:count] * x[0], lambda: tf.concat([x, x], 0))


def switch(x, index):
    return tf.switch_case(index, [lambda: x[1:], lambda: x[:1]], default=lambda: x)


def growing_value(x, count):
    for _ in tf.range(count):
        tf.autograph.experimental.set_loop_options(shape_invariants=[(x, tf.TensorShape([None]))])
        x = tf.concat([x, x[:1] + 1], 0)
    return x


def early_exit(x, budget):
    total = 0.0
    for item in x:
        if total + item > budget:
            break
        total += item
    return total


def reads_the_last_write(x):
    items = tf.TensorArray(tf.float32, 3)
    for i in tf.range(3):
        items = items.write(i, x + items.read(i - 1) if i > 0 else x)
    return items.stack()


def mapped(x):
    return tf.map_fn(lambda row: row * row[0], x)


def scanned(x):
    return tf.scan(lambda state, row: state * row + 1, x, reverse=True)


def power(x, count):
    return tf.while_loop(lambda i, _: i < count, lambda i, y: (i + 1, y @ W * x), (0, x))[1]


def nested_loops(x):
    return tf.map_fn(lambda row: tf.foldl(tf.multiply, row), x)


def branch_in_a_loop(x):
    return tf.map_fn(lambda row: tf.cond(row[0] > 0, lambda: row * row, lambda: -row), x)


SIGNS = np.float32([[1, 2], [-3, 4], [5, -6]])

CASES = [
    case(branches, r.normal(3), 2).also(r.normal(3), 0),
    case(switch, r.normal(3), 0).also(r.normal(3), 1).also(r.normal(3), -1),
    case(growing_value, r.normal(2), 3).also(r.normal(2), 0),
    case(early_exit, [1.0, 2.0, 4.0], 3.5).also([1.0, 2.0, 4.0], 9.0),
    case(reads_the_last_write, r.normal(2)).only("known"),
    case(mapped, r.normal(3, 2)).also(r.normal(1, 5)),
    case(gradient(branches), r.normal(3), 2).also(r.normal(3), 0),
    case(gradient(scanned), r.normal(3, 2)).also(r.normal(2, 3)).only("unknown"),
    case(gradient(power), r.normal(3, 2), 3).also(r.normal(3, 2), 0).only("known"),
    case(gradient(nested_loops), SIGNS).only("known"),
    case(gradient(branch_in_a_loop), SIGNS).only("known"),
]
