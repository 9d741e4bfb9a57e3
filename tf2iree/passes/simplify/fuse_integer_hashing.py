"""`tf-fuse-integer-hashing`: hashes of integers, without the strings in between."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree.framework.base import RewritePass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    expect,
    expect_producer,
    pattern,
)
from tf2iree.mlir import ops, types


@pattern("tf.StringToHashBucketFast")
def fuse_integer_hashing(op: ir.Operation, rewriter: Rewriter) -> None:
    printer = expect_producer(op.operands[0], "tf.AsString")
    expect(ops.attribute(printer, "width", -1) <= 0, "the numbers are padded")
    dtype = types.dtype_of(printer.operands[0].type)
    expect(dtype is not None and dtype.kind in "iu", "the numbers are not integers")
    buckets = op.attributes["num_buckets"]
    fused = ops.create(
        "tf._TensorToHashBucketFast", printer.operands, op.results.types, num_buckets=buckets
    )
    rewriter.replace(op, fused.result)


@register_pass
class FuseIntegerHashing(RewritePass):
    """Turns `AsString` of integers and `StringToHashBucketFast` into `_TensorToHashBucketFast`.

    Keras's `Hashing` layer and hashed feature columns print an integer to hash its digits. The
    fused op gives the same bucket with no string tensor. Numbers padded to a width stay.
    """

    name = "tf-fuse-integer-hashing"
    stage = "simplify"
    patterns = (fuse_integer_hashing,)
