"""Runs the table against TensorFlow. The selected cases of a family share one compilation."""

import collections
import functools
import warnings
import zlib

import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from tf2iree.support.dtypes import as_array

from .table import families

TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2, "float64": 1e-11, "complex128": 1e-11}

CASES = {}
for family, cases in families().items():
    seen = collections.Counter()
    for case in cases:
        seen[case.name] += 1
        for variant in case.variants:
            CASES[f"{family}-{case.name}-{seen[case.name]}-{variant}"] = family, case, variant


def signature(case, variant):
    if variant == "constant":
        return []
    hidden = case.unknown_axes or [range(x.ndim) for x in case.inputs]
    return [
        tf.TensorSpec(
            [
                None if variant == "unknown" and n in axes else size
                for n, size in enumerate(x.shape)
            ],
            x.dtype,
        )
        for x, axes in zip(case.inputs, hidden, strict=True)
    ]


def traced(case, variant):
    constants = case.inputs if variant == "constant" else ()
    return tf.function(
        lambda *inputs: case.function(*inputs, *map(tf.constant, constants)),
        input_signature=signature(case, variant),
        autograph=False,
    )


def fitting(case, variant, calls):
    specs = signature(case, variant)
    return [
        inputs
        for inputs in (calls if specs else ())
        if all(s.shape.is_compatible_with(x.shape) for s, x in zip(specs, inputs, strict=True))
    ]


@pytest.fixture(scope="module")
def compiled(request):
    target = request.config.getoption("--target")
    selected = [item.callspec.id for item in request.session.items if item.function is test_op]

    @functools.cache
    def compile_family(family):
        module, names = tf.Module(), {}
        for key in selected:
            if CASES[key][0] == family:
                names[key] = key.replace("-", "_")
                setattr(module, names[key], traced(*CASES[key][1:]))
        try:
            with warnings.catch_warnings(record=True) as skipped:
                warnings.simplefilter("always")
                artifact = tf2iree.compile(module, target)
            return artifact.load(threads=1 if target == "cpu" else None), names, skipped
        except tf2iree.Error as error:
            return error, names, []

    def function(key):
        model, names, skipped = compile_family(CASES[key][0])
        if isinstance(model, Exception):
            pytest.fail(str(model), pytrace=False)
        for warning in skipped:
            assert f"'{names[key]}'" not in str(warning.message), warning.message
        return getattr(model, names[key])

    return function


def assert_agrees(actual, expected, case):
    actual, expected = tf.nest.flatten(actual), tf.nest.flatten(expected)
    assert len(actual) == len(expected)
    for ours, theirs in zip(map(as_array, actual), map(as_array, expected), strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if theirs.dtype.kind in "biuO":
            np.testing.assert_array_equal(ours, theirs)
            continue
        usual = TOLERANCES.get(theirs.dtype.name)
        rtol = usual or 1e-4 if case.rtol is None else case.rtol
        atol = usual or 1e-5 if case.atol is None else case.atol
        wide = np.complex128 if theirs.dtype.kind == "c" else np.float64
        np.testing.assert_allclose(ours.astype(wide), theirs.astype(wide), rtol, atol)


def marked(key):
    """Known sizes are the easier twin of unknown ones, so a quarter of those stand for the rest."""
    _, case, variant = CASES[key]
    can_wait = variant == "known" and "unknown" in case.variants and zlib.crc32(key.encode()) % 4
    return pytest.param(key, marks=[pytest.mark.thorough] if can_wait else [])


@pytest.mark.parametrize("key", list(map(marked, CASES)))
def test_op(key, compiled):
    _, case, variant = CASES[key]
    function = compiled(key)

    def tensorflow(inputs):
        result = (case.reference or case.function)(*map(tf.constant, inputs))
        return [] if result is None else result

    def ours(inputs):
        result = function(*inputs)
        return [] if result is None else result

    if variant == "constant":
        assert_agrees(ours(()), tensorflow(case.inputs), case)
    for inputs in fitting(case, variant, case.failing_inputs):
        with pytest.raises((tf.errors.OpError, ValueError)):
            tensorflow(inputs)
        with pytest.raises(tf2iree.Error):
            function(*inputs)
    for inputs in [case.inputs, *fitting(case, variant, case.more_inputs)] * (
        variant != "constant"
    ):
        assert_agrees(ours(inputs), tensorflow(inputs), case)
