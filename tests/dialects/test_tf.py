"""The builders of `tf` ops, and the definitions behind them."""

from importlib import resources

import numpy as np
import pytest
import tensorflow

import tf2iree
from tf2iree import ir
from tf2iree.dialects import tf
from tf2iree.tf_bridge import op_definitions

X = np.float32([[3, -1, 2], [0, 5, 4]])


def compiled_with(build):
    """A function of `X`, whose ReLU gives way to what `build` makes of its operand."""

    class Replace(tf2iree.RewritePass):
        name = "replace"
        patterns = (ir.pattern("tf.Relu")(lambda op, r: r.replace(op, build(op.operands[0]))),)

    relu = tensorflow.function(
        tensorflow.nn.relu, [tensorflow.TensorSpec([None, 3])], autograph=False
    )
    pipeline = tf2iree.PassManager("tf-to-iree").insert_after("simplify", Replace())
    return tf2iree.compile(relu, pipeline=pipeline).load()


def test_the_definitions_are_those_of_the_installed_tensorflow():
    stored = resources.files("tf2iree.dialects.tf").joinpath("op_definitions.json")
    assert stored.read_text(encoding="utf-8") == op_definitions.generate(), op_definitions.__doc__


def test_builders_take_numbers_lists_and_dtypes_and_fill_in_the_rest():
    def build(x):
        top, places = tf.TopKV2(x, 2)
        first, _ = tf.Split(1, tf.Cast(places, DstT=np.float32), num_split=2)
        joined = tf.ConcatV2([tf.Mul(top, 2), first], -1)
        return tf.AddV2(joined, tf.StridedSlice(x, [0], [1], [1]))

    assert compiled_with(build)(X).tolist() == [[9, 3, 2], [13, 7, 3]]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: tf.MatMul(x), r"takes \(a, b\)"),
        (lambda x: tf.Cast(x), "needs the attribute 'DstT'"),
        (lambda x: tf.AddV2(x, tf.constant(1)), "'x' is f32, so 'y' cannot be i32"),
        (lambda x: tf.Sum(x, 0, keep_dims="yes"), "'keep_dims' takes bool"),
        (lambda x: tf.Split(0.5, x, num_split=1), "0.5 is not of dtype int32"),
        (lambda x: tf.Mul(x, "two"), "made of numbers"),
    ],
)
def test_a_wrong_call_of_a_builder_is_refused(build, message):
    with pytest.raises(tf2iree.CompileError, match=message):
        compiled_with(build)
