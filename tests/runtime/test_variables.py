import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tf2iree
from tf2iree.support.dtypes import dtype_named

from .conftest import DTYPES, HOSTILE


def values(model):
    return {name: variable.numpy().tolist() for name, variable in model.variables.items()}


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_passes_through_a_variable(dtype, model):
    x = np.array([0, 1, 200]).astype(dtype_named(dtype))
    child = model.typed[dtype]
    np.testing.assert_array_equal(child.swap(x), np.ones(2, x.dtype), strict=True)
    np.testing.assert_array_equal(child.value.numpy(), x, strict=True)
    child.value.assign([])
    np.testing.assert_array_equal(child.swap(x), x[:0], strict=True)


def test_a_variable_has_one_value_under_each_name(model):
    model.variables["calls"].assign(41)
    assert model.steps[0]() == 42
    assert model.variables["count"].numpy() == 42


def test_an_assignable_weight_is_swapped_without_compiling(model):
    model.variables["bias"].assign([10, 20])
    assert model([[1, 1]]).tolist() == [[12, 22]]
    with pytest.raises(ValueError, match=r"'bias' must be float32\[2\], not float32\[3\]"):
        model.variables["bias"].assign([1, 2, 3])


def test_a_folded_variable_names_the_option(model):
    assert "gain" not in model.variables
    with pytest.raises(KeyError, match=r"compile with assignable=\['gain'\]"):
        model.variables["gain"]
    with pytest.raises(AttributeError, match="assignable"):
        _ = model.scale


def test_two_loads_share_no_state(model, vmfb):
    other = tf2iree.load(vmfb, threads=1)
    before = values(other)
    model.write([9], [1], [1])
    assert model.table.numpy().tolist() == [9, 2, 3]
    assert values(other) == before


def test_a_failed_call_changes_no_variable(model):
    before = values(model)
    with pytest.raises(tf2iree.Error, match="'write' failed"):
        model.write([9], [1], [1, 2])
    assert values(model) == before


@pytest.mark.parametrize("threads", [1, 2])
def test_threads_lose_no_update(threads, vmfb):
    step = tf2iree.load(vmfb, threads=threads).steps[0]
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda _: int(step()), range(400))
    assert sorted(counts) == list(range(1, 401))


@pytest.fixture
def state(model, tmp_path):
    """The file of a state that the model has since left."""
    model.write([9], [1], [1])
    model.typed["bfloat16"].swap([0.5, 3, 7])
    model.double_odd()
    model.variables.save(tmp_path / "state.npz")
    model.variables.reset()
    return tmp_path / "state.npz"


def test_state_is_saved_reset_and_restored(model, state, vmfb):
    assert values(model) == values(tf2iree.load(vmfb, threads=1))
    model.variables.restore(state)
    assert model.steps[0]() == 2
    assert model.double_odd() == 4
    assert model.typed["bfloat16"].value.numpy().tolist() == [0.5, 3, 7]


def test_a_state_file_is_plain_numpy_with_harmless_names(state):
    with np.load(state) as arrays:
        assert arrays["table"].tolist() == [9, 2, 3]
        assert arrays["__tf2iree_state_version__"] == 1
        assert all(key.isprintable() and "../" not in key for key in arrays)
        assert len([key for key in arrays if HOSTILE[-1] in key]) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"table": np.ones(4, "f")}, r"'table' is float32\[4\], not float32\[3\]"),
        ({"table": np.ones(3)}, r"'table' is float64\[3\]"),
        ({"table": None}, "'table' is missing"),
        ({"tables": np.ones(3, "f")}, "no variable 'tables'"),
        ({"table": np.array([None] * 3)}, "Python objects"),
        ({"__tf2iree_state_version__": 3}, "format version 3"),
        ({"__tf2iree_state_version__": [1, 1]}, r"format version int64\[2\]"),
    ],
)
def test_a_state_that_does_not_fit_changes_nothing(change, message, model, state):
    arrays = dict(np.load(state)) | change
    np.savez(state, **{key: array for key, array in arrays.items() if array is not None})
    before = values(model)
    with pytest.raises(tf2iree.Error, match=message):
        model.variables.restore(state)
    assert values(model) == before


def test_a_state_file_is_given_by_its_path(model):
    for use in (model.variables.save, model.variables.restore):
        with pytest.raises(tf2iree.Error, match="by its path, not as BytesIO"):
            use(io.BytesIO())


def test_a_header_cannot_claim_more_memory_than_its_file_has(model, tmp_path):
    header = io.BytesIO()
    claim = {"descr": "<f4", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("typed.float32.value.npy", header.getvalue())
    with pytest.raises(tf2iree.Error, match="size is not the one in its header"):
        model.variables.restore(tmp_path / "huge.npz")


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_damaged_state_is_refused_or_unharmed(model, state, data):
    model.variables.restore(state)
    expected, whole = values(model), bytearray(state.read_bytes())
    position = data.draw(st.integers(0, len(whole) - 1))
    whole[position] ^= data.draw(st.integers(1, 255))
    damaged = state.with_name("damaged.npz")
    damaged.write_bytes(whole[:position] if data.draw(st.booleans()) else whole)
    try:
        model.variables.restore(damaged)
    except tf2iree.Error as error:
        assert "damaged.npz" in str(error)
    assert values(model) == expected
