"""Each kind of GPU kernel agrees with TensorFlow, on Vulkan under its validator and on CUDA."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tf2iree

ROOT = Path(__file__).parents[3]
COMPARE = """
import sys
from tests.passes.gpu import programs
from tests.random_graphs import fusions, generator
from tests.random_graphs.comparing import faults
from tests.random_graphs.forms import Form

graphs = [*programs.PRODUCTS, *programs.ALGORITHMS, *programs.CHECKS, *programs.SHADERS]
graphs += [fusions.generate(seed) for seed in range(0, 60, 15)] + [generator.generate(7)]
print(*faults(graphs, [Form(sys.argv[1], {"target": sys.argv[1]})], reduces=False), end="done")
"""


@pytest.mark.parametrize("target", ["vulkan", "cuda"])
def test_kernels_agree_with_tensorflow(target, request):
    environment = request.getfixturevalue("validated" if target == "vulkan" else "simulator")
    command = [sys.executable, "-c", COMPARE, target]
    process = subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=600
    )
    assert process.stdout == "done", process.stdout + process.stderr


COUNT = """
import sys, numpy as np, tf2iree
from tests.cuda_simulator.counts import counting

model, x, ids = tf2iree.load(sys.argv[1]), np.ones((64, 64), "f4"), np.arange(64, dtype="i4")
with counting() as counts:
    model(x, ids)
print(counts.multiply_adds_of_products * 4 // counts.bytes_loaded_by_products)
"""


def test_a_product_reuses_its_loads(simulator, tmp_path):
    signature = [tf.TensorSpec([None, 64]), tf.TensorSpec([None], "int32")]
    weights = np.arange(64 * 64, dtype=np.float32).reshape(64, 64)
    function = tf.function(lambda x, ids: tf.gather(x, ids) @ weights, signature, autograph=False)
    tf2iree.compile(function, "cuda").save(tmp_path / "model.vmfb")
    command = [sys.executable, "-c", COUNT, tmp_path / "model.vmfb"]
    output = subprocess.check_output(command, cwd=ROOT, env=simulator, text=True)
    assert output == "32\n"


def test_only_a_gpu_gets_the_parallel_algorithms():
    for target, expected in (("cpu", False), ("cuda", True)):
        steps = tf2iree.PassManager(f"tf-to-iree{{target={target}}}")
        (lowering,) = (each for each in steps if each.name == "tf-lower-to-linalg")
        assert lowering.parallel is expected
