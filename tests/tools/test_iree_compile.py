"""`tf2iree iree-compile` on IREE's own input. `test_stock_tools.py` gives it TensorFlow's."""

import subprocess

import iree.runtime
import numpy as np
import pytest

from tf2iree.backend.driver import KEEP_FLOAT64, iree_command

CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
]
PIPELINE = "--iree-preprocessing-pass-pipeline="
SOURCE = """
func.func @main(%x: tensor<2xf64>, %y: tensor<2xf64>) -> tensor<2xf64> {
  %0 = arith.addf %x, %y : tensor<2xf64>
  return %0 : tensor<2xf64>
}
"""
PLUGIN = """
import tf2iree
from iree.compiler import ir
from tf2iree.mlir import ops

@tf2iree.register_pass
class AddToMultiply(tf2iree.Pass):
    name = "add-to-multiply"

    def run(self, module):
        assert "#hal.device.target" in str(module) and "hal.tensor.import" in str(module)
        for op in ops.walk(module.operation, "arith.addf"):
            with ir.InsertionPoint(op):
                ops.replace(op, ops.create("arith.mulf", op.operands, [op.result.type]).results)
"""
WITH_PLUGIN = [
    "--load-plugin",
    "plugin.py",
    f"{PIPELINE}builtin.module(util.func(cse),add-to-multiply,symbol-dce)",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, scratch_registry):
    (tmp_path / "add.mlir").write_text(SOURCE)
    (tmp_path / "plugin.py").write_text(PLUGIN)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def call(file):
    config = iree.runtime.Config("local-sync")
    module = iree.runtime.VmModule.copy_buffer(config.vm_instance, file.read_bytes())
    main = iree.runtime.load_vm_module(module, config).main
    return main(np.array([1e300, 3.0]), np.array([2.0, 4.0])).to_host().tolist()


def test_it_writes_what_the_stock_tool_writes(cli, folder):
    (folder / "flags.txt").write_text("\r\n".join(CPU), encoding="utf-8-sig")
    assert cli("iree-compile", "@flags.txt", "-o", "ours.vmfb", "add.mlir").status == 0
    stock = subprocess.check_output(iree_command("add.mlir", *CPU, KEEP_FLOAT64))
    assert (folder / "ours.vmfb").read_bytes() == stock
    assert call(folder / "ours.vmfb") == [1e300, 7]


def test_a_python_pass_changes_what_the_model_computes(cli, folder):
    assert cli("iree-compile", "add.mlir", *CPU, *WITH_PLUGIN, "-o=out.vmfb").status == 0
    assert call(folder / "out.vmfb") == [2e300, 12]


@pytest.mark.parametrize(
    ("phase", "op"), [("abi", "addf"), ("preprocessing", "mulf"), ("flow", "mulf")]
)
def test_stopping_and_resuming_runs_the_pass_once(cli, folder, phase, op):
    flags = ["iree-compile", *CPU, *WITH_PLUGIN]
    (folder / "half.mlir").write_text(text := cli(*flags, "--compile-to", phase, "add.mlir").out)
    assert f"arith.{op}" in text
    assert cli(*flags, f"-compile-from={phase}", "half.mlir", "-o", "out.vmfb").status == 0
    assert call(folder / "out.vmfb") == [2e300, 12]


def test_a_flag_narrows_float64(cli):
    outcome = cli(
        "iree-compile", "add.mlir", "--compile-to=input", "--iree-input-demote-f64-to-f32"
    )
    assert "tensor<2xf32>" in outcome.out


def test_native_passes_and_split_input(cli, folder):
    (folder / "two.mlir").write_text(f"{SOURCE}// -----\n{SOURCE}")
    pipeline = f"{PIPELINE}builtin.module(util.func(convert-elementwise-to-linalg))"
    flags = [*CPU, pipeline, "--split-input-file", "--compile-to=preprocessing"]
    assert cli("iree-compile", "two.mlir", *flags).out.count("linalg.generic") == 2


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        (f"{PIPELINE}builtin.module(cse", "malformed pipeline"),
        (f"{PIPELINE}cse", "takes the form builtin.module"),
        (f"{PIPELINE}builtin.module(cce)", "unknown pass 'cce'"),
        ("--iree-no-such-flag", "Unknown command line argument"),
        ("another.mlir", "Too many positional arguments"),
    ],
)
def test_mistakes_are_errors_and_write_nothing(cli, folder, flag, message):
    outcome = cli("iree-compile", "add.mlir", *CPU, flag, "-o", "out.vmfb")
    assert outcome.status == 1
    assert message in outcome.err
    assert not (folder / "out.vmfb").exists()


def test_questions_go_to_iree(cli):
    assert "llvm-cpu" in cli("iree-compile", "--iree-hal-list-target-backends").out
