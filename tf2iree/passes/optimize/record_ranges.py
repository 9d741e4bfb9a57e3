"""`record-ranges`: a model notes how large the inputs of its layers are."""

from __future__ import annotations

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.artifact import manifest, sip
from tf2iree.artifact.reflection import Convention, Dict, Tensor
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import Rewriter, apply_patterns, expect, pattern
from tf2iree.mlir import exports, global_ops, ops, tensor_ops, tensors, types
from tf2iree.passes.optimize.quantization.layers import LAYER_OPS
from tf2iree.passes.optimize.quantization.ranges import Seen
from tf2iree.passes.optimize.quantize_activations import candidate

READER = "tf2iree.ranges"
"""The function that gives the ranges. Each key starts with a layer's `range_key`."""


@register_pass
class RecordRanges(Pass):
    """Makes each layer that `quantize-activations` may take note the range of each input channel.

    The new function `tf2iree.ranges` gives the least values of the latest call, the greatest, their
    sums and their number. `calibration=` runs a model that was compiled with this pass.
    """

    name = "record-ranges"
    stage = "optimize"

    def run(self, module: ir.Module) -> None:
        records: list[tuple[str, str, ir.Type]] = []
        apply_patterns(module, [record_range.with_options(records=records)], once=True)
        with ir.InsertionPoint.at_block_begin(module.body):
            for symbol, _, type_ in records:
                global_ops.declare(symbol, type_, _unseen(type_), is_mutable=True)
            reader = exports.create_function(READER, [], [type_ for *_, type_ in records], {})
        keys = [f"{name}/{number}" for number, (_, name, _) in enumerate(records)]
        convention = Convention((), Dict(dict.fromkeys(keys, Tensor())))
        entry = manifest.write_function(convention, [], [types.describe(t) for *_, t in records])
        paths = sip.mangle([], [(key,) for key in keys])
        exports.reflect(reader, {"sip": paths, manifest.FUNCTION_KEY: entry})
        with ir.InsertionPoint(ops.body(reader)):
            results = [global_ops.load(symbol, type_) for symbol, _, type_ in records]
            for symbol, _, type_ in records:  # So that no call is counted twice.
                global_ops.store(symbol, tensor_ops.constant_op(_unseen(type_)))
            ops.create("func.return", results)


def _unseen(type_: ir.Type) -> ir.Attribute:
    return tensors.tensor_attribute(np.stack(Seen.nothing(type_.shape[1])))


@pattern(*LAYER_OPS)
def record_range(
    op: ir.Operation, rewriter: Rewriter, records: list[tuple[str, str, ir.Type]]
) -> None:
    expect(op.parent.name == "func.func", "it is in a loop or a branch")
    layer = candidate(op)
    x, symbol = layer.input(rewriter), f"{READER}.{len(records)}"
    count, channels = xp.sizes.product(x.shape[:-1]), layer.channels
    pixels = xp.with_shape(x, [*x.shape[:-1], channels]).reshape(count, channels)
    rows = [reduce(pixels, [0]) for reduce in (xp.min, xp.max, xp.sum)]
    ends = xp.to_value(xp.stack([*rows, xp.full([channels], count, np.float32)]))
    global_ops.store(symbol, ends)
    records.append((symbol, layer.range_key, ends.type))
