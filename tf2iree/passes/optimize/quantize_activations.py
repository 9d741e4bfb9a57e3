"""`quantize-activations`: the inputs of layers are rounded, so that kernels can multiply codes."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes, symbolic
from tf2iree.artifact import manifest
from tf2iree.dialects.nn.codes import Codes
from tf2iree.dialects.nn.lookups import tables_of
from tf2iree.dialects.nn.quantization import Quantize, QuantizeDynamically, RoundToBfloat16
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import Declined, Op, Rewriter, apply_patterns, expect, pattern
from tf2iree.mlir import aliasing, exports, ops
from tf2iree.passes.cpu.guesses import typical_elements
from tf2iree.passes.cpu.kernels.isa import ISAS
from tf2iree.passes.optimize.quantization.layers import (
    INPUT_MEANS,
    LAYER_OPS,
    Layer,
    is_named,
    node_of,
)
from tf2iree.passes.optimize.quantization.ranges import Seen
from tf2iree.runtime import npz

_LEAST_ROWS = 4
"""With fewer, the time goes into reading the weights."""
_LEAST_DEPTH = 16
_LEAST_USES = {True: 16, False: 64}
"""The products that each input must be in, to pay for its rounding: with a range, and without."""
_LEAST_STREAMED = 2**18
"""So many weights come from memory at each step of a loop, and fit no recurrent kernel."""
_LARGEST_SUM = 2**31 - 1
_FINE_STEPS = 2**12 - 1
_LEAST_SHORTCUT = 2**18
"""Fewer floats stay in the cache, and are not worth the accuracy."""


@register_pass
@dataclass(frozen=True)
class QuantizeActivations(Pass):
    """Rounds the input of each dense layer and convolution that is faster for it.

        conv(x, w)    becomes    conv(quantize(x, gains), w / gains)

    A convolution takes its range from `ranges`, if that has seen enough pixels. Other layers find
    one at run time, for each row or image, and take only their gains from there. A large residual
    shortcut reads the levels of a fixed range too. Small
    layers in loops or of a few rows, and depthwise ones, stay in `float32`. `compress-weights`
    must follow. This changes the answers, so it runs only for `precision=`.
    """

    name = "quantize-activations"
    stage = "optimize"

    format: Literal["int8", "bfloat16"] = "int8"
    keep: tuple[str, ...] = ()
    """The layers that stay as they are: names, with `*` for any text."""
    ranges: str | None = None
    """An `.npz` file of what `record-ranges` saw."""
    fine_steps: bool = True
    """Whether the processor multiplies 16-bit codes. Layers that are bound by reading their large
    weights then take 4,096 levels, and so does one that shares an embedding's table."""
    winograd_on: Literal["avx512", "avx2", "neon", "simd128"] | None = None
    """Leaves alone the convolutions that Winograd's larger tiles take, on such a processor."""

    def run(self, module: ir.Module) -> None:
        ranges = {}
        if self.ranges:
            with npz.open_npz(Path(self.ranges)) as members:
                ranges = {name: Seen(*member.read()) for name, member in members.items()}
        unfit, fine = _survey(module, self)
        plan = _Plan(self.format, ranges, unfit, fine)
        if apply_patterns(module, [quantize_input.with_options(plan=plan)], once=True):
            exports.reflect_on_module(module, {manifest.PRECISION_KEY: self.format})


@dataclass
class _Plan:
    """Weights go by their fingerprints, since all their uses must agree to share one layout."""

    format: str
    ranges: Mapping[str, Seen]
    unfit: Mapping[str, str]
    """Why each of some weights is left alone."""
    fine: Collection[str]
    rounded: dict[tuple[Any, ...], Array] = field(default_factory=dict)


