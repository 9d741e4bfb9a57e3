"""Builds models for these tests, and compares what they answer."""

from contextlib import contextmanager

import numpy as np
import tensorflow as tf

from tf2iree.mlir import exports, ops
from tf2iree.mlir.context import new_context
from tf2iree.tf_bridge.sources import read_model

v1 = tf.compat.v1


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def spec(*shape, dtype=tf.float32, name=None):
    return tf.TensorSpec(shape, dtype, name)


def traced(*signature, **options):
    return tf.function(input_signature=signature, autograph=False, **options)


def scaler(factor=2.0):
    module = tf.Module()
    module.factor = tf.Variable(factor)
    module.scale = traced(spec(None, name="x"))(lambda x: x * module.factor)
    return module


def saved(model, folder, **options):
    tf.saved_model.save(model, str(folder), **options)
    return folder


def read(source, **options):
    return read_model(source, new_context(), **options)


def export_names(module):
    return sorted(name for _, names in exports.exports(module) for name in names)


def op_names(module):
    return [op.name for op in ops.walk(module.operation)]


def assert_same(ours, theirs, tolerance=1e-5):
    tf.nest.assert_same_structure(ours, theirs)
    for actual, expected in zip(tf.nest.flatten(ours), tf.nest.flatten(theirs), strict=True):
        if expected is None:
            assert actual is None
        else:
            np.testing.assert_allclose(
                actual, np.asarray(expected), tolerance, tolerance, strict=True
            )


@contextmanager
def tf1_graph():
    """A graph whose loops and conditionals are `Switch` and `Merge` nodes."""
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            yield graph
    finally:
        v1.enable_control_flow_v2()


def save_tf1(folder, signatures, tags=("serve",), **options):
    """Saves the default graph, with signatures given as `key: (inputs, outputs)`."""

    def infos(tensors):
        return {
            key: v1.TensorInfo(name=each.name)
            if isinstance(each, tf.Operation)
            else v1.saved_model.build_tensor_info(each)
            for key, each in tensors.items()
        }

    definitions = {
        key: v1.saved_model.build_signature_def(infos(inputs), infos(outputs))
        for key, (inputs, outputs) in signatures.items()
    }
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(folder))
        builder._validate_signature_def_map = lambda _: None  # It refuses an op as an output.
        builder.add_meta_graph_and_variables(session, list(tags), definitions, **options)
        builder.save()
    return folder


class Tf1Session:
    """TensorFlow's answers for a TF1 SavedModel."""

    def __init__(self, folder):
        self._session = v1.Session(graph=tf.Graph())
        with self._session.graph.as_default():
            meta_graph = v1.saved_model.load(self._session, ["serve"], str(folder))
        self._signatures = meta_graph.signature_def

    def __call__(self, key, **inputs):
        signature = self._signatures[key]
        feeds = {signature.inputs[name].name: value for name, value in inputs.items()}
        return self._session.run(
            {name: each.name for name, each in signature.outputs.items()}, feeds
        )
