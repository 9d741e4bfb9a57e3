"""`verify` finds inputs for what compiles, and runs it in TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf
from frontend.models import normal, save_tf1, saved, spec, tf1_graph, traced, v1
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import tf2iree
from tf2iree.tf_bridge import oracle


def test_the_depth_of_an_image_is_taken_from_the_weights():
    convolve = traced(spec(1, None, None, None))(
        lambda x: tf.nn.conv2d(x, normal(1, 1, 5, 3), 1, "SAME")
    )
    report = tf2iree.verify(convolve)
    assert report, report
    assert [each.call.endswith(", 5])") for each in report.checks] == [True] * 3


def test_labels_stay_within_their_range():
    loss = traced(spec(64, dtype=tf.int32), spec(64, 3))(
        lambda labels, logits: (
            tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
            + tf.debugging.check_numerics(1 / tf.cast(tf.reduce_max(labels) // 2, tf.float32), "2")
        )
    )
    report = tf2iree.verify(loss)
    assert (bool(report), len(report.checks)) == (True, 3)


@pytest.mark.usefixtures("scratch_registry")
def test_only_a_double_that_was_a_float_is_held_to_the_tolerance_of_floats():
    module = tf.Module()
    module.widened = traced(spec(3))(lambda x: tf.cast(tf.negative(x), tf.float64))
    module.wide = traced(spec(3))(lambda x: tf.negative(tf.cast(x, tf.float64)))
    tf2iree.rule("Neg", override=True)(lambda x: x * -1.000001)
    verdicts = {(each.call.split("(")[0], each.passed) for each in tf2iree.verify(module).checks}
    assert verdicts == {("widened", True), ("wide", False)}


def test_a_tf1_loop(tmp_path):
    with tf1_graph():
        x, gain = v1.placeholder(tf.float32, [None]), v1.Variable(2.0, use_resource=False)
        _, y = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * gain), (0, x))
        folder = save_tf1(tmp_path / "model", {"serving_default": ({"x": x}, {"y": y})})
    report = tf2iree.verify(folder)
    assert (bool(report), len(report.checks)) == (True, 3)


def test_a_model_that_names_a_type_of_another_library(tmp_path):
    module = tf.Module()
    module.ragged = traced(spec(2))(lambda x: tf.RaggedTensor.from_row_lengths(x, [2]))
    module.double = traced(spec(2))(lambda x: 2 * x)
    file = saved(module, tmp_path, signatures={}) / "saved_model.pb"
    model = SavedModel.FromString(file.read_bytes())
    for each in model.meta_graphs[0].object_graph_def.concrete_functions.values():
        if each.output_signature.HasField("type_spec_value"):
            foreign = each.output_signature.type_spec_value
            foreign.type_spec_class = foreign.REGISTERED_TYPE_SPEC
            foreign.type_spec_class_name = "tfp.distributions.Deterministic_ACTTypeSpec"
    file.write_bytes(model.SerializeToString())
    report = tf2iree.verify(tmp_path, tf2iree.compile(tmp_path, exported_names=["double"]))
    assert (bool(report), len(report.checks)) == (True, 3)


def test_it_says_where_the_graph_optimizer_changes_the_answer(tmp_path):
    """Folding flushes the step of this range to zero, and then divides by it."""
    with tf.Graph().as_default() as graph:
        levels, tiny = tf.constant(np.zeros(2, np.uint8), tf.quint8), np.finfo(np.float32).tiny
        zeros = tf.quantization.dequantize(levels, 0.0, tiny, "MIN_FIRST")
        tf.add(v1.placeholder(tf.float32, [2], "x"), zeros, "y")
    report = tf2iree.verify(tf.io.write_graph(graph, str(tmp_path), "graph.pb", as_text=False))
    assert report, report
    assert "graph optimizer changes TensorFlow's own answer" in report.checks[0].remark
    assert report.checks[0].remark.endswith("TensorFlow has nan")


def test_the_graph_optimizer_is_off_only_for_a_while():
    cancel = traced(spec())(lambda x: (x + 1e8) - 1e8 + x * 0.0)
    model = oracle.load(cancel)
    usual = model(np.float32(1)).numpy()
    with oracle.unoptimized(model):
        assert model(np.float32(1)).numpy() == 0
    assert model(np.float32(1)).numpy() == usual == 1
