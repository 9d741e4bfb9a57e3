"""Files in the layout of Keras 1.2 answer as its formulas say."""

import json

import h5py
import numpy as np
import pytest
import tensorflow as tf
from frontend.models import assert_same, normal

import tf2iree
from tf2iree.tf_bridge.keras_file import load_keras_file


def entry(kind, name, shape=None, **options):
    first = {"batch_input_shape": [None, *shape], "input_dtype": "float32"} if shape else {}
    return {"class_name": kind, "config": {"name": name, "trainable": True, **first, **options}}


def dense(name, units, shape=None):
    old = {"init": "glorot_uniform", "W_regularizer": None, "bias": True, "input_dim": None}
    return entry("Dense", name, shape, output_dim=units, activation="linear", **old)


def written(folder, entries, weights, ending=":0"):
    """`weights` has each layer's arrays. Only the names of TensorFlow's end in `:0`."""
    with h5py.File(folder / "model.h5", "w") as file:
        config = json.dumps({"class_name": "Sequential", "config": entries})
        file.attrs.update(keras_version="1.2.2", model_config=config)
        layers = file.create_group("model_weights")
        layers.attrs["layer_names"] = np.array(list(weights), "S")
        for name, arrays in weights.items():
            named = {f"{name}_{index}{ending}": each for index, each in enumerate(arrays)}
            group = layers.create_group(name)
            group.update(named)
            group.attrs["weight_names"] = np.array(list(named), "S")
    return folder / "model.h5"


def convolution(shape, ordering, border="valid"):
    sizes = {"nb_filter": 2, "nb_row": 2, "nb_col": 3, "subsample": [1, 1]}
    return entry("Convolution2D", "conv", shape, dim_ordering=ordering, border_mode=border, **sizes)


def test_a_convolution_has_its_old_options(tmp_path):
    kernel, bias, x = normal(2, 3, 4, 2), normal(2), normal(1, 5, 6, 4)
    path = written(tmp_path, [convolution([5, 6, 4], "tf", "same")], {"conv": [kernel, bias]})
    assert_same(load_keras_file(path)(x), tf.nn.conv2d(x, kernel, 1, "SAME") + bias)


def test_filters_of_theano_are_turned_and_flipped(tmp_path):
    kernel, bias, x = normal(2, 4, 2, 3), normal(2), normal(1, 4, 2, 3)
    path = written(tmp_path, [convolution([4, 2, 3], "th")], {"conv": [kernel, bias]}, ending="")
    expected = np.einsum("bchw,fchw->bf", x, kernel[..., ::-1, ::-1]) + bias
    assert_same(tf2iree.compile(path).load()(x), expected[..., None, None])


def test_the_gates_of_an_lstm_are_stored_apart(tmp_path):
    gates = {
        gate: [normal(2, 3, seed=seed), normal(3, 3, seed=seed), normal(3, seed=seed)]
        for seed, gate in enumerate("icfo")
    }
    options = {"output_dim": 3, "inner_activation": "hard_sigmoid", "consume_less": "cpu"}
    weights = {"lstm": [each for arrays in gates.values() for each in arrays]}
    path = written(tmp_path, [entry("LSTM", "lstm", [4, 2], **options)], weights)
    x = normal(1, 4, 2)
    hidden = cell = np.zeros([1, 3], np.float32)
    for step in x.swapaxes(0, 1):
        sums = {gate: step @ w + hidden @ u + b for gate, (w, u, b) in gates.items()}
        enters, stays, leaves = (np.clip(sums[gate] / 5 + 0.5, 0, 1) for gate in "ifo")
        cell = stays * cell + enters * np.tanh(sums["c"])
        hidden = leaves * np.tanh(cell)
    assert_same(load_keras_file(path)(x), hidden)


def merge(mode, **options):
    branches = [{"class_name": "Sequential", "config": [dense(x, 2, [3])]} for x in "ab"]
    return entry("Merge", "merge", layers=branches, mode=mode, **options)


def test_merged_branches_and_a_layer_that_keras_2_dropped(tmp_path):
    a, b = ([normal(3, 2, seed=seed), normal(2, seed=seed)] for seed in (0, 1))
    kernels, biases = normal(4, 2, 5), normal(4, 5)
    maxout = entry("MaxoutDense", "maxout", output_dim=5, nb_feature=4)
    path = written(tmp_path, [merge("mul"), maxout], {"merge": a + b, "maxout": [kernels, biases]})
    x, y = normal(2, 1, 3)
    product = (x @ a[0] + a[1]) * (y @ b[0] + b[1])
    assert_same(load_keras_file(path)([x, y]), (product @ kernels + biases[:, None]).max(0))


@pytest.mark.parametrize(
    ("layer", "arrays", "message"),
    [
        (
            entry("Lambda", "x", [3], function="", function_type="lambda"),
            [],
            "'x' that stores Python",
        ),
        (merge("code", mode_type="lambda"), [], "'merge' that stores Python"),
        (entry("Fancy", "x", [3]), [], "'x' that needs 'Fancy'"),
        (entry("BatchNormalization", "x", [3], mode=2), [], "'x' that has mode=2"),
        (convolution([4, 4, 1], "tf", "full"), [], "'conv' that pads as Theano does"),
        (dense("x", 2, [3]), [normal(2, 3), normal(2)], r"shapes \[\(2, 3\), \(2,\)\] for .*'x'"),
        (dense("x", 2, [3]), [normal(3, 2), normal(2), normal(2)], "more weights than"),
    ],
)
def test_what_cannot_be_translated_is_refused(tmp_path, layer, arrays, message):
    with pytest.raises(tf2iree.Error, match=message):
        load_keras_file(written(tmp_path, [layer], {"x": arrays}))
