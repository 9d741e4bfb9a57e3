"""Ops with no rule. The tests take rules away, so that they outlast any new ones."""

import numpy as np
import pytest
import tensorflow as tf
from frontend.models import assert_same, normal, spec, traced

import tf2iree
from tf2iree.passes.lower import registry

WITHOUT_RULES = ("Zeta", "LRN", "DynamicStitch", "Cholesky", "Invert", "StatelessRandomNormalV2")


@pytest.fixture(autouse=True)
def _fewer_rules(monkeypatch):
    kept = {name: rule for name, rule in registry.rules().items() if name not in WITHOUT_RULES}
    monkeypatch.setattr(registry, "_RULES", kept)


def test_xla_stands_in_for_attributes_lists_unsigned_types_and_loops():
    @traced(spec(1, 2, 2, 3), spec(3, dtype=tf.uint8), spec(dtype=tf.int32))
    def function(x, bits, count):
        def body(i, y):
            return i + 1, tf.math.zeta(y * y + 2, 1.5)

        return (
            tf.nn.local_response_normalization(x, 1, 2.0, 0.5, 0.75),
            tf.dynamic_stitch([[2, 0], [1]], [x[0, 0], x[0, 1, :1]]),
            tf.bitwise.invert(bits),
            tf.while_loop(lambda i, _: i < count, body, (0, x))[1],
        )

    inputs = normal(1, 2, 2, 3), np.array([0, 7, 200], np.uint8), 2
    assert_same(tf2iree.compile(function).load()(*inputs), function(*inputs))


def test_a_stablehlo_module_in_the_graph_is_compiled():
    """jax2tf saves a whole model as one such op."""
    from tensorflow.compiler.mlir.stablehlo import stablehlo
    from tensorflow.compiler.tf2xla.python import xla

    text = """func.func public @main(%x: tensor<3xf32>) -> tensor<3xf32> {
      %y = stablehlo.sine %x : tensor<3xf32>
      return %y : tensor<3xf32>
    }"""
    module = stablehlo.serialize_portable_artifact_str(text, stablehlo.get_minimum_version())

    @traced(spec(3))
    def function(x):
        types = {"Tout": [tf.float32], "Sout": [[3]]}
        return xla.call_module([x], version=9, module=module, platforms=["CPU"], **types)[0]

    assert_same(tf2iree.compile(function).load()(normal(3)), np.sin(normal(3)))


@pytest.mark.parametrize(
    ("function", "shape", "reason"),
    [
        (lambda x: tf.math.zeta(x, x), [None], "if `shapes` fixes all sizes"),
        (lambda x: tf.linalg.cholesky(x), [2, 2], "IREE cannot convert stablehlo.cholesky"),
        (lambda x: x * tf.random.stateless_normal([2], [1, 2]), [2], "not TensorFlow's"),
    ],
)
def test_a_refusal_says_why_xla_does_not_stand_in(function, shape, reason):
    with pytest.raises(tf2iree.Error, match=f"no rule.*{reason}"):
        tf2iree.compile(traced(spec(*shape))(function))
