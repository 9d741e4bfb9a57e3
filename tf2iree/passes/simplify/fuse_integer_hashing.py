"""`tf-fuse-integer-hashing`: hashes of integers, without the strings in between."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops, types


@register_pass
@dataclass(frozen=True)
class FuseIntegerHashing(Pass):
    """Turns `AsString` of integers and `StringToHashBucketFast` into `_TensorToHashBucketFast`.

    Keras's `Hashing` layer and hashed feature columns print an integer to hash its digits. The
    fused op gives the same bucket with no string tensor. Numbers padded to a width stay.
    """

    name = "tf-fuse-integer-hashing"

    def run(self, module: ir.Module) -> None:
        for op in ops.walk(module.operation, "tf.StringToHashBucketFast"):
            printer = ops.producer(op.operands[0])
            if printer is not None and _prints_plain_integers(printer):
                with ir.InsertionPoint(op), op.location:
                    fused = ops.create(
                        "tf._TensorToHashBucketFast",
                        list(printer.operands),
                        [op.result.type],
                        num_buckets=op.attributes["num_buckets"],
                    )
                ops.replace(op, [fused.result])


def _prints_plain_integers(op: ir.Operation) -> bool:
    if op.name != "tf.AsString" or ops.attribute(op, "width", -1) > 0:
        return False
    dtype = types.dtype_of(op.operands[0].type)
    return dtype is not None and dtype.kind in "iu"
