import shlex
import signal
import subprocess
import tempfile

import numpy as np
import pytest
from iree.compiler import ir

import tf2iree
from tf2iree.backend import driver as backend
from tf2iree.backend.targets import TargetOptions
from tf2iree.mlir import printing
from tf2iree.mlir.context import new_context
from tf2iree.mlir.parsing import parse
from tf2iree.mlir.tensors import tensor_attribute

UNKNOWN_CALL = """
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.custom_call @nowhere(%x) : (tensor<2xf32>) -> tensor<2xf32> loc("model/layer")
  return %0 : tensor<2xf32>
}
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def compile_text(text, *flags):
    module = parse(text, new_context())
    return backend.run_iree(module, [*TargetOptions().find_target().iree_flags(module), *flags])


@pytest.mark.parametrize(
    ("cpu", "architecture", "isa", "feature"),
    [
        ("znver4", "x86_64", "avx512", "avx512vl"),
        ("x86-64-v3", "x86_64", "avx2", "fma"),
        ("x86_64", "x86_64", None, "sse2"),
        ("cortex-a76", "aarch64", "neon", "dotprod"),
        ("aarch64", "aarch64", "neon", "reserve-x18"),
    ],
)
def test_a_cpu_resolves_to_its_features(cpu, architecture, isa, feature):
    target = TargetOptions(cpu=cpu).find_target()
    assert (target.architecture, target.kernel_isa) == (architecture, isa)
    assert feature in target.features


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (TargetOptions("cude"), "did you mean 'cuda'"),
        (TargetOptions(cpu="cortex-a67"), "did you mean 'cortex-a"),
        (TargetOptions(cpu="?"), "give host, x86_64, aarch64"),
        (TargetOptions("cuda", cpu="host"), "a CPU cannot be chosen"),
        (TargetOptions(gpu_arch="sm_80"), "needs the target 'vulkan' or 'cuda'"),
    ],
)
def test_bad_targets(options, message):
    with pytest.raises(tf2iree.Error, match=message):
        options.find_target()


def test_a_failure_names_the_node_and_leaves_a_reproducer_that_fails_alike(temporary):
    with pytest.raises(tf2iree.Error, match=r"IREE cannot compile.*\n.*at model/layer") as failure:
        compile_text(UNKNOWN_CALL)
    _, *arguments = shlex.split(failure.value.__notes__[0].partition("reproduce it with: ")[2])
    again = subprocess.run(backend.iree_command(*arguments), capture_output=True, text=True)
    assert "stablehlo.custom_call" in again.stderr
    assert [each.name[:18] for each in temporary.iterdir()] == ["tf2iree-reproducer"]


def test_a_crash_is_a_message_and_a_reproducer(temporary, monkeypatch):
    TargetOptions().find_target()
    monkeypatch.setattr(backend, "iree_command", lambda *_, tool: ["sh", "-c", "kill -SEGV $$"])
    with pytest.raises(tf2iree.Error, match=r"compiler crashed \(Segmentation fault"):
        compile_text(UNKNOWN_CALL)
    (kept,) = temporary.glob("*/input.mlirbc")
    assert "@nowhere" in str(parse(kept, new_context()))


def test_a_bad_flag_leaves_nothing_behind(temporary):
    with pytest.raises(ValueError, match="Unknown command line argument '--iree-nonsense'"):
        compile_text("module {}", "--iree-nonsense")
    assert not list(temporary.iterdir())


def test_bytecode_with_weights_parses_wherever_it_lies_in_memory():
    with new_context(), ir.Location.unknown():
        module = ir.Module.create()
        weights = tensor_attribute(np.arange(300, dtype=np.float32))
        module.operation.attributes["test.weights"] = weights
    copies = [bytes(bytearray(printing.bytecode(module))) for _ in range(16)]
    assert {str(parse(each, new_context())) for each in copies} == {str(module)}


def test_a_failure_is_described_where_there_is_no_sigkill(monkeypatch):
    assert "was killed" in backend.describe_exit(-signal.SIGKILL)
    monkeypatch.delattr(signal, "SIGKILL")
    assert backend.describe_exit(1) == "IREE cannot compile the module"
