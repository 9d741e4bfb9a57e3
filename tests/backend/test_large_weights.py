"""Weights are stored once, and those of a very large model go through a parameter file."""

import io
import subprocess
import sysconfig
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tf2iree

TABLE = np.random.default_rng(0).normal(size=(1000, 256)).astype(np.float32)
ROWS = [tf.TensorSpec([None], tf.int32)]


class Embedding(tf.Module):
    def __init__(self):
        self.table = tf.Variable(TABLE)
        self.kernel = tf.Variable(TABLE[:256, :32])
        self.seen = tf.Variable(TABLE[:, 0])

    @tf.function(input_signature=ROWS)
    def look_up(self, rows):
        return tf.gather(self.table, rows)

    @tf.function(input_signature=ROWS)
    def project(self, rows):
        self.seen.assign_add(tf.ones(1000))
        return tf.gather(self.table, rows) @ self.kernel


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("embedding")
    tf.saved_model.save(Embedding(), str(path))
    return path


@pytest.fixture(scope="module")
def with_parameters(model):
    pipeline = tf2iree.PassManager("tf-to-iree")
    pipeline.configure("move-weights-to-parameters", min_bytes=0)
    return tf2iree.compile(model, pipeline=pipeline)


def test_exports_that_share_weights_store_them_once(model, with_parameters):
    for artifact in (tf2iree.compile(model), with_parameters):
        assert 1 < len(artifact) / TABLE.nbytes < 1.2


def test_parameters_give_tensorflows_answers(model, with_parameters):
    with zipfile.ZipFile(io.BytesIO(with_parameters)) as members:
        assert members.getinfo("parameters.irpa").file_size > TABLE.nbytes
    report = tf2iree.verify(model, with_parameters)
    assert report, report


def test_a_variable_starts_from_its_parameter_and_leaves_the_file_alone(with_parameters, tmp_path):
    with_parameters.save(tmp_path / "model.vmfb")
    loaded = tf2iree.load(tmp_path / "model.vmfb")
    loaded.project([1])
    np.testing.assert_array_equal(loaded.variables["seen"], TABLE[:, 0] + 1)
    loaded.variables.reset()
    np.testing.assert_array_equal(loaded.variables["seen"], TABLE[:, 0])


def test_damaged_parameters_are_found(with_parameters):
    damaged = with_parameters.replace(TABLE[500].tobytes(), bytes(TABLE[500].nbytes))
    with pytest.raises(tf2iree.Error, match="damaged"):
        tf2iree.load(damaged)


def test_the_stock_runner_takes_the_parameter_file(with_parameters, tmp_path):
    with_parameters.save(tmp_path / "model.vmfb")
    with zipfile.ZipFile(tmp_path / "model.vmfb") as members:
        members.extract("parameters.irpa", tmp_path)
    command = [Path(sysconfig.get_path("scripts"), "iree-run-module"), "--module=model.vmfb"]
    command += ["--parameters=model=parameters.irpa", "--function=look_up", "--input=1xi32=7"]
    subprocess.run([*command, "--output=@row.npy"], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "row.npy"), TABLE[[7]])
