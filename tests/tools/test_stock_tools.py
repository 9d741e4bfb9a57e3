"""IREE's and TensorFlow's own tools against ours, in both directions."""

import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from iree.tools.tf.scripts.iree_import_tf.__main__ import import_saved_model

import tf2iree

CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
]
X = np.random.default_rng(0).normal(size=(2, 20)).astype(np.float32)


class Layer(tf.Module):
    def __init__(self):
        self.kernel = tf.Variable(np.linspace(-1, 1, 320, dtype=np.float32).reshape(20, 16))
        self.calls = tf.Variable(0.0)

    @tf.function(input_signature=[tf.TensorSpec([2, 20])])
    def predict(self, x):
        self.calls.assign_add(1.0)
        return tf.nn.relu(x @ self.kernel) * self.calls


@pytest.fixture(scope="module")
def layer(tmp_path_factory):
    path = tmp_path_factory.mktemp("layer")
    tf.saved_model.save(Layer(), str(path))
    return path


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stock(tool, *arguments):
    subprocess.run([Path(sysconfig.get_path("scripts"), tool), *arguments], check=True)


def assert_is_layer(artifact):
    ours, theirs = tf2iree.load(artifact), Layer()
    for _ in range(2):
        np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-5)


@pytest.mark.parametrize("output_format", ["mlir-bytecode", "mlir-ir"])
def test_our_import_goes_into_iree_compile(layer, cli, output_format):
    flags = ["--tf-savedmodel-exported-names=predict", f"--output-format={output_format}"]
    assert cli("import", layer, "-o", "model.mlir", *flags).status == 0
    stock("iree-compile", "model.mlir", *CPU, "-o", "model.vmfb")
    assert_is_layer("model.vmfb")


def test_our_import_of_a_signature_compiles_for_a_gpu(dense_model, cli):
    flags = ["--tf-import-type=savedmodel_v1", "--tf-savedmodel-exported-names=serving_default"]
    assert cli("import", dense_model, "-o", "m", "--tf-savedmodel-tags=serve", *flags).status == 0
    stock("iree-compile", "m", "--iree-hal-target-device=vulkan", "-o", "model.vmfb")
    assert "signatures/serving_default(" in cli("inspect", "model.vmfb").out


def test_our_artifact_runs_in_iree_run_module(dense_model):
    tf2iree.compile(dense_model).save("model.vmfb")
    np.save("x.npy", X)
    flags = ["--function=signatures/serving_default", "--input=@x.npy", "--output=@y.npy"]
    stock("iree-run-module", "--module=model.vmfb", "--device=local-task", *flags)
    loaded = tf.saved_model.load(dense_model)
    np.testing.assert_allclose(np.load("y.npy"), loaded.serve(X), atol=1e-5)


def test_we_take_the_output_of_iree_import_tf(layer, cli):
    import_saved_model(
        output_path="model.mlirbc",
        saved_model_dir=str(layer),
        exported_names="predict",
        import_type="savedmodel_v2",
        tags="serve",
    )
    assert "stablehlo.dot" in cli("opt", "model.mlirbc", "--pass-pipeline=canonicalize").out
    assert cli("compile", "model.mlirbc", "-o", "model.vmfb").status == 0
    assert_is_layer("model.vmfb")


def test_we_take_the_text_of_tensorflows_importer(layer, cli):
    text = tf.mlir.experimental.convert_saved_model(str(layer), "predict")
    Path("model.mlir").write_text(
        tf.mlir.experimental.run_pass_pipeline(text, "tf-standard-pipeline")
    )
    assert "util.global.store" in cli("opt", "model.mlir", "--pass-pipeline=tf-to-linalg").out
    assert cli("compile", "model.mlir", "-o", "model.vmfb").status == 0
    assert_is_layer("model.vmfb")


def test_the_drop_in_takes_a_saved_model_and_tf_ir(layer, cli):
    cli("opt", layer, "-o", "model.mlir")
    for source in (layer, "model.mlir"):
        assert cli("iree-compile", source, *CPU, "-o", "model.vmfb").status == 0
        assert_is_layer("model.vmfb")


@pytest.mark.parametrize(
    ("flags", "has_kernels"),
    [
        (
            [
                *CPU[:2],
                "--iree-llvmcpu-target-cpu=x86-64-v3",
                "--iree-llvmcpu-target-triple=x86_64",
            ],
            True,
        ),
        ([*CPU[:2]], False),
        ([*CPU, "--iree-hal-target-device=vulkan"], False),
        ([*CPU, "--iree-preprocessing-pass-pipeline=builtin.module(canonicalize)"], False),
    ],
)
def test_the_drop_in_selects_kernels_only_for_one_named_cpu(dense_model, cli, flags, has_kernels):
    outcome = cli("iree-compile", dense_model, *flags, "--compile-to=preprocessing")
    assert outcome.status == 0
    assert ("stream.executable" in outcome.out) == has_kernels
