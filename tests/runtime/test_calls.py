"""Calls convert, choose and answer as TensorFlow's do."""

import numpy as np
import pytest
import tensorflow as tf

import tf2iree

from .conftest import DTYPES, Pair, f32

X = f32(1, -2)
BATCH = {"in": [X, (f32(5, 7),)]}
READ_ONLY = np.broadcast_to(f32(3, 4), (2, 2))

CALLS = {
    "call": lambda m: m.__call__(f32(1, 2)[None]),
    "no rows": lambda m: m.__call__(np.zeros((0, 2))),
    "read-only": lambda m: m.__call__(READ_ONLY),
    "transposed": lambda m: m.__call__(np.arange(6, dtype="f").reshape(2, 3).T),
    "big-endian": lambda m: m.__call__(np.ones((1, 2), ">f4")),
    "tensor": lambda m: m.__call__(tf.ones((1, 2))),
    "wrong rank": lambda m: m.__call__(X),
    "wrong size": lambda m: m.__call__([[1, 2, 3]]),
    "keywords": lambda m: m.difference(b=X, a=[5, 5]),
    "missing": lambda m: m.difference(X),
    "too many": lambda m: m.difference(X, X, X),
    "given twice": lambda m: m.difference(X, X, a=X),
    "unknown keyword": lambda m: m.difference(X, c=X),
    "nested": lambda m: m.nested(BATCH, Pair(1, 2)),
    "tuple for list": lambda m: m.nested({"in": (X, (X,))}, Pair(1, 2)),
    "tuple for named tuple": lambda m: m.nested(BATCH, (1, 2)),
    "extra key": lambda m: m.nested(BATCH | {"more": X}, Pair(1, 2)),
    "defaults": lambda m: m.activate(X),
    "trace by values": lambda m: m.activate(X, kind="flip", gain=3.0),
    "trace by dtype": lambda m: m.activate(np.int32([1, 2]), 5),
    "trace by list": lambda m: m.activate([1, 2], 5),
    "no such trace": lambda m: m.activate(X, 3.0),
    "no cast without a signature": lambda m: m.activate(np.float64([1, 2])),
    "variadic": lambda m: m.total(*f32(1, 2), z=np.float32(7)),
    "signature": lambda m: m.signatures["serving_default"](right=X, left=[1, 2]),
    "signature by position": lambda m: m.signatures["serving_default"](X, X),
}
VALUES = [2, -1, 1.5, 1j, [1, 2.5], [], None, "1", [[1], [1, 2]], np.float64(1.5), np.int64([3])]
VALUES += [2**40, {"x": 1}]


def assert_same(ours, theirs):
    assert type(ours).__name__ == type(theirs).__name__ or tf.is_tensor(theirs)
    if tf.is_tensor(theirs):
        np.testing.assert_array_equal(ours, theirs.numpy(), strict=True)
    elif isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        assert_same([ours[key] for key in theirs], list(theirs.values()))
    elif theirs is not None:
        assert getattr(ours, "_fields", ()) == getattr(theirs, "_fields", ())
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)


def assert_same_outcome(call, model, original):
    try:
        expected = call(original)
    except (TypeError, ValueError):
        with pytest.raises(tf2iree.Error) as refusal:
            call(model)
        assert isinstance(refusal.value, TypeError)
    else:
        assert_same(call(model), expected)
        assert_same(call(model), expected)  # The second call may take the shortcut.


@pytest.mark.parametrize("name", CALLS)
def test_call_agrees_with_tensorflow(name, model, original):
    assert_same_outcome(CALLS[name], model, original)


@pytest.mark.parametrize("dtype", DTYPES[::3])
def test_values_convert_as_in_tensorflow(dtype, model, original):
    for value in [*VALUES, tf.constant([1.0], "float64")]:
        assert_same_outcome(lambda m, x=value: m.same[dtype](x), model, original)


def test_the_model_itself_is_callable(model):
    assert model([[1, 1]]).tolist() == [[3, 4]]


def test_a_shortcut_is_taken_only_by_a_call_of_its_own_form(model):
    a, b = f32(5, 5), f32(1, 2)
    assert model.difference(a, a).tolist() == [0, 0]
    for _ in range(2):
        assert model.difference(a, b).tolist() == [4, 3]
    for _ in range(2):
        assert model.difference(b=a, a=b).tolist() == [-4, -3]
    assert model.difference(a=a, b=b).tolist() == [4, 3]
    assert model.difference(a=a.astype("i"), b=b).tolist() == [4, 3]


def test_results_belong_to_the_caller(model):
    x = f32(1, 2)
    first, second = model.twice(x)
    first += 1
    model.twice(f32(8, 9))
    assert (x.tolist(), first.tolist(), second.tolist()) == ([1, 2], [2, 3], [1, 2])


def test_a_refusal_shows_each_trace_and_why_it_does_not_fit(model):
    with pytest.raises(ValueError, match="any trace of 'activate'") as refusal:
        model.activate(X, 7.0)
    assert "activate(x: float32[2], gain=2.0, *, kind='plain') -> float32[2]" in str(refusal.value)
    assert "gain must be 2.0, not 7.0" in str(refusal.value)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ({"x": np.ones((9, 2))}, "a dict with the keys ['x']"),
        ([["a", "b"]], "a list of 1, which is not all numbers"),
        (tf.sparse.eye(2), "a SparseTensor"),
    ],
)
def test_a_value_that_is_no_array_is_named_in_few_words(value, words, model):
    with pytest.raises(tf2iree.Error) as refusal:
        model(value)
    assert str(refusal.value).endswith(f"x must be float32[?, 2], not {words}")


def test_a_failed_check_gives_its_message_alone(model):
    with pytest.raises(tf2iree.Error, match=r"^'difference' failed: [^\n;]*broadcast[^\n;]*$"):
        model.difference([1, 2], [1, 2, 3])


def test_names(model):
    assert model["steps.0"] is model.steps[0]
    assert {"steps", "signatures", "variables", "count"} <= set(dir(model))
    with pytest.raises(AttributeError, match="did you mean 'nested'"):
        _ = model.nestd
    with pytest.raises(KeyError, match=r"no signature 'serve' \(the model has 'serving_default'"):
        model.signatures["serve"]
    with pytest.raises(TypeError, match="cannot be called"):
        model.typed()