@pattern(*LAYER_OPS)
def quantize_input(op: ir.Operation, rewriter: Rewriter, plan: _Plan) -> None:
    layer = candidate(op)
    name = layer.weights.fingerprint
    expect(name not in plan.unfit, plan.unfit.get(name, ""))
    seen = plan.ranges.get(layer.range_key)
    is_fixed = seen is not None and op.name == "nn.conv" and seen.bounds_the_range
    taps = layer.depth // layer.weights.shape[-2] if op.name == "nn.conv" else 1
    least_uses = _LEAST_USES[is_fixed or plan.format == "bfloat16"]
    expect(layer.columns * taps >= least_uses, "it has few columns")
    kept_axes = 1 if op.name == "nn.conv" else len(layer.channel_axes()) - len(layer.depth_axes)
    rounding: Op = QuantizeDynamically(kept_axes)
    gains = np.ones(1, np.float32)
    if plan.format == "bfloat16":
        rounding = RoundToBfloat16()
    elif name in plan.fine:
        steps = min(_FINE_STEPS, _LARGEST_SUM // (128 * layer.depth))
        rounding = QuantizeDynamically(kept_axes, max(steps, 255))
    elif seen is not None:
        rounding, gains = seen.fixed_rounding() if is_fixed else (rounding, seen.balancing_gains())
        scaled = layer.weights.widened() / layer.over_weights(gains)
        with rewriter.before(_outermost(op)):
            op.operands[1] = xp.to_value(xp.constant(scaled))
    if seen is not None and (op.name == "nn.conv" or len(layer.depth_axes) == 1):
        ops.set_attribute(op, INPUT_MEANS, (seen.means * gains).astype(np.float32))
    key = op.operands[0], op.block, tuple(layer.channel_axes()), rounding, gains.tobytes()
    if key not in plan.rounded:
        more = [] if plan.format == "bfloat16" else [xp.constant(gains)]
        plan.rounded[key] = rounding(layer.input(rewriter), *more)
        if isinstance(rounding, Quantize):
            _round_shortcut(op, plan.rounded[key], gains, rewriter)
    layer.set_input(plan.rounded[key])


def _round_shortcut(
    layer: ir.Operation, levels: Array, gains: NDArray[Any], rewriter: Rewriter
) -> None:
    """Gives the levels to a later sum with the layer's input, so that no float of it is stored."""
    source = layer.operands[0]
    others = [
        user for user in rewriter.users(source) if user.name not in (*LAYER_OPS, Quantize.name)
    ]
    if len(others) != 1 or typical_elements(levels.size) < _LEAST_SHORTCUT:
        return
    (user,) = others
    is_later = user.block == layer.block and rewriter.position(user) > rewriter.position(layer)
    if is_later and _only_adds(user) and source in user.operands[:2]:
        with rewriter.before(user):
            restored = xp.to_value(levels * xp.constant(1 / gains), source.type)
        user.operands[list(user.operands).index(source)] = restored


def _only_adds(op: ir.Operation) -> bool:
    names = [each.name for each in ops.block_ops(ops.body(op))] if op.regions else []
    return op.name == "linalg.generic" and names == ["arith.addf", "linalg.yield"]


def candidate(op: ir.Operation) -> Layer:
    """Gives the layer, or declines if rounding its input cannot pay."""
    layer = Layer.of(op)
    layer.expect_whole_words()
    expect(layer.weights.values.dtype != np.int8, "the model has quantized it already")
    expect(min(layer.depth, layer.columns) >= _LEAST_DEPTH, "it has few channels")
    expect(np.isfinite(layer.weights.widened()).all(), "its weights are not finite")
    return layer


def _outermost(op: ir.Operation) -> ir.Operation:
    return op if op.parent.name == "func.func" else _outermost(op.parent)


def _survey(module: ir.Module, options: QuantizeActivations) -> tuple[dict[str, str], set[str]]:
    """Gives the weights to leave alone, each with the reason, and those that take fine steps."""
    from tf2iree.passes.cpu.kernels.winograd import saves_most  # Slow to import.

    # The input of a language model's last layer has outliers, and each of its results counts.
    unfit, fine, rewriter, isa = {}, _tables(module), Rewriter(module), options.winograd_on
    for layer in layers_of(module):
        op, name = layer.op, layer.weights.fingerprint
        rows = sizes.product(rewriter.shape(op.result)) // max(layer.columns, 1)
        if is_named(node_of(op), options.keep):
            unfit[name] = "it is to be kept"
        elif isa and op.name == "nn.conv" and saves_most(op, rewriter, ISAS[isa]):
            unfit[name] = "Winograd's method is faster"
        elif _is_in_loop(op) or symbolic.bounds(rows)[1] < _LEAST_ROWS:
            if layer.weights.values.size < _LEAST_STREAMED:
                unfit[name] = "its weights are small, and used in a loop or on a few rows"
            fine.add(name)
    if options.format == "int8" and not options.fine_steps:
        unfit = dict.fromkeys(fine, "it needs finer steps than the processor has") | unfit
    return unfit, fine


def _is_in_loop(op: ir.Operation) -> bool:
    return op.parent.name in aliasing.LOOPS or (op.name != "func.func" and _is_in_loop(op.parent))


def _tables(module: ir.Module) -> set[str]:
    nests = (op for op in ops.host_ops(module.operation) if op.name == "linalg.generic")
    found = (Codes.of(table) for op in nests for table in tables_of(op))
    return {codes.fingerprint for codes in found if codes}


def layers_of(module: ir.Module) -> Iterator[Layer]:
    for op in ops.host_ops(module.operation):
        if op.name in LAYER_OPS:
            with suppress(Declined):
                yield Layer.of(op)
