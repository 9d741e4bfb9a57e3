"""TF1 SavedModels and frozen graphs. All the signatures share one graph and one compilation."""

import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from tf2iree.tf_bridge.sources import describe_model

from .models import (
    Tf1Session,
    assert_same,
    export_names,
    normal,
    read,
    save_tf1,
    spec,
    tf1_graph,
    traced,
    v1,
)

GRAPHS = {}


def graph(function):
    """Registers a function of the placeholders `x`, three floats, and `n`, an integer."""
    GRAPHS[function.__name__] = function


def reference(name, value):
    return v1.Variable(value, name=name, use_resource=False)


@graph
def conditionals_in_a_row_on_one_predicate(x, n):
    y, z = tf.cond(n > 1, lambda: (tf.tanh(x), x * x), lambda: (x, tf.ones([3])))
    return tf.cond(n > 1, lambda: y + z, lambda: y - z)


@graph
def nested_conditionals(x, n):
    return tf.cond(n > 0, lambda: tf.cond(n > 2, lambda: x + 1, lambda: x * 3), lambda: -x)


@graph
def conditional_in_nested_loops(x, n):
    def outer(i, y):
        def inner(j, y):
            return j + 1, tf.cond(tf.equal(j % 2, 0), lambda: y + x, lambda: y * 0.5)

        return i + 1, tf.while_loop(lambda j, _: j <= i, inner, (0, y))[1]

    return tf.while_loop(lambda i, _: i < n, outer, (0, x))[1]


@graph
def loop_in_a_conditional(x, n):
    def loop():
        return tf.while_loop(lambda i, _: i < n, lambda i, y: (i + 1, y * x), (0, x))[1]

    return tf.cond(n > 1, loop, lambda: x)


@graph
def reference_updated_in_one_branch(x, n):
    total = reference("total", normal(3))

    def update():
        with tf.control_dependencies([v1.assign_sub(total, x)]):
            return tf.identity(x)

    with tf.control_dependencies([tf.cond(n > 0, update, lambda: x)]):
        return total.read_value() * 1


@graph
def resource_updated_in_a_loop(x, n):
    total = v1.get_variable("sum", initializer=normal(3), use_resource=True)

    def body(i):
        with tf.control_dependencies([total.assign_add(x)]):
            return [i + 1]

    with tf.control_dependencies(tf.while_loop(lambda i: i < n, body, [0])):
        return total.read_value()


@graph
def scattered_reference(x, n):
    table = reference("table", normal(5))
    return tf.identity(v1.scatter_add(table, [n, 0, n], x))


@graph
def tensor_arrays(x, n):
    rows = tf.map_fn(lambda item: item * x, x)
    return tf.scan(lambda total, row: total * 0.5 + row, rows) + tf.cast(n, tf.float32)


@graph
def growing_tensor_array(x, n):
    array = tf.TensorArray(tf.float32, 0, dynamic_size=True, element_shape=[3])
    _, array = tf.while_loop(lambda i, _: i <= n, lambda i, a: (i + 1, a.write(i, x)), (0, array))
    return array.stack()


@graph
def partitioned_variable(x, n):
    initial = v1.random_normal_initializer(seed=1)
    parts = v1.fixed_size_partitioner(2)
    return x * v1.get_variable("parts", [5, 3], initializer=initial, partitioner=parts)


@graph
def local_variable_set_by_the_init_op(x, n):
    saved = reference("saved", normal(3))
    local = v1.Variable(saved * 2 + 1, collections=[v1.GraphKeys.LOCAL_VARIABLES], name="local")
    return x * local


@graph
def table_set_by_the_init_op(x, n):
    contents = tf.lookup.KeyValueTensorInitializer([3, 0, 9], [0.5, 1.5, 2.5])
    return x * tf.lookup.StaticHashTable(contents, -1.0).lookup(n)


@graph
def placeholder_with_default(x, n):
    is_training = v1.placeholder_with_default(False, [])
    return tf.cond(is_training, lambda: tf.nn.dropout(x, 0.5), lambda: x + 1)


@graph
def assertion(x, n):
    with tf.control_dependencies([v1.assert_less(n, 4, message="too many")]):
        return x * 2


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    with tf1_graph():
        inputs = {"x": v1.placeholder(tf.float32, [3]), "n": v1.placeholder(tf.int32, [])}
        signatures = {name: (inputs, {"y": build(**inputs)}) for name, build in GRAPHS.items()}
        weight = reference("weight", normal(3))
        loss = tf.reduce_sum(tf.square(weight * inputs["x"] - 1))
        step = v1.train.AdamOptimizer(0.1).minimize(loss, var_list=[weight])
        signatures["train"] = (inputs, {"step": step})
        signatures["loss"] = (inputs, {"loss": loss})
        init = tf.group(v1.local_variables_initializer(), v1.tables_initializer())
        folder = save_tf1(tmp_path_factory.mktemp("tf1") / "model", signatures, main_op=init)
    names = [f"signatures/{key}" for key in signatures]
    return tf2iree.compile(folder, exported_names=names).load(), Tf1Session(folder)


@pytest.mark.parametrize("name", GRAPHS)
def test_a_signature_agrees_with_tensorflow(models, name):
    ours, theirs = models
    for n in (3, 0, 1, 2):
        x = normal(3, seed=n)
        assert_same(ours.signatures[name](x=x, n=n), theirs(name, x=x, n=n))


def test_a_signature_can_run_a_training_op(models):
    ours, theirs = models
    inputs = {"x": normal(3), "n": 0}
    for _ in range(3):
        assert ours.signatures["train"](**inputs) == theirs("train", **inputs) == {"step": None}
        assert_same(ours.signatures["loss"](**inputs), theirs("loss", **inputs))


