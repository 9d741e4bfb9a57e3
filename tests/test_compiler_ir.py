import re

import pytest
import tensorflow as tf
from frontend.models import assert_same, normal, spec

import tf2iree
from tf2iree import compiler_ir

WEIGHT = tf.Variable(normal(3))


@tf.function(jit_compile=True, autograph=False)
def function(x, gain=2.0):
    return tf.tanh(x * WEIGHT) * gain


@pytest.fixture(scope="module")
def any_batch():
    return function.get_concrete_function(spec(None, 3))


@pytest.mark.parametrize("stage", compiler_ir.STAGES[: compiler_ir.STAGES.index("tf")])
def test_xlas_stages_are_tensorflows(stage):
    ours = compiler_ir.from_concrete_function(function.get_concrete_function(spec(2, 3)))(stage)
    theirs = function.experimental_get_compiler_ir(tf.zeros([2, 3]), 2.0)(stage)
    assert type(ours) is type(theirs)
    if stage == "optimized_hlo_dot":  # Its nodes are numbered in the order of their addresses.
        ours, theirs = (
            sorted(re.sub(r"(node|edge|clust)\d+|\d{9,}", "", text).splitlines())
            for text in (ours, theirs)
        )
    if re.fullmatch("(optimized_)?hlo.*serialized", stage):  # Each has an id of its own.
        ours, theirs = (re.findall(rb"[\w./]{5,}", data) for data in (ours, theirs))
    assert ours == theirs


def test_xla_needs_static_shapes_which_specs_can_give(any_batch):
    with pytest.raises(ValueError, match="static shape for input 'x'"):
        compiler_ir.from_concrete_function(any_batch)()
    assert "f32[5,3]" in compiler_ir.from_concrete_function(any_batch, [spec(5, 3)])()
    with pytest.raises(ValueError, match="input 'x'"):
        compiler_ir.from_concrete_function(any_batch, [spec(5, 4)])


def test_our_stages_take_unknown_sizes(any_batch):
    stage = compiler_ir.from_concrete_function(any_batch)
    assert '"tf.Tanh"' in stage("tf")
    assert re.search(r"tensor<\?x3xf32>.*linalg\.generic", stage("iree_input"), re.DOTALL)
    assert "flow.dispatch" in stage("flow")
    assert "cuda" in stage("flow", platform_name="CUDA")
    assert_same(tf2iree.Artifact(stage("end")).load()(normal(4, 3)), function(normal(4, 3)))
    assert "tensor<5x3xf32>" in compiler_ir.from_concrete_function(any_batch, [spec(5, 3)])("tf")


def test_device_name_is_deprecated_and_excludes_platform_name(any_batch):
    stage = compiler_ir.from_concrete_function(any_batch, [spec(5, 3)])
    with pytest.warns(UserWarning, match="deprecated"):
        assert stage(device_name="/device:CPU:0") == stage(platform_name="CPU")
    with pytest.raises(ValueError, match="not both"):
        stage(device_name="/device:CPU:0", platform_name="CPU")
    with pytest.raises(ValueError, match="unknown stage"):
        stage("hl0")


def test_a_handle_gives_the_spec_of_its_variable():
    assert compiler_ir.make_handledata_tensor_specs([WEIGHT.handle]) == [spec(3)]
    with pytest.raises(TypeError, match="not a variable's handle"):
        compiler_ir.make_handledata_tensor_specs([tf.constant(1)])


def test_a_variable_as_an_argument_is_refused():
    concrete = tf.function(lambda v, x: v * x).get_concrete_function(WEIGHT, spec(3))
    with pytest.raises(TypeError, match="takes a variable as an argument"):
        compiler_ir.from_concrete_function(concrete)


def test_a_stage_draws_no_random_number(any_batch):
    tf.random.set_seed(1)
    expected = tf.random.normal([])
    tf.random.set_seed(1)
    compiler_ir.from_concrete_function(any_batch, [spec(5, 3)])()
    drawn = tf.random.normal([])
    tf.random.set_seed(None)
    assert drawn == expected
