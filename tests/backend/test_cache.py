"""Compiling the same network again reuses its code, and gives what a fresh compilation gives."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from tf2iree.backend import driver
from tf2iree.backend.cache import store
from tf2iree.backend.cache.store import Store
from tf2iree.backend.cache.templates import Fingerprint, cut_template

X = np.random.default_rng(0).normal(size=(2, 12, 12, 32)).astype(np.float32)


def weights(seed, *shapes):
    random = np.random.default_rng(seed)
    return [random.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]


def traced(function, shape=(None, 12, 12, 32)):
    return tf.function(function, input_signature=[tf.TensorSpec(shape)], autograph=False)


def network(seed):
    filters, bias, matrix, last = weights(seed, (3, 3, 32, 32), 32, (32, 3), 3)

    def layers(x):
        features = tf.nn.relu(tf.nn.conv2d(x, filters, 1, "SAME") + bias)
        return tf.reduce_mean(features, [1, 2]) @ matrix + last

    return traced(layers)


def with_weights(layers, seed):
    """They are no default of an argument, since that would be part of the cache's key."""
    return traced(lambda x: layers(x, *weights(seed, (32, 32))))


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """Turns the cache on, and gains an item each time IREE compiles."""
    monkeypatch.setenv("TF2IREE_CACHE", str(tmp_path))
    jobs, run = [], driver.IreeJob.run
    monkeypatch.setattr(
        driver.IreeJob, "run", lambda job, **more: jobs.append(1) or run(job, **more)
    )
    return jobs


def compiled(function, **options):
    artifact = tf2iree.compile(function, **{"cpu": "x86-64-v3", **options})
    np.testing.assert_allclose(artifact.load()(X), function(X), atol=1e-4)
    return artifact


def test_new_weights_reuse_the_code(runs, monkeypatch):
    compiled(network(0))
    reused = compiled(network(1))
    assert len(runs) == 1
    monkeypatch.setenv("TF2IREE_CACHE", "off")
    assert reused == compiled(network(1))
    assert len(runs) == 2


def test_another_target_does_not(runs):
    compiled(network(0))
    compiled(network(0), cpu="x86_64")
    assert len(runs) == 2


@pytest.mark.parametrize(
    "layers",
    [
        lambda x, w: tf.sin(x) * w[0],
        lambda x, w: tf.reduce_mean(x, [1, 2]) @ w + w[0, 0],
        lambda x, w: tf.reduce_mean(x, [1, 2]) @ w + tf.gather(w, tf.argmax(x[:, 0, 0], 1)),
    ],
    ids=["inlined", "one element", "gathered too"],
)
def test_weights_that_iree_may_read_are_not_taken_for_the_old_ones(runs, layers):
    for seed in range(2):
        compiled(with_weights(layers, seed))


def _in_a_loop(x, w):
    def step(state, rows):
        return tf.tanh(state @ w + tf.gather(w, tf.argmax(rows, 1)))

    return tf.foldl(step, x[:, 0], tf.reduce_mean(x[:, 1], 0))


@pytest.mark.parametrize(
    "layers",
    [
        lambda x, w: tf.gather(w, tf.argmax(x[:, 0, 0], 1)),
        lambda x, w: tf.sin(x[:, 0, 0, :, None] * w),
        lambda x, w: (
            tf.sin(x[:, 0, 0, :, None] * w) + tf.cos(x[:, 0, 0, :1] * w.ravel())[:, :1, None]
        ),
        lambda x, w: tf.slice(w, [tf.shape(x)[0], 0], [1, 32]),
        _in_a_loop,
    ],
    ids=["gathered", "in a formula", "in two shapes", "sliced", "in a loop"],
)
def test_large_weights_may_change_whatever_reads_them(runs, monkeypatch, layers):
    compiled(with_weights(layers, 0))
    reused = compiled(with_weights(layers, 1))
    assert len(runs) == 1
    monkeypatch.setenv("TF2IREE_CACHE", "off")
    assert reused == compiled(with_weights(layers, 1))


class Accumulator(tf.Module):
    def __init__(self, start):
        self.total = tf.Variable(start)

    @tf.function(input_signature=[tf.TensorSpec([12, 32])])
    def add(self, x):
        return self.total.assign_add(x)


def test_a_variable_may_start_from_other_values(runs):
    for start in weights(0, (12, 32), (12, 32)):
        loaded = tf2iree.compile(Accumulator(start), cpu="x86-64-v3").load()
        np.testing.assert_array_equal(loaded.add(X[0, 0]), start + X[0, 0])
    assert len(runs) == 1


def test_a_regularisation_loss_may_change(runs):
    def loss_of(w):
        return tf.function(lambda: tf.reduce_sum(tf.square(w)), input_signature=[])

    for w in weights(0, (32, 32), (32, 32)):
        loaded = tf2iree.compile(loss_of(w), cpu="x86-64-v3").load()
        np.testing.assert_allclose(loaded(), np.square(w).sum(), rtol=1e-5)
    assert len(runs) == 1


def test_weights_that_were_equal_may_come_to_differ(runs):
    first, second = weights(0, (32, 32), (32, 32))

    def layers(a, b):
        return traced(lambda x: tf.tanh(tf.reduce_mean(x, [1, 2]) @ a) @ b)

    compiled(layers(first, first))
    compiled(layers(first, second))


def test_a_damaged_entry_is_replaced(runs, tmp_path):
    whole = compiled(network(0))
    (entry,) = tmp_path.rglob("*.entry")
    entry.write_bytes(entry.read_bytes().replace(b"\x7fELF", b"\x7fELG"))
    assert compiled(network(0)) == whole == compiled(network(0))
    assert len(runs) == 2


def test_a_weight_needs_places_of_its_own():
    weight = np.arange(64, dtype=np.uint8)
    data, prints = weight.tobytes(), [Fingerprint.of(weight)]
    assert cut_template(bytes(64) + data + b"end", prints, 64) == b"[[64]]\n%send" % bytes(64)
    assert cut_template(data * 2, prints, 63) == b"[[0, 64]]\n"
    assert cut_template(data * 2, prints, 64) is None
    assert cut_template(bytes(128), prints, 0) is None
    assert cut_template(data, [*prints, Fingerprint.of(weight[:8])], 0) is None


def test_the_least_recently_used_go_first(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES", 2500)
    cache = Store(tmp_path)
    for name in (".killed.partial", "not ours"):
        (tmp_path / name).write_bytes(bytes(100))
    cache.write("a", bytes(1000))
    cache.write("b", bytes(1000))
    for age, name in enumerate(["not ours", ".killed.partial", "a.entry", "b.entry"]):
        os.utime(tmp_path / name, (age, age))
    cache.read("a")
    cache.write("c", bytes(1000))
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.entry", "c.entry", "not ours"]


def test_a_reader_sees_whole_entries_while_others_write(tmp_path):
    cache, entries = Store(tmp_path), [bytes([n]) * 100_000 for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        seen = pool.map(lambda entry: cache.write("key", entry) or cache.read("key"), entries)
        assert {*seen} <= {*entries}


def test_a_folder_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    cache = Store(tmp_path / "file" / "below")
    cache.write("key", b"entry")
    assert cache.read("key") is None
