"""Ragged and sparse arguments and results."""

import types

import numpy as np
import pytest
import tensorflow as tf

import tf2iree

NESTED = tf.ragged.constant([[[1, 2], []], [], [[3]]], row_splits_dtype=tf.int32)
SPARSE = tf.SparseTensor([[0, 1], [2, 3]], [1.5, 2.5], [3, 4])
ROWS = {"values": [1.0, 2.0, 3.0], "row_splits": [0, 2, 2, 3]}
ENTRIES = {"indices": [[0, 1]], "values": [1.0], "dense_shape": [2, 4]}


def traced(function, *specs):
    return tf.function(function, input_signature=specs, autograph=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, rows = tf.Module(), tf.RaggedTensorSpec([None, None])
    root.totals = traced(lambda x: tf.reduce_sum(x, 1), rows)
    root.nested = traced(
        lambda x, gain: {"scaled": x * gain, "rows": x.nrows()},
        tf.RaggedTensorSpec([None, None, None], tf.int32, 2, tf.int32),
        tf.TensorSpec([], tf.int32),
    )
    root.pairs = traced(lambda x: x.values, tf.RaggedTensorSpec([None, 2, None]))
    root.sparse = traced(lambda x: (x * 2, tf.sparse.to_dense(x)), tf.SparseTensorSpec([None, 4]))
    signature = traced(lambda x: {"doubled": x * 2}, rows)
    folder = tmp_path_factory.mktemp("composites")
    tf.saved_model.save(root, str(folder / "saved"), signatures=signature)
    tf2iree.compile(folder / "saved").save(folder / "model.vmfb")
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return tf2iree.load(folder / "model.vmfb")


@pytest.mark.parametrize(
    "rows", [ROWS, types.SimpleNamespace(**ROWS), tf.RaggedTensor.from_row_splits(**ROWS)]
)
def test_a_ragged_argument_is_anything_with_its_components(rows, model):
    assert model.totals(rows).tolist() == [3, 0, 3]


def test_a_ragged_result_has_a_tuple_for_each_level_and_can_be_passed_on(model):
    result = model.nested(model.nested(NESTED, 2)["scaled"], 5)
    inner, outer = result["scaled"]
    assert (result["rows"], outer.dtype) == (3, np.int32)
    assert outer.tolist() == [0, 2, 2, 3]
    assert (inner.values.tolist(), inner.row_splits.tolist()) == ([10, 20, 30], [0, 2, 2, 3])


def test_a_sparse_tensor_goes_in_and_out(model):
    doubled, dense = model.sparse(SPARSE)
    np.testing.assert_array_equal(dense, tf.sparse.to_dense(SPARSE))
    np.testing.assert_array_equal(tf.sparse.to_dense(tf.SparseTensor(*doubled)), dense * 2)


def test_a_function_shows_the_sizes_that_its_components_do_not(model):
    assert "x: SparseTensor[?,4](indices=int64[?, 2], values=float32[?]," in repr(model.sparse)


@pytest.mark.parametrize(
    ("function", "value", "words"),
    [
        ("totals", [[1.0], []], "must be a RaggedTensor, or a dict with the keys"),
        ("totals", SPARSE, "not a SparseTensor"),
        ("totals", {**ROWS, "values": [[1.0]]}, r"x.values must be float32\[\?\]"),
        *(
            ("totals", {**ROWS, "row_splits": splits}, "must rise from 0 to .* 3")
            for splits in ([], [1, 3], [0, 4], [0, 3, 2, 3])
        ),
        ("pairs", {"values": ROWS, "row_splits": [0, 2, 4]}, "row_splits of x must rise"),
        ("pairs", {"values": ROWS, "row_splits": [0, 2, 3]}, "must have the length 2"),
        ("sparse", {**ENTRIES, "values": [1.0, 2.0]}, r"indices of x must have the shape \[2, 2\]"),
        ("sparse", {**ENTRIES, "dense_shape": [2, 5]}, r"must be \[\?, 4\], not \[2, 5\]"),
        ("sparse", {**ENTRIES, "dense_shape": [-1, 4]}, "dense_shape of x must be"),
    ],
)
def test_components_that_do_not_fit_together_are_refused(function, value, words, model):
    with pytest.raises(tf2iree.Error, match=words):
        model[function](value)


def test_the_command_takes_components_by_name(folder, cli):
    inputs = ["--input=x.values=[1, 2, 4]", "--input=x.row_splits=[0, 3]"]
    assert "[7.]" in cli("run", folder / "model.vmfb", "--function=totals", *inputs).out


def test_verify_generates_composites_and_takes_those_of_tensorflow(folder):
    given = {"nested": [(NESTED, 3)], "sparse": [(SPARSE,)]}
    assert tf2iree.verify(folder / "saved", folder / "model.vmfb", inputs=given)
    report = tf2iree.verify(folder / "saved", folder / "model.vmfb")
    # A signature takes the components as plain tensors, so nothing says how they fit.
    checks = [each for each in report.checks if not each.call.startswith("signatures")]
    assert len(checks) == 12
    assert all(each.passed for each in checks), report


def test_a_tf1_signature_takes_components_and_gives_composites(tmp_path):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        inputs = {"s": v1.sparse_placeholder(tf.float32, [None, 4])}
        inputs["r"] = v1.ragged.placeholder(tf.float32, 1, [])
        outputs = {"r": inputs["r"] + 1, "s": tf.sparse.transpose(inputs["s"])}
        v1.saved_model.simple_save(session, str(tmp_path / "saved"), inputs, outputs)
    feeds = {f"s_{field}": getattr(SPARSE, field) for field in ENTRIES}
    feeds |= {"r_component_0": tf.ones(3), "r_component_1": tf.constant([0, 1, 3], tf.int64)}
    theirs = tf.saved_model.load(str(tmp_path / "saved")).signatures["serving_default"](**feeds)
    ours = tf2iree.compile(tmp_path / "saved").load().signatures["serving_default"](**feeds)
    assert ours.keys() == theirs.keys()
    for key, composite in ours.items():
        for field, array in composite._asdict().items():
            np.testing.assert_array_equal(array, getattr(theirs[key], field), strict=True)
