"""`compress-weights`: constant weights are stored in fewer bits."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.artifact import manifest
from tf2iree.dialects.nn.codes import Codes
from tf2iree.dialects.nn.contraction import split_subscripts
from tf2iree.dialects.nn.quantization import Quantize, QuantizeDynamically
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import Rewriter, apply_patterns, expect, pattern
from tf2iree.ir.analysis.sizes import RESHAPES
from tf2iree.mlir import exports, ops, types
from tf2iree.passes.optimize.quantization.layers import (
    INPUT_MEANS,
    LAYER_OPS,
    Layer,
    check_names,
    depth_axes,
    emit_weights,
    is_named,
    node_of,
)
from tf2iree.passes.optimize.quantization.rounding import Format, round_weights

_LEAST_WEIGHTS = 256
_LEAST_ROW = 8
"""A table with shorter rows is hardly an embedding."""


@register_pass
@dataclass(frozen=True)
class CompressWeights(Pass):
    """Rounds the constant weights of products, convolutions and embeddings to a smaller format.

        contract(x, w)    becomes    contract(x, dequantize(codes, scales, zero_points))

    `int8` has a scale for each output channel, and `int4` for every 64 weights of one. This changes
    the answers, so it runs only for `weights=` and `precision=`.
    """

    name = "compress-weights"
    stage = "optimize"

    format: Format = "int8"
    keep: tuple[str, ...] = ()
    """The layers that stay as they are: names, with `*` for any text."""
    fit_pairs: bool = False
    """Keeps the sum of two neighbours within 128, if they multiply codes. An x86 CPU without VNNI
    is a quarter faster for it, and the rounding errors are up to a third larger."""

    def run(self, module: ir.Module) -> None:
        uses = [
            (codes.fingerprint, node_of(user))
            for op in ops.host_ops(module.operation)
            if _holds_weights(op) and (codes := Codes.of(op.result))
            for user, _ in weight_uses(op.result)
        ]
        check_names(self.keep, [node for _, node in uses])
        kept = {fingerprint for fingerprint, node in uses if is_named(node, self.keep)}
        options = {"rounder": _Rounder(self.format, self.fit_pairs), "kept": kept}
        if apply_patterns(module, [compress.with_options(**options)], once=True):
            names = {manifest.KEPT_KEY: "\n".join(self.keep)} if self.keep else {}
            exports.reflect_on_module(module, {manifest.WEIGHTS_KEY: self.format} | names)
        elif not uses:
            warnings.warn("the model has no constant weights to compress", stacklevel=1)


@dataclass
class _Rounder:
    """Rounds weights that several functions share only once."""

    format: Format
    fit_pairs: bool
    _done: dict[Hashable, Codes] = field(default_factory=dict)

    def __call__(self, weights: Codes, axes: tuple[int, ...], user: ir.Operation) -> Codes:
        fit_pairs = self.fit_pairs and _multiplies_bytes(user)
        if (key := (weights.digest(), axes, fit_pairs)) not in self._done:
            self._done[key] = round_weights(
                weights.widened(), axes, self.format, fit_pairs=fit_pairs
            )
        return self._done[key]


def _multiplies_bytes(layer: ir.Operation) -> bool:
    source = layer.operands[0]
    is_rounded = ops.is_result_of(source, Quantize.name, QuantizeDynamically.name)
    return is_rounded and ops.attribute(source.owner.operation, "steps", 255) <= 255


def weight_uses(value: ir.Value) -> list[tuple[ir.Operation, tuple[int, ...]]]:
    """The layers and then the lookups that use a tensor, with the axes that share a scale."""
    users, shape = ops.users(value), value.type.shape
    layers = [op for op in users if op.name in LAYER_OPS and op.operands[1] == value]
    lookups = [
        op for op in users if op.name == "tensor.extract" and op.parent.name == "linalg.generic"
    ]
    is_table = len(shape) == 2 and shape[1] >= _LEAST_ROW
    return [*((op, depth_axes(op)) for op in layers), *((op, (1,)) for op in lookups if is_table)]


def _holds_weights(op: ir.Operation) -> bool:
    if op.name not in ("arith.constant", "nn.dequantize", *RESHAPES):
        return False
    is_tensor = isinstance(op.result.type, ir.RankedTensorType)
    return (
        is_tensor and types.dtype_of(op.result.type) == "float32" and bool(weight_uses(op.result))
    )


@pattern("arith.constant", "nn.dequantize", *RESHAPES, where=_holds_weights)
def compress(
    op: ir.Operation, rewriter: Rewriter, rounder: _Rounder, kept: Collection[str]
) -> None:
    weights = Codes.of(op.result)
    expect(weights and weights.values.size >= _LEAST_WEIGHTS, "it is small, or not constant")
    assert weights is not None
    own_bits, bits = weights.bits or 8 * weights.values.itemsize, _BITS[rounder.format]
    expect(own_bits > bits, "it is that small already")
    expect(weights.fingerprint not in kept, "its layer is to be kept")
    expect(np.isfinite(weights.widened()).all(), "it is not finite")
    (user, axes), *_ = weight_uses(op.result)
    codes = rounder(weights, axes, user)
    for layer, _ in weight_uses(op.result):
        if INPUT_MEANS in layer.attributes:
            _cancel_mean_error(Layer.of(layer), codes.reshape(*weights.shape), rewriter)
    rewriter.replace(op, emit_weights(codes, weights.shape, user))


def _cancel_mean_error(layer: Layer, codes: Codes, rewriter: Rewriter) -> None:
    """Takes off what the rounding adds for a mean input. No later average would even that out."""
    op, means = layer.op, layer.over_weights(ops.attribute(layer.op, INPUT_MEANS))
    errors = ((codes.widened() - layer.weights.widened()) * means).sum(layer.depth_axes)
    del op.attributes[INPUT_MEANS]
    if op.name == "nn.contract":
        _, right, output = split_subscripts(ops.attribute(op, "subscripts"))
        if not output.endswith("".join(c for c in right if c in output)):
            return
    with xp.building(ir.InsertionPoint.after(op)), op.location:
        rewriter.replace(op.result, rewriter.array(op.result) - xp.constant(errors))


_BITS = {"float16": 16, "bfloat16": 16, "int8": 8, "int4": 4}
