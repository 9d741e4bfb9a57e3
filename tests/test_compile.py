"""`tf2iree.compile` and its command: options, users' pipelines, and targets."""

import gc
import subprocess
import sys
import weakref
from dataclasses import dataclass

import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from tf2iree import PassManager, compilation
from tf2iree.backend.driver import IreeJob
from tf2iree.backend.targets import TargetOptions
from tf2iree.mlir import ops
from tf2iree.pipelines.default import fit_to_target
from tf2iree.runtime.vmfb import Vmfb

X = np.random.default_rng(0).normal(size=(2, 20)).astype(np.float32)


@dataclass(frozen=True)
class DropRelu(tf2iree.Pass):
    name = "drop-relu"

    def run(self, module):
        for op in ops.walk(module.operation, "tf.Relu"):
            ops.replace(op, op.operands)


def test_an_edited_pipeline_changes_the_model_and_is_not_changed_itself(dense_model):
    pipeline = PassManager("tf-to-iree").insert_before("tf-lower-to-linalg", DropRelu())
    before = str(pipeline)
    model = tf2iree.compile(dense_model, pipeline=pipeline, shapes={"x": (2, 20)}).load()
    w1, b1, w2, b2 = (each.numpy() for each in tf.saved_model.load(dense_model).variables)
    np.testing.assert_allclose(model.serve(X), (X @ w1 + b1) @ w2 + b2, atol=1e-5)
    assert str(pipeline) == before
    assert "drop-relu" in dict(pipeline.timings)


@pytest.mark.parametrize(
    ("planned", "options"),
    [
        ("cpu=x86-64-v4", TargetOptions("cuda")),
        ("cpu=x86-64-v4", TargetOptions(cpu="cortex-a76")),
        ("cpu=x86-64-v3", TargetOptions(cpu="x86_64")),
    ],
)
def test_a_pipeline_for_another_target_is_fitted_to_this_one(planned, options):
    pipeline = PassManager(f"tf-to-iree{{{planned}}}")
    fit_to_target(pipeline, options)
    chosen = f"target={options.target}" + (f" cpu={options.cpu}" if options.cpu else "")
    assert pipeline == PassManager(f"tf-to-iree{{{chosen}}}")


@pytest.mark.parametrize("planned", ["cuda", "vulkan"])
def test_a_pipeline_for_a_gpu_loses_its_gpu_passes_on_a_cpu(planned):
    pipeline = PassManager(f"tf-to-iree{{target={planned}}}")
    fit_to_target(pipeline, TargetOptions(cpu="x86_64"))
    plain = PassManager("tf-to-iree{cpu=x86_64}")
    assert sorted(map(repr, pipeline)) == sorted(map(repr, plain))


def test_leftover_ops_never_reach_iree(dense_model):
    with pytest.raises(tf2iree.CompileError, match=r"MatMul +at network/hidden/MatMul.*lower-to"):
        tf2iree.compile(dense_model, pipeline="tf-simplify")


def test_our_copy_of_the_weights_is_freed_before_iree_runs(dense_model, monkeypatch):
    contexts = []

    @dataclass(frozen=True)
    class Watch(tf2iree.Pass):
        name = "watch"

        def run(self, module):
            contexts.append(weakref.ref(module.context))

    monkeypatch.setattr(IreeJob, "run", lambda *_, **__: b"alive" if contexts[0]() else b"freed")
    monkeypatch.setattr(compilation, "_WORTH_COLLECTING", 0)
    gc.disable()
    try:
        assert tf2iree.compile(dense_model, pipeline=["tf-to-iree", Watch()]) == b"freed"
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "gpu"}, "unknown target 'gpu'"),
        ({"assignable": "kernel"}, "assignable must be a list of strings"),
        ({"iree_flags": "--verify=false"}, "iree_flags must be a list of strings"),
        ({"iree_flags": ["--iree-llvmcpu-target-cpu=znver4"]}, "record of its target wrong"),
        ({"pipeline": "tf-to-ire"}, "did you mean 'tf-to-iree'"),
    ],
)
def test_bad_options_are_found_before_the_model_is_read(options, message):
    with pytest.raises(tf2iree.Error, match=message):
        tf2iree.compile("no such model", **options)


