"""What a model keeps between calls, and what happens when memory runs out."""

import gc

import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from tf2iree.runtime import devices

from .conftest import spec, traced

MB = 2**20


@pytest.fixture(scope="module")
def sized_by_value():
    module = tf.Module()
    module.calls = tf.Variable(0)

    def ramp(length):
        module.calls.assign_add(1)
        return tf.cast(tf.range(length), tf.float32)

    module.ramp = traced(ramp, spec(dtype="int64"))
    module.total = traced(lambda length: tf.cumsum(ramp(length))[-1], spec(dtype="int64"))
    module.first = traced(lambda x: x[0], spec(None))
    return tf2iree.compile(module)


def counted(kind):
    counts = devices.open_device("cpu", 0, 1).allocator.statistics
    return counts[f"host_bytes_{kind}"] + counts[f"device_bytes_{kind}"]


def held():
    return counted("allocated") - counted("freed")


@pytest.fixture
def start():
    """The bytes that other tests' models hold."""
    gc.collect()
    devices.open_device("cpu", 0, 1).spare_buffers.free()
    return held()


@pytest.mark.parametrize("name", ["ramp", "total"])
def test_buffers_sized_by_a_value_do_not_pile_up(sized_by_value, start, name):
    model = sized_by_value.load(threads=1)
    for extra in range(16):
        model[name](np.array(4 * MB + 100 * extra))
        assert held() - start < 130 * MB


def test_a_large_model_reuses_its_buffers_and_frees_them_when_it_goes(sized_by_value, start):
    model = sized_by_value.load(threads=1)
    allocated = []
    for _ in range(3):
        model.total(np.array(20 * MB))
        model.total(np.array(MB))
        model.ramp(np.array(2 * MB))
        allocated.append(counted("allocated"))
    assert allocated[-1] - allocated[0] < MB
    assert held() - start > 80 * MB
    del model
    assert held() - start < MB


@pytest.mark.parametrize("threads", [1, 2])
def test_a_call_without_memory_is_an_error_that_changes_nothing(sized_by_value, threads):
    model = sized_by_value.load(threads=threads)
    with pytest.raises(tf2iree.Error, match="'ramp' ran out of memory") as raised:
        model.ramp(2**47)
    assert isinstance(raised.value, MemoryError)
    assert model.ramp(2).tolist() == [0, 1]
    assert model.variables["calls"].numpy() == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_argument_too_large_to_copy_is_an_error(sized_by_value, dtype):
    with pytest.raises(tf2iree.Error, match="memory"):
        sized_by_value.load(threads=1).first(np.broadcast_to(dtype(1), [2**50]))


def test_a_result_too_large_to_copy_says_that_the_call_has_run(sized_by_value, monkeypatch):
    model = sized_by_value.load(threads=1)
    monkeypatch.setattr(devices.Device, "download", lambda *_: np.empty(2**50))
    with pytest.raises(tf2iree.Error, match="after it had made its updates"):
        model.ramp(2)
