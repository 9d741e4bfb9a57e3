"""Ops that TensorFlow runs only in a graph that says it is old, and so not in the table."""

import inspect

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

import tf2iree
from tf2iree.passes.lower.registry import rules

from .table import Random

r = Random()
SQUARE, IMAGES = r.normal(2, 3, 3), r.normal(2, 3, 4, 2)
VOLUME, FILTER = r.normal(1, 3, 3, 3, 2), r.normal(2, 2, 2, 2, 1)
MEAN, VARIANCE, BETA, GAMMA = r.uniform(0.5, 2, 4, 2)
CONV = {"strides": [1] * 5, "padding": "SAME"}
NORMS = [{"variance_epsilon": 0.01, "scale_after_normalization": each} for each in (True, False)]
LEVELS = {"num_bits": 4, "range_given": True, "input_min": -1.0, "input_max": 2.0}

CASES = [
    *(
        ("BatchNormWithGlobalNormalization", [IMAGES, MEAN, VARIANCE, BETA, GAMMA], n)
        for n in NORMS
    ),
    *(
        ("BatchNormWithGlobalNormalizationGrad", [IMAGES, MEAN, VARIANCE, GAMMA, IMAGES[::-1]], n)
        for n in NORMS
    ),
    ("TopK", [SQUARE[0]], {"k": 2}),
    ("AdjustContrast", [r.integers(0, 256, 1, 3, 4, 3, dtype=np.uint8), 1.7, 20.0, 200.0], {}),
    ("QuantizeAndDequantize", [IMAGES], LEVELS),
    ("MatrixExponential", [SQUARE * np.float32([0.01, -2])[:, None, None]], {}),
    ("SelfAdjointEig", [SQUARE], {}),
    ("Conv3DBackpropInput", [VOLUME, FILTER, VOLUME[..., :1]], CONV),
    ("Conv3DBackpropFilter", [VOLUME, FILTER, VOLUME[..., :1]], CONV),
]
"""The op, its operands and its attributes. The first operand is fed, with an unknown batch."""

RENAMED = [
    *("Cholesky", "CholeskyGrad", "SelfAdjointEig", "SelfAdjointEigV2", "Svd"),
    *(f"Matrix{name}" for name in ("Determinant", "Inverse", "Solve", "SolveLs")),
    *(f"Matrix{name}" for name in ("TriangularSolve", "BandPart", "Diag", "DiagPart", "SetDiag")),
    *(f"{way}FFT{rank}" for way in ("", "I") for rank in ("", "2D", "3D")),
]
"""These had `Batch` before their names."""

REMOVED = sorted({name for name, *_ in CASES} | {f"Batch{name}" for name in RENAMED})


def old_graph(replacements):
    """The graph of all cases, and the names of each one's results."""
    fetches = []
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.compat.v1.GraphDef(versions={"producer": 1}))
        for number, (op_type, (first, *others), attributes) in enumerate(CASES):
            x = tf.compat.v1.placeholder(first.dtype, [None, *first.shape[1:]], f"x{number}")
            create = getattr(tf.raw_ops, replacements.get(op_type, op_type))
            operands = dict(zip(inspect.signature(create).parameters, (x, *others), strict=False))
            outputs = tf.nest.flatten(create(**operands, **attributes))
            if op_type == "SelfAdjointEig":  # The vectors' signs are not defined.
                outputs = [outputs[0][:, 0], abs(outputs[0])]
            fetches.append([tf.identity(each).op.name for each in outputs])
    return graph, fetches


@pytest.fixture(scope="module")
def results(tmp_path_factory, request):
    """For each case, our results and TensorFlow's."""
    feeds = {f"x{number}": operands[0] for number, (_, operands, _) in enumerate(CASES)}
    graph, fetches = old_graph({"TopK": "TopKV2"})  # TensorFlow cannot create its old kernel.
    with tf.compat.v1.Session(graph=graph) as session:
        tensors = [[f"{name}:0" for name in names] for names in fetches]
        expected = session.run(tensors, {f"{name}:0": x for name, x in feeds.items()})
    graph, fetches = old_graph({})
    path = tmp_path_factory.mktemp("removed") / "old.pb"
    path.write_bytes(graph.as_graph_def().SerializeToString())
    model = tf2iree.compile(path, request.config.getoption("--target")).load()
    actual = model.signatures["serving_default"](**feeds)
    return list(zip(([actual[name] for name in names] for names in fetches), expected, strict=True))


@pytest.mark.parametrize("number", range(len(CASES)), ids=[name for name, *_ in CASES])
def test_a_removed_op_agrees_with_tensorflow(number, results):
    for ours, theirs in zip(*results[number], strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize("name", RENAMED)
def test_a_renamed_op_has_the_operands_and_the_rule_of_its_successor(name):
    def form(definition):
        options = [(a.name, a.default_value) for a in definition.attr if a.type != "type"]
        return [a.name for a in (*definition.input_arg, *definition.output_arg)], options

    assert form(op_def_registry.get(f"Batch{name}")) == form(op_def_registry.get(name))
    assert rules()[f"Batch{name}"].function is rules()[name].function
