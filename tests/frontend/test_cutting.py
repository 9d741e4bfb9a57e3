"""Graphs that declare no ends, and graphs that are cut at other ends than they declare."""

import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from tf2iree.tf_bridge.sources import describe_model

from .models import assert_same, normal, op_names, read, save_tf1, saved, spec, tf1_graph, v1

WEIGHTS = normal(4, 3)


def ends(source, **options):
    (function,) = describe_model(source, **options).functions
    return [key for (key,) in function.inputs], [key for (key,) in function.results]


def written(graph, folder):
    return tf.io.write_graph(graph, str(folder), "graph.pb", as_text=False)


def checkpoint(folder, **options):
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        return v1.train.Saver().save(session, str(folder / "model.ckpt"), **options)


def dense(x, name="logits"):
    weights = v1.Variable(WEIGHTS, use_resource=False)
    return tf.add(tf.matmul(x, weights), v1.Variable(tf.ones([3])), name=name)


def placeholders():
    x = v1.placeholder(tf.float32, [None, 4], "x")
    return x, v1.placeholder(tf.float32, [None, 3], "labels")


def written_out(logits, labels):
    scores = tf.nn.softmax(logits, name="scores")
    v1.summary.scalar("hits", tf.reduce_sum(tf.argmax(scores, 1) * tf.argmax(labels, 1)))
    return -labels * tf.math.log(scores + 1e-9)


def fused(logits, labels):
    tf.argmax(logits, 1, name="best")
    return tf.nn.softmax_cross_entropy_with_logits(labels, logits)


@pytest.mark.parametrize(
    ("loss", "results"),
    [
        (written_out, ["scores"]),
        (fused, ["best", "logits"]),
        (
            lambda logits, labels: tf.nn.sigmoid_cross_entropy_with_logits(labels, logits),
            ["logits"],
        ),
        (lambda logits, labels: tf.square(logits - labels), ["logits"]),
    ],
)
def test_a_training_graph_gives_its_prediction(tmp_path, loss, results):
    with tf1_graph():
        x, labels = placeholders()
        rate = v1.placeholder(tf.float32, [], "rate")
        v1.train.AdamOptimizer(rate).minimize(tf.reduce_mean(loss(dense(x), labels)))
        prefix = checkpoint(tmp_path)
    assert ends(prefix) == (["x"], results)


def test_two_predictions_are_listed_as_candidates(tmp_path):
    with tf1_graph():
        x, labels = placeholders()
        loss = sum(tf.reduce_mean(tf.square(dense(x, name) - labels)) for name in ("main", "aux"))
        v1.train.GradientDescentOptimizer(0.1).minimize(loss)
        prefix = checkpoint(tmp_path)
    with pytest.raises(tf2iree.Error, match=r"outputs=.*the candidates are main, aux$"):
        ends(prefix)
    assert ends(prefix, outputs=["aux"]) == (["x"], ["aux"])


def test_savers_and_summaries_are_no_results(tmp_path):
    with tf1_graph():
        logits = dense(placeholders()[0])
        v1.summary.scalar("mean", tf.reduce_mean(logits))
        tf.nn.softmax(logits, name="scores")
        prefix = checkpoint(tmp_path)
    assert ends(prefix) == (["x"], ["scores"])


def test_a_dataset_gives_way_to_an_input(tmp_path):
    with tf1_graph():
        data = tf.data.Dataset.from_tensors((normal(2, 4), normal(2, 3)))
        x, labels = v1.data.make_one_shot_iterator(data).get_next("batch")
        v1.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_mean((dense(x) - labels) ** 2))
        prefix = checkpoint(tmp_path)
    assert ends(prefix) == (["batch"], ["logits"])


def test_a_checkpoint_goes_by_any_of_its_paths_and_agrees_with_tensorflow(tmp_path):
    with tf1_graph() as graph:
        x, labels = placeholders()
        v1.train.AdamOptimizer().minimize(tf.reduce_mean(written_out(dense(x), labels)))
        checkpoint(tmp_path, global_step=90)
        prefix = checkpoint(tmp_path, global_step=100)
    for path in (prefix, f"{prefix}.meta", f"{prefix}.index", tmp_path / "checkpoint"):
        assert ends(path) == (["x"], ["scores"])
    artifact = tf2iree.compile(tmp_path)
    result = artifact.load().signatures["serving_default"](x=normal(2, 4))
    assert_same(result, {"scores": tf.nn.softmax(normal(2, 4) @ WEIGHTS + 1)})
    assert tf2iree.verify(tmp_path, artifact)
    with pytest.raises(tf2iree.Error, match=r"not frozen.*\.meta"):
        read(written(graph, tmp_path))
    (tmp_path / "checkpoint").unlink()
    with pytest.raises(tf2iree.Error, match=r"several checkpoints.*ckpt-100, model\.ckpt-90"):
        read(tmp_path)


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    """A frozen graph that decodes bytes, checks them, and loops."""
    with tf1_graph() as graph:
        data = v1.placeholder(tf.string, [], "data")
        decoded = tf.identity(tf.io.decode_raw(data, tf.float32), "decoded")
        with tf.control_dependencies([tf.Assert(tf.strings.length(data) > 0, [data])]):
            start = decoded * v1.placeholder(tf.float32, [], "gain")
        _, y = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, tf.sin(y)), (0, start))
        tf.negative(tf.identity(y, "looped"), "out")
    return written(graph, tmp_path_factory.mktemp("decoder"))


