"""A pass on `tf` ops: the products of one input with several constant matrices become one."""

import numpy as np

import tf2iree
from tf2iree import ir
from tf2iree.dialects import tf

PRODUCTS = ("tf.MatMul", "tf.BatchMatMulV2")


def is_projection(op: ir.Operation) -> bool:
    """Whether the op multiplies by a constant matrix, with nothing transposed."""
    flags = ("transpose_a", "transpose_b", "adj_x", "adj_y")
    weights = ir.constant_value(op.operands[1]) if op.name in PRODUCTS else None
    return weights is not None and weights.ndim == 2 and not any(ir.attribute(op, f) for f in flags)


@ir.pattern(*PRODUCTS)
def merge_projections(op: ir.Operation, rewriter: ir.Rewriter) -> None:
    ir.expect(is_projection(op), "it does not multiply by a constant matrix")
    x = op.operands[0]
    neighbours = [each for each in rewriter.users(x) if each.block == op.block]
    group = [each for each in neighbours if is_projection(each) and each.operands[0] == x]
    ir.expect(len(group) > 1, "no other projection shares its input")
    weights = [ir.constant_value(each.operands[1]) for each in group]
    joined = tf.BatchMatMulV2(x, np.concatenate(weights, axis=1))
    parts = tf.SplitV(joined, [w.shape[1] for w in weights], -1, num_split=len(group))
    for projection, part in zip(group, parts, strict=True):
        rewriter.replace(projection, part)


@tf2iree.register_pass
class FuseQkv(tf2iree.RewritePass):
    """Merges the Q, K and V projections of attention into one product."""

    name = "fuse-qkv"
    stage = "simplify"
    patterns = (merge_projections,)
