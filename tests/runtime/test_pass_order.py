"""The export passes work before the lowering as well as after it."""

import pytest
import tensorflow as tf

import tf2iree

from .conftest import spec, traced

ADOPT, LOWER = "iree-tf-saved-model-adopt-exports", "tf-lower-to-linalg"


@pytest.mark.parametrize("steps", [(ADOPT, LOWER), (LOWER, ADOPT)], ids=["adopt", "lower"])
def test_either_order_gives_the_same_model(steps):
    module = tf.Module()
    module.total = tf.Variable([250, 1], dtype=tf.uint8)
    module.add = module.plus = traced(lambda x: module.total.assign_add(x), spec(2, dtype="uint8"))
    module.repeat = traced(
        lambda n: module.total.assign(tf.fill([n], module.total[1])), spec(dtype="int32")
    )
    model = tf2iree.compile(module, pipeline=["tf-simplify", *steps]).load()

    assert model.add([3, 1]).tolist() == [253, 2]
    assert model.plus([4, 1]).tolist() == [1, 3]
    with pytest.raises(tf2iree.Error, match="'repeat' failed"):
        model.repeat(3)
    assert model.total.numpy().tolist() == [1, 3]
    assert model.repeat(2).tolist() == [3, 3]