def test_variables_go_by_their_node_names(models):
    assert {"total", "sum", "weight", "weight/Adam"} <= set(models[0].variables)


def test_an_assertion_fails_with_its_message(models):
    with pytest.raises(tf2iree.Error, match="too many"):
        models[0].signatures["assertion"](x=normal(3), n=4)


def test_the_graph_for_serving_is_found_and_others_go_by_their_tags(tmp_path):
    builder = v1.saved_model.Builder(str(tmp_path / "model"))
    for key, tags in {"fit": ["train"], "fast": ["serve", "gpu"], "plain": ["serve"]}.items():
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, [3])
            signatures = {key: v1.saved_model.predict_signature_def({"x": x}, {"y": -x})}
            if key == "fit":
                builder.add_meta_graph_and_variables(session, tags, signatures)
            else:
                builder.add_meta_graph(tags, signatures)
    builder.save()
    assert export_names(read(tmp_path / "model")) == ["signatures/plain"]
    assert export_names(read(tmp_path / "model", tags=["gpu", "serve"])) == ["signatures/fast"]
    with pytest.raises(tf2iree.Error, match=r"no graph has the tags \['tpu'\].*\['train'\]"):
        read(tmp_path / "model", tags=["tpu"])


def test_a_signature_that_lacks_a_feed_is_left_out(tmp_path):
    with tf1_graph():
        x, rate = v1.placeholder(tf.float32, [3]), v1.placeholder(tf.float32, [], name="keep")
        signatures = {"bad": ({"x": x}, {"y": x * rate}), "good": ({"x": x}, {"y": -x})}
        folder = save_tf1(tmp_path / "model", signatures)
    with pytest.warns(UserWarning, match="'signatures/bad' is left out.*placeholder 'keep'"):
        assert export_names(read(folder)) == ["signatures/good"]
    with pytest.raises(tf2iree.Error, match="placeholder 'keep'"):
        read(folder, exported_names=["signatures/good", "signatures/bad"])


def test_a_signature_may_give_only_its_tensors_names(tmp_path):
    with tf1_graph(), v1.Session() as session:
        y = -v1.placeholder(tf.float32, [None, 3], name="x")
        signature = v1.saved_model.build_signature_def(
            {"x": v1.TensorInfo(name="x:0", dtype=y.dtype.as_datatype_enum)},
            {"y": v1.TensorInfo(name=y.name)},
        )
        builder = v1.saved_model.Builder(str(tmp_path / "model"))
        builder._validate_signature_def_map = lambda _: None
        builder.add_meta_graph_and_variables(session, ["serve"], {"bare": signature})
        builder.save()
    (function,) = describe_model(tmp_path / "model").functions
    assert [str(each) for each in function.inputs.values()] == ["float32[?, 3]"]
    assert [each.dtype for each in function.results.values()] == ["float32"]


def test_the_gradient_of_a_loop_is_refused(tmp_path):
    with tf1_graph():
        x = v1.placeholder(tf.float32, [3])
        y = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, tf.tanh(y)), (0, x))[1]
        folder = save_tf1(tmp_path / "model", {"slope": ({"x": x}, {"y": tf.gradients(y, x)[0]})})
    with pytest.raises(tf2iree.Error, match="the gradient of a TF1 loop"):
        tf2iree.compile(folder)


def test_a_tf1_model_keeps_its_control_flow_within_a_tf2_function(tmp_path):
    with tf1_graph():
        x = v1.placeholder(tf.float32, [3])
        total = v1.get_variable("total", initializer=normal(3), use_resource=True)
        y = tf.cond(x[0] > 0, lambda: total.assign_add(x) * 1, lambda: total * 1)
        outputs = {"y": tf.map_fn(lambda item: item * y, x)}
        folder = save_tf1(tmp_path / "model", {"step": ({"x": x}, outputs)})
    outer = tf.Module()
    outer.old = tf.saved_model.load(str(folder))
    outer.step = traced(spec(3))(lambda x: outer.old.signatures["step"](x=x))
    ours = tf2iree.compile(outer, exported_names=["step"]).load()
    for x in np.float32([[-1, 2, 3], [1, 2, 3], [-1, 2, 3]]):
        assert_same(ours.step(x), outer.step(x))


def test_an_update_behind_a_switch_with_no_merge_is_refused(tmp_path):
    with tf1_graph():
        x = v1.placeholder(tf.float32, [3])
        y = tf.cond(x[1] > 0, lambda: -x, lambda: x)
        _, if_true = tf.raw_ops.Switch(data=y, pred=x[0] > 0)
        update = v1.assign_add(reference("v", normal(3)), if_true)
        folder = save_tf1(tmp_path / "model", {"step": ({"x": x}, {"update": update.op})})
    with pytest.raises(tf2iree.Error, match="form no loop or conditional"):
        read(folder)


def test_a_frozen_tf2_function_has_its_control_flow_back(tmp_path):
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    weight = tf.Variable(normal(3))

    @tf.function
    def function(x, n):
        for i in tf.range(n):
            x = x * weight if i % 2 == 0 else x + 1
        return tf.switch_case(n, [lambda: x, lambda: -x, lambda: x * x])

    concrete = function.get_concrete_function(tf.TensorSpec([3]), tf.TensorSpec([], tf.int32))
    frozen = convert_variables_to_constants_v2(concrete).graph.as_graph_def()
    assert "Merge" in {node.op for node in frozen.node}
    (tmp_path / "frozen.pb").write_bytes(frozen.SerializeToString())
    serve = tf2iree.compile(tmp_path / "frozen.pb", outputs=["Identity"]).load()
    for n in np.arange(4, dtype=np.int32):
        result = serve.signatures["serving_default"](x=normal(3), n=n)
        assert_same(result, {"Identity": concrete(tf.constant(normal(3)), tf.constant(n))})
