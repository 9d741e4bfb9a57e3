"""Patterns, the rewriter and the driver, through their public names."""

import ml_dtypes
import numpy as np
import pytest

import tf2iree
from tf2iree import arrays as xp
from tf2iree import ir
from tf2iree.dialects import tf
from tf2iree.ir import statistics

from .modules import CHAIN, op_names, read, rewritten


@ir.pattern("tf.Neg")
def cancel(op, rewriter):
    inner = ir.expect_producer(op.operands[0], "tf.Neg")
    rewriter.replace(op, inner.operands[0])


def test_a_rewrite_is_counted_and_its_dead_ops_go():
    with statistics.recording(keeps_reasons=True) as record:
        assert op_names(rewritten(CHAIN, cancel)) == ["tf.Relu"]
    assert (record.rewrites, record.reasons) == ({"cancel": 1}, [])


def test_patterns_run_to_a_fixed_point_unless_told_once():
    @ir.pattern("tf.Relu")
    def relu_to_elu(op, rewriter):
        rewriter.replace(op, tf.Elu(op.operands[0]))

    @ir.pattern("tf.Elu")
    def elu_to_selu(op, rewriter):
        rewriter.replace(op, tf.Selu(op.operands[0]))

    assert op_names(rewritten(CHAIN, elu_to_selu, relu_to_elu))[-1] == "tf.Selu"
    module = rewritten(CHAIN, elu_to_selu, relu_to_elu, once=True)
    (elu,) = ir.walk(module, "tf.Elu")
    assert (tf2iree.diagnose(elu, "").node, str(elu.result.type)) == ("rectify", "tensor<?x4xf32>")


def test_what_a_pattern_built_before_it_declined_goes():
    @ir.pattern("tf.Relu")
    def hesitate(op, rewriter):
        tf.Exp(op.operands[0])
        raise ir.Declined("on second thoughts")

    with statistics.recording(keeps_reasons=True) as record:
        assert "tf.Exp" not in op_names(rewritten(CHAIN, hesitate))
    ((name, reason),) = record.reasons
    assert (name, reason.node, reason.message) == ("hesitate", "rectify", "on second thoughts")


def test_a_replacement_may_be_computed_from_the_old_value():
    @ir.pattern("tf.Relu")
    def double(op, rewriter):
        with rewriter.before(rewriter.users(op.result)[0]):
            rewriter.replace(op, tf.Mul(tf.Abs(op.result), 2))

    names = op_names(rewritten(CHAIN, double, once=True))
    assert names[2:] == ["tf.Relu", "tf.Abs", "tf.Const", "tf.Mul"]


def test_an_erased_op_is_not_visited_and_is_no_user():
    text = """
    func.func @main(%c: tensor<i1>) {
      "tf.Assert"(%c) : (tensor<i1>) -> ()
      "tf.Assert"(%c) : (tensor<i1>) -> ()
      return
    }"""

    @ir.pattern("tf.Assert")
    def drop_repeats(op, rewriter):
        _, *repeats = sorted(rewriter.users(op.operands[0]), key=lambda each: each != op)
        ir.expect(repeats, "it is alone")
        rewriter.erase(repeats[0])

    assert op_names(rewritten(text, drop_repeats)) == ["tf.Assert"]


def test_patterns_reach_into_branches_and_loop_nests():
    text = """
    func.func @main(%c: tensor<i1>, %x: tensor<4xf32>) -> tensor<4xf32> {
      %y = "tf.IfRegion"(%c) ({
        %0 = "tf.Neg"(%x) : (tensor<4xf32>) -> tensor<4xf32>
        %1 = "tf.Neg"(%0) : (tensor<4xf32>) -> tensor<4xf32>
        "tf.Yield"(%1) : (tensor<4xf32>) -> ()
      }, {
        %0 = "tf.AddV2"(%x, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
        "tf.Yield"(%0) : (tensor<4xf32>) -> ()
      }) : (tensor<i1>) -> tensor<4xf32>
      return %y : tensor<4xf32>
    }"""

    @ir.pattern("arith.addf")
    def subtract(op, rewriter):
        rewriter.replace(op, ir.create("arith.subf", op.operands, [op.result.type]))

    module = rewritten(text, cancel)
    assert "tf.Neg" not in op_names(module)
    tf2iree.PassManager("tf-lower-to-linalg").run(module)
    assert ir.apply_patterns(module, [subtract]) == 1
    assert "arith.subf" in op_names(module)


def test_a_lowered_op_is_replaced_by_arrays():
    @ir.pattern("linalg.generic", where=lambda op: ir.walk(op, "arith.maximumf"))
    def to_tanh(op, rewriter):
        rewriter.replace(op, xp.tanh(rewriter.array(op.operands[0])))

    module = read(CHAIN)
    tf2iree.PassManager("tf-lower-to-linalg").run(module)
    assert ir.apply_patterns(module, [to_tanh], once=True) == 1
    assert module.operation.verify()
    assert len(ir.walk(module, "linalg.generic")) == 3


