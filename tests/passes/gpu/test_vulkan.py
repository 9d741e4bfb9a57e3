import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from tf2iree.passes.gpu import vulkan_require_features
from tf2iree.runtime import devices
from tf2iree.runtime.vmfb import Vmfb

from .conftest import absent

pytestmark = pytest.mark.usefixtures("vulkan")


def doubler(dtype):
    return tf.function(lambda x: x + x, input_signature=[tf.TensorSpec([None], dtype)])


def test_the_hardware_check_agrees_with_no_package_installed(bundle, validated):
    command = [sys.executable, "-I", "-S", bundle, "vulkan"]
    process = subprocess.run(command, env=validated, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, ""), process.stdout
    assert "Validation" not in process.stdout
    assert "fails, as in TensorFlow" in process.stdout
    assert process.stdout.endswith("Everything agrees with TensorFlow.\n")


def test_an_argument_may_end_within_a_word(validated, tmp_path):
    tf2iree.compile(doubler("uint8"), "vulkan").save(tmp_path / "model.vmfb")
    code = "import sys, tf2iree; print(tf2iree.load(sys.argv[1])([1, 2, 3, 4, 5]))"
    command = [sys.executable, "-c", code, tmp_path / "model.vmfb"]
    assert subprocess.check_output(command, env=validated, text=True) == "[ 2  4  6  8 10]\n"


def test_every_shader_is_valid(artifacts, tmp_path):
    if not shutil.which("spirv-val"):
        absent("no spirv-val; install spirv-tools")
    artifact = artifacts["vulkan"]
    starts = [each.start() for each in re.finditer(b"\x03\x02\x23\x07", artifact)]
    assert starts
    for start in starts:
        words = int.from_bytes(artifact[start - 4 : start], "little")  # As in any FlatBuffer.
        (tmp_path / "shader.spv").write_bytes(artifact[start : start + 4 * words])
        command = ["spirv-val", "--target-env", "vulkan1.3", tmp_path / "shader.spv"]
        process = subprocess.run(command, capture_output=True, text=True)
        assert process.returncode == 0, process.stderr


def test_a_device_below_the_baseline_is_not_the_default(monkeypatch):
    listed = [{"name": "old [below baseline]"}, {"name": "new"}]
    driver = SimpleNamespace(query_available_devices=lambda: listed)
    monkeypatch.setattr(devices.iree, "create_hal_driver", lambda kind: driver)
    assert devices.gpu_names("vulkan") == ["new", "old [below baseline]"]


def test_variables_stay_on_the_device_and_can_be_read_and_reset(artifacts):
    model = tf2iree.load(artifacts["vulkan"], "vulkan:0")
    start = model.rows.numpy()
    model.training(np.ones((1, 32)), [7])
    assert np.flatnonzero((model.rows.numpy() != start).any(1)).tolist() == [7]
    model.variables.reset()
    with pytest.raises(tf2iree.Error, match="'training' failed"):
        model.training(np.ones((2, 32)), [7, 100])
    np.testing.assert_array_equal(model.rows.numpy(), start)


def test_a_model_needs_only_the_features_that_it_uses(artifacts):
    assert Vmfb(tf2iree.compile(doubler("float32"), "vulkan")).target.features == ()
    needed = Vmfb(artifacts["vulkan"]).target.features
    assert {"shaderFloat64", "shaderInt64", "storageBuffer8BitAccess"} <= set(needed)


def test_a_kernel_with_many_unknown_sizes_fits_the_push_constants():
    def crop(images, boxes, owners):
        return tf.image.crop_and_resize(images, boxes, owners, [3, 2])

    signature = [*map(tf.TensorSpec, ([None] * 4, [None] * 2)), tf.TensorSpec([None], "int32")]
    model = tf2iree.compile(tf.function(crop, signature, autograph=False), "vulkan").load()
    inputs = np.arange(70, dtype=np.float32).reshape(1, 5, 7, 2), [[0.1, 0.2, 0.8, 0.9]], [0]
    np.testing.assert_allclose(model(*inputs), crop(*inputs), rtol=1e-5)


def test_kernels_find_their_buffers_at_offsets_of_unknown_size():
    function = tf.function(lambda x: tf.nn.softmax(x), [tf.TensorSpec([None] * 2)], autograph=False)
    x = np.float32([[1, 2, 4], [0, -1, 3]])
    np.testing.assert_allclose(tf2iree.compile(function, "vulkan").load()(x), function(x), 1e-5)


def test_a_device_that_lacks_a_feature_is_refused(monkeypatch):
    never_enabled = ("shaderFloat64", "shader_bfloat16_cooperative_matrix", "float64")
    monkeypatch.setitem(vulkan_require_features._FEATURES, 10, never_enabled)
    with pytest.raises(
        tf2iree.Error, match="lacks shaderFloat64, which the model needs for float64"
    ):
        tf2iree.compile(doubler("float64"), "vulkan").load()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "cpu"}, "compiled for vulkan, and cannot run on cpu"),
        ({"device": "vulkan:99"}, "no device vulkan:99; found vulkan:0"),
        ({"threads": 2}, "not for vulkan"),
    ],
)
def test_nothing_moves_to_another_device(options, message, artifacts):
    with pytest.raises(tf2iree.Error, match=message):
        tf2iree.load(artifacts["vulkan"], **options)


@pytest.mark.parametrize("architecture", ["rdna3", "vp_android_baseline_2022"])
def test_an_artifact_for_one_architecture_is_right_on_another(architecture):
    """IREE's settings assume a subgroup size in the first, and spoil `float16` in the second."""
    weights = np.arange(1024 * 4, dtype=np.float32).reshape(1024, 4) % 7
    signature = [tf.TensorSpec([1, 1024]), tf.TensorSpec([4], tf.float16)]
    function = tf.function(lambda x, h: (x @ weights, h + h), signature, autograph=False)
    model = tf2iree.compile(function, "vulkan", gpu_arch=architecture).load()
    product, doubled = model(np.ones((1, 1024)), [1, 2, 3, 4])
    assert product.tolist() == [weights.sum(0).tolist()]
    assert doubled.tolist() == [2, 4, 6, 8]
