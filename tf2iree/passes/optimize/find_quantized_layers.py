"""`find-quantized-layers`: a model that comes quantized gets its codes back."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.dialects.nn import Contract
from tf2iree.dialects.nn.codes import Codes
from tf2iree.dialects.nn.quantization import LEVELS, Quantize
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import Declined, Rewriter, apply_patterns, expect, expect_constant, pattern
from tf2iree.ir.analysis.exactness import looks_trained
from tf2iree.ir.analysis.nests import Nest, scalar_constant
from tf2iree.ir.definitions import emit
from tf2iree.mlir import aliasing, ops, types
from tf2iree.passes.optimize.quantization.grids import find_codes
from tf2iree.passes.optimize.quantization.layers import LAYER_OPS, Layer, emit_weights

_LEAST_WEIGHTS = 1024
_LEAST_COLUMNS = 16
_BYTE = (1.0, -128, 127)


@register_pass
class FindQuantizedLayers(Pass):
    """Stores weights as the codes that they were made from, and marks inputs that are codes too.

        contract(cast(x: int8), w: int32)    becomes    contract(quantize(x), dequantize(w))

    That covers Keras's `int8` and `int4`, and training with fake quantization. Weights count as
    codes if they are whole multiples of a step, to their last digits, so the answers stay.
    """

    name = "find-quantized-layers"
    stage = "optimize"

    def run(self, module: ir.Module) -> None:
        apply_patterns(module, [integer_product_to_floats], once=True)
        apply_patterns(module, [restore_codes], once=True)


def _is_of_int32(op: ir.Operation) -> bool:
    return types.dtype_of(op.result.type) == np.int32


@pattern("nn.contract", where=_is_of_int32)
def integer_product_to_floats(op: ir.Operation, rewriter: Rewriter) -> None:
    """A product of bytes that is cast to `float32` becomes one of floats, which are those bytes."""
    weights, source = expect_constant(op.operands[1]), _through_moves(op.operands[0])
    expect(_converted(source, "arith.extsi") == np.int8, "its input is not of int8")
    expect(weights.size >= _LEAST_WEIGHTS and _are_bytes(weights), "its weights are not of int8")
    casts = [use.op for use in aliasing.uses(op.result)]
    is_cast = (_converted(cast.results[0], "arith.sitofp") for cast in casts if len(cast.results))
    expect(sum(map(bool, is_cast)) == len(casts), "its result is used as an integer")
    expect({types.dtype_of(cast.result.type) for cast in casts} == {np.dtype("f4")}, "it is no f32")
    count = xp.sizes.product(rewriter.shape(op.result))
    expect(all(rewriter.array(cast.result).size == count for cast in casts), "its result is sliced")
    x = rewriter.array(op.operands[0]).astype(np.float32)
    ops.set_attribute(xp.to_value(x).owner.operation, LEVELS, [1.0, -128.0, 127.0])
    product = replace(Contract.of(op), accumulator=None)
    operands = [x, xp.constant(weights.astype(np.float32))]
    sums = emit(product, operands, rewriter.shape(op.result), np.dtype(np.float32))
    for cast in casts:
        with rewriter.before(cast):
            rewriter.replace(cast, sums, reshapes=True)


@pattern(*LAYER_OPS)
def restore_codes(op: ir.Operation, rewriter: Rewriter) -> None:
    layer = Layer.of(op)
    weights, levels = layer.weights.values, _levels_of(op.operands[0])
    expect(layer.weights.is_plain and weights.size >= _LEAST_WEIGHTS, "its weights are few")
    if levels == _BYTE and _are_bytes(weights):
        codes: Codes | None = Codes.unscaled(weights.astype(np.int8))
    else:
        codes = find_codes(weights, layer.depth_axes)
        is_trained = codes and looks_trained(weights.reshape(-1, weights.shape[-1]))
        codes = codes if is_trained else None
    if codes is None:
        raise Declined("its weights are not quantized")
    if levels and _can_multiply(layer, codes):
        step, low, high = levels
        gains = xp.constant([1 / step], np.float32)
        layer.set_input(Quantize(low, high)(layer.input(rewriter), gains))
        codes = replace(codes, scales=codes.scales * np.float32(step), bits=None)
    op.operands[1] = emit_weights(codes, weights.shape, op)


def _can_multiply(layer: Layer, codes: Codes) -> bool:
    try:
        layer.expect_whole_words()
    except Declined:
        return False
    is_by_column = codes.scales.size in (1, codes.values.size // layer.depth)
    return is_by_column and not codes.zero_points.any() and layer.columns >= _LEAST_COLUMNS


def _levels_of(value: ir.Value) -> tuple[float, int, int] | None:
    """The step, the lowest level and the highest, if the value has at most 256 even levels."""
    source = _through_moves(value)
    if (op := ops.producer(source)) is not None and LEVELS in op.attributes:
        step, low, high = ops.attribute(op, LEVELS)
        return step, int(low), int(high)
    return _BYTE if _converted(source, "arith.sitofp") == np.int8 else None


def _through_moves(value: ir.Value) -> ir.Value:
    """The value of which this one has only elements, and zeros."""
    while (op := ops.producer(value)) is not None and _only_moves(op):
        value = op.operands[0]
    return value


def _only_moves(op: ir.Operation) -> bool:
    if op.name == "linalg.generic":
        returned = list(ops.terminator(ops.body(op)).operands)
        return (
            Nest.of(op).is_copy
            and len(op.operands) == 2
            and returned == [ops.body(op).arguments[0]]
        )
    if op.name == "tensor.pad":
        return scalar_constant(ops.terminator(ops.body(op)).operands[0]) == 0
    is_reshape = op.name in ("tensor.cast", "tensor.collapse_shape", "tensor.expand_shape")
    return is_reshape or op.name == "tensor.extract_slice"


def _converted(value: ir.Value, conversion: str) -> types.DType | None:
    """The dtype from which the value is cast, element by element, with that op."""
    op = ops.producer(value)
    if op is None or op.name != "linalg.generic" or len(op.operands) != 2:
        return None
    nest, (first, *rest) = Nest.of(op), ops.block_ops(ops.body(op))
    is_cast = (
        first.name == conversion and len(rest) == 1 and first.operands[0] == nest.body.arguments[0]
    )
    is_in_order = nest.loops_of(0) == nest.loops_of(1) and nest.visits_once(0)
    return types.dtype_of(op.operands[0].type) if is_cast and is_in_order else None


def _are_bytes(weights: np.ndarray) -> bool:
    return bool(weights.min() >= -128 and weights.max() <= 127 and (weights % 1 == 0).all())