def test_the_command_takes_the_options_and_prints_a_summary(dense_model, tmp_path, cli):
    output = tmp_path / "model.vmfb"
    flags = ["--exported-names=serve", "--shape=x=4x?", "--assignable=all", "--cpu=cortex-a76"]
    outcome = cli("compile", dense_model, "-o", output, *flags)
    assert (outcome.status, outcome.err) == (0, "")
    assert outcome.out.startswith(f"Wrote {output} for cortex-a76: ")
    assert outcome.out.endswith("Exports: serve\n")
    description = Vmfb(output).describe()
    assert [str(each) for each in description.functions[0].inputs.values()] == ["float32[4, 20]"]
    assert [each.is_folded for each in description.variables] == [False] * 4
    assert description.target.architecture == "aarch64"
    assert "dotprod" in description.target.features


def test_tf_ir_in_a_file_compiles(dense_model, tmp_path, cli):
    assert cli("opt", dense_model, "-o", tmp_path / "model.mlir").status == 0
    assert tf2iree.verify(dense_model, tf2iree.compile(tmp_path / "model.mlir"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing", "-o", "out.vmfb"], "'missing' does not exist"),
        ([".", "-o", "out.vmfb"], "is not a SavedModel"),
        ([".", "-o", "missing/out.vmfb"], "there is no folder 'missing'"),
        (["m.keras", "-o", "./m.keras"], "would overwrite the model itself"),
        ([".", "-o", "saved_model.pb"], "would overwrite the model itself"),
        ([".", "-o", "-"], "cannot go to standard output"),
        ([".", "-o", "out.vmfb", "--shape", "x=big"], "--shape takes the form"),
        (["evil\x1b[2J", "-o", "out.vmfb"], r"'evil\x1b[2J' does not exist"),
    ],
)
def test_the_command_explains_mistakes(tmp_path, monkeypatch, cli, arguments, message):
    monkeypatch.chdir(tmp_path)
    outcome = cli("compile", *arguments)
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    assert outcome.err.startswith("error: ")
    assert message in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "message"), [("m.vmfb", "is compiled already"), ("m.tflite", "is a LiteRT model")]
)
def test_a_file_that_is_often_taken_for_a_model_is_named(name, message, tmp_path):
    (tmp_path / name).touch()
    with pytest.raises(tf2iree.Error, match=message):
        tf2iree.compile(tmp_path / name)


def test_what_cannot_be_loaded_does_not_replace_an_artifact(dense_model, tmp_path, cli):
    (tmp_path / "empty.mlir").touch()
    (output := tmp_path / "model.vmfb").write_bytes(b"old")
    assert "empty.mlir' is empty" in cli("compile", tmp_path / "empty.mlir", "-o", output).err
    assert cli("compile", dense_model, "-o", output, "--iree-flag=--compile-to=abi").status == 1
    assert output.read_bytes() == b"old"


def test_a_real_process_prints_no_log_noise(dense_model, tmp_path, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL", raising=False)
    command = [sys.executable, "-m", "tf2iree", "verify", dense_model]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")


def test_help_imports_nothing_slow_and_has_examples():
    script = """
import sys, typer
from tf2iree.cli import app
commands = typer.main.get_command(app).commands
print([name for name, command in commands.items() if "  tf2iree " not in command.help])
print({"tensorflow", "iree", "numpy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\nset()\n"


def test_help_cuts_no_summary_short(cli):
    assert "...\n" not in cli("--help").out.partition("Commands:")[2]


def test_a_list_written_by_hand_gets_the_safeguards_and_an_edited_one_does_not():
    written = PassManager("tf-simplify,tf-lower-to-linalg")
    edited = PassManager("tf-to-iree").remove("copy-shared-buffers")
    for pipeline in (written, edited):
        fit_to_target(pipeline, TargetOptions())
    assert ("copy-shared-buffers" in written, "copy-shared-buffers" in edited) == (True, False)


def test_compile_can_show_its_progress(dense_model, capsys):
    heard = []
    pipeline = tf2iree.PassManager("tf-to-iree", tf2iree.Instruments(on_step=heard.append))
    tf2iree.compile(dense_model, pipeline=pipeline, progress=True)
    assert capsys.readouterr().err.splitlines() == heard
    assert (heard[0], heard[-1]) == ("read", "iree-compile")
