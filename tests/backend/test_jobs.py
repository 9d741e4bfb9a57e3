"""The work that IREE is spared makes no difference to what it compiles."""

import gc
import shlex
import subprocess
import tempfile

import numpy as np
import pytest
import tensorflow as tf
from iree.compiler import ir

import tf2iree
from tests.random_graphs.prelude import recurrent, trained
from tf2iree.backend import driver, kernel_files
from tf2iree.backend.jobs import job_for
from tf2iree.backend.targets import TargetOptions
from tf2iree.mlir.context import new_context
from tf2iree.tf_bridge.sources import read_model

AS_BY_HAND = ["--verify=true"]
CPU = "znver4"


@tf.function(input_signature=[tf.TensorSpec([None, 12, 12, 32])], autograph=False)
def network(x):
    x = tf.nn.relu(tf.nn.conv2d(x, trained(0, [3, 3, 32, 32]), 1, "SAME"))
    x = tf.nn.softmax(tf.reduce_mean(x, 1) @ trained(1, [32, 64]))
    return recurrent(x, trained(2, [64, 16]), trained(3, [8, 16]), backwards=False)[1]


@tf.function(input_signature=[tf.TensorSpec([2, 4])], autograph=False)
def product(x):
    return x @ trained(0, [4, 4])


@pytest.mark.parametrize("precision", [None, "int8"])
def test_outlined_kernels_give_the_same_bytes(precision):
    options = {"cpu": CPU, "precision": precision}
    by_hand = tf2iree.compile(network, iree_flags=AS_BY_HAND, **options)
    assert tf2iree.compile(network, **options) == by_hand


def test_withheld_weights_give_the_same_bytes(monkeypatch):
    random = np.random.default_rng(0)
    dtypes = [np.float16, tf.bfloat16.as_numpy_dtype, np.float64, np.complex64]
    dtypes += [np.int8, np.uint8, np.int32, np.uint32, np.int64, bool]
    tables = [random.integers(0, 100, (300, 256)).astype(dtype) for dtype in dtypes]
    model, matrix = tf.Module(), trained(0, [256, 256])
    model.total = tf.Variable(trained(1, [300, 256]))

    def run(rows):
        state = tf.gather(model.total, rows)
        while tf.reduce_sum(tf.abs(state)) > 1000:
            state = state @ matrix / 4
        model.total.assign_add(tf.ones([300, 256]))
        return state, tf.constant(matrix), [tf.gather(table, rows) for table in tables]

    model.run = tf.function(run, input_signature=[tf.TensorSpec([None], tf.int32)])
    by_hand = tf2iree.compile(model, cpu=CPU, iree_flags=AS_BY_HAND)
    sizes, run_tool = [], driver.run_tool

    def measured(tool, file, *more):
        sizes.append(file.stat().st_size)
        return run_tool(tool, file, *more)

    monkeypatch.setattr(driver, "run_tool", measured)
    assert tf2iree.compile(model, cpu=CPU) == by_hand
    assert max(sizes) < len(by_hand) / 4


def test_a_compilation_keeps_no_module_alive():
    @tf.function(input_signature=[tf.TensorSpec([None, None])])
    def with_sizes(x):
        return tf.shape(x), tf.cast(tf.shape(x), tf.float32) * x[0, 0]

    def contexts():
        gc.collect()
        return ir.Context._get_live_count()

    tf2iree.compile(product)
    before = contexts()
    tf2iree.compile(with_sizes)
    assert contexts() == before


@pytest.mark.parametrize("name", ["a b", "it's, {odd}", 'a"b'])
def test_any_folder_will_do_for_scratch(name, tmp_path, monkeypatch):
    (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / name))
    x = trained(1, [2, 4])
    np.testing.assert_allclose(tf2iree.compile(product).load()(x), product(x), atol=1e-5)


def test_a_reproducer_has_the_kernels(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    module = read_model(product, new_context())
    tf2iree.PassManager(f"tf-to-iree{{cpu={CPU}}}").run(module)
    with job_for(module, TargetOptions(cpu=CPU).find_target()) as job:
        assert (job.input.parent / kernel_files.FOLDER).is_dir()
        note = driver.keep_reproducer(job.input, job.flags, log="")
    _, *arguments = shlex.split(note.partition("reproduce it with: ")[2])
    subprocess.run(driver.iree_command(*arguments), check=True)


def test_a_module_may_hold_stablehlo(tmp_path):
    (file := tmp_path / "model.mlir").write_text("""
        func.func @negate(%x: tensor<2xf32>) -> tensor<2xf32> {
          %0 = stablehlo.negate %x : tensor<2xf32>
          return %0 : tensor<2xf32>
        }""")
    assert b"negate" in tf2iree.compile(file, pipeline="check-iree-input")
