"""`store-constant-results`: a number that an export always returns is stored as a weight."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops, tensor_ops, tensors
from tf2iree.mlir.weights import Weight, held_tensors


@register_pass
@dataclass(frozen=True)
class StoreConstantResults(Pass):
    """Makes IREE store a `float32` scalar that a function only returns, and not build it in.

    Keras saves a function for each layer's regularisation loss, which folds to such a number. It
    changes with the weights, and as part of the code it would make them miss the cache. A round
    number is left alone, since it was hardly learnt.
    """

    name = "store-constant-results"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        blobs: dict[ir.Attribute, ir.Attribute] = {}
        for op, key, value in filter(_is_learnt_result, held_tensors(module)):
            if value not in blobs:
                blobs[value] = tensors.blob_attribute(tensors.tensor_value(value), value.type)
            op.attributes[key] = blobs[value]
            with op.location:
                tensor_ops.hide_constant(op)


def _is_learnt_result(constant: Weight) -> bool:
    if str(constant.value.type) != "tensor<f32>":
        return False
    users = {op.name for result in constant.op.results for op in ops.users(result)}
    is_round = tensors.tensor_value(constant.value).view(np.uint32) & 0xFF == 0
    return users == {"func.return"} and not is_round