def test_an_array_of_another_shape_is_refused():
    @ir.pattern("linalg.generic")
    def narrow(op, rewriter):
        rewriter.replace(op, rewriter.array(op.operands[0])[:, :2])

    module = read(CHAIN)
    tf2iree.PassManager("tf-lower-to-linalg").run(module)
    with pytest.raises(tf2iree.CompileError, match=r"float32\[\?, 2\] does not have the shape"):
        ir.apply_patterns(module, [narrow])


def test_a_misspelt_op_is_explained():
    with statistics.recording(keeps_reasons=True) as record:
        rewritten(CHAIN, ir.pattern("tf.Rellu")(lambda op, rewriter: None))
    assert "did you mean 'tf.Relu'" in record.reasons[0][1].message


def test_tf_ops_have_shapes_whatever_their_types_say():
    text = """
    func.func @main(%x: tensor<?x4xf32>, %other: tensor<?x4xf32>)
        -> (tensor<*xf32>, tensor<*xf32>) {
      %w = "tf.Const"() {value = dense<1.0> : tensor<4x7xf32>} : () -> tensor<4x7xf32>
      %0 = "tf.MatMul"(%x, %w) : (tensor<?x4xf32>, tensor<4x7xf32>) -> tensor<*xf32>
      %1 = "tf.Mystery"(%other) : (tensor<?x4xf32>) -> tensor<*xf32>
      return %0, %1 : tensor<*xf32>, tensor<*xf32>
    }"""
    module = read(text)
    product, mystery = ir.walk(module, "tf.MatMul", "tf.Mystery")
    with module.context, product.location:
        rewriter = ir.Rewriter(module)
        batch, width = rewriter.shape(product.result)
        assert (width, ir.dtype_of(product.result)) == (7, np.float32)
        assert batch == rewriter.shape(product.operands[0])[0]
        assert batch != rewriter.shape(mystery.operands[0])[0]
        with pytest.raises(ir.Declined, match="rank"):
            rewriter.shape(mystery.result)
    assert len(op_names(module)) == 3


@pytest.mark.parametrize(
    "dtype", [bool, "uint8", "int64", ml_dtypes.bfloat16, "float32", "complex64"]
)
@pytest.mark.parametrize("shape", [(), (0, 2), (3,), (40, 50)])
def test_any_constant_is_made_and_read_before_and_after_the_lowering(dtype, shape):
    values = np.random.default_rng(0).integers(0, 100, shape).astype(dtype)

    @ir.pattern("tf.Relu")
    def to_constant(op, rewriter):
        rewriter.users(op.result)[0].operands[0] = tf.constant(values)

    module = rewritten(CHAIN, to_constant)
    for pipeline in ("", "tf-lower-to-linalg"):
        tf2iree.PassManager(pipeline).run(module)
        (end,) = ir.walk(module, "func.return")
        np.testing.assert_array_equal(ir.constant_value(end.operands[0]), values, strict=True)


BROKEN = {
    "KeyError: 'missing'": lambda op, rewriter: {}["missing"],
    "cannot replace a tensor": lambda op, rewriter: rewriter.replace(op, tf.constant(1)),
    "1 value cannot be replaced by 2": lambda op, rewriter: rewriter.replace(
        op, [op.operands[0]] * 2
    ),
    "by a value or an array": lambda op, rewriter: rewriter.replace(op.result, 3),
    "while it is used": lambda op, rewriter: rewriter.erase(op),
    "arrays are for lowered IR": lambda op, rewriter: rewriter.array(op.operands[0]),
    "did you mean 'alpha'": lambda op, rewriter: tf.LeakyRelu(op.operands[0], alhpa=1),
    r"did you mean 'MatMul'\? \(at \S*test_rewriting": lambda op, rewriter: tf.Matmul,
    "declines after a change": lambda op, r: ir.expect(r.replace(op, op.operands[0]), "too late"),
    r"shape \[\?, 4\] by one of shape \[\?, 9\]": lambda op, rewriter: rewriter.replace(
        op, tf.MatMul(op.operands[0], np.ones((4, 9)))
    ),
    r"call rewriter\.replace": lambda op, rewriter: tf.Elu(op.operands[0]),
    "never settles": lambda op, rewriter: None,
    "still rewrites it": lambda op, rewriter: rewriter.replace(
        op, tf.Relu(tf.Relu(op.operands[0]))
    ),
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_pattern_is_named_at_its_op(message):
    with pytest.raises(tf2iree.CompileError, match=message) as raised:
        rewritten(CHAIN, cancel, ir.pattern("tf.Relu")(BROKEN[message]))
    assert raised.value.summary.startswith("pattern '<lambda>'")
    assert [each.node for each in raised.value.diagnostics] == ["rectify"]


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: ir.pattern("Relu"), "full name"),
        (lambda: ir.pattern(lambda op, rewriter: None), "full name"),
        (lambda: ir.pattern("tf.Relu")(lambda op: None), "must take"),
        (lambda: rewritten(CHAIN, lambda op, rewriter: None), "is no pattern"),
    ],
)
def test_a_wrong_declaration_says_what_is_missing(declare, message):
    with pytest.raises(tf2iree.Error, match=message):
        declare()
