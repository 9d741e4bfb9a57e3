"""The ops that give a TF1 variable its first value run in NumPy, and must agree with TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf

from tf2iree.frontend import evaluation, schema
from tf2iree.frontend.graph import Definitions, Graph, Output

X = np.arange(1, 13, dtype=np.float32).reshape(3, 4)
EXPRESSIONS = [
    lambda x: tf.sqrt(tf.raw_ops.Add(x=x, y=x)) / -(x * x - tf.identity(x + 1)),
    lambda x: tf.cast(-x / 5, tf.int64),
    lambda x: tf.fill(tf.raw_ops.Shape(input=x), "a\0"),
    lambda x: tf.stack([tf.raw_ops.ZerosLike(x=x), tf.raw_ops.OnesLike(x=x)], -1),
    lambda x: tf.concat([tf.transpose(x), tf.reshape(x, [-1, 3])], -1),
    lambda x: tf.broadcast_to(tf.tile(tf.expand_dims(x, 1), [1, 2, 3]), [2, 3, 2, 12]),
    lambda x: x[::-1, None, ..., -1],
    lambda x: x[1:, :3:2],
    lambda x: x[2, 1],
    lambda x: tf.matmul(x, x, transpose_a=True) @ tf.matmul(x, x, transpose_a=True),
    lambda x: tf.range(7.0, 1.0, -2.5),
]


def graph_of(expression):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        result = expression(tf.constant(X))
        data = tf.compat.v1.train.export_meta_graph().SerializeToString()
        meta_graph, expected = schema.message("MetaGraphDef").FromString(data), session.run(result)
    graph = Graph(meta_graph.graph_def.node, Definitions(meta_graph), [])
    return meta_graph, Output(graph.node(result.op.name)), expected


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_it_agrees_with_tensorflow(expression):
    _, output, expected = graph_of(expression)
    ours = evaluation.evaluate(output, lambda node: None)
    if ours.dtype == np.float32:
        np.testing.assert_allclose(ours, expected, 1e-6, strict=True)
    else:
        np.testing.assert_array_equal(ours, expected, strict=True)


def test_every_op_is_tried():
    tried = {node.op for each in EXPRESSIONS for node in graph_of(each)[0].graph_def.node}
    assert tried == evaluation._HARMLESS.keys()
