import textwrap

import numpy as np
import tensorflow as tf
from random_graphs.comparing import faults
from random_graphs.forms import Form
from random_graphs.generator import generate
from random_graphs.graph import Graph
from random_graphs.prelude import values

import tf2iree


def regression(name, source, signature, *calls, dtype="float32"):
    """The least graph that shows a fault which the generator found. A call is a list of shapes."""
    specs = [tf.TensorSpec(shape, dtype) for shape in signature]
    inputs = [[values(n, shape, dtype) for n, shape in enumerate(shapes)] for shapes in calls]
    return Graph(name, textwrap.dedent(source), specs, inputs, noise=2e-4)


REGRESSIONS = [
    regression(
        "shape_is_known_only_inside_a_loop",
        """
        total = tf.Variable(values(0, [5, 6], "float32"))
        def graph(x):
            steps = tf.shape(x)[0] // 5
            return [loop(steps, lambda x: total.assign_add(x), x + 1, reshapes=True) * 2]
        """,
        [[None, 6]],
        [[3, 6]],
        [[5, 6]],
    ),
    regression(
        "amounts_do_not_broadcast",
        """
        up, down = (tf.Variable(values(0, [3], "float32")) for _ in range(2))
        def graph(x, y):
            return [up.assign_add(x), down.assign_sub(y)]
        """,
        [[None], [None]],
        [[1], [3]],
        [[3], [1]],
        [[3], [3]],
    ),
    regression(
        "window_fits_no_times",
        "def graph(x): return [tf.nn.max_pool2d(x, 5, 3, 'VALID')]",
        [[1, None, 6, 2]],
        [[1, 0, 6, 2]],
        [[1, 5, 6, 2]],
    ),
    regression(
        "zeros_beside_nan_in_a_maximum",
        """
        def graph(x):
            def pooled(y, padding):
                return tf.nn.max_pool2d(tf.pad(y, [[0, 0], [0, 1], [1, 0], [0, 0]]), 3, 2, padding)
            nan = tf.nn.relu(x * float("nan"))
            whole = tf.cast(x * 4, tf.int32) - 9
            return [pooled(y, how) for y in (nan, x - 3, whole) for how in ("VALID", "SAME")]
        """,
        [[None, 6, 6, 2]],
        [[2, 6, 6, 2]],
    ),
    regression(
        "many_columns_share_a_copy",
        """
        def graph(x, y):
            pairs, columns = tf.split(x, 18, 1), tf.unstack(y, axis=2)
            joined = tf.concat([tf.tanh(each) for each in pairs[::-1]], 1)
            return [joined, tf.stack(columns[1:] + columns[:1], 1), *columns]
        """,
        [[None, 36], [2, 3, 18]],
        [[5, 36], [2, 3, 18]],
        [[0, 36], [2, 3, 18]],
    ),
    regression(
        "empty_rows",
        """
        stored = tf.Variable(values(0, [2, 0], "float32"), shape=[None, None])
        def graph(x, y):
            dense = x @ constant(1, [0, 3], "float32") + constant(2, [3], "float32")
            return [tf.equal(x, constant(3, [0], "float32")), dense, exchange(stored, x) * y]
        """,
        [[None, 0], [1, 0]],
        [[2, 0], [1, 0]],
    ),
    regression(
        "complex_constant",
        "def graph(x): return [x * constant(1, [3], 'complex64')]",
        [[2, 3]],
        [[2, 3]],
        dtype="complex64",
    ),
]


def test_random_graphs_agree_with_tensorflow():
    graphs = [*map(generate, range(1000, 1016)), *REGRESSIONS]
    reports = list(faults(graphs, [Form("cpu", threads=(1,))]))
    assert not reports, "\n".join(reports)


def test_a_loop_may_swap_a_variable_with_what_iree_folds_to_a_constant():
    model = tf.Module()
    model.state = tf.Variable(7, dtype=tf.uint8)

    def swap(x):
        old = model.state.read_value()
        model.state.assign(x)
        return old

    @tf.function(input_signature=[tf.TensorSpec([], tf.uint8), tf.TensorSpec([], tf.int32)])
    def run(x, n):
        for _ in tf.range(n):
            x = x ^ x if n > 1 else swap(x)
        return ~x

    model.run = run
    ours = tf2iree.compile(model).load()
    for x, n in [(3, 1), (4, 2), (5, 1), (6, 0)]:
        assert ours.run(np.uint8(x), n) == run(np.uint8(x), n).numpy()
