"""A complete plug-in: a pass and an op rule. `my_plugin.mlir` is its lit test."""

from dataclasses import dataclass

from iree.compiler import ir

import tf2iree
from tf2iree import arrays as xp


@tf2iree.register_pass
@dataclass(frozen=True)
class MakeReluLeaky(tf2iree.Pass):
    """Replaces each `tf.Relu` by a `tf.LeakyRelu`."""

    name = "make-relu-leaky"
    alpha: float = 0.1
    """The slope below zero."""

    def run(self, module: ir.Module) -> None:
        relus = []

        def collect(op: ir.Operation) -> ir.WalkResult:
            if op.name == "tf.Relu":
                relus.append(op)
            return ir.WalkResult.ADVANCE

        module.operation.walk(collect)
        integers = [op for op in relus if isinstance(op.result.type.element_type, ir.IntegerType)]
        if integers:
            faults = [tf2iree.diagnose(op, "integers cannot leak") for op in integers]
            raise tf2iree.CompileError("some ReLUs cannot be replaced", faults)

        attributes = {"alpha": ir.FloatAttr.get_f32(self.alpha)}
        for op in relus:
            with ir.InsertionPoint(op), op.location:
                leaky = ir.Operation.create(
                    "tf.LeakyRelu", [op.result.type], op.operands, attributes
                )
            op.result.replace_all_uses_with(leaky.result)
            op.erase()


@tf2iree.rule("SquarePlus")
def square_plus(x: xp.Array, *, b: float = 4.0) -> xp.Array:
    """Lowers a custom op of that name, and functions that say they implement it."""
    return (x + xp.sqrt(x * x + b)) / 2
