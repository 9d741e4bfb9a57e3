"""`tf-fuse-dilated-convolutions`: one convolution in place of TensorFlow's three ops."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree.dialects.tf.expressions import Expr, constant, constant_value, tf, unranked
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops
from tf2iree.mlir.attributes import to_attribute

_RANKS = {"tf.Conv2D": 4, "tf.DepthwiseConv2dNative": 4, "tf.Conv3D": 5}


@register_pass
@dataclass(frozen=True)
class FuseDilatedConvolutions(Pass):
    """Turns `SpaceToBatchND`, a convolution and `BatchToSpaceND` into a dilated convolution.

    That is how `tf.nn.convolution`, and so Keras, spells one. The block shape becomes the
    dilations. The input is padded by what the crops leave of the paddings, which is a known width
    even where the image's size is not. The `ExpandDims` and `Squeeze` around a 1-D convolution
    stay in place.
    """

    name = "tf-fuse-dilated-convolutions"

    def run(self, module: ir.Module) -> None:
        for first in ops.walk(module.operation, "tf.SpaceToBatchND"):
            if (chain := _chain(first)) and (dilations := _dilations(chain)):
                _fuse(chain, dilations)


def _chain(first: ir.Operation) -> list[ir.Operation]:
    """The ops up to a `BatchToSpaceND`, if each passes its result to the next and to no other."""
    chain = [first]
    while chain[-1].name != "tf.BatchToSpaceND":
        if len(chain) == 5 or len(chain[-1].results) != 1:
            return []
        users = ops.users(chain[-1].result)
        if len(users) != 1 or users[0].operands[0] != chain[-1].result:
            return []
        chain += users
    return chain


def _dilations(chain: list[ir.Operation]) -> list[int]:
    """For each axis of the convolution; empty if the chain is not a dilated convolution."""
    first, *middle, last = chain
    block, last_block = (constant_value(op.operands[1]) for op in (first, last))
    if block is None or last_block is None or not np.array_equal(block, last_block):
        return []
    if len(middle) == 3 and len(block) == 1 and _wraps_one_axis(middle[0], middle[2]):
        middle, block = middle[1:2], np.insert(block, 0, 1)
    if len(middle) != 1 or _RANKS.get(middle[0].name) != len(block) + 2:
        return []
    steps = (*ops.attribute(middle[0], "strides"), *ops.attribute(middle[0], "dilations", ()))
    is_plain = set(steps) == {1} and ops.attribute(middle[0], "padding") == "VALID"
    has_channels_last = ops.attribute(middle[0], "data_format", "NHWC").endswith("C")
    return [1, *map(int, block), 1] if is_plain and has_channels_last else []


def _wraps_one_axis(before: ir.Operation, after: ir.Operation) -> bool:
    if (before.name, after.name) != ("tf.ExpandDims", "tf.Squeeze"):
        return False
    axis = constant_value(before.operands[1])
    is_added = axis is not None and axis.item() in (1, -3)
    return is_added and ops.attribute(after, "squeeze_dims") in ((1,), (-3,))


def _fuse(chain: list[ir.Operation], dilations: list[int]) -> None:
    first, *middle, last = chain
    with ir.InsertionPoint(last), first.location:  # The crops may be computed late.
        x, paddings, crops = map(Expr, (first.operands[0], first.operands[2], last.operands[2]))
        widths = paddings.astype(np.int32) - crops.astype(np.int32)
        x = _pad_or_crop(x, tf("Pad", widths, constant([[1, 1], [0, 0]])))
    middle[0].operands[0] = x.value
    for op in middle:
        op.move_before(last)
        op.result.set_type(unranked(x.dtype))
        if op.name in _RANKS:
            op.attributes["dilations"] = to_attribute(dilations)
    middle[-1].result.set_type(last.result.type)
    ops.replace(last, [middle[-1].result])
    first.erase()


def _pad_or_crop(x: Expr, widths: Expr) -> Expr:
    """Negative widths crop. Where there are none, the lowering finds that the slice is whole."""
    padded = tf("Pad", x, widths.maximum(0))
    excess = tf("Transpose", (-widths).maximum(0), constant([1, 0]))
    return tf("Slice", padded, excess[0], padded.shape - excess[0] - excess[1])
