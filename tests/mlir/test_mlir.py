import ml_dtypes
import numpy as np
import pytest
from iree.compiler import ir

from tf2iree.mlir import ops
from tf2iree.mlir.attributes import from_attribute, shape_attribute, to_attribute
from tf2iree.mlir.context import new_context
from tf2iree.mlir.tensors import tensor_attribute, tensor_value

DTYPES = [np.bool_, np.uint8, np.int64, np.float16, ml_dtypes.bfloat16, np.float64, np.complex64]


@pytest.fixture(autouse=True)
def context():
    with new_context(), ir.Location.unknown():
        yield


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3), (150,), (20, 30)])
def test_tensors_survive_attributes_and_text(dtype, shape):
    array = np.asarray(np.random.default_rng(0).uniform(0, 200, shape)).astype(dtype)
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        ops.create("tf.Const", value=array)
    for each in (module, ir.Module.parse(str(module))):
        value = ops.attribute(each.body.operations[0], "value")
        np.testing.assert_array_equal(value, array, strict=True)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float32])
def test_a_splat_stays_one_element(dtype):
    array = np.broadcast_to(np.array(-np.inf, dtype), (1000, 1000))
    value = tensor_value(tensor_attribute(array))
    assert value.strides == (0, 0)
    assert value[5, 5] == array[5, 5]


@pytest.mark.parametrize("value", [True, -3, 0.5, 'a "b"\n', (1, 2), {"a": ()}, np.dtype("uint8")])
def test_python_values_survive_attributes(value):
    assert from_attribute(to_attribute(value)) == value


@pytest.mark.parametrize("shape", [None, (), (None, 3), (0, 1)])
def test_shapes_survive_attributes(shape):
    assert from_attribute(shape_attribute(shape)) == shape


def test_a_diagnostic_has_the_node_and_the_line():
    module = ir.Module.parse('"tf.A"() : () -> () loc("net/a"("model.py":7:1))')
    assert ops.diagnose(ops.block_ops(module.body)[0], "bad").place == "net/a (model.py:7)"
