"""An op of its own, with a verifier and a lowering, and a rule that emits it."""

from dataclasses import dataclass

import tf2iree
from tf2iree import arrays as xp
from tf2iree import ir
from tf2iree.dialects import nn


@ir.define_op
@dataclass(frozen=True)
class GatedDense(ir.Op):
    """Computes `(x @ values) * sigmoid(sharpness * (x @ gates))`."""

    name = "my.gated_dense"
    sharpness: float = 1.0
    """The slope of the gate."""

    def verify(self, x: xp.Array, values: xp.Array, gates: xp.Array) -> None:
        if (x.ndim, values.ndim) != (2, 2):
            xp.refuse(f"{x} and {values} must be matrices")
        xp.same_shape(values.shape, gates.shape, message="the two weights differ in shape")
        xp.same_size(x.shape[1], values.shape[0], message="the input has the wrong width")

    def result_shape(self, x: xp.Array, values: xp.Array, gates: xp.Array) -> xp.Shape:
        return x.shape[0], values.shape[1]

    def lower(self, x: xp.Array, values: xp.Array, gates: xp.Array) -> xp.Array:
        return nn.matmul(x, values) / (1 + xp.exp(-self.sharpness * nn.matmul(x, gates)))


@tf2iree.rule("GatedDense")
def gated_dense(x: xp.Array, values: xp.Array, gates: xp.Array) -> xp.Array:
    return GatedDense()(x, values, gates)
