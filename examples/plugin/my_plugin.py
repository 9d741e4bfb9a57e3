"""A pass with an option, and an op rule. `my_plugin.mlir` is its lit test."""

from dataclasses import dataclass

import tf2iree
from tf2iree import arrays as xp
from tf2iree import ir
from tf2iree.dialects import tf


@ir.pattern("tf.Relu")
def leak(op: ir.Operation, rewriter: ir.Rewriter, alpha: float) -> None:
    if ir.dtype_of(op.result).kind in "iu":
        fault = tf2iree.diagnose(op, "integers cannot leak")
        raise tf2iree.CompileError("a ReLU cannot be replaced", [fault])
    rewriter.replace(op, tf.LeakyRelu(op.operands[0], alpha=alpha))


@tf2iree.register_pass
@dataclass(frozen=True)
class MakeReluLeaky(tf2iree.RewritePass):
    """Replaces each `tf.Relu` by a `tf.LeakyRelu`."""

    name = "make-relu-leaky"
    patterns = (leak,)
    alpha: float = 0.1
    """The slope below zero."""


@tf2iree.rule("SquarePlus")
def square_plus(x: xp.Array, *, b: float = 4.0) -> xp.Array:
    """Lowers a custom op of that name, and functions that say they implement it."""
    return (x + xp.sqrt(x * x + b)) / 2
