"""CUDA without a GPU: the PTX is assembled, and run on a simulator."""

import importlib.metadata
import re
import subprocess
import sys

import pytest
import tensorflow as tf

import tf2iree
from tf2iree.runtime.devices import gpu_names

from .conftest import absent


def find_programs(artifact):
    found = [each.decode() for each in re.findall(rb"\.version \d[^\0]*", artifact)]
    assert found
    return found


def assemble(program, architecture, ptxas, folder):
    assert ".extern .func" not in program  # The driver would find nothing to link it with.
    (folder / "kernels.ptx").write_text(program)
    command = [ptxas, f"-arch={architecture}", "kernels.ptx", "-o", "kernels.cubin"]
    process = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


@pytest.fixture(scope="module")
def ptxas():
    try:
        files = importlib.metadata.files("nvidia-cuda-nvcc-cu12")
    except importlib.metadata.PackageNotFoundError:
        absent("no ptxas; install nvidia-cuda-nvcc-cu12")
    return next(file.locate() for file in files if file.stem == "ptxas")


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_the_ptx_assembles(architecture, artifacts, ptxas, tmp_path):
    for program in find_programs(artifacts["cuda"]):
        assemble(program, architecture, ptxas, tmp_path)


@pytest.fixture(scope="module")
def simulated(simulator):
    """Runs Python with the simulator as its CUDA driver."""
    return lambda *arguments: subprocess.run(
        [sys.executable, *arguments], env=simulator, capture_output=True, text=True
    )


def test_the_hardware_check_agrees_on_the_simulator(simulated, bundle):
    process = simulated(bundle, "cuda:0")
    assert (process.returncode, process.stderr) == (0, ""), process.stdout
    assert process.stdout.endswith("Everything agrees with TensorFlow.\n")


CALLS_FROM_TWO_THREADS = """
import sys, threading, tf2iree

def call_each():
    print([model(x).tolist() for x in ([[-1, 2]], [[1, 2]]) for model in models])

models = [tf2iree.load(sys.argv[1], device) for device in ("cuda:0", "cuda:1")]
call_each()
threading.Thread(target=call_each).start()
"""


def test_any_thread_calls_any_gpu_and_a_mask_may_match_nothing(simulated, tmp_path):
    def rows_twice(x):
        return tf.concat([tf.boolean_mask(x, x[:, 0] > 0)] * 2, 1)

    function = tf.function(rows_twice, [tf.TensorSpec([None, 2], "int32")], autograph=False)
    tf2iree.compile(function, "cuda").save(tmp_path / "model.vmfb")
    process = simulated("-c", CALLS_FROM_TWO_THREADS, tmp_path / "model.vmfb")
    assert (process.returncode, process.stderr) == (0, "")
    assert process.stdout == "[[], [], [[1, 2, 1, 2]], [[1, 2, 1, 2]]]\n" * 2


def test_a_kernel_uses_the_offsets_of_its_buffers():
    """IREE passes them as arguments, and drops them in silence unless the type has an offset."""

    def chain(x):
        for _ in range(4):
            x = tf.cumsum(x)
        return x

    function = tf.function(chain, input_signature=[tf.TensorSpec([100])], autograph=False)
    program = tf2iree.compile(function, "cuda").decode(errors="replace")
    words = set(re.findall(r"\.param \.b32 (\w+)", program))
    assert words
    assert (
        len(words & set(re.findall(r"ld\.param\S* \s*\S+, \[(\w+)\]", program))) >= len(words) / 2
    )


def test_a_missing_driver_is_named(artifacts):
    try:
        gpu_names("cuda")
    except tf2iree.Error:
        with pytest.raises(tf2iree.Error, match="this machine has no cuda driver"):
            tf2iree.load(artifacts["cuda"])
    else:
        assert tf2iree.load(artifacts["cuda"]).index_check([1]).shape == (1, 32)


def test_hopper_gets_the_ptx_of_the_latest_earlier_gpu(ptxas, tmp_path):
    function = tf.function(lambda x: x @ x, [tf.TensorSpec([64, 64])], autograph=False)
    (program,) = find_programs(tf2iree.compile(function, "cuda", gpu_arch="sm_90"))
    assert ".target sm_89" in program
    assert "tf32" not in program
    assemble(program, "sm_90", ptxas, tmp_path)


@pytest.mark.parametrize("target", ["cuda", "vulkan"])
def test_an_unknown_architecture_is_refused(target):
    with pytest.raises(tf2iree.Error, match="architecture 'sm_5'; give"):
        tf2iree.compile("unread", target, gpu_arch="sm_5")
