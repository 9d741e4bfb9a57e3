"""One model with every kind of function and variable, compiled once."""

import collections

import numpy as np
import pytest
import tensorflow as tf

import tf2iree

Pair = collections.namedtuple("Pair", ["second", "first"])

DTYPES = [
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
]
HOSTILE = '../"quoted"\n\x1b[31mé'


def spec(*shape, dtype="float32", name=None):
    return tf.TensorSpec(shape, dtype, name)


def traced(function, *signature):
    return tf.function(function, input_signature=signature, autograph=False)


def swapper(dtype):
    module = tf.Module()
    module.value = tf.Variable(tf.ones(2, dtype), shape=[None])

    def swap(x):
        old = module.value.read_value()
        module.value.assign(x)
        return old

    module.swap = traced(swap, spec(None, dtype=dtype))
    return module


class Sampler(tf.Module):
    def __init__(self):
        self.scale = self.gain = tf.Variable(2.0)
        self.bias = tf.Variable([1.0, 2.0])
        self.count = self.calls = tf.Variable(0)
        self.table = tf.Variable([1.0, 2.0, 3.0])
        self.typed = {dtype: swapper(dtype) for dtype in DTYPES}
        self.same = {
            dtype: traced(lambda x: x, tf.TensorSpec(None, dtype)) for dtype in DTYPES[::3]
        }
        self.steps = [traced(lambda: self.count.assign_add(1))]
        self.odd = {HOSTILE: tf.Variable(1.0)}
        self.double_odd = traced(lambda: self.odd[HOSTILE].assign(self.odd[HOSTILE] * 2))
        self.__call__ = traced(lambda x: x * self.scale + self.bias, spec(None, 2))
        self.difference = traced(lambda a, b: a - b, spec(None), spec(None))
        self.twice = traced(lambda x: (x, x), spec(2))
        self.nested = traced(self._nested, {"in": [spec(2), (spec(2),)]}, Pair(spec(), spec()))
        self.write = traced(self._write, spec(1), spec(None), spec(None))

        self.activate = tf.function(self._activate, autograph=False)
        self.activate.get_concrete_function(spec(2))
        self.activate.get_concrete_function(spec(2), 3.0, kind="flip")
        self.activate.get_concrete_function(spec(2, dtype="int32"), 5)
        self.total = tf.function(lambda *xs, **more: xs[0] + xs[1] - more["z"], autograph=False)
        self.total.get_concrete_function(spec(), spec(), z=spec())

    def _nested(self, batch, pair):
        first, (second,) = batch["in"]
        return {"z": [first - second, None, ()], "pair": Pair(pair.first, pair.second * 2)}

    def _activate(self, x, gain=2.0, *, kind="plain"):
        return -x * gain if kind == "flip" else x * gain

    def _write(self, head, a, b):
        """The check on the sizes of `a` and `b` comes after an update in place."""
        self.table[:1].assign(head)
        self.count.assign_add(1)
        return tf.stack([a, b])


@pytest.fixture(scope="session")
def saved_model(tmp_path_factory):
    path, module = tmp_path_factory.mktemp("sampler"), Sampler()
    mix = traced(lambda a, b: {"mix": a * 2 - b}, spec(2, name="left"), spec(2, name="right"))
    tf.saved_model.save(module, path, signatures={"serving_default": mix})
    return path


@pytest.fixture(scope="session")
def original(saved_model):
    return tf.saved_model.load(saved_model)


@pytest.fixture(scope="session")
def artifact(saved_model):
    return tf2iree.compile(saved_model, assignable=["bias"])


@pytest.fixture(scope="session")
def vmfb(artifact, tmp_path_factory):
    path = tmp_path_factory.mktemp("artifact") / "a model é.vmfb"
    artifact.save(path)
    return path


@pytest.fixture
def model(vmfb):
    return tf2iree.load(vmfb, threads=1)


def f32(*values):
    return np.array(values, np.float32)
