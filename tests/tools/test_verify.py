import math

import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from tf2iree.tools.comparison import compare

pytestmark = pytest.mark.usefixtures("scratch_registry")


class Account(tf.Module):
    def __init__(self):
        self.total = tf.Variable(0.0)
        self.table = tf.Variable(tf.range(3.0))

    @tf.function(input_signature=[{"amounts": tf.TensorSpec([None])}])
    def deposit(self, batch):
        self.total.assign(self.total + tf.reduce_sum(tf.tanh(batch["amounts"], name="squash")))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)])
    def look_up(self, rows):
        return tf.gather(self.table, rows) * self.total


@pytest.fixture(scope="module")
def account(tmp_path_factory):
    path = tmp_path_factory.mktemp("account")
    tf.saved_model.save(Account(), str(path), signatures={})
    return path, tf2iree.compile(path)


def test_it_follows_variables_and_finds_inputs_that_tensorflow_takes(account):
    report = tf2iree.verify(*account)
    assert report, report
    calls = [
        f"{name}[{size}])" for size in (1, 3, 2) for name in ("deposit(float32", "look_up(int32")
    ]
    assert [each.call for each in report.checks] == calls
    assert max(each.error for each in report.checks) < 1e-6


def test_a_wrong_rule_is_traced_to_its_layer(dense_model, tmp_path, cli):
    plugin = tmp_path / "wrong.py"
    plugin.write_text("import tf2iree\ntf2iree.rule('Relu', override=True)(lambda x: x)")
    outcome = cli("verify", dense_model, "--function=serve", "--load-plugin", plugin)
    assert outcome.status == 1
    assert "the first layer that differs is network/hidden/Relu (Relu)" in outcome.out
    assert outcome.out.endswith("failed 3 of 3 checks.\n")


def test_a_wrong_variable_is_blamed_on_the_call_that_wrote_it(account):
    tf2iree.rule("Tanh", override=True)(lambda x: x)
    first, *_ = checks = tf2iree.verify(account[0]).checks
    assert [each.passed for each in checks] == [False, True] * 3
    assert first.remark.startswith("variable 'total' differs: it has 0.63")
    assert first.layer == "squash (Tanh)"


def test_the_users_own_inputs(account, tmp_path, cli):
    inputs = {"deposit": [({"amounts": [1, 2]},)], "look_up": [{"rows": [2]}, ([],)]}
    report = tf2iree.verify(*account, inputs=inputs)
    assert (bool(report), len(report.checks)) == (True, 3)
    account[1].save(tmp_path / "model.vmfb")
    command = ["verify", account[0], tmp_path / "model.vmfb", "--function=look_up", "--input"]
    assert cli(*command, "[0, 2]").out.startswith("ok   look_up(int32[2])")
    assert "error: TensorFlow refuses the inputs" in cli(*command, "[3]").err


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"lookup": [([0],)]}, "did you mean 'look_up'"),
        ({"look_up": np.zeros(2)}, "a list of calls"),
        ({"look_up": [([[0]],)]}, "do not fit"),
        (np.zeros(2), "a list of calls"),
        ({}, "no calls to check"),
    ],
)
def test_bad_inputs(account, inputs, message):
    with pytest.raises(tf2iree.Error, match=message):
        tf2iree.verify(*account, inputs=inputs)


@pytest.mark.parametrize("tolerance", ["1e-3", -1, math.nan])
def test_a_bad_tolerance(account, tolerance):
    with pytest.raises(tf2iree.Error, match="tolerance must be a number"):
        tf2iree.verify(*account, tolerance=tolerance)


def test_the_artifact_of_another_model_fails(account, dense_model):
    with pytest.raises(tf2iree.Error, match="has no function 'deposit'"):
        tf2iree.verify(dense_model, account[1])


def test_what_cannot_be_checked_is_said():
    tf.random.set_seed(None)  # With a seed, we would give TensorFlow's very numbers.
    module = tf.Module()
    vector = [tf.TensorSpec([None])]
    module.noisy = tf.function(lambda x: x + tf.random.uniform(tf.shape(x)), input_signature=vector)
    module.picky = tf.function(lambda x: tf.reshape(x, [5, -1]), input_signature=vector)
    *noisy, picky = tf2iree.verify(module).checks
    assert len(noisy) == 3
    assert {(each.passed, each.error) for each in noisy} == {(True, None)}
    assert "random" in noisy[0].remark
    assert (picky.passed, picky.call) == (False, "picky")
    assert "give inputs of your own" in picky.remark


def test_a_random_result_does_not_excuse_a_wrong_one():
    def pair(x):
        return {"coin": tf.random.uniform([]) < 0.5, "noise": tf.random.normal([]), "y": tf.tanh(x)}

    tf.random.set_seed(None)
    tf2iree.rule("Tanh", override=True)(lambda x: x)
    checks = tf2iree.verify(tf.function(pair, [tf.TensorSpec([None])], autograph=False)).checks
    assert [each.remark[:19] for each in checks if not each.passed] == ["result['y'] differs"] * 3


def test_a_frozen_graph(tmp_path):
    with tf.Graph().as_default() as graph:
        tf.exp(tf.compat.v1.placeholder(tf.float32, [None, 2], name="x"), name="y")
    (tmp_path / "frozen.pb").write_bytes(graph.as_graph_def().SerializeToString())
    assert [each.passed for each in tf2iree.verify(tmp_path / "frozen.pb").checks] == [True] * 3


@pytest.mark.parametrize(
    ("actual", "expected", "error"),
    [
        ([1.0, 10.5], [1.0, 10.0], 0.05),
        ([math.nan, math.inf], [math.nan, math.inf], 0),
        ([1.0, math.nan], [1.0, 2.0], math.inf),
        ([1.0, 2.0], [1.0, math.inf], math.inf),
        ([2**60 + 1], [2**60], np.finfo(float).eps),
        ([1.0], [[1.0]], math.inf),
        ([1], [1.0], math.inf),
        (1j, 1j, 0),
        ([], [], 0),
    ],
)
def test_comparison(actual, expected, error):
    difference = compare(np.array(actual), np.array(expected), None)
    assert (difference.error, difference.is_acceptable) == (error, error == 0)
