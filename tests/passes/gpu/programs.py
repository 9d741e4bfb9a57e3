"""Small programs for each kind of GPU kernel, with sizes on both sides of its tiles and chunks."""

import textwrap

import numpy as np
import tensorflow as tf

from tests.random_graphs.graph import Graph
from tests.random_graphs.prelude import integers


def program(name, body, signature, *calls):
    """Its data are small integers, so that any order of summing gives the same."""
    names = ", ".join("xyz"[: len(signature)])
    source = f"def graph({names}):\n{textwrap.indent(textwrap.dedent(body), '    ')}"
    inputs = [[integers(n, shape, -3, 3) for n, shape in enumerate(shapes)] for shapes in calls]
    return Graph(name, source, list(map(tf.TensorSpec, signature)), inputs, noise=1e-5)


def _with_nan(graph):
    graph.calls[0][0].flat[::7] = np.nan
    return graph


PRODUCTS = [
    program(
        "dense",
        "return [tf.nn.relu(x @ integers(0, [70, 67]) + integers(1, [67]))]",
        [[None, 70]],
        *([[rows, 70]] for rows in (0, 1, 4, 5, 65)),
    ),
    program(
        "all_sizes_unknown",
        "return [tf.matmul(x, y, transpose_a=True, transpose_b=True)]",
        [[None] * 3, [None] * 3],
        [[2, 17, 66], [2, 9, 17]],
        [[1, 0, 6], [1, 7, 0]],
    ),
    program(
        "padded_convolution",
        """
        y = tf.nn.conv2d(x, integers(0, [3, 3, 3, 20]), 2, "SAME")
        return [tf.nn.conv2d(y, integers(1, [1, 2, 10, 12]), 1, "SAME") + y[..., :12]]
        """,
        [[None, 23, 24, 3]],
        [[1, 23, 24, 3]],
    ),
    _with_nan(
        program("nan_stays_in_its_row", "return [x @ y]", [[9, 3], [3, 8]], [[9, 3], [3, 8]])
    ),
    program(
        "vectors",
        "return [x @ y, tf.matmul(y, x[:, :35], transpose_b=True), tf.reduce_sum(y * y, 1)]",
        [[1, 100], [100, 35]],
        [[1, 100], [100, 35]],
    ),
    program(
        "rows",
        "return [tf.nn.softmax(x), normalized(x), tf.reduce_max(tf.cast(x, tf.int32), 1)]",
        [[None, None]],
        [[5, 70]],
        [[1, 3]],
    ),
]

ALGORITHMS = [
    program(
        "running_sums",
        "return [tf.cumsum(x, 1), tf.cumsum(x, 1, exclusive=True, reverse=True)]",
        [[None, None, 2]],
        *([[2, length, 2]] for length in (0, 1, 129, 17000)),
    ),
    _with_nan(
        program(
            "searches",
            "return [tf.argmax(x, 1), tf.argmin(x, 1), tf.where(x > 1)]",
            [[None, None]],
            *([[2, length]] for length in (300, 1, 33)),
        )
    ),
    program(
        "sorts",
        "return [*tf.math.top_k(x, tf.shape(x)[1] // 2)]",
        [[None, None]],
        *([[3, length]] for length in (0, 2, 7, 300)),
    ),
    program(
        "scatters",
        """
        ids = tf.cast(y, tf.int32)
        last = tf.tensor_scatter_nd_update(tf.ones([8, 2]), ids[:, None] + 3, x)
        return [tf.math.unsorted_segment_sum(x, ids, 5), last]
        """,
        [[None, 2], [None]],
        *([[count, 2], [count]] for count in (1, 2, 900)),
    ),
]

CHECKS = [
    program(
        "checks_in_a_counted_loop",
        """
        ids = tf.cast(y, tf.int32) + 3
        def step(total):
            total += tf.cond(tf.size(y) > 2, lambda: tf.gather(x, 6 - ids), lambda: total)
            return total + tf.gather(x, ids)
        return [loop(tf.size(y), step, tf.gather(x, ids // 2), reshapes=False)]
        """,
        [[None, 2], [None]],
        [[7, 2], [9]],
        [[5, 2], [9]],
        [[7, 2], [2]],
        [[7, 2], [0]],
    ),
]

# These once gave a shader that was invalid, or none.
SHADERS = [
    program(
        "loop_in_a_loops_test",
        "return [tf.math.real(tf.linalg.logm(tf.cast(x + 9 * tf.eye(2), tf.complex64)))]",
        [[2, 2]],
        [[2, 2]],
    ),
    program(
        "index_from_a_bool",
        "return [tf.linalg.tridiagonal_solve(x + [[0.0], [9], [0]], y)]",
        [[3, 4], [4]],
        [[3, 4], [4]],
    ),
]
