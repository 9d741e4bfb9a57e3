"""`tf-fuse-dilated-convolutions`: one convolution in place of TensorFlow's three ops."""

from __future__ import annotations

import numpy as np
from iree.compiler import ir

from tf2iree.dialects.tf.expressions import Expr, constant, tf, unranked
from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    constant_value,
    expect,
    expect_constant,
    pattern,
    set_attribute,
)
from tf2iree.mlir import ops

_RANKS = {"tf.Conv2D": 4, "tf.DepthwiseConv2dNative": 4, "tf.Conv3D": 5}


@pattern("tf.SpaceToBatchND")
def fuse_dilated_convolution(first: ir.Operation, rewriter: Rewriter) -> None:
    *middle, last = _chain_after(first, rewriter)
    dilations = _dilations(first, middle, last)
    with rewriter.before(last, first.location):  # The crops may be computed late.
        x, paddings, crops = map(Expr, (first.operands[0], first.operands[2], last.operands[2]))
        widths = paddings.astype(np.int32) - crops.astype(np.int32)
        x = _pad_or_crop(x, tf("Pad", widths, constant([[1, 1], [0, 0]])))
    middle[0].operands[0] = x.value
    for op in middle:
        op.move_before(last)
        op.result.set_type(unranked(x.dtype))
        if op.name in _RANKS:
            set_attribute(op, "dilations", dilations)
    middle[-1].result.set_type(last.result.type)
    rewriter.replace(last, middle[-1].result)


def _chain_after(op: ir.Operation, rewriter: Rewriter) -> list[ir.Operation]:
    """The ops up to a `BatchToSpaceND`, if each passes its result to the next and to no other."""
    chain: list[ir.Operation] = []
    while op.name != "tf.BatchToSpaceND":
        expect(len(chain) < 4 and len(op.results) == 1, "no BatchToSpaceND follows")
        users = rewriter.users(op.result)
        expect(len(users) == 1 and users[0].operands[0] == op.result, "a result has another use")
        chain.append(op := users[0])
    return chain


def _dilations(first: ir.Operation, middle: list[ir.Operation], last: ir.Operation) -> list[int]:
    """The dilation along each axis of the convolution in the middle."""
    block, last_block = (expect_constant(op.operands[1]) for op in (first, last))
    expect(np.array_equal(block, last_block), "the two block shapes differ")
    if len(middle) == 3 and len(block) == 1 and _wraps_one_axis(middle[0], middle[2]):
        middle, block = middle[1:2], np.insert(block, 0, 1)
    is_convolution = len(middle) == 1 and _RANKS.get(middle[0].name) == len(block) + 2
    expect(is_convolution, "it does not wrap one convolution")
    steps = (*ops.attribute(middle[0], "strides"), *ops.attribute(middle[0], "dilations", ()))
    is_plain = set(steps) == {1} and ops.attribute(middle[0], "padding") == "VALID"
    expect(is_plain, "the convolution has strides, dilations or padding")
    expect(ops.attribute(middle[0], "data_format", "NHWC").endswith("C"), "its channels are first")
    return [1, *map(int, block), 1]


def _wraps_one_axis(before: ir.Operation, after: ir.Operation) -> bool:
    if (before.name, after.name) != ("tf.ExpandDims", "tf.Squeeze"):
        return False
    axis = constant_value(before.operands[1])
    is_added = axis is not None and axis.item() in (1, -3)
    return is_added and ops.attribute(after, "squeeze_dims") in ((1,), (-3,))


def _pad_or_crop(x: Expr, widths: Expr) -> Expr:
    """Pads a tensor, and crops it where a width is negative.

    Where none is, the lowering finds that the slice is whole.
    """
    padded = tf("Pad", x, widths.maximum(0))
    excess = tf("Transpose", (-widths).maximum(0), constant([1, 0]))
    return tf("Slice", padded, excess[0], padded.shape - excess[0] - excess[1])


@register_pass
class FuseDilatedConvolutions(RewritePass):
    """Turns `SpaceToBatchND`, a convolution and `BatchToSpaceND` into a dilated convolution.

    That is how `tf.nn.convolution`, and so Keras, spells one. The block shape becomes the
    dilations. The input is padded by what the crops leave of the paddings, which is a known width
    even where the image's size is not. The `ExpandDims` and `Squeeze` around a 1-D convolution
    stay in place.
    """

    name = "tf-fuse-dilated-convolutions"
    stage = "simplify"
    patterns = (fuse_dilated_convolution,)