def test_a_graph_is_cut_at_both_ends_and_verified_there(decoder):
    assert ends(decoder, inputs=["decoded:0"]) == (["decoded", "gain"], ["out"])
    options = {"inputs": ["decoded:0"], "outputs": ["looped:0"], "shapes": {"decoded": [None]}}
    artifact = tf2iree.compile(decoder, **options)
    result = artifact.load().signatures["serving_default"](decoded=normal(5), gain=2.0)
    assert_same(result, {"looped": np.sin(np.sin(np.sin(normal(5) * 2)))})
    report = tf2iree.verify(decoder, artifact)
    assert report
    assert len(report.checks) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": ["decodde:0"]}, "did you mean 'decoded'"),
        ({"inputs": ["decoded:1"]}, "'decoded' has no output 1"),
        ({"outputs": ["out:x"]}, "'out' has no output x"),
        ({"inputs": ["while/Sin"]}, "inside a loop"),
        ({"outputs": ["while/Sin"]}, "inside a loop"),
        ({"inputs": "decoded"}, "takes a list of names"),
    ],
)
def test_a_cut_that_cannot_be_made_is_refused(decoder, options, message):
    with pytest.raises(tf2iree.Error, match=message):
        read(decoder, **options)


def test_inputs_complete_a_signature_that_lacks_one(tmp_path):
    with tf1_graph():
        x, keep = placeholders()[0], v1.placeholder(tf.float32, [], "keep")
        folder = save_tf1(tmp_path / "m", {"f": ({"a": x}, {"b": tf.multiply(x, keep, "y")})})
    with pytest.raises(tf2iree.Error, match=r"inputs=\['keep'\]"):
        read(folder)
    assert ends(folder, inputs=["keep"]) == (["keep", "x"], ["y"])


def test_a_signature_that_feeds_copies_of_a_dataset_names_the_dataset(tmp_path):
    with tf1_graph():
        handle = v1.placeholder(tf.string, [], "handle")
        batch = v1.data.Iterator.from_string_handle(handle, tf.float32, [None]).get_next("batch")
        signature = ({"a": tf.identity(batch)}, {"b": tf.negative(batch, "y")})
        folder = save_tf1(tmp_path / "m", {"f": signature})
    with pytest.raises(tf2iree.Error, match=r"inputs=\['batch'\]"):
        read(folder)
    assert ends(folder, inputs=["batch"]) == (["batch"], ["y"])


def test_a_condition_and_a_rate_of_dropout_are_scalars_beside_an_input_of_any_rank(tmp_path):
    with tf1_graph() as graph:
        x, keep = (v1.placeholder(tf.float32, name=name) for name in ("x", "keep"))
        trains = v1.placeholder(tf.bool, name="trains")
        y = tf.matmul(x, WEIGHTS)
        tf.identity(tf.cond(trains, lambda: v1.nn.dropout(y, rate=1 - keep), lambda: y), "y")
    (function,) = describe_model(written(graph, tmp_path)).functions
    shapes = {key: each.shape for (key,), each in function.inputs.items()}
    assert shapes == {"x": None, "keep": (), "trains": ()}


def test_a_tf2_model_is_cut_within_its_functions(tmp_path):
    module = tf.Module()
    module.scale, module.shift, module.calls = tf.Variable(2.0), tf.Variable(5.0), tf.Variable(0)
    module.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1], [3.0]), 1.0)

    @tf.function
    def head(x):
        hidden = tf.multiply(x, module.scale, "hidden")
        return hidden + module.shift * module.table.lookup(module.calls.assign_add(1))

    @tf.function(input_signature=[spec(None, name="x")])
    def serve(x):
        cleaned = tf.numpy_function(np.abs, [x], tf.float32, name="clean")
        return {"y": head(tf.ensure_shape(cleaned, [None], name="cleaned"))}

    folder = saved(module, tmp_path, signatures=serve)
    assert ends(folder, outputs=["hidden"]) == (["x"], ["hidden"])
    assert "tf.PyFunc" not in op_names(read(folder, inputs=["cleaned"]))
    artifact = tf2iree.compile(folder, inputs=["cleaned:0"])
    served = artifact.load().signatures["serving_default"]
    assert_same(served(cleaned=normal(3)), {"y": normal(3) * 2 + 15})
    assert_same(served(cleaned=normal(3)), {"y": normal(3) * 2 + 5})
    assert tf2iree.verify(folder, artifact)
